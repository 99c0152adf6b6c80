- name: selinux needs its configuration file
  task:
    selinux: {state: disabled, configfile: "{{ scratch }}/config"}
  fails: Unable to find file
  files: {config: null}

- name: seport refuses what is no port
  task:
    seport: {ports: "80,90-70", proto: tcp, setype: http_port_t}
  fails: "`90-70` is not a port"

- name: seport refuses a type that would be a further order
  task:
    seport: {ports: 80, proto: tcp, setype: "http_port_t -D"}
  fails: is not a name

- name: sefcontext refuses white space
  task:
    sefcontext: {target: /srv/a b, setype: var_t}
  fails: white space
