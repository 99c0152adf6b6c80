# An entry of a variable is rendered when it is read, so it may refer to its siblings, and a broken one harms only its readers.
- name: Lazy entries
  hosts: all
  gather_facts: false
  vars:
    app:
      home: /srv
      log: "{{ app.home }}/log"
      count: "{{ app | length }}"
      broken: "{{ absent }}"
    mixed: [1, "{{ absent }}", 2]
    ping: "{{ pong }}"
    pong: "{{ ping }}"
    zero: "{{ 1 / 0 }}"
  tasks:
    - name: Siblings
      debug:
        msg:
          - "{{ app.log }}"
          - "{{ app.count }}"
          - "{{ app.keys() | list }}"
          - "{{ app.get('home') }}"
          - "{{ app.broken | default(0) }}"
          - "{{ mixed | select('defined') }}"
    - name: The whole dictionary
      debug:
        msg: "{{ app }}"
      ignore_errors: true
    - name: A cycle
      debug:
        msg: "{{ ping | default(1) }}"
      ignore_errors: true
    - name: Another kind of error
      debug:
        msg: "{{ zero | default(1) }}"
      ignore_errors: true
