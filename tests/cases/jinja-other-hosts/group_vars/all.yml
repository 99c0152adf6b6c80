site:
  name: "{{ inventory_hostname }}.example"
  peer: "{{ hostvars.n2.site.name }}"
port_a: 1
port_b: 2
ports: "{{ hostvars[inventory_hostname] | dict2items | selectattr('key', 'match', 'port_') | map(attribute='value') }}"
