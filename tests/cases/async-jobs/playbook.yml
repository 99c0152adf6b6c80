# A polled job gives its module's result, and one that is left to run is found by async_status.
- hosts: all
  gather_facts: false
  tasks:
    - name: Polled
      command: echo polled
      async: 60
      poll: 1
      register: polled
    - name: Waits for a file
      shell: until [ -e go ]; do sleep 0.05; done; echo released
      args:
        chdir: "{{ playbook_dir }}"
      async: 60
      poll: 0
      register: job
    - async_status:
        jid: "{{ job.ansible_job_id }}"
      register: early
    - name: Release it
      shell: touch "{{ playbook_dir }}/go"; sleep 3
    - async_status:
        jid: "{{ job.ansible_job_id }}"
      register: late
    - async_status:
        jid: "{{ job.ansible_job_id }}"
        mode: cleanup
    - name: Gone
      async_status:
        jid: "{{ job.ansible_job_id }}"
      ignore_errors: true
    - name: Too slow
      command: sleep 30
      async: 1
      poll: 1
      ignore_errors: true
    - debug:
        msg: "{{ [polled.stdout, job is finished, early is finished, late is finished, late.stdout] }}"
