format: 1
modules:
  - name: find
    aliases: [ansible.builtin.find]
    summary: Lists the files that meet some conditions.
    description: A file must meet every condition that is given. The list is sorted by name within each folder.
    check_mode: true
    parameters:
      paths:
        type: list
        elements: path
        required: true
        aliases: [name, path]
        description: The folders to look in.
      patterns:
        type: list
        elements: str
        default: []
        aliases: [pattern]
        description: Wildcards, of which a file's name must match one.
      excludes:
        type: list
        elements: str
        default: []
        aliases: [exclude]
        if_null: as_omitted
        description: Wildcards, of which a file's name must match none.
      use_regex:
        type: bool
        default: false
        description: Those are Python regular expressions, which must match from the start of the name.
      file_type:
        default: file
        choices: [any, directory, file, link]
        description: The kind of thing to list.
      recurse:
        type: bool
        default: false
        description: Look in the folders below, too.
      depth:
        type: int
        description: How many levels `recurse` looks at.
      follow:
        type: bool
        default: false
        description: Enter links to folders, except in a cycle.
      hidden:
        type: bool
        default: false
        description: List names that begin with a dot.
      age:
        description: The least age, or with a minus sign the greatest, in seconds or with `s`, `m`, `h`, `d` or `w`.
      age_stamp:
        default: mtime
        choices: [atime, ctime, mtime]
        description: The time that `age` counts from.
      size:
        description: The least size, or with a minus sign the greatest, in bytes or with `b`, `k`, `m`, `g` or `t`.
      mode:
        type: raw
        description: The permissions, in octal or symbolic form, as text.
      exact_mode:
        type: bool
        default: true
        description: Without this, a file needs only one of the permissions in `mode`.
      contains:
        description: A Python regular expression that must match at the start of one of a file's lines.
      read_whole_file:
        type: bool
        default: false
        description: Let `contains` match anywhere in the file.
      encoding:
        description: The character set of the files that `contains` reads.
      get_checksum:
        type: bool
        default: false
        description: Hash each file that is listed.
      checksum_algorithm:
        default: sha1
        aliases: [checksum, checksum_algo]
        choices: [md5, sha1, sha224, sha256, sha384, sha512]
        description: The hash to use.
      limit:
        type: int
        description: The most files to list, the shallowest first.
    returns:
      files: Each file's `path` and metadata, under the names that `stat` uses.
      matched: How many were listed.
      examined: How many were looked at.
      skipped_paths: What could not be read, each with the reason.
    examples: |
      - ansible.builtin.find:
          paths: /var/log/app
          patterns: "*.gz"
          age: 4w
        register: old_logs
    needs:
      read: [$paths/**, /** if $follow]
