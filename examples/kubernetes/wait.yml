# No kubectl and no polling: the wait is a watch, and ends the moment the last node is ready.
- name: Deploy, and wait for the nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the manifest
      kubernetes.core.k8s:
        src: shop.yml
        apply: true

    - name: Wait for three ready nodes
      kubernetes.core.k8s_info:
        kind: Node
        wait: true
        wait_condition: {type: Ready}
      register: nodes
      until: nodes.resources | length == 3
