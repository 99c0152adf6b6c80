argument_specs:
  deploy:
    options:
      release: {type: int, required: true}
