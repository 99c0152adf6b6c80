format: 1
modules:
  - name: subversion
    aliases: [ansible.builtin.subversion]
    summary: Checks out, updates or exports a folder of a Subversion repository.
    description: >-
      It drives the host's `svn`. A working copy with changes of its own is left as it is, unless `force` is set.
      With `checkout`, `update` and `export` all false, it only asks for the repository's revision.
    check_mode: true
    parameters:
      repo:
        required: true
        aliases: [name, repository]
        description: The folder's URL.
      dest:
        type: path
        description: Where the files go.
      revision:
        default: HEAD
        aliases: [rev, version]
        description: The revision, as `svn --revision` takes it.
      checkout:
        type: bool
        default: true
        description: Make the working copy if it is missing.
      update:
        type: bool
        default: true
        description: Bring an existing working copy to `revision`.
      switch:
        type: bool
        default: true
        description: Bring an existing working copy to `repo` too, if it is of another URL.
      export:
        type: bool
        default: false
        description: Write the files alone, with no working copy. That always counts as a change.
      force:
        type: bool
        default: false
        description: Throw away changes to tracked files, or with `export`, write into a folder that exists.
      in_place:
        type: bool
        default: false
        description: Make an existing folder a working copy. Its files count as changes to the repository's.
      username:
        description: Who to log in as.
      password:
        secret: true
        description: That user's password. Only an `svn` from before 1.10 gets it as an argument.
      validate_certs:
        type: bool
        default: false
        description: Refuse a certificate from an unknown authority. As in Ansible, this is off by default.
      executable:
        type: path
        description: The `svn` to run.
    returns:
      before: >-
        The working copy's `Revision:` and `URL:` lines before the task, or null for a new one. In check mode, the
        first of them alone.
      after: The same after it.
    examples: |
      - ansible.builtin.subversion:
          repo: https://svn.example.org/shop/trunk
          dest: /srv/shop
          validate_certs: true
    needs:
      read: [$dest]
      run: [svn, $executable]
