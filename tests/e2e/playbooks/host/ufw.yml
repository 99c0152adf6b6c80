# ufw. Run it under lab/isolate.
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
    - {<<: *converges, community.general.ufw: {rule: limit, port: 22, proto: tcp, comment: -for ssh}}
    - {<<: *converges, ufw: {state: enabled, policy: reject}}
    - {<<: *converges, ufw: {logging: medium}}
    - {<<: *converges, ufw: {rule: deny, src: 10.0.0.0/8, direction: in, interface: lo, log: true, insert: 0, insert_relative_to: first-ipv4}}
    - {<<: *converges, ufw: {rule: allow, route: true, interface_in: a0, interface_out: b0, dest: "2001:db8::1"}}
    - {<<: *converges, ufw: {rule: allow, name: WWW Full}}
    - {<<: *converges, ufw: {rule: allow, name: WWW Full, delete: true}}
    - shell: |
        grep -h '^### tuple' /etc/ufw/user.rules /etc/ufw/user6.rules >/run/rules
        diff - /run/rules <<'END' && iptables -S ufw-user-input | grep -q 10.0.0.0/8
        ### tuple ### deny_log any any 0.0.0.0/0 any 10.0.0.0/8 in_lo
        ### tuple ### limit tcp 22 0.0.0.0/0 any 0.0.0.0/0 in comment=2d666f7220737368
        ### tuple ### limit tcp 22 ::/0 any ::/0 in comment=2d666f7220737368
        ### tuple ### route:allow any any 2001:db8::1 any ::/0 in_a0!out_b0
        END
    - {<<: *converges, ufw: {rule: allow, from_port: 53, proto: udp}}
    - shell: grep 'allow udp any 0.0.0.0/0 53 ' /etc/ufw/user.rules
    - {<<: *fails, vars: {says: Bad port}, ufw: {rule: allow, port: 99999}}
    - {<<: *converges, ufw: {state: disabled}}
    - {<<: *converges, ufw: {default: deny, direction: outgoing}}
    - shell: grep -x 'DEFAULT_OUTPUT_POLICY="DROP"' /etc/default/ufw
