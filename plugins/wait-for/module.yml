format: 1
modules:
  - name: wait_for
    aliases: [ansible.builtin.wait_for]
    summary: Waits for a port, a file or a piece of text, or just waits.
    description: The port is tried from the task's host. With neither `port` nor `path`, it sleeps for `timeout`.
    parameters:
      host:
        default: 127.0.0.1
        description: The name or address to connect to.
      port:
        type: int
        if_null: as_omitted
        description: The TCP port to wait for.
      path:
        type: path
        if_null: as_omitted
        description: The file to wait for. Links are followed.
      state:
        choices: [started, present, stopped, absent, drained]
        default: started
        description: >-
          `started` and `present` wait until the port is open or the file exists, and `stopped` and `absent`
          for the opposite. `drained` waits until nobody is connected to a port of the task's own host.
      search_regex:
        description: Also wait until the file, or what the port sends, matches this. `^` and `$` match at each line.
      timeout:
        type: int
        default: 300
        description: The seconds after which the task fails, `delay` included.
      delay:
        type: int
        default: 0
        description: The seconds to wait before the first look.
      sleep:
        type: int
        default: 1
        description: The seconds between looks.
      connect_timeout:
        type: int
        default: 5
        description: The seconds to allow each try at connecting.
      active_connection_states:
        type: list
        elements: str
        default: [ESTABLISHED, FIN_WAIT1, FIN_WAIT2, SYN_RECV, SYN_SENT, TIME_WAIT]
        choices: [ESTABLISHED, FIN_WAIT1, FIN_WAIT2, SYN_RECV, SYN_SENT, TIME_WAIT]
        description: The TCP states that count as connected, for `drained`.
      exclude_hosts:
        type: list
        elements: str
        description: Peers whose connections do not count, for `drained`.
      msg:
        description: The message to fail with when time runs out.
    exclusive: [[port, path]]
    required_if:
      - {parameter: state, value: drained, requires: [port]}
    returns:
      elapsed: The seconds waited.
      match_groups: What the groups of `search_regex` matched in the file.
      match_groupdict: The same, for its named groups.
    examples: |
      - ansible.builtin.wait_for:
          port: 8080
          timeout: 60
    needs:
      # The path may only become a link, to anywhere, during the wait.
      read: [/**]
      connect: [$host]
      run: [getent]
