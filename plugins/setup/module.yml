format: 1
modules:
  - name: setup
    aliases: [ansible.builtin.setup]
    summary: Gathers facts about the host.
    description: >-
      A play runs this first, unless it has `gather_facts: false`. Facts are read from `/proc`, `/sys`
      and `/etc`, in a few round trips. `python` and `python_version` are left out where the host
      has no Python. An interface's `features` and `timestamping` need `ethtool`, and a
      block device's `host` needs `lspci`.
    serves: facts
    check_mode: true
    parameters:
      gather_subset:
        type: list
        elements: str
        default: [all]
        description: >-
          Which groups of facts to gather beside the cheap ones, called `min`: `all`, `hardware`,
          `network`, `virtual`, `facter`, `ohai`, or the name of a fact for the group that holds it.
          A leading `!` leaves a group out, so `['!all', '!min', network]` gathers little but the network.
      filter:
        type: list
        elements: str
        default: []
        description: Keep only the facts whose names match one of these wildcards. The `ansible_` in front is optional.
      fact_path:
        type: path
        default: /etc/ansible/facts.d
        description: >-
          A folder whose `*.fact` files make up `ansible_local`. Each holds JSON or INI text, or is a
          program that prints some.
      gather_timeout:
        type: int
        default: 10
        description: The seconds to allow each helper program, such as LVM's. Local facts are not limited.
      interpreter:
        default_from: [python]
        description: >-
          The Python to describe. It is playbox's own parameter, and defaults to `ansible_python_interpreter`, and
          then to the host's newest Python.
    examples: |
      - ansible.builtin.setup:
          gather_subset: ["!all", network]
          filter: default_ipv*
    needs:
      read: [/**]
      # Local facts may be any program.
      run: ["*"]
      env: ["*"]
      allow: [facts, system]
