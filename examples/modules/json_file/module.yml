format: 1
modules:
  - name: json_file
    summary: Merges settings into a JSON file.
    description: It follows RFC 7386. A file that already has the settings keeps its layout.
    check_mode: true
    parameters:
      path: {type: path, required: true, description: The file. It is made if it is missing.}
      settings:
        type: dict
        required: true
        description: Objects are merged, null removes a key, and any other value replaces what is there.
    returns:
      settings: All that the file now holds.
    examples: |
      - json_file:
          path: /etc/docker/daemon.json
          settings: {log-opts: {max-size: 10m}, debug: null}
    needs:
      write: [$path]
filters:
  merge_patch: Gives a value with a patch merged into it, in the same way.
