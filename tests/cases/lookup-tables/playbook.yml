# ini, properties and CSV files as a Windows editor saves them.
- hosts: all
  gather_facts: false
  tasks:
    - debug:
        msg:
          - >-
            {{ lookup('ini', 'url section=web file=site.ini') }}
          - >-
            {{ lookup('ini', 'user.name', type='properties', file='user.properties') }}
          - >-
            {{ query('ini', '^(host|port)$', section='web', file='site.ini', re=true) }}
          - >-
            {{ lookup('csvfile', 'web file=ports.csv delimiter=, col=2') }}
          - >-
            {{ lookup('csvfile', '443', file='ports.csv', delimiter=',', keycol=1, col=0) }}
