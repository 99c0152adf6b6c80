format: 1
modules:
  - name: example_module
    summary: Keeps a greeting in a file.
    check_mode: true
    parameters:
      path:
        type: path
        required: true
        description: The file to write.
      name:
        default: world
        description: Whom to greet.
    returns:
      greeting: The line that the file holds.
    examples: |
      - example_module:
          path: /etc/motd
          name: operators
    # All that the module may touch. `$path` is the one file that a task names.
    needs:
      write: [$path]
