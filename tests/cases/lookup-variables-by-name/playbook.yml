# vars renders what it finds, and varnames finds names by pattern.
- hosts: all
  gather_facts: false
  vars:
    app_port: 80
    app_url: "http://host:{{ app_port }}"
  tasks:
    - debug:
        msg:
          - >-
            {{ query('varnames', '^app_') | sort }}
          - >-
            {{ query('vars', *(query('varnames', '^app_') | sort)) }}
          - >-
            {{ lookup('vars', 'missing', default='fallback') }}
          - >-
            {{ lookup('vars', 'missing') | default('caught') }}
          - >-
            {{ lookup('env', 'NO_SUCH_VARIABLE') | default('empty', true) }}
          - >-
            {{ lookup('env', 'NO_SUCH_VARIABLE', default=undef()) | default('unset') }}
