- name: pam_limits takes no limit for the highest
  given: {limits: "shop soft nofile unlimited\n"}
  task:
    pam_limits: {domain: shop, limit_type: soft, limit_item: nofile, value: 9, use_max: true, dest: "{{ scratch }}/limits"}
  changed: false

- name: pamd sees a neighbour past a comment
  given: {shop: "auth required a.so\n# between\nauth required b.so\n"}
  task:
    pamd: {name: shop, path: "{{ scratch }}", type: auth, control: required, module_path: b.so, state: before,
           new_type: auth, new_control: required, new_module_path: a.so}
  changed: false

- name: pamd finds a control however it is spaced
  given: {shop: "auth [ success = 1  default=ignore ] a.so x\n"}
  task:
    pamd: {name: shop, path: "{{ scratch }}", type: auth, control: "[success=1 default=ignore]", module_path: a.so, new_control: optional}
  files: {shop: "auth       optional a.so x\n"}
