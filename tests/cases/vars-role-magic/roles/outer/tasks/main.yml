- include_role:
    name: inner
