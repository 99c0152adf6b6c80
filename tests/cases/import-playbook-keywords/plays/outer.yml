- ansible.builtin.import_playbook: inner.yml
  vars: {colour: from the inner import}
