# YAML dates and parsed times have the attributes, methods and arithmetic of Python.
- name: Dates
  hosts: all
  gather_facts: false
  vars:
    day: 2024-02-29
    start: 2024-02-28 22:00:00
    end: 2024-03-01 01:30:00
  tasks:
    - name: Show
      debug:
        msg:
          - "{{ day.strftime('%a %d %b %Y') }}"
          - "{{ (end - start).total_seconds() }}"
          - "{{ (end - start).days }}"
          - "took {{ end - start }}"
          - "until {{ end + (end - start) }}"
          - "{{ end > start }}"
          - "{{ (('2024-03-01 00:00:00' | to_datetime) - start).seconds }}"
          - "{{ day }}"
          - "{{ start.isoformat() }}"
          - "{{ now().year >= 2024 }}"
