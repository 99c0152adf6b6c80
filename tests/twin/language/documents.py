"""Random YAML documents, INI inventories and `key=value` arguments."""

from random import Random

from .values import words

# fmt: off
NUMBER_PARTS = ["0", "1", "7", "9", "08", "10", "59", "60", "_", ".", ":", "-", "+", "e", "E", "e+", "x", "0x", "0o", "0b", "F"]
PLAIN = [
    *words("a yes No ON off y n ~ null Null nULL True TRUE tRUE = << .inf -.INF +.inf .NaN -.nan inf 1e3 1.0e+3 0644 0o7"),
    *words("1:30 1:30.5 190:20:30 2020-01-02 2020-1-2 2020-02-30 0000-01-01 2020-01-02T3:04:05Z é 日本 a#b a:b -a ?a :a"),
    *words("a,b a[0] a{b} a'b a\"b \\n @a `a %a *a &a !a http://h:80/ - --- ... 1_000 0x_ 0_ ._ 0b_ -0 -0.0 1. +.5"),
    "a b", "a  b", "a #b", "a: b", "a\tb", "2020-01-02 03:04:05.1234567 -5", "2020-01-02t03:04:60", "2020-01-02 03:04:05 +24:00",
    "", "a\u00a0", "a\u2028b", "a\x85b", "\ufeffa", "a\x7f", "😀",
]
ESCAPES = ["a", " ", "\\n", "\\t", "\\x41", "\\u00e9", "\\U0001F600", "\\0", "\\e", "\\/", "\\ ", "\\_", "\\N", "\\L", '\\"', "\\\\", "'", "#"]
TAGS = ["!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!binary", "!", "!unsafe", "!!map", "!!seq", "!other"]
LITERALS = [
    *words("1 -1 +1 007 00 0x1f 0o7 1_0 1.5 1. .5 1e3 1j 1+2j --1 True true None yes a a.b 1.2.3 10:20 é ... 1,2 a,b a=b a;b"),
    *words("[] {} () [1,2] [1,] (1) (1,) {1} {1:2} {1,1} [a] [None,True] set() 1if -True 1e400 0_0 a\\\\b %s $x"), "", "a\\ b",
    "\"a b\"", "'a b'", "\"'1'\"", "'\"x\"'", "\"[1, 'a']\"", "'{\"k\": [1.0, null]}'", "\"{'k': (1, 2)}\"", "\"a#b\"", "a#b",
    "\" 1\"", "\"1 \"", "\"1 # c\"", "\"{{ 1 + 1 }}\"", "\"'{{ 2 }}'\"", "\"['{{ 3 }}']\"", "\"'a' 'b'\"", "\"r'\\d'\"", "\"'\\x41\\n'\"",
    "\"f'a'\"", "\"u'a'\"", "\"\"", "''", "\"1 + 2\"", "\"- 1\"", "\"(1, [2, {3: 4}])\"",
]
ARGUMENT_PARTS = [
    *words("a 1 007 1.5 yes True None [1] {a:1} é = == , : # \\n \\t \\\\n \\x41 \\u00e9 \\d \\= $x {{1}} -"),
    "{{ 1 + 1 }}", "{{ 'a b' }}", '{{ "q" }}', "{{ [1, 2] }}", "{{ none }}", "{# c d #}", "{{ 'a=b' }}", "{{ '\\n' }}", "{{ omit }}",
]
# fmt: on


def scalar(random: Random, indent: str) -> str:
    def text(parts: list[str]) -> str:
        return "".join(random.choices(parts, k=random.randint(1, 4)))

    breaks = [f"\n{indent} ", f" \n\n{indent}  "]
    forms = [
        lambda: random.choice(PLAIN),
        lambda: text(NUMBER_PARTS),
        lambda: random.choice(["a", "1", "x y"]) + random.choice(breaks) + random.choice(PLAIN),
        lambda: "'" + text(["a", " ", "''", "\\", '"', "1", "\t", *breaks]) + "'",
        lambda: '"' + text([*ESCAPES, *breaks, f"\\\n{indent} "]) + '"',
        lambda: (
            f"{random.choice(TAGS)} {random.choice([*PLAIN, text(NUMBER_PARTS), 'YQ==', chr(34) + '12' + chr(34)])}"
        ),
    ]
    return random.choices(forms, [8, 6, 1, 2, 2, 2])[0]()


