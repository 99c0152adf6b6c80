# For playbooks that deploy over SSH. Put in your own hosts, key and known hosts.
# The job can log in with the key, but cannot read it, and it runs no program on the runner.
version: 1

files:
  write: [.]

hosts:
  - address: 10.20.0.0/24:22
    users: [deploy, root]
    become: true

ssh:
  keys: [~/.ssh/deploy]
  known_hosts: [~/.ssh/known_hosts]

# vault: [~/.config/deploy/vault-password]

modules: [builtin]

limits:
  seconds: 3600
  output_mib: 100
