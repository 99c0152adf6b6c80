- hosts: all
  gather_facts: false
  tasks:
    - block:
        - name: Break
          fail: {}
          timeout: 30
          remote_user: shop
      rescue:
        - debug: {msg: "{{ dict(keywords | zip(keywords | map('extract', ansible_failed_task))) }}"}
          vars:
            keywords: [name, timeout, remote_user, port, become, become_method, no_log, ignore_errors, check_mode, diff,
              throttle, delay, async, poll, loop_control, any_errors_fatal, delegate_facts, module_defaults]
