- name: timezone refuses a file that is not a zone
  task:
    timezone: {name: zone.tab}
  fails: not available

- name: hostname refuses a name that a shell would expand
  task:
    hostname: {name: $(shop)}
  fails: 1 to 64 characters
