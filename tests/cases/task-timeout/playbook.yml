# A task that passes its timeout fails, whatever failed_when says.
- hosts: all
  gather_facts: false
  tasks:
    - command: sleep 30
      timeout: 1
      failed_when: false
      ignore_errors: true
      register: slow
    - debug:
        msg: "{{ [slow is failed, slow is timedout, slow.timedout.period] }}"
    - name: A timeout has an upper limit
      debug: {msg: ran}
      timeout: "{{ item }}"
      loop: [100000000, 100000001]
      ignore_errors: true
