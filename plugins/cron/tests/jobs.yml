- name: cron adds a named job to a file
  task:
    cron: {name: backup, hour: "2", user: root, job: /bin/true, cron_file: "{{ scratch }}/jobs"}
  files: {jobs: "#Ansible: backup\n* 2 * * * root /bin/true\n"}

- name: cron ends the last line even with nothing to remove
  given: {jobs: "* * * * * root true"}
  task:
    cron: {name: other, state: absent, cron_file: "{{ scratch }}/jobs"}
  files: {jobs: "* * * * * root true\n"}

- name: cron leaves a right job in a file with CRLF
  given: {jobs: "#Ansible: job\r\n* * * * * root true\r\n"}
  task:
    cron: {name: job, job: "true", user: root, cron_file: "{{ scratch }}/jobs"}
  changed: false

- name: cron leaves a right variable in a file with CRLF
  given: {jobs: "A=\"1\"\r\n"}
  task:
    cron: {name: A, job: "1", env: true, user: root, cron_file: "{{ scratch }}/jobs"}
  changed: false
