# A map under register sets several variables from _task, and one that fails is left undefined.
- hosts: all
  gather_facts: false
  tasks:
    - command: echo one
      register:
        loud: word | upper
        word: _task.result.stdout
      changed_when: loud != 'ONE'
    - debug:
        msg: "{{ item }}"
      loop: [1, 2]
      register:
        last: _task.result.msg
        every: _task.loop_result.results | map(attribute='msg')
        count: _task.polymorphic_result.results | length
      failed_when: _task.loop_result.results | length != item
    - name: One projection fails
      debug:
      register:
        broken: _task.result.absent
        fine: _task.result.msg
      ignore_errors: true
    - debug:
        msg: "{{ [loud, word, last, every, count, broken is defined, fine] }}"
