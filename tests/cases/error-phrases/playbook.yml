# Playbooks tell one failure from another by a phrase in `msg`. The last task lists the phrases that are missing.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    echo: "{{ echo }}"
    yes_or_no: perhaps
    below_zero: -5
  tasks:
    - name: Templates
      debug: {msg: "{{ failing[index].template }}"}
      loop: "{{ range(failing | length) | list }}"
      loop_control: {loop_var: index}
      register: templates
      vars:
        failing: &failing
          - {template: "{{ 'a' | hash('crc9') }}", phrase: "unsupported hash type"}
          - {template: "{{ {} | combine({}, deep=true) }}", phrase: "are the only valid keyword arguments"}
          - {template: "{{ {'a': 1} | combine(7) }}", phrase: "failed to combine variables, expected dicts but got"}
          - {template: "{{ '%Y' | strftime('soon') }}", phrase: "Invalid value for epoch value"}
          - {template: "{{ 'aa' | regex_replace('a', 'b', mandatory_count=3) }}", phrase: " times, but matches "}
          - {template: "{{ 'a' | regex_escape('perl') }}", phrase: "Invalid regex type (perl)"}
          - {template: "{{ 1.5 | random }}", phrase: "random can only be used on"}
          - {template: "{{ [1] | random(step=2) }}", phrase: "start and step can only be used"}
          - {template: "{{ 'pw' | password_hash('rot13') }}", phrase: "is not in the list of supported"}
          - {template: "{{ 'a' | to_uuid('home') }}", phrase: "Invalid value"}
          - {template: "{{ port | mandatory }}", phrase: "Mandatory variable 'port' not defined."}
          - {template: "{{ 'a' | comment('lisp') }}", phrase: "Invalid style"}
          - {template: "{{ 3 | subelements('a') }}", phrase: "obj must be a list of dicts or a nested dict"}
          - {template: "{{ [{'a': 1}] | subelements('a') }}", phrase: "should point to a list"}
          - {template: "{{ [{'a': 1}] | subelements('a.b') }}", phrase: "should point to a dictionary"}
          - {template: "{{ [{'a': 1}] | subelements('b') }}", phrase: "could not find"}
          - {template: "{{ [1] | dict2items }}", phrase: "dict2items requires a dictionary"}
          - {template: "{{ [1] | items2dict }}", phrase: "items2dict requires a list of dictionaries"}
          - {template: "{{ [{'key': 1}] | items2dict }}", phrase: "to contain the keys 'key' and 'value'"}
          - {template: "{{ [{'id': 1}, {'id': 1}] | rekey_on_member('id') }}", phrase: "is not unique, cannot convert to dict"}
          - {template: "{{ [{'id': 1}] | rekey_on_member('name') }}", phrase: "was not found"}
          - {template: "{{ 5 | path_join }}", phrase: "expects string or sequence"}
          - {template: "{{ 'big' | human_readable }}", phrase: "failed on bad input"}
          - {template: "{{ 'big' | log }}", phrase: "can only be used on numbers"}
          - {template: "{{ 'http://a/' | urlsplit('host') }}", phrase: "unknown URL component"}
          - {template: "{{ '1.2.3.400' | ansible.utils.ip4_hex }}", phrase: "You must pass a valid IP address"}
          - {template: "{{ 'a' is regex('a', match_type='all') }}", phrase: "Invalid match_type specified."}
          - {template: "{{ '' is version('1') }}", phrase: "version value cannot be empty"}
          - {template: "{{ '1' is version('') }}", phrase: "to compare against cannot be empty"}
          - {template: "{{ lookup('dict', 3) }}", phrase: "lookup plugin expects a dictionary"}
          - {template: "{{ lookup('varnames', 3) }}", phrase: "Invalid setting identifier"}
          - {template: "{{ lookup('varnames', '(') }}", phrase: "Unable to use"}
          - {template: "{{ lookup('config', 'SPEED') }}", phrase: "No config definition exists for 'SPEED'"}
          - {template: "{{ lookup('csvfile') }}", phrase: "Search key is required"}
          - {template: "{{ lookup('subelements', [{'a': 1}], 'b') }}", phrase: "could not find 'b' key in iterated item"}
          - {template: "{{ lookup('subelements', 3, 'b') }}", phrase: "first a dict or a list"}
          - {template: "{{ lookup('file', 'absent') }}", phrase: "The lookup plugin 'file' failed"}
          - {template: "{{ lookup('tea' ~ 'pot') }}", phrase: "lookup plugin 'teapot' was not found"}
          - {template: "{{ [1] | map('shout') | list }}", phrase: "No filter named 'shout'"}
          - {template: "{{ port }}", phrase: "Error while resolving value for 'msg'"}
          - {template: "{{ echo }}", phrase: "Recursive loop detected in template"}
    - name: Missing from templates' errors
      debug:
        msg: >-
          Missing: {% for result in templates.results if failing[result.index].phrase not in result.msg | string %}
          {{ failing[result.index].phrase }}; {% endfor %}
      vars: {failing: *failing}

    - debug: {}
      when: port > 1
      register: task0
    - debug: {}
      when: [{port: 1}]
      register: task1
    - debug: {}
      until: port
      delay: 0
      register: task2
    - set_fact: {a: 1}
      failed_when: port
      register: task3
    - debug: {}
      check_mode: "{{ yes_or_no }}"
      register: task4
    - debug: {}
      timeout: "{{ below_zero }}"
      register: task5
    - debug: {}
      loop: [1]
      loop_control: {index_var: 1st}
      register: task6
    - assert: {that: "{{ none }}"}
      register: task7
    - fail: {reason: none}
      register: task8
    - include_vars: {dir: ., depth: 1, extensions: 7}
      register: task9
    - include_vars: {dir: ., file: a.yml}
      register: task10
    - ping: {data: crash}
      register: task11
    - copy: {src: sealed.txt, dest: out/opened}
      register: task12
    - ini_file: {path: absent.ini, option: a, value: b, create: false}
      register: task13
    - replace: {path: inventory.ini, regexp: n1, replace: '\q'}
      register: task14
    - name: Missing from tasks' errors
      debug:
        msg: "Missing: {% for name, phrase in phrases.items() if phrase not in lookup('vars', name).msg %}{{ name }} {% endfor %}"
      vars:
        phrases:
          task0: "A 'when' expression failed: Error while evaluating conditional: 'port' is undefined"
          task1: "Conditional expressions must be strings."
          task2: "An 'until' expression failed"
          task3: "A 'failed_when' expression failed"
          task4: "Error processing keyword 'check_mode': The value 'perhaps' could not be converted to 'bool'."
          task5: "Timeout -5 is invalid"
          task6: "Invalid 'index_var'"
          task7: "Empty conditional expression"
          task8: "Invalid options for fail: reason"
          task9: "option must be a list"
          task10: "these are incompatible"
          task11: "Module failed: boom"
          task12: "A vault password or secret must be specified to decrypt"
          task13: "Destination absent.ini does not exist!"
          task14: "Unable to process replace"

    - name: A condition that breaks on a task that has failed
      fail: {msg: first}
      changed_when: port
      register: twice
    - debug: {msg: "{{ [twice.msg, twice.changed_when_result, twice.changed_when_suppressed_exception] }}"}
    - name: A file in another character set is noted under its folder
      find: {paths: ., patterns: latin.txt, contains: caf, encoding: "{{ item }}"}
      loop: [utf-8, klingon]
      register: searched
    - debug: {msg: "{{ searched.results | map(attribute='skipped_paths') | map('list') }}"}
    - debug: {msg: "{{ searched.results[1].skipped_paths['.'] }}"}
