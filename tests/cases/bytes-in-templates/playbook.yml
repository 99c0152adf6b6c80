# Bytes that are not UTF-8 pass through strings, filters and lookups.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    s: "{{ 'Y2Fm6Q==' | b64decode }}"
    b: !!binary Y2Fm6Q==
  tasks:
    - {shell: "printf 'caf\\351 \\n' > latin; printf 'caf\\351={{ '{' * 2 }} 1 {{ '}' * 2 }}' > latin.j2; printf '[s]\\nk=v\\351\\n' > latin.ini"}
    - debug: {msg: "{{ [s | type_debug, s | length, s | to_json, [s] | string, s | hash('md5'), s is search(s), s | regex_replace('f.$', 'X')] }}"}
    - debug: {msg: "{{ [s, s | upper, 'x' ~ s, s | quote, s | regex_replace('c', s), s | regex_search(s), s | vault('pw') | unvault('pw'), b, b.strip()] | map('b64encode') }}"}
    - debug: {msg: "{{ [s | b64encode(encoding='latin-1'), 'Y2Fm6Q==' | b64decode(encoding='ascii') | b64encode, b.decode('utf-8', 'backslashreplace'), b.split('a'.encode()) | string] }}"}
    - debug: {msg: "{{ [lookup('file', 'latin'), query('lines', 'cat latin')[0], lookup('template', 'latin.j2'), lookup('ini', 'k section=s file=latin.ini'), lookup('password', 'latin')] | map('b64encode') }}"}
    - {set_fact: {joined: "x{{ b }}{{ s }}"}}
    - debug: {msg: "{{ joined | b64encode }}"}
