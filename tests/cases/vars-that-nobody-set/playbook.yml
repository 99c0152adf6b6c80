- hosts: "{{ ['one'] }}"
  gather_facts: false
  tasks:
    - debug: {msg: "{{ [ansible_pipelining, ansible_ssh_pipelining, ansible_module_compression] }}"}
    - debug: {msg: "{{ [ansible_local | default('unset'), hostvars.two.ansible_local | default('unset')] }}"}
    - meta: clear_facts
    - debug: {msg: "{{ ansible_local }}"}
    - add_host: {name: added}
    - debug: {msg: "{{ [hostvars.added.inventory_dir, hostvars.added.inventory_file] }}"}
    - debug: {msg: "{{ ({'keys': 1} | attr('keys'))() | list }}"}
    - pause:
      register: answer
    - debug: {var: answer.warnings}
    - debug:
        msg: "{{ ['10.0.0.0/8 ' | ansible.utils.network_in_usable('10.1.1.1'), '10.0.0.0/8 ' | ansible.utils.ipaddr('prefix')] }}"
