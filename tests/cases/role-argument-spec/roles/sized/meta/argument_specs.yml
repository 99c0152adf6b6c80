argument_specs:
  main:
    options:
      size: {type: int, required: true}
      colour: {choices: [red, blue]}
