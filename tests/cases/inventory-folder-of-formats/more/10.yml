all:
  children:
    web:
      hosts:
        n[2:3]: {level: yaml}
      vars: {url: 'http://{{ inventory_hostname }}'}
    empty:
