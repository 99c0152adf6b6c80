format: 1
modules:
  - name: alternatives
    aliases: [community.general.alternatives]
    summary: Chooses which of several programs a common name runs.
    description: It uses `update-alternatives`. The tests run Debian's; Red Hat's is covered only by a stand-in that prints its format.
    check_mode: true
    takes_turns: true
    parameters:
      name:
        required: true
        description: The group of alternatives, such as `editor`.
      path:
        type: path
        description: The program.
      family:
        description: The program's family, on Red Hat systems. It can stand for `path` when selecting.
      link:
        type: path
        description: The link that leads to the chosen program. It is needed for a new group, and always on Red Hat systems.
      priority:
        type: int
        description: The program's rank in automatic mode. A new one gets 50.
      state:
        choices: [selected, present, auto, absent]
        default: selected
        description: >-
          `present` adds the program to the group. `selected` also chooses it, and `auto` leaves the choice to
          the priorities. `absent` takes it out.
      subcommands:
        type: list
        elements: dict
        aliases: [slaves]
        description: Further links that change along with the main one.
        options:
          name:
            required: true
            description: The link's own name among the alternatives.
          link:
            type: path
            required: true
            description: Where the link is.
          path:
            type: path
            required: true
            description: What it leads to when this program is chosen.
    one_of: [[path, family]]
    returns:
      msg: What was done.
    examples: |
      - community.general.alternatives:
          name: editor
          path: /usr/bin/vim.basic
    needs:
      read: [$path]
      run: [update-alternatives]
