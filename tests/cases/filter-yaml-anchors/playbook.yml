# to_yaml writes an anchor only where one template uses the same part of a variable twice.
- hosts: all
  gather_facts: false
  vars:
    ports: [80, 443]
    site: {a: &shared {k: 1}, b: *shared}
    twice: {a: "{{ ports }}", b: "{{ ports }}"}
  tasks:
    - set_fact: {stored: "{{ [ports, ports] }}"}
    - debug:
        msg:
          - >-
            {{ [ports, ports] | to_yaml }}
          - >-
            {{ {'a': site.a, 'b': site.a, 'c': ports, 'd': ports} | to_nice_yaml }}
          - >-
            {{ site | to_yaml }}
          - >-
            {{ twice | to_yaml }}
          - >-
            {{ twice | dict2items | to_yaml }}
          - >-
            {{ stored | to_yaml }}
          - >-
            {{ site | combine({'c': site.a}) | to_yaml }}
          - >-
            {% set own = [1] %}{{ [own, own] | to_yaml }}
