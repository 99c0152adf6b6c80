- name: selinux needs its configuration file
  task:
    selinux: {state: disabled, configfile: "{{ scratch }}/config"}
  fails: Unable to find file
  files: {config: null}
