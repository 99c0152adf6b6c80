# A variable that only names a dictionary renders no more of it than is read.
- hosts: all
  gather_facts: false
  vars:
    site:
      mail:
        port: 25
        relay: "mx.{{ mail.domain }}"
        domain: example.org
        token: "{{ lookup('pipe', 'echo ran >> out/token') }}"
    service: "{{ site.mail }}"
    mail: "{{ service }}"
    ping: "{{ pong }}"
    pong: "{{ ping }}"
    spaced: "{{ site.mail.domain }}\n"
  tasks:
    - file: {path: out, state: directory}
    - debug: {msg: "{{ [mail.port, mail.relay, mail | length, spaced] }}"}
    - debug: {msg: "{{ 'out/token' is exists }}"}
    - name: Names that lead to each other
      debug: {msg: "{{ ping.port }}"}
      ignore_errors: true
    - name: A lookup's name is not a template
      debug: {msg: "{{ lookup('{{ kind }}', 'mail') }}"}
      vars: {kind: varnames}
      ignore_errors: true
    - name: An argument that is given twice
      debug: {msg: "{{ lookup('vars', 'absent', default=1, default=2) }}"}
      ignore_errors: true
      when: mail.port == 25
    - name: Names and addresses that the controller knows
      debug: {msg: "{{ ['localhost', '127.0.0.1', ''] | select('ansible.utils.resolvable') }}"}
