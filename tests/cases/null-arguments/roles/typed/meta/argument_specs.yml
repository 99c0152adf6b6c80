argument_specs:
  main:
    options:
      text: {type: str, required: true}
      flag: {type: bool, default: true}
      count: {type: int}
      colour: {choices: [red, green]}
      shade: {choices: [dark, null]}
      anything: {type: raw, required: true}
      numbers: {type: list, elements: int}
      pair:
        type: dict
        options: {left: {}, right: {}, kind: {}, size: {type: int, default: 1}}
        mutually_exclusive: [[left, right]]
        required_if: [[kind, left, [left]]]
