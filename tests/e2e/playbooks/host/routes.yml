# The facts that come from routing tables. Run it under lab/isolate.
- hosts: localhost
  gather_facts: false
  tasks:
    - command: ip -batch -
      args:
        stdin: |
          link add near type veth peer name far
          link set near addrgenmode none up
          link set far addrgenmode none up
          address add 10.9.9.9/24 dev near
          address add 10.9.9.9/32 dev far
          address add 192.0.2.5/28 dev lo
          address add fd00::9/64 dev near nodad
          route add default via 10.9.9.1
          route add default via fd00::1
          route add local 198.51.100.0/24 dev lo
          route add local 2001:db8::/48 dev lo
          route add local 203.0.113.0/24 dev lo table 100
          route add local 2001:db9::/48 dev lo table 100
    - setup: {gather_subset: ["!all", "!min", network]}
    - assert:
        that:
          - reachable.ipv4 == ['10.9.9.9', '127.0.0.0/8', '127.0.0.1', '192.0.2.0/28', '192.0.2.5', '198.51.100.0/24']
          - reachable.ipv6 == ['::1', '2001:db8::/48', 'fd00::9']
          - ansible_facts.default_ipv4.gateway == '10.9.9.1'
          - ansible_facts.default_ipv6.gateway == 'fd00::1'
      vars:
        reachable: "{{ ansible_facts.locally_reachable_ips }}"
