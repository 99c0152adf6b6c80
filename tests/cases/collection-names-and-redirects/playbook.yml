# A role in a collection's subfolder, where a role's dependencies are looked for, and redirects to built-in plugins.
- hosts: n1
  gather_facts: false
  roles: [acme.tools.net.dns, app]
  tasks:
    - debug:
        msg: "{{ ['a' | acme.tools.encode, 'abc' is acme.tools.holds('b'), query('acme.tools.each', [1, 2])] }}"
