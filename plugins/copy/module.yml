format: 1
shared:
  placement:
    dest:
      type: path
      required: true
      description: Where it goes. A folder, or a path that ends in `/`, gets it under the source's name.
    backup:
      type: bool
      default: false
      description: Keep a file that is replaced, beside the new one, under a name with the date.
    force:
      type: bool
      default: true
      if_null: as_false
      description: Replace a file whose content differs. Without this, only a missing file is written.
    follow:
      type: bool
      default: false
      if_null: as_omitted
      description: Where the destination is a symlink, write to what it points at, instead of replacing the link.
    validate:
      description: A command that must accept the new content first, with `%s` for the file to check. No shell runs it.
    directory_mode:
      type: mode
      description: The mode of the folders that are made.
    checksum:
      description: The SHA-1 that the content must have.
    decrypt:
      type: bool
      default: true
      if_null: as_false
      description: Decrypt a source that is in a vault.
modules:
  - name: copy
    aliases: [ansible.builtin.copy]
    summary: Puts a file, a tree or some text on the host.
    description: >-
      A file is replaced atomically, and only if its content differs. It keeps its owner and mode
      unless the task says otherwise, and `mode: preserve` takes the source's. A tree costs as few
      round trips as one file.
    check_mode: true
    include: [placement, file_attributes]
    parameters:
      src:
        type: path
        source: file
        unless: remote_src
        if_null: as_omitted
        description: A file or a folder. With a `/` at its end, what the folder holds is copied, without the folder.
      content:
        type: raw
        if_null: as_omitted
        description: The file's text, instead of `src`. A list or a dictionary is written as JSON.
      remote_src:
        type: bool
        default: false
        description: The source is on the host. A tree then keeps its modes, and `mode` is for `dest` alone.
      local_follow:
        type: bool
        if_null: as_false
        description: Copy what the links in a tree point at, instead of the links. It is the default, except with `remote_src`.
    exclusive: [[src, content]]
    returns:
      dest: The file's path. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      src: Where the source was found.
      checksum: The SHA-1 of the content.
      md5sum: The MD5 of the content, if it was written.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.copy:
          src: sudoers
          dest: /etc/sudoers.d/app
          mode: "0440"
          validate: visudo -cf %s
      - ansible.builtin.copy:
          content: "{{ app_version }}\n"
          dest: /srv/app/VERSION
    needs:
      read: [$src/**, /** if $local_follow]
      write: [$dest/**, /** if $follow]
      run: [$validate]
      allow: [outside-links, setuid]
  - name: template
    aliases: [ansible.builtin.template]
    summary: Renders a Jinja template to a file on the host.
    description: The controller renders it with the host's variables, and the result is placed as `copy` would place it.
    check_mode: true
    include: [placement, file_attributes]
    parameters:
      src:
        type: path
        source: template
        required: true
        description: The template, looked for in `templates/`.
      trim_blocks:
        type: bool
        default: true
        if_null: as_false
        unread: The engine renders the template.
        description: Drop the line break after a block tag.
      lstrip_blocks:
        type: bool
        default: false
        if_null: as_omitted
        unread: The engine renders the template.
        description: Drop the spaces before a block tag that begins a line.
      newline_sequence:
        default: "\n"
        choices: ["\n", "\r", "\r\n", '\n', '\r', '\r\n']
        unread: The engine renders the template.
        description: What ends a line.
      output_encoding:
        default: utf-8
        if_null: as_omitted
        unread: The engine renders the template.
        description: The file's character set.
      block_start_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What opens a block tag, instead of `{%`.
      block_end_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What closes a block tag, instead of `%}`.
      variable_start_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What opens an expression, instead of `{{`.
      variable_end_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What closes an expression, instead of `}}`.
      comment_start_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What opens a comment, instead of `{#`.
      comment_end_string:
        strict: true
        if_null: refused
        unread: The engine renders the template.
        description: What closes a comment, instead of `#}`.
      remote_src:
        type: bool
        choices: [false]
        unread: A template is one file on the controller.
        description: It can only be false, since a template is always on the controller.
      local_follow:
        type: bool
        unread: A template is one file on the controller.
        description: It has no effect, since a template is one file.
    returns:
      dest: The file's path. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      checksum: The SHA-1 of the content.
      md5sum: The MD5 of the content, if it was written.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.template:
          src: nginx.conf.j2
          dest: /etc/nginx/nginx.conf
          validate: nginx -t -c %s
    needs:
      write: [$dest/**]
      run: [$validate]
      allow: [setuid]
  - name: assemble
    aliases: [ansible.builtin.assemble]
    summary: Joins the files of a folder into one file.
    description: The files go in the order of their names, and each begins on a new line.
    check_mode: true
    include: [placement, file_attributes]
    parameters:
      src:
        type: path
        source: file
        unless: remote_src
        required: true
        description: The folder of fragments.
      remote_src:
        type: bool
        default: true
        if_null: as_false
        description: The folder is on the host, and not on the controller.
      delimiter:
        description: A line to put between fragments. It may use `\n` and `\t`.
      regexp:
        type: raw
        description: A Python regular expression that a fragment's name must hold a match of.
      ignore_hidden:
        type: bool
        default: false
        if_null: as_omitted
        description: Leave out names that begin with a dot.
    returns:
      dest: The file's path. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      checksum: The SHA-1 of the content.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.assemble:
          src: /etc/haproxy/fragments
          dest: /etc/haproxy/haproxy.cfg
          validate: haproxy -c -f %s
    needs:
      # Fragments are often links to files that are kept elsewhere.
      read: [/** if $remote_src]
      write: [$dest/**]
      run: [$validate]
      allow: [setuid]
