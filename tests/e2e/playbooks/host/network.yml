# sysctl and iptables. Run it under lab/isolate.
- hosts: localhost
  gather_facts: false
  vars:
    steps:
      - &converges
        loop: [check, apply, again]
        check_mode: "{{ item == 'check' }}"
        register: last
        failed_when: last is failed or last.changed != (item != 'again')
      - &changes_nothing {register: last, failed_when: last is failed or last.changed}
      - &fails {register: last, failed_when: "last is not failed or says not in last.msg"}
  tasks:
    - shell: printf '# caf\351\r\nnet.ipv4.ip_default_ttl = 70\r\n' >/etc/sysctl.conf
    - {<<: *changes_nothing, sysctl: {name: net.ipv4.ip_default_ttl, value: 70, reload: false}}
    - {<<: *converges, sysctl: {name: net.ipv4.ip_default_ttl, value: 70}}
    - {<<: *converges, ansible.posix.sysctl: {name: net.ipv4.ip_forward, value: true}}
    - shell: printf '# caf\351\r\nnet.ipv4.ip_default_ttl = 70\r\nnet.ipv4.ip_forward=1\r\n' | cmp - /etc/sysctl.conf
    - shell: test "$(sysctl -n net.ipv4.ip_default_ttl net.ipv4.ip_forward | xargs)" = '70 1'
    - <<: *converges
      sysctl: {name: net.ipv4.ip_local_port_range, value: 2000 3000, sysctl_set: true, reload: false, sysctl_file: /etc/own.conf}
    - shell: grep -P '^2000\t3000$' /proc/sys/net/ipv4/ip_local_port_range
    - shell: printf 'net.ipv4.tcp_syn_retries=2\n; note\nnet.ipv4.tcp_syn_retries=3\n' >>/etc/own.conf
    - {<<: *converges, sysctl: {name: net.ipv4.tcp_syn_retries, value: 4, sysctl_file: /etc/own.conf}}
    - {<<: *converges, sysctl: {name: net.ipv4.ip_local_port_range, state: absent, sysctl_file: /etc/own.conf}}
    - shell: printf 'net.ipv4.tcp_syn_retries=4\n; note\n' | cmp - /etc/own.conf
    - {<<: *fails, vars: {says: Failed to reload}, sysctl: {name: net.ipv4.nothing, value: 1, sysctl_file: /etc/own.conf}}
    - sysctl: {name: net.ipv4.nothing, value: 1, sysctl_file: /etc/own.conf, ignoreerrors: true}
    - {<<: *fails, vars: {says: failed}, sysctl: {name: net.ipv4.ip_default_ttl, value: many, sysctl_set: true, sysctl_file: /etc/own.conf}}
    - {<<: *fails, vars: {says: blank}, sysctl: {name: net.ipv4.ip_forward, value: "", sysctl_file: /etc/own.conf}}

    - {<<: *converges, iptables: {chain: SHOP, chain_management: true}}
    - <<: *converges
      iptables:
        {chain: SHOP, protocol: tcp, source: "!10.0.0.0/8", destination_ports: [80, "8000:8010"], ctstate: [NEW], syn: match,
         src_range: 10.1.0.1-10.1.0.9, limit: 2/second, limit_burst: 9, comment: web traffic, jump: ACCEPT}
    - {<<: *converges, iptables: {chain: SHOP, action: insert, protocol: tcp, destination_port: 23, reject_with: tcp-reset}}
    - {<<: *converges, iptables: {chain: SHOP, action: insert, rule_num: 2, log_prefix: "seen: ", log_level: info, in_interface: lo}}
    - <<: *converges
      iptables: {chain: OUTPUT, protocol: tcp, tcp_flags: {flags: [SYN, ACK], flags_set: [SYN]}, uid_owner: "!0", match: state, ctstate: NEW, goto: SHOP}
    - {<<: *converges, iptables: {table: nat, chain: PREROUTING, protocol: udp, destination_port: 53, jump: REDIRECT, to_ports: 5353}}
    - {<<: *converges, iptables: {table: mangle, chain: OUTPUT, set_dscp_mark: 8, jump: DSCP, protocol: icmp, icmp_type: echo-request}}
    - {<<: *converges, iptables: {chain: FORWARD, policy: DROP, ip_version: both}}
    - {<<: *converges, iptables: {chain: INPUT, ip_version: ipv6, protocol: ipv6-icmp, icmp_type: echo-request, jump: DROP}}
    - shell: |
        { iptables-save; ip6tables-save; } | grep -E '^-A|^:FORWARD DROP' >/run/rules
        diff - /run/rules <<'END'
        -A OUTPUT -p icmp -m icmp --icmp-type 8 -j DSCP --set-dscp 0x08
        :FORWARD DROP [0:0]
        -A OUTPUT -p tcp -m state --state NEW -m tcp --tcp-flags SYN,ACK SYN -m owner ! --uid-owner 0 -g SHOP
        -A SHOP -p tcp -m tcp --dport 23 -j REJECT --reject-with tcp-reset
        -A SHOP -i lo -j LOG --log-prefix "seen: " --log-level 6
        -A SHOP ! -s 10.0.0.0/8 -p tcp -m multiport --dports 80,8000:8010 -m tcp --tcp-flags FIN,SYN,RST,ACK SYN -m conntrack --ctstate NEW -m iprange --src-range 10.1.0.1-10.1.0.9 -m limit --limit 2/sec --limit-burst 9 -m comment --comment "web traffic" -j ACCEPT
        -A PREROUTING -p udp -m udp --dport 53 -j REDIRECT --to-ports 5353
        :FORWARD DROP [0:0]
        -A INPUT -p ipv6-icmp -m icmp6 --icmpv6-type 128 -j DROP
        END
    - {<<: *converges, iptables: {chain: SHOP, protocol: tcp, destination_port: 23, reject_with: tcp-reset, state: absent}}
    - <<: *converges
      iptables:
        {table: nat, chain: POSTROUTING, protocol: udp, destination: 10.2.0.0/16, source_port: 53, dst_range: 10.2.0.1-10.2.0.9,
         out_interface: lo, gid_owner: 4, jump: SNAT, to_source: 10.3.0.1, set_counters: 5 6, wait: 5, numeric: true}
    - {<<: *converges, iptables: {table: nat, chain: OUTPUT, fragment: true, jump: DNAT, to_destination: 10.3.0.2}}
    - {<<: *converges, iptables: {table: mangle, chain: INPUT, set_dscp_mark_class: EF}}
    - shell: |
        set -ex; iptables-save --counters >/run/rules
        grep -Fx '[5:6] -A POSTROUTING -d 10.2.0.0/16 -o lo -p udp -m udp --sport 53 -m iprange --dst-range 10.2.0.1-10.2.0.9 -m owner --gid-owner 4 -j SNAT --to-source 10.3.0.1' /run/rules
        grep -e '-A OUTPUT -f -j DNAT --to-destination 10.3.0.2' /run/rules; grep -e '-A INPUT -j DSCP --set-dscp 0x2e' /run/rules
    # Not every kernel has these extensions, so only the rule's words are checked.
    - iptables: {table: mangle, chain: INPUT, jump: TEE, gateway: 10.3.0.3, match_set: banned, match_set_flags: src}
      check_mode: true
      register: last
      failed_when: last.rule != '-j TEE --gateway 10.3.0.3 -m set --match-set banned src'
    - iptables: {table: nat, chain: OUTPUT, protocol: tcp, destination_port: 4, jump: REDIRECT, to_ports: 5, set_counters: 1 2}
      check_mode: true
      register: last
      failed_when: last.rule != '-p tcp -j REDIRECT -c 1 2 --destination-port 4 --to-ports 5'
    - <<: *converges
      iptables: {chain: INPUT, protocol: tcp, destination_port: 4, reject_with: tcp-reset, comment: c, in_interface: a}
    - assert:
        that: last.results[1].rule == '-p tcp -i a --destination-port 4 -j REJECT --reject-with tcp-reset -m comment --comment c'
    - {iptables: {flush: true}, register: last, failed_when: last is not changed}
    - {<<: *converges, iptables: {chain: SHOP, chain_management: true, state: absent}}
    - {<<: *fails, vars: {says: "No chain"}, iptables: {chain: SHOP, jump: ACCEPT}}
