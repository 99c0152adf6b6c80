# The SELinux contexts that a sandboxed Python module leaves: the policy's, one that is asked for, and the one that was there.
- hosts: vm1
  gather_facts: false
  tasks:
    - labelled: {path: /etc/ssh/ssh_host_python_key, setype: "{{ item.asked | default(omit) }}"}
      loop: [{left: sshd_key_t}, {asked: net_conf_t, left: net_conf_t}, {left: net_conf_t}, {asked: _default, left: sshd_key_t}]
      register: last
      failed_when: last is failed or last.secontext != 'system_u:object_r:%s:s0' % item.left
    - command: stat -c %C /etc/ssh/ssh_host_python_key
      register: last
      failed_when: last.stdout != 'system_u:object_r:sshd_key_t:s0'
