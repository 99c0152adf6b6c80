# Python's methods of numbers, bytes and dates, and its title case.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {data: "{{ 'ab c'.encode() }}", day: 2024-02-29, infinite: .inf, spaced: "\x1fa\x1c b"}
  tasks:
    - debug:
        msg:
          - "{{ [(258).to_bytes(2), (258).to_bytes(3, 'little'), (-2).to_bytes(2, signed=true), (0).to_bytes(0)] | string }}"
          - "{{ [(0).from_bytes(data), (0).from_bytes([255, 1], 'little'), (0).from_bytes([255], signed=true)] }}"
          - "{{ [(7).numerator, (7).denominator, (7).imag, true.real, (7).conjugate(), (7).as_integer_ratio()] }}"
          - "{{ [(0.1).hex(), (-0.0).hex(), (5e-324).hex(), (-2.5).as_integer_ratio(), (8.0).as_integer_ratio(), (0.0).as_integer_ratio()] }}"
          - "{{ [data.hex(':'), data.hex('-', 3), data.hex(' ', -3), data.isdigit(), data.title().decode(), 97 in data] }}"
          - "{{ [(data * 2) | length, '12'.encode() | int, '1.5'.encode() | float, data | quote] }}"
          - "{{ [data | regex_escape, 'YQ=='.encode() | b64decode, '[1]'.encode() | from_json, (infinite - infinite) is ge(1)] }}"
          - "{{ ['é€'.encode('ascii', 'xmlcharrefreplace').decode(), 'é€'.encode('ascii', 'backslashreplace').decode()] }}"
          - "{{ ['ǆa', 'ßa', 'ﬁn', 'ΑΣ', 'ᾳa', 'ŉa'] | map('capitalize') }}"
          - "{{ ['ΟΔΟΣ ǆ'.title(), 'ΟΣ ǅ'.swapcase(), 'ǅa'.istitle(), spaced | striptags] }}"
    - name: Each of these fails, and is not just undefined
      debug: {msg: "{{ lookup('vars', 'case' ~ item) | default('undefined') }}"}
      vars:
        case1: "{{ (256).to_bytes(1) }}"
        case2: "{{ (-1).to_bytes(1) }}"
        case3: "{{ (1).to_bytes(1, 'middle') }}"
        case4: "{{ infinite | int }}"
        case5: "{{ infinite | round(0, 'ceil') }}"
        case6: "{{ 7 | log(0) }}"
        case7: "{{ day.replace(hour=2) }}"
        case8: "{{ day.replace(year=none) }}"
        case9: "{{ ((day - day) // 0.5) | string }}"
        case10: "{{ [1] | attr(0) }}"
        case11: "{{ 'abc' | truncate(leeway=-1) }}"
        case12: "{{ [] | path_join }}"
        case13: "{{ '' | relpath('/') }}"
        case14: "{{ 'http://h:+1' | urlsplit }}"
        case15: "{{ 'x' | password_hash('md5', 'abcdef', rounds=1000) }}"
      loop: "{{ range(1, 16) | list }}"
