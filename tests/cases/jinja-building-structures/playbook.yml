# Lists and dictionaries built with append, update and setdefault are seen through every name that holds them.
- name: Building structures
  hosts: all
  gather_facts: false
  vars:
    users: [{name: x, team: a}, {name: y, team: b}, {name: z, team: a}]
  tasks:
    - name: Build
      set_fact:
        by_team: >-
          {%- set teams = {} -%}
          {%- for user in users -%}
            {{ teams.setdefault(user.team, []).append(user.name) }}
          {%- endfor -%}
          {{ teams }}
        marked: >-
          {%- for user in users | selectattr('team', 'eq', 'a') -%}
            {%- set _ = user.update(lead=loop.first) -%}
          {%- endfor -%}
          {{ users }}
        rows: >-
          {%- set rows, row = [], {} -%}
          {%- for user in users -%}
            {%- set _ = row.update(name=user.name) -%}
            {%- set _ = rows.append(row) -%}
          {%- endfor -%}
          {{ rows }}
    - name: Show
      debug:
        msg:
          - "{{ by_team }}"
          - "{{ marked }}"
          - "{{ rows }}"
          - "{{ users[0] }}"
