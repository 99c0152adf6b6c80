# A rolling update: two web servers at a time leave the balancer's pool, get the release, and rejoin.
- name: Prepare
  hosts: all
  gather_facts: false
  tasks:
    - name: Make each host's folder
      ansible.builtin.file:
        path: "{{ home }}"
        state: directory

- name: Roll the release out
  hosts: web
  serial: 2
  gather_facts: false

  pre_tasks:
    - name: Announce the batch
      ansible.builtin.debug:
        msg: Updating {{ ansible_play_batch | join(' and ') }} to {{ release }}
      run_once: true

    - name: Leave the pool
      ansible.builtin.lineinfile:
        path: "{{ pool }}"
        line: "{{ inventory_hostname }}"
        state: absent
      delegate_to: balancer
      throttle: 1

  tasks:
    - name: Write the configuration
      ansible.builtin.template:
        src: app.conf.j2
        dest: "{{ home }}/app.conf"
        mode: "0644"
      notify: Restart

  post_tasks:
    - name: Wait until the release is running
      ansible.builtin.command:
        argv: [cat, "{{ home }}/running"]
      register: running
      until: ("release = " ~ release) in running.stdout_lines
      retries: 10
      delay: 1
      changed_when: false

    - name: Rejoin the pool
      ansible.builtin.lineinfile:
        path: "{{ pool }}"
        line: "{{ inventory_hostname }}"
        create: true
      delegate_to: balancer
      throttle: 1

  handlers:
    - name: Restart
      ansible.builtin.command: cp app.conf running
      args:
        chdir: "{{ home }}"
