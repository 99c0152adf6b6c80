# A template in a key is rendered once a loop or a task stores the key. One from a host never is.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    nic: eth7
    k: {"a.{{ nic }}": 1, "b{{ nic }}": {"c{{ nic }}": 2}}
    bad: {"{{ nope }}": 1}
    u: !unsafe {"a{{ nic }}": 1}
    iv: "{{ k | dict2items }}"
  tasks:
    - debug: {msg: "{{ [k, k | list, iv, k | to_json] }}"}
    - debug: {msg: "{% for x in k %}{{ x }}={{ k[x] }};{% endfor %}"}
    - {set_fact: {first: "{{ k | first }}", changed_text: "{{ k | first | lower }}", whole: "{{ k }}", constant: "{{ '{{ nic }}' }}", kept: "{{ u | list }}"}}
    - debug: {msg: "{{ [first, changed_text, whole, constant, kept] }}"}
    - {debug: {msg: "{{ iv }}"}, register: r}
    - debug: {msg: "{{ r.msg }}"}
    - {debug: {msg: "{{ item }}"}, loop: "{{ k | list }}", register: r}
    - debug: {msg: "{{ r.results[0].item }}"}
    - {debug: {msg: "{{ item }}"}, loop: "{{ u | list }}"}
    - {debug: {msg: "{{ item }}"}, with_nested: ["{{ k }}", [1]]}
    - {debug: {msg: "{{ item.value }}"}, loop: "{{ bad | dict2items }}", loop_control: {label: x}}
    - {debug: {msg: "{{ item.key }}"}, loop: "{{ bad | dict2items }}", loop_control: {label: x}}
    - {add_host: {name: added, v: "{{ k | first }}", nic: own}}
    - debug: {msg: "{{ [hostvars.added.v, lookup('list', k | first)] }}"}
    - {command: "printf '{\"%s nic %s\": 1}' '{{ '{' * 2 }}' '{{ '}' * 2 }}'", register: r}
    - {debug: {msg: "{{ item.key }}"}, loop: "{{ r.stdout | from_json | dict2items }}"}
