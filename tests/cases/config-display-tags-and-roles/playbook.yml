# Settings choose the tags, add a roles path, and hide skipped hosts together with their banners.
- hosts: all
  roles: [greet]
  tasks:
    - name: Nobody
      debug:
      when: false
    - name: One host
      debug: {msg: '{{ item }}'}
      loop: [n1, n3]
      when: item == inventory_hostname
    - name: Slow
      debug:
      tags: slow
    - name: Noisy
      debug:
      tags: noisy
