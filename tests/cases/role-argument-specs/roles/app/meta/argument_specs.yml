argument_specs:
  main:
    short_description: Set up the app
    options:
      port_number: {type: int, required: true}
  remove:
    options:
      mode: {choices: [gently, quickly], required: true}
