# An imported playbook's plays take the import's vars, tags and condition.
- import_playbook: "plays/{{ which }}.yml"
  vars: {which: outer, colour: from the import}
  tags: pick
- import_playbook: plays/inner.yml
  when: colour != 'own'
  tags: pick
- import_playbook: plays/inner.yml
