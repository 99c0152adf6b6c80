format: 1
modules:
  - name: apt_key
    aliases: [ansible.builtin.apt_key]
    summary: Adds or removes a key that apt trusts.
    description: >-
      It edits apt's keyrings itself, and needs neither `apt-key` nor `gpg`. A key that is already there is not
      refreshed. New playbooks should give `signed_by` to `deb822_repository` instead.
    check_mode: true
    parameters:
      id:
        description: The key's fingerprint, or its last 16 or 8 digits. With it, a key that is there is not fetched.
      url:
        description: Where to download the key.
      data:
        description: The key, in ASCII armor.
      file:
        type: path
        description: A file on the host that holds the key.
      keyserver:
        description: A server to ask for `id`, as a name or an `hkp`, `hkps`, `http` or `https` address.
      keyring:
        type: path
        description: >-
          The keyring to edit. Without it, a key goes in `/etc/apt/trusted.gpg`, or with an apt that has no `apt-key`
          and so does not read that file, in `/etc/apt/trusted.gpg.d`.
      state:
        choices: [present, absent]
        default: present
        description: Whether apt should trust the key.
      validate_certs:
        type: bool
        default: true
        description: Check the server's certificate and name.
    exclusive: [[data, file, keyserver, url]]
    returns:
      id: The key as it was named or found.
      key_id: The same.
      fp: Its last 16 digits.
      short_id: Its last 8 digits.
      before: The keys and subkeys that were trusted.
      after: Those that are trusted now, if anything changed.
    examples: |
      - ansible.builtin.apt_key:
          url: https://example.org/archive.asc
          keyring: /etc/apt/trusted.gpg.d/example.gpg
    needs:
      # Keyrings in trusted.gpg.d are often links into /usr/share.
      read: [$file, $url, /usr/share/**, /etc/apt/**]
      write: [$keyring, /etc/apt/trusted.gpg, /etc/apt/trusted.gpg.d/**]
      # A keyserver's name or `hkp` address stands for one of these ports.
      connect: [$url, $keyserver, "*:80", "*:443", "*:11371"]
      allow: [redirects]

  - name: rpm_key
    aliases: [ansible.builtin.rpm_key]
    summary: Adds or removes a key that rpm trusts.
    description: It needs no `gpg`. The tests use rpm 4.
    check_mode: true
    parameters:
      key:
        required: true
        description: The URL of the key, or its path on the host. A key that is already there may be named by its ID or fingerprint.
      fingerprint:
        type: list
        elements: str
        description: Refuse the key unless it has one of these fingerprints.
      state:
        choices: [present, absent]
        default: present
        description: Whether rpm should trust the key.
      validate_certs:
        type: bool
        default: true
        description: Check the server's certificate and name.
    examples: |
      - ansible.builtin.rpm_key:
          key: https://example.org/RPM-GPG-KEY
    needs:
      read: [$key]
      run: [rpm]
      connect: [$key]
      allow: [redirects]
