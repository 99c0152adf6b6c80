collections: [acme.tools]
dependencies: [base]
argument_specs:
  main:
    options:
      motto: {type: str, required: true}
