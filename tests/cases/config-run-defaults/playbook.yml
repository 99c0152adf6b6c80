# Settings make errors fatal, force handlers, and let a notification go unanswered.
- hosts: all
  gather_facts: false
  tasks:
    - name: Notify
      debug: {msg: notifying}
      changed_when: true
      notify: [Known, Unknown]
    - name: Fail on one
      fail:
      when: inventory_hostname == 'n1'
    - name: Never
      debug:
  handlers:
    - name: Known
      debug: {msg: handled}
