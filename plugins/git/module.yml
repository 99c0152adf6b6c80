format: 1
modules:
  - name: git
    aliases: [ansible.builtin.git]
    summary: Checks out a version of a Git repository.
    description: >-
      It drives the host's `git`. A branch is set to the remote's, which drops commits that only the host has.
      A login in an `http` or `https` address is given to that server alone, through a credential helper: it is
      in no process's arguments, and is not saved in the checkout.
    check_mode: true
    parameters:
      repo:
        required: true
        aliases: [name]
        description: The repository's address or path.
      dest:
        type: path
        description: The folder of the checkout. It is required unless `clone` is false.
      version:
        default: HEAD
        if_null: refused
        description: A branch, tag or commit. `HEAD` is the remote's default branch, or the branch that the checkout is on.
      remote:
        default: origin
        description: What the checkout calls the remote.
      refspec:
        description: More to fetch, for a commit that no branch or tag leads to.
      force:
        type: bool
        default: false
        description: Discard changes to tracked files, and accept tags that were moved.
      clone:
        type: bool
        default: true
        description: With false, a missing checkout is only reported, with the remote's commit as `after`.
      update:
        type: bool
        default: true
        description: With false, a checkout that exists is left as it is.
      depth:
        type: int
        description: Fetch only this many commits. For a commit as `version`, it needs `refspec`.
      single_branch:
        type: bool
        default: false
        description: Fetch only the branch or tag of `version`.
      bare:
        type: bool
        default: false
        description: Keep a repository with no working tree.
      reference:
        description: A repository on the host to borrow objects from.
      separate_git_dir:
        type: path
        description: Where to keep the repository, apart from its working tree.
      recursive:
        type: bool
        default: true
        description: Check out submodules too.
      track_submodules:
        type: bool
        default: false
        description: Take each submodule to the tip of its branch, instead of the commit on record.
      key_file:
        type: path
        description: The only private key that SSH should use, on the host.
      ssh_opts:
        description: More options for SSH.
      accept_hostkey:
        type: bool
        default: false
        description: Accept any SSH host key, even one that has changed.
      accept_newhostkey:
        type: bool
        default: false
        description: Accept the SSH host key of a server that is not known yet.
      verify_commit:
        type: bool
        default: false
        description: Refuse a commit or annotated tag without a good signature, before any of it is checked out.
      gpg_allowlist:
        type: list
        elements: str
        default: []
        aliases: [gpg_whitelist]
        description: With `verify_commit`, the fingerprints of the only keys to accept.
      archive:
        type: path
        description: A `.zip`, `.tar`, `.tar.gz` or `.tgz` file to pack the version into.
      archive_prefix:
        description: What each name in that archive begins with.
      umask:
        type: mode
        description: The umask for git, in octal.
      executable:
        type: path
        description: The program to run in place of `git`.
    exclusive: [[separate_git_dir, bare], [accept_hostkey, accept_newhostkey]]
    returns:
      before: The commit that was checked out, or null.
      after: The commit that is checked out now.
      remote_url_changed: Whether the remote had another address.
      submodules_changed: Whether any submodule moved.
      git_dir_before: Where the repository was, if `separate_git_dir` moved it.
      git_dir_now: Where it is now.
    examples: |
      - ansible.builtin.git:
          repo: https://example.org/shop.git
          dest: /srv/shop
          version: v1.4.0
    needs:
      write: [$dest/**, $archive, $separate_git_dir/**]
      run: [git, $executable]
      env: [GIT_SSH, GIT_SSH_COMMAND]
      set_env: [GIT_SSH_COMMAND, GIT_TERMINAL_PROMPT, GIT_OPTIONAL_LOCKS, PLAYBOX_GIT_*]
