dependencies:
  - role: child
    own: child's parameter
