- name: Take the host's Python away, and give it names that the controller does not know
  shell: |
    {{ 'true' if keep_python | default(false) else 'rm /usr/bin/python3*' }}
    printf '127.0.0.1 server.test\n127.78.0.1 db.test\n' >>/etc/hosts
