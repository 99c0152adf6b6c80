# A run_once task that fails takes its whole batch with it, and one that is skipped registers for all.
- hosts: all
  gather_facts: false
  tasks:
    - name: Judged on the first host
      debug:
      run_once: true
      when: inventory_hostname != 'n1'
      register: once
    - debug:
        msg: "{{ once is skipped }}"
    - name: Fails once
      fail:
      run_once: true
    - name: Never reached
      debug:
