- include_role: {name: acme.web.shared}
  tags: always
