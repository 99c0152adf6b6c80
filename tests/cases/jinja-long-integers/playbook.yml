# Integers past 128 bits, in operators, filters, formats and arguments.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    h: "{{ 'x' | hash('sha256') | int(base=16) }}"
    y: 123456789012345678901234567890123456789012345678901234567890
    n: -0xffffffffffffffffffffffffffffffffffffffff
  tasks:
    - debug: {msg: "{{ [h, y, n] }}"}
    - debug: {msg: "{{ [h + 1, h - y, h * n, h // y, h % y, n // 7, n % 7, h // n, h % n, -h, +n, h // -7, h % -7] }}"}
    - debug: {msg: "{{ [h / y, n / 7, 1 / h, h / 3.0, h * 0.5, h + 1.0, 10**400 / 10**399, 7 / 2, 0 / 5, 0 / -5, -1 / 3, (2**53 + 1) / 1, 9007199254740993 / 3] | map('string') }}"}
    - debug: {msg: "{{ 10**400 / 1 }}"}
    - debug: {msg: "{{ 10**400 * 1.0 }}"}
    - debug: {msg: "{{ 10**400 | float }}"}
    - debug: {msg: "{{ [2 ** 200, (-3) ** 101, 0 ** 0, 0 ** h, 1 ** h, (-1) ** h, (-1) ** (h + 1), 2 ** -2, h ** 0, h ** 1] }}"}
    - debug: {msg: "{{ [h > y, h < y, h == h + 0, n < 0, h > 1.5, h < 1e300, h == (h | float), 2**200 == 2.0**200, 2**200 + 1 > 2.0**200, 10**400 > 1e308, 1 < 1.5, 2 > 1.5, -1 < -0.5, -1 > -1.5, 0 > -0.5, h == 'a'] }}"}
    - debug: {msg: "{{ [h is integer, h is number, h is even, h is odd, h is divisibleby(7), n is odd, h is float, h is string, 10**400 is number, h | type_debug] }}"}
    - debug: {msg: "{{ [h | string, h | int, h | string | int, n | abs, h | float, h | round, h | round(-50), y | round(-3), n | round(-10), h | bool, 25 | round(-1), 35 | round(-1), 5 | round(-5)] }}"}
    - debug: {msg: "{{ [1e40 | int, '1e40' | int, 1e40 | round | int, ('9' * 50) | int, ('-' ~ '9' * 50) | int] }}"}
    - debug: {msg: "{{ [[h, y, n, 1] | sum, [h, y, n, 1.5] | sort, [h, y] | max, [h, n] | min, [h, h, y] | unique, [h, y] | intersect([y]), [2**127 - 1, 1] | sum] }}"}
    - debug: {msg: "{{ ['%d' % h, '%x' % h, '%s' % n, '%o' % y, '%070d' % y, '%e' % h, '{:x}'.format(n), '{:,}'.format(y), '{:b}'.format(h), '{:#X}'.format(h), '%d' % 1e40, '{}'.format(h)] }}"}
    - debug: {msg: "{{ [h | to_json, {'a': [n]} | to_nice_json, h | to_json | from_json, {'a': y} | to_yaml, (y | string) | from_yaml, {h: 1} | to_json] }}"}
    - debug: {msg: "{{ [h.bit_length(), n.bit_count(), h.is_integer(), h.real] }}"}
    - debug: {msg: "{{ [60 | random(seed=h), h | random(seed='a'), (2**128) | random(seed=1), 100 | random(start=10, step=7, seed='z'), -5 | random(step=-1, seed=3), [1,2,3,4] | shuffle(seed=h)] }}"}
    - debug: {msg: "{{ {h: 'v'}[h + 0] }}"}
    - debug: {msg: "{{ {2**200: 'v'}[2.0**200] }}"}
    - debug: {msg: "{{ 340282366920938463463374607431768211456 - 1 }}"}
    - debug: {msg: "{{ -170141183460469231731687303715884105728 // -1 }}"}
    - debug: {msg: "{{ [h | human_readable, h | log, h | root, h | filesizeformat, 2 | pow(200)] }}"}
    - debug: {msg: "{{ [1,2,3][h % 3] }}"}
    - debug: {msg: "{{ [1,2,3][:h] }}"}
    - debug: {msg: "{{ 'a' * h }}"}
    - debug: {msg: "{{ range(h, h + 3) | list }}"}
    - debug: {msg: "{{ h | hash('md5') }}"}
    - debug: {msg: "{{ h is version('1', '>') }}"}
    - {copy: {content: "{{ h }}", dest: o1}}
    - debug: {msg: "{{ lookup('file', 'o1') }}"}
    - {copy: {content: "{{ 2 ** 70 }}", dest: o1}}
    - debug: {msg: "{{ lookup('file', 'o1') }}"}
    - {lineinfile: {line: "{{ h }}", path: o3, create: true}}
    - debug: {msg: "{{ lookup('file', 'o3') }}"}
