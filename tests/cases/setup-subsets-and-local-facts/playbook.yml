- hosts: all
  gather_facts: false
  tasks:
    - name: Gather
      setup:
        gather_subset: "{{ item }}"
        filter: [kernel, ansible_os_family, user_id, "interface?", memtotal_mb, virtualization_type]
      loop: [all, "!all", "!all,!min", "!hardware", "all,!hardware", "!all,!min,network", "!all,!min,mounts", "!all,!user"]
      register: gathered

    - name: Gather local facts
      setup:
        gather_subset: ["!all", "!min", local]
        fact_path: "{{ playbook_dir }}/facts.d"

    - name: Show
      debug:
        msg:
          - "{{ gathered.results | map(attribute='ansible_facts') | map('reject', 'match', 'discovered') | map('sort') }}"
          - "{{ ansible_local }}"

    - name: Refuse an unknown subset
      setup: {gather_subset: "{{ 'weather' }}"}
      ignore_errors: true
