- hosts: all
  gather_facts: false
  tasks:
    - validate_argument_spec:
        argument_spec: {given: "{{ item.spec }}"}
        provided_arguments: {given: "{{ item.value }}"}
      ignore_errors: true
      loop_control: {label: "{{ item.spec.type }} {{ item.value }}"}
      loop:
        - {spec: {type: bytes}, value: 1 KB}
        - {spec: {type: bytes}, value: 5}
        - {spec: {type: bytes}, value: 1Mb}
        - {spec: {type: bytes}, value: [1]}
        - {spec: {type: bits}, value: 1Mb}
        - {spec: {type: bits}, value: 1MB}
        - {spec: {type: json}, value: [1]}
        - {spec: {type: json}, value: 5}
        - {spec: {type: jsonarg}, value: true}
        - {spec: {type: list, elements: bytes}, value: [1K, much]}
        - {spec: {type: dict, options: {size: {type: bytes}}}, value: {size: much}}
