format: 1
modules:
  - name: file
    aliases: [ansible.builtin.file]
    summary: Makes folders and links, sets attributes, and removes things.
    description: >-
      It never writes content. With `recurse`, a link that leads out of the tree is not followed,
      and gets a warning.
    check_mode: true
    include: [file_attributes]
    parameters:
      path:
        type: path
        required: true
        aliases: [dest, name]
        description: What to manage.
      state:
        choices: [absent, directory, file, hard, link, touch]
        description: >-
          What should be there. `file` only sets the attributes of a file that exists, `touch` also
          makes it, `directory` makes the folders above too, and `absent` removes a whole tree.
          The default is whatever is there, or else `file`, or with `recurse`, `directory`.
      src:
        type: path
        description: What a link points at. For a symlink, a relative one starts at the link's folder.
      recurse:
        type: bool
        default: false
        description: Set the attributes of all that the folder holds, too.
      force:
        type: bool
        default: false
        description: Make a link in the place of a file or an empty folder, or to something that does not exist.
      follow:
        type: bool
        default: true
        description: Where `path` is a symlink, set the attributes of what it points at.
      modification_time:
        description: A time in the host's zone, `now` or `preserve`. The default is `now` for `touch`, and else `preserve`.
      modification_time_format:
        default: "%Y%m%d%H%M.%S"
        description: How `modification_time` is written, in the codes of `strptime`.
      access_time:
        description: Like `modification_time`, for the time of the last read.
      access_time_format:
        default: "%Y%m%d%H%M.%S"
        description: How `access_time` is written.
    returns:
      path: The path, for `absent`, `directory` and `file`.
      dest: The path, for `hard`, `link` and `touch`.
      src: What the link points at.
      state: What is there now. With it come `uid`, `gid`, `owner`, `group`, `mode` and `size`.
    examples: |
      - ansible.builtin.file:
          path: /srv/app/logs
          state: directory
          owner: app
          mode: "0750"
      - ansible.builtin.file:
          src: releases/42
          dest: /srv/app/current
          state: link
    needs:
      write: [$path/**, $src, $src beside $path]
      allow: [outside-links, hard-links, setuid]
  - name: tempfile
    aliases: [ansible.builtin.tempfile]
    summary: Makes a private file or folder with a random name.
    description: Nothing removes it afterwards.
    parameters:
      state:
        default: file
        choices: [directory, file]
        description: What to make.
      path:
        type: path
        default: $TMPDIR
        if_null: as_omitted
        description: The folder to make it in. Where `TMPDIR` is not set, the default is `/tmp`.
      prefix:
        default: ansible.
        description: What the name begins with.
      suffix:
        default: ""
        description: What the name ends with.
    returns:
      path: What was made. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
    examples: |
      - ansible.builtin.tempfile:
          state: directory
          suffix: .build
        register: workspace
    needs:
      write: [$path/**, /tmp/**]
