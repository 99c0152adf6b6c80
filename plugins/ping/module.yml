format: 1
modules:
  - name: ping
    aliases: [ansible.builtin.ping]
    summary: Checks that the host can be reached and managed.
    description: Logs in and hears from the agent. It sends no ICMP packet, and needs no Python.
    check_mode: true
    parameters:
      data:
        default: pong
        description: What to answer with. `crash` fails the task.
    returns:
      ping: The value of `data`.
    examples: |
      - ansible.builtin.ping:
