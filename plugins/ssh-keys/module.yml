format: 1
modules:
  - name: authorized_key
    aliases: [ansible.posix.authorized_key]
    summary: Lets SSH keys log in as a user, or stops them.
    description: >-
      A key is known by its key data. One whose options or comment differ is replaced, at the end of the file.
      Other lines keep their bytes. A changed file belongs to the user, with mode 0600.
    check_mode: true
    parameters:
      user:
        required: true
        description: The user.
      key:
        required: true
        description: Public keys, one on each line. An `https://`, `http://` or `file://` address of such lines is read on the host.
      state:
        choices: [present, absent]
        default: present
        description: Whether the keys should be in the file.
      exclusive:
        type: bool
        default: false
        description: Remove every other line. In a loop, only the last item's keys would be left.
      key_options:
        description: Options to put before each key, such as `no-pty,from="10.0.0.0/8"`, in the place of its own.
      comment:
        description: A comment to put after each key, in the place of its own.
      path:
        type: path
        description: The file to edit, instead of `.ssh/authorized_keys` in the user's home.
      manage_dir:
        type: bool
        default: true
        description: When the file changes, give its folder to the user, with mode 0700. Turn this off for a folder that users share.
      follow:
        type: bool
        default: false
        description: If the file is a symlink, edit what it points at, instead of replacing the link.
      validate_certs:
        type: bool
        default: true
        description: Verify the certificate of an `https://` address.
    returns:
      keyfile: The file. The result also repeats the arguments.
    examples: |
      - ansible.posix.authorized_key:
          user: deploy
          key: "{{ lookup('file', 'deploy.pub') }}"
    needs:
      # A home may be anywhere.
      write: [/**]
      connect: [$key]
      allow: [system, redirects]

  - name: known_hosts
    aliases: [ansible.builtin.known_hosts]
    summary: Adds or removes a server's key in a `known_hosts` file.
    description: A server has one key of each type, so a new one replaces the old. Hashed names are understood, and no program is run.
    check_mode: true
    parameters:
      name:
        required: true
        aliases: [host]
        description: The server, as `host` or `[host]:port`.
      key:
        description: >-
          Its lines as the file has them, each beginning with the server's name, such as the output of `ssh-keyscan`.
          Without this, `absent` removes all of the server's keys.
      state:
        choices: [present, absent]
        default: present
        description: Whether the key should be in the file.
      path:
        type: path
        default: ~/.ssh/known_hosts
        description: The file, whose folder must exist.
      hash_host:
        type: bool
        default: false
        description: Write a hash in the place of the server's name.
    examples: |
      - ansible.builtin.known_hosts:
          name: git.example.org
          key: "{{ lookup('file', 'git.example.org.keys') }}"
    needs:
      write: [$path]

  - name: openssh_keypair
    aliases: [community.crypto.openssh_keypair]
    summary: Makes an SSH key pair.
    description: >-
      It uses `ssh-keygen`, and gives it a passphrase on its input. The private key never leaves the host. The file
      attributes apply to both files; without `mode`, new ones get 0600 and 0644.
    check_mode: true
    include: [file_attributes]
    parameters:
      path:
        type: path
        required: true
        description: The private key. The public key is beside it, with `.pub` added.
      state:
        choices: [present, absent]
        default: present
        description: Whether the pair should exist.
      type:
        choices: [rsa, dsa, ecdsa, ed25519]
        default: rsa
        description: The kind of key.
      size:
        type: int
        description: Its bits. RSA has 4096 by default and at least 1024, DSA has 1024, and ECDSA 256, 384 or 521. Ed25519 has one size.
      comment:
        description: The key's comment. Changing it keeps the key.
      passphrase:
        secret: true
        description: The passphrase of the private key.
      private_key_format:
        choices: [auto, ssh, pkcs1, pkcs8]
        default: auto
        description: How the private key is stored. With `auto`, any format will do.
      regenerate:
        choices: [never, fail, partial_idempotence, full_idempotence, always]
        default: partial_idempotence
        description: >-
          What becomes of a key of the wrong type, size or format: `never` keeps it, `fail` fails, and the others replace it.
          A key that cannot be read fails the task, except with `full_idempotence`. `always` replaces any key.
      force:
        type: bool
        default: false
        description: "The same as `regenerate: always`."
      backend:
        choices: [auto, cryptography, opensshbin]
        default: auto
        unread: ssh-keygen makes every kind of key.
        description: Ansible's choice of tool. Here `ssh-keygen` does what either would.
    returns:
      filename: The private key's path.
      type: The kind of key that was asked for.
      size: The bits that were asked for.
      fingerprint: Its SHA-256 fingerprint.
      public_key: The public key, without its comment.
      comment: The comment.
    examples: |
      - community.crypto.openssh_keypair:
          path: /home/deploy/.ssh/id_ed25519
          type: ed25519
          owner: deploy
    needs:
      write: [$path, $path.pub]
      run: [ssh-keygen]
      set_env: [SSH_ASKPASS_REQUIRE]
