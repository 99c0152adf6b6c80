# What all sandboxed Python is granted, since any user of the machine can know it.
read:
  # Its listing, in which Ansible looks for the files below.
  - /etc
  - /etc/os-release
  - /usr/lib/os-release
  - /etc/lsb-release
  - /etc/debian_version
  - /etc/redhat-release
  - /etc/almalinux-release
  - /etc/alpine-release
  - /etc/arch-release
  - /etc/centos-release
  - /etc/fedora-release
  - /etc/oracle-release
  - /etc/rocky-release
  - /etc/system-release
  - /etc/mime.types
  - /etc/protocols
  - /etc/services
  - /proc/mounts
  - /etc/localtime
  - /etc/timezone
  - /usr/share/zoneinfo/**
  # The authorities that TLS trusts.
  - /etc/ssl/certs/**
  - /etc/pki/ca-trust/extracted/**
  - /etc/pki/tls/certs/**
  - /usr/share/ca-certificates/**
  - /usr/local/share/ca-certificates/**
  # Only the names in it: `fetch_url` looks there for more of them.
  - /etc/ansible
  - $SSL_CERT_FILE
  - $SSL_CERT_DIR/**
  - $REQUESTS_CA_BUNDLE
  - $CURL_CA_BUNDLE
env:
  - HOME
  - PATH
  - PWD
  - USER
  - LOGNAME
  - SUDO_USER
  - SHELL
  - HOSTNAME
  - LANG
  - LANGUAGE
  - LC_*
  - TZ
  - TERM
  - COLUMNS
  - LINES
  - NO_COLOR
  - TMPDIR
  - TEMP
  - TMP
  - XDG_*
  - PYTHONPATH
  - no_proxy
  - NO_PROXY
  - SSL_CERT_FILE
  - SSL_CERT_DIR
  - REQUESTS_CA_BUNDLE
  - CURL_CA_BUNDLE
allow: [system]
