format: 1
modules:
  - name: iptables
    aliases: [ansible.builtin.iptables]
    summary: Adds or removes a rule, a chain or a policy in the running packet filter.
    description: >-
      Nothing is saved for the next boot. A value that begins with `!` matches everything else.
      A rule that is already in the chain is left where it is.
    check_mode: true
    parameters:
      table:
        choices: [filter, nat, mangle, raw, security]
        default: filter
        description: The table.
      chain:
        description: The chain. Only `flush` can do without it.
      state:
        choices: [present, absent]
        default: present
        description: Whether the rule should be there.
      action:
        choices: [append, insert]
        default: append
        description: Whether a new rule goes last or first.
      rule_num:
        description: With `insert`, the place of a new rule, from 1.
      ip_version:
        choices: [ipv4, ipv6, both]
        default: ipv4
        description: Whether to use `iptables`, `ip6tables` or both.
      flush:
        type: bool
        default: false
        description: Empty the chain, or the whole table, instead of managing a rule. It always counts as a change.
      policy:
        choices: [ACCEPT, DROP, QUEUE, RETURN]
        description: Set a built-in chain's policy, instead of managing a rule.
      chain_management:
        type: bool
        default: false
        description: Make the chain if it is missing. With `absent` and no rule, delete it.
      wait:
        description: The seconds to wait for another program's lock on the tables.
      numeric:
        type: bool
        default: false
        unread: No result depends on it.
        description: It makes no difference, since playbox lists chains without looking up names.
      protocol:
        description: The protocol, by name or number.
      source:
        description: The address or network that a packet comes from.
      destination:
        description: The address or network that it goes to.
      source_port:
        description: Its source port, or a range as `first:last`.
      destination_port:
        description: Its destination port, or a range.
      destination_ports:
        type: list
        elements: str
        default: []
        description: Several destination ports or ranges.
      src_range:
        description: A range of source addresses, as `first-last`.
      dst_range:
        description: A range of destination addresses.
      in_interface:
        description: The interface that it came in by.
      out_interface:
        description: The interface that it leaves by.
      match:
        type: list
        elements: str
        default: []
        description: Match extensions to load, in order. Those that other parameters need are loaded anyway.
      ctstate:
        type: list
        elements: str
        default: []
        description: The states of its connection, such as `ESTABLISHED`.
      syn:
        choices: [ignore, match, negate]
        default: ignore
        description: Whether it opens a TCP connection.
      icmp_type:
        description: Its ICMP type, by name or number.
      fragment:
        description: True to match only the later fragments of a packet, or `!` to match all else.
      match_set:
        description: An ipset that must hold its address.
      match_set_flags:
        choices: [src, dst, "src,dst", "dst,src", "dst,dst", "src,src"]
        description: Which of its addresses to look up in the set.
      limit:
        description: The highest average rate of matches, such as `5/second`.
      limit_burst:
        description: How many matches may come at once.
      uid_owner:
        description: The user who sent it.
      gid_owner:
        description: The group that sent it.
      comment:
        description: A comment, which is a part of the rule.
      jump:
        description: The target, such as `ACCEPT` or a chain.
      goto:
        description: A chain to go on in, without coming back.
      reject_with:
        description: The error to answer with. It implies the target `REJECT`.
      gateway:
        description: Where the target `TEE` sends its copies.
      log_prefix:
        description: What the logged lines begin with. It implies the target `LOG`.
      log_level:
        choices: ["0", "1", "2", "3", "4", "5", "6", "7", emerg, alert, crit, error, warning, notice, info, debug]
        description: The priority of the logged lines. It implies the target `LOG`.
      to_source:
        description: The new source, for `SNAT`.
      to_destination:
        description: The new destination, for `DNAT`.
      to_ports:
        description: The new port or range, for `REDIRECT` and the like.
      set_dscp_mark:
        description: The DSCP value to set. It implies the target `DSCP`.
      set_dscp_mark_class:
        description: The same, by the name of its class.
      set_counters:
        description: The packets and bytes that a new rule starts at, with a space between.
      tcp_flags:
        type: dict
        description: The TCP flags that a packet must have.
        options:
          flags:
            type: list
            elements: str
            required: true
            description: The flags to look at.
          flags_set:
            type: list
            elements: str
            required: true
            description: Those of them that must be set.
    exclusive: [[set_dscp_mark, set_dscp_mark_class]]
    together: [[match_set, match_set_flags]]
    required_if:
      - {parameter: jump, value: TEE, requires: [gateway]}
      - {parameter: flush, value: false, requires: [chain]}
    returns:
      rule: The rule, as arguments of `iptables`.
    examples: |
      - ansible.builtin.iptables:
          chain: INPUT
          protocol: tcp
          destination_port: 443
          jump: ACCEPT
    needs:
      run: [iptables, ip6tables]

  - name: ufw
    aliases: [community.general.ufw]
    summary: Manages the Uncomplicated Firewall.
    description: A task may give several of `state`, `default`, `rule` and `logging`, which are applied in that order.
    check_mode: true
    parameters:
      state:
        choices: [enabled, disabled, reloaded, reset]
        description: Turn the firewall on or off, now and at boot. Reloading and resetting always count as a change.
      default:
        choices: [allow, deny, reject]
        aliases: [policy]
        description: What becomes of traffic in `direction` that no rule matches.
      logging:
        choices: ["on", "off", low, medium, high, full]
        description: How much to log.
      rule:
        choices: [allow, deny, limit, reject]
        description: What the rule does.
      delete:
        type: bool
        default: false
        description: Remove the rule.
      insert:
        type: int
        description: The place of a new rule, from 1. Otherwise it goes last.
      insert_relative_to:
        choices: [zero, first-ipv4, last-ipv4, first-ipv6, last-ipv6]
        default: zero
        description: The rule that `insert` counts from, which is then 0.
      route:
        type: bool
        default: false
        description: The rule is for forwarded traffic.
      direction:
        choices: [in, incoming, out, outgoing, routed]
        description: For a rule, `in` or `out`. For a default, `incoming`, `outgoing` or `routed`.
      interface:
        aliases: [if]
        description: The interface, in `direction`.
      interface_in:
        aliases: [if_in]
        description: The interface that traffic comes in by.
      interface_out:
        aliases: [if_out]
        description: The interface that it leaves by.
      from_ip:
        default: any
        aliases: [from, src]
        description: The source address or network.
      from_port:
        description: The source port.
      to_ip:
        default: any
        aliases: [dest, to]
        description: The destination address or network.
      to_port:
        aliases: [port]
        description: The destination port, or a range as `first:last`.
      proto:
        choices: [any, tcp, udp, ipv6, esp, ah, gre, igmp, vrrp]
        aliases: [protocol]
        description: The protocol.
      name:
        aliases: [app]
        description: An application's profile, in the place of ports.
      log:
        type: bool
        default: false
        description: Log the connections that the rule matches.
      comment:
        description: A comment for the rule.
    one_of: [[state, default, rule, logging]]
    exclusive: [[name, proto, logging], [direction, interface_in], [direction, interface_out]]
    returns:
      commands: The `ufw` commands that the task stands for.
      msg: The firewall's status afterwards.
    examples: |
      - community.general.ufw:
          rule: limit
          port: 22
          proto: tcp
    needs:
      read: [/etc/ufw/**, /etc/default/ufw]
      run: [ufw]

  - name: firewalld
    aliases: [ansible.posix.firewalld]
    summary: Manages a firewalld zone, or one of its settings.
    description: >-
      It uses `firewall-cmd`, or `firewall-offline-cmd` while the daemon is stopped. A task that names no setting
      makes or deletes the zone itself, which takes effect when firewalld is reloaded.
    check_mode: true
    parameters:
      state:
        required: true
        choices: [enabled, disabled, present, absent]
        description: "`enabled` or `disabled` for a setting. A zone or its target also takes `present` and `absent`."
      zone:
        description: The zone, instead of the default one.
      permanent:
        type: bool
        default: false
        description: Change the stored configuration.
      immediate:
        type: bool
        default: false
        description: Change the running firewall. Without `permanent`, this is implied.
      offline:
        type: bool
        default: false
        description: With `permanent`, let `immediate` pass while the daemon is stopped.
      timeout:
        type: int
        default: 0
        description: The seconds for which the running firewall keeps the setting.
      service:
        description: A service to let in.
      port:
        description: A port or range to let in, such as `8000-8010/tcp`.
      protocol:
        description: A protocol to let in.
      rich_rule:
        description: A rule in firewalld's rich language.
      source:
        description: An address or network whose traffic belongs to the zone.
      interface:
        description: An interface whose traffic belongs to the zone. It leaves any other.
      icmp_block:
        description: An ICMP type to block.
      icmp_block_inversion:
        type: bool
        description: Block only the ICMP types that are not listed. `disabled` turns the value round.
      masquerade:
        type: bool
        description: Masquerade the traffic that leaves by the zone. `disabled` turns the value round.
      forward:
        type: bool
        description: Forward traffic within the zone. `disabled` turns the value round.
      target:
        choices: [default, ACCEPT, DROP, "%%REJECT%%"]
        description: What becomes of traffic that nothing matches. It can only be permanent.
      port_forward:
        type: list
        elements: dict
        description: One port to forward.
        options:
          port:
            required: true
            description: The port or range.
          proto:
            required: true
            description: Its protocol.
          toport:
            required: true
            description: The port that it goes to.
          toaddr:
            description: The address that it goes to, if not this host.
    exclusive:
      - [service, port, protocol, rich_rule, source, interface, icmp_block, icmp_block_inversion, masquerade, forward,
         target, port_forward]
    returns:
      msg: What was done.
    examples: |
      - ansible.posix.firewalld:
          service: https
          state: enabled
          permanent: true
          immediate: true
    needs:
      run: [firewall-cmd, firewall-offline-cmd]
