release: "2.0"
home: "{{ playbook_dir }}/out/{{ inventory_hostname }}"
pool: "{{ playbook_dir }}/out/balancer/pool"
