format: 1
modules:
  - name: synchronize
    aliases: [ansible.posix.synchronize]
    summary: Makes a tree on the host match one on the controller, or the other way, with `rsync`.
    description: >-
      Both ends need `rsync`. They talk over the task's own connection, and the host's end runs under `become`.
      With `delegate_to`, the delegate takes the controller's place, and needs no way to log in to the host.
      A task that asks for another login than its own has `rsync` make that one with `ssh`: see `dest`, `dest_port`,
      `private_key`, `set_remote_user`, `verify_host` and `rsync_opts`.
      The variable `ansible_rsync_path` names the program on the controller or the delegate.
    without_python: true
    check_mode: true
    parameters:
      src:
        required: true
        description: >-
          A file or a folder. With a `/` at its end, what the folder holds is copied, without the folder.
          In a pull it may hold wildcards, or be `[USER@]HOST:PATH` or an `rsync://` URL.
      dest:
        required: true
        description: Where it goes. In a push it may be `[USER@]HOST:PATH` or an `rsync://` URL.
      mode:
        default: push
        choices: [pull, push]
        description: "`push` copies to the host, and `pull` from it."
      archive:
        type: bool
        default: true
        description: Copy devices, and be the default of `recursive`, `links`, `perms`, `times`, `owner` and `group`.
      recursive:
        type: bool
        description: Copy what folders hold.
      dirs:
        type: bool
        default: false
        description: Without `recursive`, copy folders but not what they hold.
      links:
        type: bool
        description: Copy symlinks as links. Without this or `copy_links`, they are left out.
      copy_links:
        type: bool
        default: false
        description: Copy what symlinks point at.
      perms:
        type: bool
        description: Copy modes.
      times:
        type: bool
        description: Copy the times of modification.
      owner:
        type: bool
        description: Copy owners. Only root can.
      group:
        type: bool
        description: Copy groups.
      checksum:
        type: bool
        default: false
        description: Compare files by content, instead of by size and time.
      delete:
        type: bool
        default: false
        description: Remove what the source lacks, unless an option or a `.rsync-filter` file excludes or protects it.
      existing_only:
        type: bool
        default: false
        description: Make nothing new.
      link_dest:
        type: list
        elements: str
        description: Folders at the receiving end. A file that one of them has already is linked to, instead of copied.
      compress:
        type: bool
        default: true
        description: Compress what travels.
      partial:
        type: bool
        default: false
        description: Keep what has arrived of a file when the transfer is cut short.
      delay_updates:
        type: bool
        default: true
        description: Put all the files in place at the end. Without this, `.rsync-filter` files are not read.
      rsync_timeout:
        type: int
        default: 0
        description: Fail after this many seconds in which nothing travels. 0 is no limit.
      rsync_path:
        description: Shell text that starts `rsync` on the host, such as `sudo rsync`. Over SSH, it takes the place of `become`.
      rsync_opts:
        type: list
        elements: str
        default: []
        description: More options of `rsync`, as shell words. With `-e` or `--rsh`, that command makes the login.
      dest_port:
        type: int
        description: The SSH port. One that is not the connection's means another login.
      private_key:
        description: The SSH key, on the controller or the delegate. One that is not the connection's means another login.
      set_remote_user:
        type: bool
        default: true
        description: Log in as the inventory's user. Without this, where it names one, there is another login.
      verify_host:
        type: bool
        default: false
        description: Check the host's key. If the connection does not, that means another login.
      use_ssh_args:
        type: bool
        default: false
        description: Give another login the inventory's SSH arguments, as the task's own has.
      ssh_connection_multiplexing:
        type: bool
        default: false
        description: Let another login share an SSH connection that is open.
      decrypt: {type: bool, unsupported: "`rsync` sends files as they are. Use `copy` for those in a vault"}
    returns:
      msg: What `rsync` printed, with a line for each change as by `--itemize-changes`.
      stdout_lines: The same, as a list.
      cmd: The command.
      rc: Its exit status.
    examples: |
      - ansible.posix.synchronize:
          src: site/
          dest: /var/www/site
          delete: true
          rsync_opts: [--exclude=.git]
    needs:
      run: ["*"]
      allow: [relay]
