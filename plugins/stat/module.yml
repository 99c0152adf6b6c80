format: 1
modules:
  - name: stat
    aliases: [ansible.builtin.stat]
    summary: Describes a path.
    description: A path that does not exist is no failure.
    check_mode: true
    parameters:
      path:
        type: path
        required: true
        aliases: [dest, name]
        description: What to describe.
      follow:
        type: bool
        default: false
        description: Describe what a symlink points at, instead of the link.
      get_checksum:
        type: bool
        default: true
        description: Hash a regular file.
      checksum_algorithm:
        default: sha1
        aliases: [checksum, checksum_algo]
        choices: [md5, sha1, sha224, sha256, sha384, sha512]
        description: The hash to use.
      get_mime:
        type: bool
        default: true
        aliases: [mime, mime_type, mime-type]
        description: Find `mimetype` and `charset`. For a file with content this runs the host's `file`, and without that they are `unknown`.
      get_attributes:
        type: bool
        default: true
        aliases: [attr, attributes]
        description: Find the inode's flags and version.
      get_selinux_context:
        type: bool
        default: false
        description: Find the SELinux context.
    returns:
      stat: >-
        `exists`, and if it does: `path`, `mode`, `size`, `uid`, `gid`, `pw_name`, `gr_name`, `atime`,
        `mtime`, `ctime`, `inode`, `dev`, `nlink`, `checksum`, `mimetype`, `charset`, `attributes`,
        `readable`, `writeable`, `executable`, a flag for each kind (`isreg`, `isdir`, `islnk`, ...) and
        each permission (`rusr`, `wgrp`, ...), and for a link, `lnk_target` and `lnk_source`.
    examples: |
      - ansible.builtin.stat:
          path: /etc/app.conf
        register: configuration
    needs:
      read: [$path]
      run: [file]
  - name: slurp
    aliases: [ansible.builtin.slurp]
    summary: Reads a file into the result.
    description: The file is held in memory, so use `fetch` for a large one.
    check_mode: true
    parameters:
      src:
        type: path
        required: true
        aliases: [path]
        description: The file to read.
      armor:
        type: bool
        default: true
        description: Give the content in base64. Without this, it must be UTF-8.
    returns:
      content: The file's content.
      encoding: "`base64`, or `utf-8`."
      source: The file's path.
    examples: |
      - ansible.builtin.slurp:
          src: /run/app.pid
        register: pid
    needs:
      read: [$src]
  - name: fetch
    aliases: [ansible.builtin.fetch]
    summary: Copies a file from the host to the controller.
    description: >-
      The file streams, and only if it differs. Nothing outside `dest` can be written, whatever the host says.
      A new copy from another machine has the mode of the file, less the umask. Other parameters, such as `mode` and
      `owner`, have no effect and give a warning.
    open: true
    parameters:
      src:
        type: path
        required: true
        description: The file on the host.
      dest:
        type: controller_path
        required: true
        description: A folder on the controller, below which the file is kept under the host's name and its own path.
      flat:
        type: bool
        default: false
        if_null: as_omitted
        description: Take `dest` as the file's path, or if it ends in `/`, as the folder that holds it.
      fail_on_missing:
        type: bool
        default: true
        if_null: as_false
        description: Fail if the file is missing or cannot be read.
      validate_checksum:
        type: bool
        default: true
        if_null: as_false
        description: Fail if the copy's checksum is not that of the file when it was first looked at.
    returns:
      dest: The copy's path.
      file: The file's path on the host.
      checksum: The SHA-1 of the copy. With it comes `md5sum`.
      remote_checksum: The SHA-1 of the file on the host.
    examples: |
      - ansible.builtin.fetch:
          src: /var/log/app.log
          dest: logs
    needs:
      read: [$src]
      controller_write: [$dest/**]
