- debug:
    msg: "{{ role_name }} {{ ansible_role_name }}"
