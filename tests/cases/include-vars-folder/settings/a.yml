winner: a
lazy: "{{ inventory_hostname }}"
