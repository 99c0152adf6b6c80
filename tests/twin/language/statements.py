"""Random template files: Jinja's statements, nested, with every kind of whitespace control."""

from random import Random

from .values import draw, words

# What the generated files include, import and extend.
FILES = {
    "templates/part.j2": "part {{ x | default('-') }}\n{% set y = 'inner' %}\n",
    "templates/bare.j2": "  bare{{ i | default('') }}",
    "templates/macros.j2": "{% set shared = 7 %}\n{% macro show(a, b=2) -%}\n{{ a }}/{{ b }}/{{ x | default('-') }}\n{% endmacro %}\n",
    "templates/base.j2": "top\n{% block one %}\n base one\n{% endblock %}\n{% block two %}{{ x | default(0) }}{% endblock %}\nend\n",
}
HEADERS = [
    "trim_blocks: False",
    "lstrip_blocks: True",
    "lstrip_blocks:True, trim_blocks:False",
    "keep_trailing_newline: False",
    "newline_sequence: '\\r\\n'",
    "line_statement_prefix: '%%'",
    "line_comment_prefix: '##'",
]
TEXTS = [
    "",
    "",
    "\n",
    "\n",
    "\n\n",
    "  ",
    "\t",
    "a",
    "b\n",
    "\n  ",
    " c ",
    "  \n",
    "é",
    "}",
    "%",
    "#",
    "\\n",
    "d ## e\n",
]
START = "{% set ns = namespace(n=0) %}{% set x, y, i = 'X', 'Y', 'I' %}"
NAMES = ["x", "y", "i", "ns.n", "x | default('-')", "y is defined", "i | default(none)"]
LOOP = words("index index0 revindex revindex0 first last length depth previtem|default('^') nextitem|default('$')")
LOOP += ["cycle('p', 'q')", "changed(i)"]


class Writer:
    def __init__(self, random: Random, texts: list[str]) -> None:
        self.random, self.texts = random, texts
        self.blocks = ["one", "two"]
        self.depth = random.randint(1, 3)

    def tag(self, content: str, marks: str = "%%") -> str:
        left, right = (self.random.choices(["", "-", "+"], [7, 2, 1])[0] for _ in marks)
        before, after = self.random.choices(self.texts, k=2)
        if marks == "{}":
            right = right.strip("+")
        return f"{before}{{{marks[0]}{left} {content} {right}{marks[1]}}}{after}"

    def value(self, in_loop: bool) -> str:
        if in_loop and self.random.random() < 0.4:
            return "loop." + self.random.choice(LOOP)
        if self.random.random() < 0.5:
            return self.random.choice(NAMES)
        return draw(self.random, self.random.choice(["text", "integer", "null", "flag", "float", "records", "piece"]))

    def body(self, depth: int, in_loop: bool = False) -> str:
        return "".join(self.statement(depth - 1, in_loop) for _ in range(self.random.randint(1, 3)))

    def simple(self, in_loop: bool, is_outermost: bool) -> str:
        choose, value = self.random.choice, self.value(in_loop)
        context = choose(["", " with context", " without context"])
        # Inside a macro, a filter or a `set`, Jinja writes a file that has no context to the wrong place.
        included = context if is_outermost or "without" not in context else ""
        forms = [
            lambda: self.tag(value, "{}"),
            lambda: self.tag(value, "{}"),
            lambda: self.tag(value, "{}"),
            lambda: self.tag(choose(["note", "{{ x }}", "a\nb"]), "##"),
            lambda: self.tag(f"set {choose(['x', 'y', 'ns.n'])} = {value}"),
            lambda: self.tag(f"set x, y = {value}, 2"),
            lambda: self.tag("raw").replace("+%}", "%}") + "{{ x }} {% if %}" + self.tag("endraw"),
            lambda: self.tag(f"include {choose(['part.j2', 'bare.j2', ['no.j2', 'bare.j2']])!r}{included}"),
            lambda: self.tag("include 'no.j2' ignore missing"),
            lambda: self.tag(f"import 'macros.j2' as m{context}") + self.tag(choose(["m.show(1)", "m.shared"]), "{}"),
            lambda: self.tag(f"from 'macros.j2' import show as s{context}") + self.tag(f"s({value}, b=3)", "{}"),
        ]
        return choose(forms)()

    def statement(self, depth: int, in_loop: bool) -> str:
        if depth <= 0 or self.random.random() < 0.45:
            return self.simple(in_loop, depth == self.depth - 1)
        choose, tag, value = self.random.choice, self.tag, self.value(in_loop)

        def around(start: str, *middles: str, looping: bool = in_loop) -> str:
            parts = [tag(middle) + self.body(depth, in_loop) for middle in middles if self.random.random() < 0.4]
            return tag(start) + self.body(depth, looping) + "".join(parts) + tag("end" + start.split()[0].split("(")[0])

        items = choose(["[1, 1, 2]", "[]", "'ab'", "{'k': 1, 'j': 2}", "range(2)", "[none, 0]", "list_4"])
        macro = choose(["f()", "f(1)", "f(y=5)", "f(1, 2, 3)", "f(1) | trim", "f(1) | length"])
        forms = [
            lambda: around(f"if {value}", f"elif {self.value(in_loop)}", "else"),
            lambda: around(f"for i in {items}{choose(['', '', ' if i', ' if i != 1'])}", "else", looping=True),
            lambda: around("for i, x in {'k': 1, 'j': [2]}.items()", looping=True),
            lambda: around(f"set {choose(['x', 'y', 'x | upper', 'y | trim'])}") + tag(choose(["x", "[y]"]), "{}"),
            lambda: around(f"filter {choose(['upper', 'trim', 'indent(2)', 'trim | center(9)'])}"),
            lambda: around(f"with x = {value}"),
            lambda: around("macro f(x=0, y=x)", looping=False) + tag(macro, "{}"),
            lambda: tag("macro g()") + "({{ caller(4) }})" + tag("endmacro") + around("call(i) g()", looping=False),
            lambda: around(f"block {self.blocks.pop()}{choose(['', ' scoped'])}", looping=False) if self.blocks else "",
        ]
        return choose(forms)()


def template_file(random: Random) -> str:
    writer = Writer(random, TEXTS)
    header = f"#jinja2: {random.choice(HEADERS)}\n" if random.random() < 0.4 else ""
    if random.random() < 0.1:
        writer.blocks.clear()
        block = (
            writer.tag("block one")
            + writer.body(writer.depth)
            + random.choice(["", "{{ super() }}"])
            + writer.tag("endblock")
        )
        return header + START + writer.tag("extends 'base.j2'") + block
    return header + START + writer.body(writer.depth) + random.choice(["", "\n", "\n\n"])


def inline(random: Random) -> str:
    """Tags with little around them, so that the result may be a lone value, which keeps its type."""
    writer = Writer(random, ["", "", "", "", "", "", "\n", " ", "\\"])
    return START + writer.statement(min(writer.depth, 2) - 1, in_loop=False)
