"""Random expressions: the calls in signatures.txt and Jinja's operators, alone and in chains."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from .values import UNIONS, draw

# What the lookups in signatures.txt read.
FILES = {
    "files/lines.txt": "  one\ntwo \n\n",
    "files/table.csv": 'a,1,x\nb,"2,5",\n\né,"q""r"\nb,later\n',
    "files/settings.ini": "[DEFAULT]\nd = 0\n[one]\na = 1\nB: two words ; c\nlong = x\n  y\nref = %(a)s%%\n[two]\na=\n",
}
# The order of a set is known to differ, and so is how a view, a range or escaped text prints.
PLAINLY = {"set": "(%s | map('string') | sort(case_sensitive=true))", "view": "(%s | list)", "markup": "(%s ~ '')"}
# How often a value is not of the kind that is expected.
ODD_INPUT, ODD_ARGUMENT = 0.2, 0.06


@dataclass(frozen=True)
class Signature:
    style: str
    name: str
    input: str
    parameters: list[str]
    result: str


def read_signatures() -> list[Signature]:
    signatures = []
    for line in Path(__file__).with_name("signatures.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            call, _, result = line.partition(" -> ")
            style, names, kind, *parameters = call.split()
            signatures += [Signature(style, name, kind, parameters, result or "any") for name in names.split(",")]
    return signatures


SIGNATURES = read_signatures()


def arguments(random: Random, parameters: list[str]) -> list[str]:
    written, by_name = [], False
    for parameter in parameters:
        label, kind = parameter.split(":", 1)
        name = label.rstrip("=?")
        if "?" in label and random.random() < 0.55:
            by_name = True
            continue
        # Without its seed or its time, a call would give something else each time.
        is_odd = random.random() < ODD_ARGUMENT and name not in ("seed", "second", "salt", "rounds")
        value = (
            expression(random, kind, random.random() < 0.3)
            if kind == "any"
            else draw(random, "odd" if is_odd else kind)
        )
        by_name = name != "_" and (by_name or "=" in label or random.random() < 0.2)
        written.append(f"{name}={value}" if by_name else value)
    return written


def call(random: Random, signature: Signature, subject: str) -> str:
    name, given = signature.name, arguments(random, signature.parameters)
    listed = ", ".join(given)
    match signature.style:
        case "filter":
            text = f"({subject} | {name}({listed}))" if given else f"({subject} | {name})"
        case "test":
            text = f"({subject} is {random.choice(['', '', 'not '])}{name}{f'({listed})' if given else ''})"
        case "method":
            text = f"({subject}).{name}({listed})"
        case "attribute":
            text = f"({subject}).{name}"
        case "function":
            text = f"{name}({', '.join([subject, *given])})"
        case _:
            given += random.choices([[], ["wantlist=true"], ["errors='ignore'"]], [8, 1, 1])[0]
            text = f"{random.choice(['lookup', 'query'])}({', '.join([repr(name), subject, *given])})"
    return PLAINLY.get(signature.result, "%s") % text


def operation(random: Random, depth: int) -> str:
    def operand(kind: str) -> str:
        return expression(random, "any" if random.random() < ODD_INPUT else kind, depth - 1)

    def bound() -> str:
        return random.choice(["", draw(random, "integer"), draw(random, "integer"), draw(random, "odd")])

    alike = random.choice(["number", "number", "string", "list", "mapping", "moment", "scalar"])
    forms = [
        lambda: f"{operand('number')} {random.choice(['+', '-', '/', '//', '%'])} {operand('number')}",
        lambda: f"{draw(random, 'number')} * {draw(random, 'number')}",
        lambda: f"{operand('any')} {random.choice(['*', '**'])} {draw(random, '0/1/2/3/-1/a/none')}",
        lambda: f"{operand(alike)} {random.choice(['+', '-', '~'])} {operand(alike)}",
        lambda: f"{operand(alike)} {random.choice(['==', '!=', '<', '<=', '>', '>='])} {operand(alike)}",
        lambda: f"{operand('number')} < {operand('number')} <= {operand('number')}",
        lambda: f"{operand('scalar')} {random.choice(['in', 'not in'])} {operand('items')}",
        lambda: f"{operand('any')} {random.choice(['and', 'or', '~'])} {operand('any')}",
        lambda: f"{random.choice(['not ', '-', '+'])}{operand('number')}",
        lambda: f"{operand('any')} if {operand('any')} else {operand('any')}",
        lambda: f"{draw(random, 'percent')} % {operand('any')}",
        lambda: f"{operand('moment')} {random.choice('+-')} {draw(random, 'span')}",
        lambda: f"({draw(random, 'span')} {random.choice(['*', '/', '//'])} {draw(random, 'number')}) | string",
        lambda: f"({operand('items')})[{draw(random, random.choice(['key', 'integer', 'odd']))}]",
        lambda: f"({operand('items')})[{bound()}:{bound()}{random.choice(['', ':' + bound()])}]",
        lambda: f"[{operand('any')}, {{{operand('scalar')}: {operand('any')} }}]",
    ]
    return f"({random.choice(forms)()})"


def expression(random: Random, kind: str, depth: int) -> str:
    """Something that is likely to give a value of this kind, with at most `depth` calls in a chain."""
    kinds = [kind, *UNIONS.get(kind, [])]
    fitting = [each for each in SIGNATURES if each.style != "change" and (kind == "any" or each.result in kinds)]
    if depth <= 0 or not fitting:
        return draw(random, kind)
    return applied(random, random.choice(fitting), depth)


def applied(random: Random, signature: Signature, depth: int) -> str:
    # A large number would make these run for ever, and a lookup's term must not name just any file.
    is_fixed = signature.style in ("function", "lookup") and signature.input not in ("list", "mapping", "records")
    if is_fixed:
        return call(random, signature, draw(random, signature.input))
    kind = "any" if random.random() < ODD_INPUT else signature.input
    return call(random, signature, expression(random, kind, depth - 1))


def template(random: Random) -> str:
    """A playbook's string with one random expression."""
    depth, signature = random.choice([1, 1, 1, 2, 2, 3]), random.choice(SIGNATURES)
    if signature.style == "change":
        given = ", ".join(arguments(random, signature.parameters))
        start = f"{{% set it = {draw(random, signature.input)} %}}"
        return f"{start}{{% set out = it.{signature.name}({given}) %}}{{{{ [it, out] }}}}"
    text = operation(random, depth) if random.random() < 0.2 else applied(random, signature, depth)
    return random.choices(["{{ %s }}", "<{{ %s }}>"], [6, 1])[0] % text
