- name: dpkg_selections holds a package
  system: true
  task:
    dpkg_selections: {name: sed, selection: hold}
  assert: [result.before == 'install', again.before == 'hold']

- name: debconf answers a question
  system: true
  task:
    debconf: {name: shop, question: shop/name, vtype: string, value: Corner Shop}
  assert: ["again.current == {'shop/name': 'Corner Shop'}"]
