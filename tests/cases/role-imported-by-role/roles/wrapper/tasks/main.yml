- include_role: {name: inner}
  vars: {port: 81}
