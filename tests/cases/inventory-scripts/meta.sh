#!/bin/sh
cat <<'END'
{"web": {"hosts": ["n1"], "vars": {"made": "{{ 1 + 1 }}"}, "children": ["db"]}, "db": ["n2"],
 "_meta": {"hostvars": {"n1": {"own": {"__ansible_unsafe": "{{ kept }}"}}}}}
END
