format: 1
modules:
  - name: env_file
    summary: Sets and removes variables in a file for systemd's `EnvironmentFile` or a shell.
    description: Comments and other variables stay as they are. A new file is private to its owner.
    check_mode: true
    parameters:
      path: {type: path, required: true, description: The file.}
      variables:
        type: dict
        required: true
        description: The value of each variable, or null to remove it.
    examples: |
      - env_file:
          path: /etc/shop.env
          variables: {PORT: 8080, DEBUG: null}
    needs:
      write: [$path]
