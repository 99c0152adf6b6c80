format: 1
modules:
  - name: ini_file
    aliases: [community.general.ini_file]
    summary: Sets or removes one option, or one section, of an INI file.
    description: Comments and the other lines keep their bytes.
    check_mode: true
    include: [file_attributes]
    parameters:
      path:
        type: path
        required: true
        aliases: [dest]
        description: The file to edit.
      section:
        description: The section's name. Without it, the option goes before the first section.
      section_has_values:
        type: list
        elements: dict
        description: Of the sections with that name, use the first that has all these options. A new section gets them.
        options:
          option:
            required: true
            description: The option's name.
          value:
            description: A value that it must have.
          values:
            type: list
            elements: str
            description: Values of which it must have one.
      option:
        description: The option's name. Without it, `absent` removes the section.
      value:
        description: The option's value.
      values:
        type: list
        elements: str
        description: Several values, each of which gets a line.
      state:
        default: present
        choices: [absent, present]
        description: Whether the option should be there.
      exclusive:
        type: bool
        default: true
        description: Replace or remove the option's other values too.
      no_extra_spaces:
        type: bool
        default: false
        description: Write `=` with no spaces around it.
      ignore_spaces:
        type: bool
        default: false
        description: Leave a line that differs only in those spaces.
      allow_no_value:
        type: bool
        default: false
        description: Let an option stand alone, with no `=`.
      modify_inactive_option:
        type: bool
        default: true
        description: Reuse a line on which the option is commented out.
      create:
        type: bool
        default: true
        description: Make the file, and its folders, if it is missing.
      backup:
        type: bool
        default: false
        description: Keep the old file beside the new one, under a name with the date.
      follow:
        type: bool
        default: false
        description: Where `path` is a symlink, write to what it points at, instead of replacing the link.
    exclusive: [[value, values]]
    returns:
      msg: What was done.
      path: The file's path. With it come `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
      backup_file: Where the old file is kept.
    examples: |
      - community.general.ini_file:
          path: /etc/php/php.ini
          section: PHP
          option: memory_limit
          value: 256M
    needs:
      write: [$path]
      allow: [setuid]
