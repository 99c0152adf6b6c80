n: 5
s: "a b"
l: [1, 2, 3]
d: {a: 1, b: [x, y], items: 3}
e: {a: 1, b: 2}
nothing: null
broken: {ok: 1, bad: "{{ missing }}", worse: "{{ 1 / 0 }}"}
half: [1, "{{ missing }}"]
built: "{{ [missing, 1] }}"
own: {a: 1, b: "{{ own.a + 1 }}", c: "{{ own | length }}"}
loop_a: "{{ loop_b }}"
loop_b: "{{ loop_a }}"
boom: "{{ 1 / 0 }}"
unparsed: "{{ 1 + }}"
gone: "{{ omit }}"
holes: [1, "{{ omit }}", {a: "{{ omit }}", b: 2}]
pair: "{{ (1, 2) }}"
keyed: {"{{ n }}": 1}
day: 2001-02-03
moment: 2001-02-03 04:05:06.5 +01:00
plain: 2001-02-03 04:05:06
cond: n == 5
word: "yes"
raw: !unsafe "{{ n }}"
rawnum: !unsafe 5
rawlist: !unsafe ["{{ n }}"]
blob: !!binary aGk=
people: [{name: a, age: 1}, {name: b, age: 2}]
tree: [{v: 1, c: [{v: 2, c: []}]}, {v: 3, c: []}]
result: {outputs: {ec2-id: {value: i-1}}}
twin_a: &twin []
twin_b: *twin
twin_c: "{{ twin_a }}"
uses_n: "{{ n }}"
