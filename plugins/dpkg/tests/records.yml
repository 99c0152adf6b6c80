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

- name: debconf sorts the choices that replace an answer
  system: true
  setup:
    - debconf: {name: fixture, question: fixture/choices, vtype: multiselect, value: [c]}
  task:
    debconf: {name: fixture, question: fixture/choices, vtype: multiselect, value: [b, a]}
  assert: ["again.current['fixture/choices'] == 'a, b'"]
