format: 1
modules:
  - name: unarchive
    aliases: [ansible.builtin.unarchive]
    summary: Unpacks a tar or zip archive on the host.
    description: >-
      Only the members that differ are written, each atomically, and nothing outside `dest` can be,
      whatever names and links the archive holds. The host needs no `tar` or `unzip` for that, but for bzip2, xz
      and zstd it needs the program of that name. As with `tar`, root restores owners and whole modes,
      and other users get their umask. With rarer `extra_opts`, or an archive that playbox cannot read, such as an
      encrypted one, the host's GNU `tar` or `unzip` does the whole job, on its own terms.
    check_mode: true
    include: [file_attributes]
    parameters:
      src:
        type: path
        source: file
        unless: remote_src
        only_if: copy
        required: true
        description: The archive. With `remote_src`, it may be a URL, which the host downloads.
      dest:
        type: path
        required: true
        description: The folder to unpack in, which must exist.
      remote_src:
        type: bool
        if_null: refused
        description: The archive is on the host.
      copy:
        type: bool
        if_null: as_false
        description: The opposite of `remote_src`.
      creates:
        type: path
        description: If this exists, the task is skipped.
      list_files:
        type: bool
        default: false
        description: List the members in the result.
      include:
        type: list
        elements: str
        default: []
        description: Names or wildcards of the only members to unpack.
      exclude:
        type: list
        elements: str
        default: []
        description: Names or wildcards of members to leave out.
      keep_newer:
        type: bool
        default: false
        description: Leave a file that is newer than its member.
      extra_opts:
        type: list
        elements: str
        default: []
        description: >-
          Options of `tar` or `unzip`, one word each. These need neither program: `--strip-components`, `--exclude`,
          `--no-same-owner`, `--no-same-permissions`, `--same-permissions`, `--numeric-owner`, `--touch`,
          `--skip-old-files`, `--keep-newer-files`, members' names, `-j` and `-n` of `unzip`, and those that only
          name a format or ask for output.
      validate_certs:
        type: bool
        default: true
        description: Check the certificate of an `https` URL.
      decrypt:
        type: bool
        default: true
        if_null: as_false
        description: Decrypt an archive that is in a vault.
      io_buffer_size:
        type: int
        default: 65536
        unread: No result depends on it.
        description: The size of a buffer in Ansible. No result depends on it.
    exclusive: [[copy, remote_src], [include, exclude]]
    returns:
      dest: The folder. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      src: The archive.
      handler: Its format, such as `TgzArchive` or `ZipArchive`.
      files: With `list_files`, the members' names.
      extract_results: If `tar` or `unzip` unpacked, its `cmd`, `rc`, `out` and `err`.
    examples: |
      - ansible.builtin.unarchive:
          src: https://example.com/app-1.4.tar.gz
          dest: /opt/app
          remote_src: true
          extra_opts: [--strip-components=1]
          creates: /opt/app/bin/app
    needs:
      read: [$src, $creates]
      write: [$dest/**]
      run: [gtar, tar, unzip]
      connect: [$src]
      allow: [outside-links, hard-links, devices, setuid, system, redirects]
  - name: archive
    aliases: [community.general.archive]
    summary: Packs files on the host into an archive, or compresses one file.
    description: >-
      The archive is only replaced if its names or their content would differ. For bzip2, xz and zstd,
      the host needs the program of that name.
    check_mode: true
    include: [file_attributes]
    parameters:
      path:
        type: list
        elements: path
        required: true
        description: The files and folders to pack, which may be wildcards.
      dest:
        type: path
        description: The archive. For one file, the default is its path and the format's name.
      format:
        default: gz
        choices: [bz2, gz, tar, xz, zip, zstd]
        description: The format. The compressed ones hold a tar archive, or else the one file.
      exclude_path:
        type: list
        elements: path
        default: []
        description: Paths or wildcards to take out of `path`.
      exclusion_patterns:
        type: list
        elements: str
        default: []
        if_null: as_omitted
        description: Wildcards for what to leave out of the folders.
      force_archive:
        type: bool
        default: false
        description: Make an archive even of one file.
      remove:
        type: bool
        default: false
        description: Remove what was packed.
    returns:
      dest: The archive. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      dest_state: "`archive`, `compress`, `incomplete` if some paths are missing, or `absent`."
      archived: The paths that were packed.
      arcroot: The folder that the members' names start from.
      missing: The paths that do not exist.
      expanded_paths: "`path`, with its wildcards expanded."
      expanded_exclude_paths: The same for `exclude_path`.
    examples: |
      - community.general.archive:
          path: /srv/app/uploads
          dest: /var/backups/uploads.tar.gz
    needs:
      # A wildcard can match anywhere.
      read: [/**]
      write: [$dest, $path.bz2, $path.gz, $path.tar, $path.xz, $path.zip, $path.zstd, /** if $remove]
      allow: [setuid]
