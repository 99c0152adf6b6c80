format: 1
shared:
  editing:
    path:
      type: path
      required: true
      aliases: [dest, destfile, name]
      description: The file to edit. A link is followed.
    backup:
      type: bool
      default: false
      description: Keep the old file beside the new one, under a name with the date.
    validate:
      description: A command that must accept the new content first, with `%s` for the file to check. No shell runs it.
    encoding:
      default: utf-8
      description: The file's character set, which may be any that the controller's `iconv` knows.
modules:
  - name: lineinfile
    aliases: [ansible.builtin.lineinfile]
    summary: Makes sure that a line is in a file, or is not.
    description: >-
      The last line that `regexp` or `search_string` finds is replaced. If there is none, and the line
      is not there already, it is inserted. Other lines keep their bytes, and a new line ends as they do.
    check_mode: true
    include: [editing, file_attributes]
    parameters:
      state:
        default: present
        choices: [absent, present]
        description: With `absent`, every line that matches is removed.
      line:
        aliases: [value]
        description: The line.
      regexp:
        aliases: [regex]
        description: A Python regular expression that finds the line to replace or remove.
      search_string:
        description: Like `regexp`, but plain text.
      backrefs:
        type: bool
        default: false
        description: Fill in `\1` and `\g<name>` in `line` from the match. Without a match, nothing changes.
      insertafter:
        description: A regular expression, or `EOF`. A new line goes after its last match, or else at the end.
      insertbefore:
        description: A regular expression, or `BOF`. A new line goes before its last match, or else at the end.
      firstmatch:
        type: bool
        default: false
        description: Use the first match instead of the last.
      create:
        type: bool
        default: false
        description: Make the file, and its folders, if it is missing.
    exclusive: [[insertbefore, insertafter], [regexp, search_string], [backrefs, search_string]]
    returns:
      msg: What was done.
      found: How many lines were removed.
      backup: Where the old file is kept, or else empty.
    examples: |
      - ansible.builtin.lineinfile:
          path: /etc/ssh/sshd_config
          regexp: '^#?PermitRootLogin '
          line: PermitRootLogin no
          validate: sshd -t -f %s
    needs: &needs
      write: [$path]
      run: [$validate]
      allow: [setuid]
  - name: blockinfile
    aliases: [ansible.builtin.blockinfile]
    summary: Keeps a block of lines in a file, between two marker lines.
    description: A block that is there is replaced where it stands. Several blocks in one file each need their own `marker`.
    check_mode: true
    include: [editing, file_attributes]
    parameters:
      state:
        default: present
        choices: [absent, present]
        description: With `absent`, the block and its markers are removed.
      block:
        default: ""
        aliases: [content]
        description: The lines. An empty block is removed.
      marker:
        default: "# {mark} ANSIBLE MANAGED BLOCK"
        description: The marker line, in which `{mark}` stands for `marker_begin` or `marker_end`.
      marker_begin:
        default: BEGIN
        description: The mark of the first marker.
      marker_end:
        default: END
        description: The mark of the last marker.
      insertafter:
        description: >-
          A regular expression, or `EOF`. A new block goes after the last line that matches, or else at the
          end. With `(?m)`, the expression is matched against the whole file, and its first match counts.
      insertbefore:
        description: Like `insertafter`, but before the match, or `BOF`.
      create:
        type: bool
        default: false
        description: Make the file, and its folders, if it is missing.
      prepend_newline:
        type: bool
        default: false
        description: Keep a blank line before the block, unless it begins the file.
      append_newline:
        type: bool
        default: false
        description: Keep a blank line after the block, unless it ends the file.
    exclusive: [[insertbefore, insertafter]]
    returns:
      msg: What was done.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.blockinfile:
          path: /etc/hosts
          marker: "# {mark} databases"
          block: |
            10.0.0.5 primary
            10.0.0.6 replica
    needs: *needs
  - name: replace
    aliases: [ansible.builtin.replace]
    summary: Replaces every match of a regular expression in a file.
    description: Where every line of the file ends in CRLF, patterns see plain line breaks, unless they ask for `\r`.
    check_mode: true
    include: [editing, file_attributes]
    parameters:
      regexp:
        required: true
        description: A Python regular expression, in which `^` and `$` match at each line.
      replace:
        default: ""
        description: What each match becomes. It may use `\1` and `\g<name>`.
      after:
        description: Only replace after the first match of this expression, in which `.` matches line breaks too.
      before:
        description: Only replace before a match of this expression, which is its last, or with `after`, the next.
    returns:
      msg: How many replacements were made.
      backup_file: Where the old file is kept.
    examples: |
      - ansible.builtin.replace:
          path: /etc/apt/sources.list
          regexp: 'http://'
          replace: 'https://'
    needs: *needs

  - name: patch
    aliases: [ansible.posix.patch]
    summary: Applies a patch to files, or takes it back.
    description: The host needs GNU `patch`. Nothing is done if the patch could be applied the other way.
    check_mode: true
    one_of: [[dest, basedir]]
    parameters:
      src:
        type: path
        source: file
        unless: remote_src
        aliases: [patchfile]
        required: true
        description: The patch, looked for in `files/`.
      remote_src:
        type: bool
        default: false
        description: The patch is on the host.
      dest:
        type: path
        aliases: [originalfile]
        description: The one file to change, whatever the patch names.
      basedir:
        type: path
        description: The folder that the names in the patch start from. By default, that of `dest`.
      strip:
        type: int
        default: 0
        description: How many leading folders to drop from those names.
      state:
        choices: [present, absent]
        default: present
        description: Whether the patch should be applied.
      backup:
        type: bool
        default: false
        description: Keep each old file, as `NAME.~1~` or the next number.
      binary:
        type: bool
        default: false
        description: Keep CRLF in the patch as it is, to match a file that has it too.
      ignore_whitespace:
        type: bool
        default: false
        description: Match lines that differ only in spaces and tabs.
    examples: |
      - ansible.posix.patch:
          src: longer-timeout.patch
          basedir: /srv/shop
          strip: 1
    needs:
      read: [$src, $dest, $basedir]
      run: [patch]
