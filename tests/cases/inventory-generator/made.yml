plugin: generator
hosts:
  name: '{{ role }}_{{ stage }}'
  parents:
    - name: '{{ role }}'
      vars: {serves: '{{ role }}'}
      parents: [{name: everything}]
    - name: '{{ stage }}'
layers:
  role: [web, db]
  stage: [test, live]
