# Options, values and sections of ini_file.
- name: Module ini file
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir out && printf 'top=1\n\n[a]\n; x = 0\ny=1\ny=2\ny=3\n\n# about b\n[ b ]\nflag\nz=1\n[peer]\nid = 1\n[peer]\nid = 2\n[gone]\nk=v\n' >out/app.ini
    - name: Check, apply and apply again with ini_file
      community.general.ini_file: "{{ probes[item.0] }}"
      vars:
        probes:
          new-file: {path: out/new/app.ini, section: s, option: o, value: 1, mode: "0640"}
          new-top: {path: out/top.ini, option: o, value: v}
          top: {path: out/app.ini, option: second, value: 2}
          uncomment: {path: out/app.ini, section: a, option: x, value: 5}
          extra: {path: out/app.ini, section: a, option: y, value: 4, exclusive: false}
          drop-one: {path: out/app.ini, section: a, option: y, value: 1, exclusive: false, state: absent}
          values: {path: out/app.ini, section: a, option: y, values: [3, 9], no_extra_spaces: true}
          spaces: {path: out/app.ini, section: b, option: z, value: 1, ignore_spaces: true}
          bare: {path: out/app.ini, section: b, option: other, allow_no_value: true}
          drop: {path: out/app.ini, section: b, option: flag, state: absent}
          chosen: {path: out/app.ini, section: peer, section_has_values: [{option: id, value: 2}], option: port, value: 22}
          new-peer: {path: out/app.ini, section: peer, section_has_values: [{option: id, value: 3}], option: port, value: 23}
          drop-section: {path: out/app.ini, section: gone, state: absent}
          no-value: {path: out/app.ini, section: a, option: x}
          no-create: {path: out/none.ini, option: o, value: v, create: false}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of ini_file
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['msg', 'path', 'mode', 'size']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
