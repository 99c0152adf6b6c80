# A pattern that takes in a byte order mark can edit it, unless the mark is a part of the encoding.
- hosts: all
  gather_facts: false
  tasks:
    - shell: mkdir out && for name in named class encoded captured spelled; do printf '\357\273\277one\ntwo\n' > out/$name; done
    - replace: {path: out/named, regexp: '^\ufeff'}
    - replace: {path: out/class, regexp: '[^\x00-\x7f]'}
    - replace: {path: out/encoded, regexp: '^.*one', replace: first, encoding: utf-8-sig}
    - lineinfile: {path: out/captured, regexp: '^\ufeff(.*)', line: '\1', backrefs: true}
    - lineinfile: {path: out/spelled, line: "\uFEFFone"}
