"""Random expressions without brackets, where the result turns on precedence and on how literals are read."""

from random import Random

from .values import words

NUMBERS = words("0 1 2 3 7 1_0 0x1F 0o7 0b11 1.5 1e1 1_0.0_1 2E-1 00 true False none integer_3")
ESCAPES = [*words(r"a é \n \t \\ \d \x41 \u00e9 \101 \0 \. { } }} %} # %"), " ", "\n", "\\\n"]
OTHERS = ["[1, 2,]", "(1,)", "()", "(1, 2)", "{'a': 1,}", "list_2", "list_2.0", "list_2[-1]", "list_2[1:]", "missing"]
BETWEEN = [*words("+ - * / // % ~ == != < >= and or in"), "not in", "if 0 else", "if 1 else"]
BEFORE = ["-", "+", "not ", "- -", "not not "]
AFTER = [
    *words("|abs |int |string |length |default(4) |list|first [0] .real"),
    *[" ** 2", " ** -1"],
    *[" | round(1, )", " is odd", " is not none", " is defined", " is divisibleby 2", " is in [1, 2]", " is eq(1)"],
]


def string(random: Random) -> str:
    quote = random.choice("'\"")
    return quote + "".join(random.choices([*ESCAPES, f"\\{quote}"], k=random.randint(0, 3))) + quote


def operand(random: Random) -> str:
    forms = [random.choice(NUMBERS), random.choice(OTHERS), string(random), f"{string(random)} {string(random)}"]
    before = random.choice(BEFORE) if random.random() < 0.2 else ""
    after = random.choices(AFTER, k=random.choices([0, 1, 2], [6, 3, 1])[0])
    return before + random.choices(forms, [12, 2, 3, 1])[0] + "".join(after)


def template(random: Random) -> str:
    text = operand(random)
    for _ in range(random.randint(0, 3)):
        text += f" {random.choice(BETWEEN)} {operand(random)}"
    around = ["{{ %s }}", "{{ %s }}", "{{%s}}\n", "{{- %s, 1 -}}", "a\\n{{ %s }}", "{%% set x = %s %%}{{ x }}"]
    return random.choice(around) % text
