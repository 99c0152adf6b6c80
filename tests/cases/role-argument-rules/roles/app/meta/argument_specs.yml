argument_specs:
  main:
    mutually_exclusive: [[first, second]]
    options:
      first: {type: str}
      second: {type: str}
      source:
        type: dict
        options:
          path: {type: str, aliases: [file]}
          url: {type: str}
          user: {type: str}
          password: {type: str}
          checksum: {type: str}
          verify: {type: bool, default: false}
          proxy: {type: str}
        mutually_exclusive: [[path, url]]
        required_one_of: [[path, url]]
        required_together: [[user, password]]
        required_if: [[verify, true, [checksum]]]
        required_by: {proxy: url}
      sites:
        type: list
        elements: dict
        options:
          tls:
            type: dict
            options: {mode: {type: str, default: own}, key: {type: str}, store: {type: str}}
            required_if: [[mode, own, [key, store], true]]
