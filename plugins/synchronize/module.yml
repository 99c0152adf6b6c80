format: 1
shared:
  transfer:
    mode:
      default: push
      choices: [pull, push]
      description: "`push` copies from the controller to the host, and `pull` the other way."
    archive:
      type: bool
      default: true
      description: The default of `recursive`, `links`, `perms`, `times`, `owner` and `group`.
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
      description: Copy owners, by name where the host has it. Only root does, and not in a pull.
    group:
      type: bool
      description: The same for groups.
    checksum:
      type: bool
      default: false
      description: Compare files by content, instead of by size and time.
    delete:
      type: bool
      default: false
      description: Remove what the source lacks, unless it is excluded.
    existing_only:
      type: bool
      default: false
      description: Make nothing new.
    rsync_opts:
      type: list
      elements: str
      default: []
      description: >-
        Options of `rsync`: `--exclude`, `--include`, `--chmod`, `--chown`, `--delete`, `--delete-excluded`,
        `--ignore-existing`, `--update`, `--size-only`, `--checksum`, `--omit-dir-times`, `--numeric-ids`, and `--no-` with
        `perms`, `times`, `owner` or `group`. Those about output and compression are accepted, and others are refused.
    link_dest: {type: list, unsupported: files are not linked to those of another tree}
    dest_port: {type: int, description: &idle "It has no effect, since the files travel over the task's own connection."}
    private_key: {description: *idle}
    rsync_path: {description: *idle}
    rsync_timeout: {type: int, description: *idle}
    compress: {type: bool, description: *idle}
    partial: {type: bool, description: *idle}
    delay_updates: {type: bool, description: It has no effect. Each file is replaced atomically.}
    set_remote_user: {type: bool, description: *idle}
    use_ssh_args: {type: bool, description: *idle}
    ssh_connection_multiplexing: {type: bool, description: *idle}
    verify_host: {type: bool, description: *idle}
modules:
  - name: synchronize
    aliases: [ansible.posix.synchronize]
    summary: Makes a tree on the host match one on the controller, or the other way.
    description: >-
      It follows the rules of `rsync`, but neither end needs that program. A file that differs travels whole.
      With `delegate_to` set to the task's own host, both paths are on that host. Any other delegate is refused.
    check_mode: true
    include: [transfer]
    parameters:
      src:
        source: file
        required: true
        description: A file or a folder. With a `/` at its end, what the folder holds is copied, without the folder.
      dest:
        required: true
        description: Where it goes.
      decrypt:
        type: bool
        default: false
        description: Decrypt files that are in a vault.
    returns: &returns
      msg: A line for each change, as `rsync --itemize-changes` prints it.
      stdout_lines: The same, as a list.
    examples: |
      - ansible.posix.synchronize:
          src: site/
          dest: /var/www/site
          delete: true
          rsync_opts: [--exclude=.git]
    needs:
      write: [$dest/**]
      modules: [synchronize_pull, synchronize_on_host]
      allow: [outside-links, setuid, system]
  - name: synchronize_pull
    summary: What `synchronize` runs for a pull, so that only a pull may write on the controller.
    check_mode: true
    include: [transfer]
    parameters:
      src: {type: path, required: true, description: A file or a folder on the host.}
      dest: {type: controller_path, required: true, description: Where it goes on the controller.}
    returns: *returns
    needs:
      read: [$src/**, /** if $copy_links]
      controller_write: [$dest/**]
      allow: [outside-links]
  - name: synchronize_on_host
    summary: What `synchronize` runs when both paths are on the host.
    check_mode: true
    include: [transfer]
    parameters:
      src: {type: path, required: true, description: A file or a folder on the host.}
      dest: {type: path, required: true, description: Where it goes on the host.}
    returns: *returns
    needs:
      read: [$src/**, /** if $copy_links]
      write: [$dest/**]
      allow: [outside-links, setuid, system]
