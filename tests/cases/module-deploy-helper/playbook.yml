# A release is prepared, finalized and cleaned up after.
- name: Module deploy helper
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p out/app/releases && cd out/app/releases && for name in 1 2 3 broken; do mkdir $name; sleep 0.05; done && touch broken/DEPLOY_UNFINISHED
    - name: Check, apply and apply again with deploy_helper
      community.general.deploy_helper: "{{ probes[item.0] }}"
      vars:
        probes:
          present: {path: "{{ playbook_dir }}/out/app", release: 3}
          finalize: {path: "{{ playbook_dir }}/out/app", release: 3, state: finalize, keep_releases: 1}
          query: {path: "{{ playbook_dir }}/out/app", release: 4, state: query, shared_path: ""}
          other: {path: "{{ playbook_dir }}/out/other", release: 1, mode: "0750"}
          absent: {path: "{{ playbook_dir }}/out/other", state: absent}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of deploy_helper
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['state', 'ansible_facts']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