class Document:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.anchors: list[str] = []

    def key(self) -> str:
        return self.random.choice(["a", "b", "c", "d", "1", "1.0", "true", "~", "'k k'", "2020-01-02", "=", "'<<'"])

    def flow(self, depth: int, indent: str) -> str:
        random = self.random
        if depth <= 0 or random.random() < 0.5:
            return (
                f"*{random.choice(self.anchors)} " if self.anchors and random.random() < 0.2 else scalar(random, indent)
            )
        items = [self.flow(depth - 1, indent) for _ in range(random.randint(0, 3))]
        comma, last = (
            random.choice([", ", ",", f",\n{indent} ", " , # c\n "]),
            random.choice(["", "", ","]) * bool(items),
        )
        if random.random() < 0.5:
            return f"[{comma.join(items)}{last}]"
        return (
            "{"
            + comma.join(self.key() + random.choice([": ", ": ", " : ", ":"]) + item for item in items)
            + last
            + " }"
        )

    def text_block(self, indent: str) -> str:
        choose = self.random.choice
        lines = self.random.choices(["a", "b c", "", "", "  deep", "# no comment", "x: 1 ", "\ttab", " "], k=4)
        header = choose("|>") + choose(["", "", "-", "+", "2", "-2", "1+"]) + choose(["", "", " # c"])
        return header + "".join(f"\n{indent}  {line}".rstrip(" " if not line else "") for line in ["first", *lines])

    def node(self, depth: int, indent: str) -> str:
        """What follows a key's colon or a list's dash."""
        random, chance = self.random, self.random.random()
        if chance < 0.15:
            return " " + self.text_block(indent)
        anchor = f"n{random.randrange(10**6)}" if random.random() < 0.3 else None
        inner = indent + random.choice([" ", "  ", "    "])
        if depth <= 0 or chance < 0.65:
            text = " " + self.flow(depth, indent) + random.choice(["", "", "", " # c", "  "])
        elif chance < 0.8:
            text = "".join(f"\n{inner}-{self.node(depth - 1, inner)}" for _ in range(random.randint(1, 2)))
        else:
            text = "\n" + self.mapping(depth - 1, inner)
        if anchor is None or text.startswith(" *"):
            return text
        self.anchors.append(anchor)
        return f" &{anchor}{text}"

    def mapping(self, depth: int, indent: str) -> str:
        lines = []
        for _ in range(self.random.randint(1, 3)):
            if self.random.random() < 0.12:
                merged = [f"*{name}" for name in self.anchors[-2:]] + ["{a: 0, z: 9}", "{z: 8, b: 7}"]
                chosen = self.random.sample(merged, self.random.randint(1, 2))
                lines.append(f"{indent}<<: {chosen[0] if len(chosen) == 1 else '[' + ', '.join(chosen) + ']'}")
            else:
                lines.append(f"{indent}{self.key()}:{self.node(depth, indent)}")
        return "\n".join(lines)


def yaml_document(random: Random) -> str:
    """A file of variables. One in five or so is malformed."""
    if random.random() < 0.5:
        return f"it: {scalar(random, '')}\n"
    start = random.choices(["", "---\n", "# c\n--- # d\n", "%YAML 1.1\n---\n", "\ufeff"], [6, 2, 1, 1, 1])[0]
    text = f"{start}it:{Document(random).node(3, '')}" + random.choice(["\n", "\n", "", "\n\n", "\n...\n"])
    return text.replace("\n", "\r\n") if random.random() < 0.1 else text


def ini_inventory(random: Random, size: int) -> tuple[str, dict[str, str]]:
    """Hosts and groups with odd names and values, and for each host's name the lines that are about it."""
    groups, about = [f"g{number}" for number in range(max(2, size // 8))], {}
    sections: dict[str, list[str]] = {"ungrouped": [], **{group: [] for group in groups}}
    for number in range(size):
        entry = f"h{number}x" + random.choice(["", "", "", ".example.com", ":2222", "[1:2]", "[08:10:2]", "[a:b]-z:22"])
        values = [f"{name}={random.choice(LITERALS)}" for name in random.sample("abc", random.randint(0, 2))]
        about[f"h{number}x"] = line = random.choice([" ", "\t", "  "]).join([entry, *values])
        for group in random.sample(list(sections), random.randint(1, 2)):
            sections[group].append(random.choice(["", "", " "]) + line + random.choice(["", "", " # c", " "]))
    for index, group in enumerate(groups):
        # Ansible's order varies where two groups of one level have children, so only two have any, one inside the other.
        children = random.sample(groups[2:], 2) + groups[1:2] * (index == 0)
        sections[f"{group}:children"] = random.sample(children, len(children)) if index < 2 else []
        names = random.sample("bcd", 2)
        lines = [name + random.choice(["=", " = "]) + random.choice(LITERALS) for name in names]
        sections[f"{group}:vars"] = lines + [f"ansible_group_priority={random.randint(0, 3)}"] * (random.random() < 0.3)
    order = random.sample(list(sections), len(sections))
    return "".join(
        f"[{name}]{random.choice(['', ' # c'])}\n" + "\n".join(sections[name]) + "\n; c\n" for name in order
    ), about


def host_pattern(random: Random, size: int) -> str:
    def term() -> str:
        group, host = f"g{random.randrange(max(2, size // 8))}", f"h{random.randrange(size)}x"
        forms = [group, group, host, f"{host}*", "h1*", "g*", "all", "ungrouped", "~h[12]x", "~.*com", "h?x", "none"]
        return random.choice(
            [*forms, f"{group}[0]", f"{group}[-1]", f"{group}[1:2]", f"{group}[1:]", "*.com", "all[2-3]"]
        )

    terms = [random.choice(["", "", "!", "&"]) + term() for _ in range(random.randint(1, 3))]
    return random.choice([",", ":", ", "]).join(terms)


def key_values(random: Random) -> str:
    """Arguments whose quotes are all closed, since one that is not refuses the whole playbook."""

    def value() -> str:
        quote = random.choice(["", "", '"', "'"])
        spaces = [" ", "  ", "\n", f"\\{quote}a", "'" if quote == '"' else '"'] if quote else []
        parts = [part for part in ARGUMENT_PARTS if not quote or quote not in part] + spaces * 3
        text = quote + "".join(random.choices(parts, k=random.randint(0, 3))) + quote
        return random.choices([text, f"x{text}", f"{text}y"], [8, 1, 1])[0]

    pairs = [f"{name}={value()}" for name in random.choices("abc", k=random.randint(1, 3))]
    return "".join(pair + random.choice([" ", " ", "  ", "\n", " \\\n"]) for pair in pairs[:-1]) + pairs[-1]
