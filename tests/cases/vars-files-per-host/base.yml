kind: web
value: base
