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

- name: debconf leaves a question unseen
  system: true
  task:
    debconf: {name: till, question: till/name, vtype: string, value: Till, unseen: true}
  verify:
    - shell: debconf-show till | grep '^  till/name'
