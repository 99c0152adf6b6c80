# firewalld, stopped and then running. Run it under lab/isolate.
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
    - shell: dbus-daemon --system --fork
    - {<<: *converges, ansible.posix.firewalld: {zone: shop, state: present, permanent: true}}
    - {<<: *converges, firewalld: {service: ssh, state: disabled, permanent: true, immediate: true, offline: true}}
    - {<<: *fails, vars: {says: running}, firewalld: {service: http, state: enabled}}
    - firewalld: {masquerade: true, state: "{{ item[0] }}", permanent: true, offline: true}
      loop: [[enabled, Added masquerade to], [disabled, Removed masquerade from]]
      register: last
      failed_when: not last.msg.startswith('Permanent operation, ' ~ item[1] ~ ' zone public, (offline')
    - shell: firewalld && until firewall-cmd --state; do sleep 0.2; done
    - {<<: *converges, firewalld: {zone: shop, port: 8000-8010/tcp, state: enabled, permanent: true, immediate: true}}
    - {<<: *converges, firewalld: {zone: shop, service: http, state: enabled, timeout: 600}}
    - {<<: *converges, firewalld: {zone: shop, rich_rule: rule family=ipv4 source address=10.0.0.0/8 drop, state: enabled, permanent: true}}
    - {<<: *converges, firewalld: {zone: shop, port_forward: [{port: 80, proto: tcp, toport: 8000}], state: enabled, permanent: true}}
    - {<<: *converges, firewalld: {zone: shop, target: "%%REJECT%%", state: present, permanent: true}}
    - {<<: *converges, firewalld: {zone: external, masquerade: false, state: enabled}}
    - {<<: *converges, firewalld: {zone: shop, interface: shop0, state: enabled}}
    - {<<: *converges, firewalld: {protocol: gre, state: enabled}}
    - {firewalld: {zone: shop, source: 10.4.0.0/16, state: enabled}, register: last}
    - assert: {that: "last.msg == 'Non-permanent operation, Added 10.4.0.0/16 to zone shop'"}
    - {firewalld: {zone: shop, icmp_block: echo-request, state: enabled}}
    - {firewalld: {zone: shop, icmp_block_inversion: true, state: enabled}}
    - {firewalld: {zone: shop, forward: true, state: enabled}}
    - {<<: *fails, vars: {says: INVALID_SERVICE}, firewalld: {service: nothing, state: enabled}}
    - shell: |
        set -ex
        firewall-cmd --zone=shop --list-all >/run/now
        grep 'services: http$' /run/now; grep 'ports: 8000-8010/tcp' /run/now; grep 'interfaces: shop0' /run/now
        for line in 'sources: 10.4.0.0/16' 'icmp-blocks: echo-request' 'inversion: yes' 'forward: yes'; do grep "$line" /run/now; done
        test "$(grep -c 'name="ssh"' /etc/firewalld/zones/public.xml)" = 0
        diff - /etc/firewalld/zones/shop.xml <<'END'
        <?xml version="1.0" encoding="utf-8"?>
        <zone target="%%REJECT%%">
          <port port="8000-8010" protocol="tcp"/>
          <forward-port port="80" protocol="tcp" to-port="8000"/>
          <rule family="ipv4">
            <source address="10.0.0.0/8"/>
            <drop/>
          </rule>
        </zone>
        END
