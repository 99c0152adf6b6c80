- name: setup reads local facts, and filters
  given: {facts/app.fact: '{"port": 80}'}
  task:
    setup: {fact_path: "{{ scratch }}/facts", filter: ansible_local}
  changed: false
  assert: ["result.ansible_facts == {'ansible_local': {'app': {'port': 80}}}"]
