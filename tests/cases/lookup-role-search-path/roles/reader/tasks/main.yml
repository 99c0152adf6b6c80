- debug:
    msg:
      - >-
        {{ lookup('file', 'both.txt', 'top.txt') }}
      - >-
        {{ lookup('file', 'top.txt', lstrip=true, rstrip=false) }}
      - >-
        {{ query('fileglob', '*.txt') | map('basename') }}
      - >-
        {{ lookup('template', 'greeting.j2', template_vars={'who': 'you'}) }}
