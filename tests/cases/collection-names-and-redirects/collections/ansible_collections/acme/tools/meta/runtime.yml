plugin_routing:
  filter:
    encode: {redirect: ansible.builtin.b64encode}
  test:
    holds: {redirect: ansible.builtin.search}
  lookup:
    each: {redirect: ansible.builtin.items}
