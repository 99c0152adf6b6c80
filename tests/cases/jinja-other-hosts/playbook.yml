# A variable read through hostvars is rendered as that host, and can be used by filters, loops and methods.
- name: Other hosts
  hosts: all
  gather_facts: false
  tasks:
    - name: Read
      debug:
        msg:
          - "{{ hostvars['n2'].site.name }}"
          - "{{ site.peer }}"
          - "{{ groups.nodes | map('extract', hostvars, ['site', 'name']) }}"
          - "{{ hostvars.values() | map(attribute='site.name') }}"
          - "{{ hostvars | dict2items | map(attribute='value.site.name') }}"
          - "{% for name, host in hostvars.items() %}{{ name }}={{ host.get('absent', '-') }} {% endfor %}"
          - "{{ ['n2' in hostvars, 'site' in hostvars.n2, hostvars | length, hostvars.n9 is defined, hostvars.n1 is mapping] }}"
          - "{{ ports }}"
    - name: A host that does not exist
      debug:
        msg: "{{ hostvars.n9.site }}"
      ignore_errors: true
