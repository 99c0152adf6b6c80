action_groups:
  talkers:
    - metadata:
        extend_group: [inner]
  inner:
    - ansible.builtin.debug
