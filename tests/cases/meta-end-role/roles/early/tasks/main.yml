- block:
    - meta: end_role
      when: inventory_hostname == 'n1'
    - name: Rest of the role
      debug:
  always:
    - name: Always
      debug:
