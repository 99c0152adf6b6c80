block: |
  a
  b
folded: >-
  é
  b
last: |
  end