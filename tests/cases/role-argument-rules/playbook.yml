- hosts: localhost
  gather_facts: false
  tasks:
    - include_tasks: try.yml
      loop:
        - {source: {path: a}}
        - {first: a, second: b}
        - {source: {file: a, url: b}}
        - {source: {user: a, password: b}}
        - {source: {path: a, user: a}}
        - {source: {path: a, verify: "yes"}}
        - {source: {path: a, proxy: p}}
        - {source: {url: a, proxy: p}}
        - {sites: [{tls: {key: k}}, {tls: {mode: own}}]}
        - {sites: [{tls: {mode: none}}, {}]}
      loop_control: {label: arguments}
