version: 1
files:
  read: [../roles]
  write: [.]
environment: [CI_*, AWS_REGION]
programs: true
network: ["releases.example.org:443", "*.example.org:443"]
hosts:
  - {address: "192.0.2.0/24:22", users: [deploy], become: true}
ssh:
  keys: [~/.ssh/deploy]
  agent: false
  known_hosts: [~/.ssh/known_hosts]
  unknown_hosts: false
vault: [prod@~/vault-password]
modules:
  - builtin
  - {module: "library:note", ceiling: {run: [cat], read: [/etc/**]}}
  - python:acme.tools.*
limits: {seconds: 3600, output_mib: 100}
