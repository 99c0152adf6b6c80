# hostname and timezone on a host that runs systemd.
- hosts: node1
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
    - shell: until systemctl start dbus; do sleep 0.2; done; rm -f /etc/adjtime
    - {<<: *converges, hostname: {name: localhost.localdomain}}
    - {<<: *converges, hostname: {name: till}}
    - shell: test "$(hostname) $(hostnamectl --static) {{ ansible_facts.nodename }}" = 'till till till'
    - {<<: *converges, timezone: {name: Europe/Oslo}}
    - assert: {that: "'Europe/Oslo' in last.results[1].msg"}
    - {<<: *converges, timezone: {hwclock: local}}
    - shell: test "$(timedatectl show -p Timezone -p LocalRTC --value | xargs)" = 'Europe/Oslo yes'
    - shell: systemctl stop dbus.socket dbus.service
    - {<<: *converges, timezone: {name: Asia/Tokyo}}
    - shell: test "$(date +%Z)" = JST
