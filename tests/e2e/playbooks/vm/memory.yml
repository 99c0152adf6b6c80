# A policy's limit on memory, which needs a cgroup that the tests' own machine may not have.
- hosts: vm1
  gather_facts: false
  tasks:
    - copy: {src: "{{ binary }}", dest: /usr/local/bin/playbox, mode: "0755"}
    - file: {path: /srv/job, state: directory}
    - copy:
        dest: /srv/policy.yml
        content: "{{ {'version': 1, 'files': {'write': ['.']}, 'programs': true, 'limits': limits} | to_json }}"
      vars:
        limits: {memory_mib: 200, cgroup: /sys/fs/cgroup}
    # `tail` holds a line whole.
    - copy:
        dest: /srv/job/site.yml
        content: !unsafe |
          - hosts: localhost
            gather_facts: false
            tasks:
              - debug: {msg: "{{ lookup('pipe', 'head -c ' ~ size ~ ' /dev/zero | tail | wc -c') }}"}
    - command: playbox run --policy /srv/policy.yml site.yml -e size={{ item }}
      args: {chdir: /srv/job}
      loop: [1M, 400M]
      register: last
      failed_when: false
    - assert:
        that:
          - last.results[0].rc == 0 and '1048576' in last.results[0].stdout
          - last.results[1].rc == 5 and 'limits.memory_mib' in last.results[1].stderr
        fail_msg: "{{ last.results }}"
