# order arranges hosts before they are cut into batches, and a play without hosts is passed over.
- hosts: nobody
  gather_facts: false
  tasks:
    - debug:

- hosts: [n1, "n2,n3"]
  gather_facts: false
  order: reverse_sorted
  serial: [1, 0]
  tasks:
    - name: "Batch of {{ ansible_play_hosts_all | length }} and {{ missing }}"
      fail:
      when: inventory_hostname == 'n2'

- name: Failed hosts still take a place in a batch
  hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - debug:
