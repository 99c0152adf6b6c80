"""Chooses one task's arguments: a start that makes the module act, a few more options, and now and then an odd value."""

import shlex
from random import Random
from typing import Any

from .recipes import Parameter, Recipe

ODD_VALUE = 0.1
ODD_SPELLING = 0.2
ALIAS = 0.15
CLASH = 0.1
# The same meaning, written another way.
TRUE = ["yes", "on", "True", "1", 1, "y", "t", 1.0, " YES"]
FALSE = ["no", "off", "False", "0", 0, "n", "f", 0.0, "No "]
# Null, empty, and the wrong type.
ODD: dict[str, list[Any]] = {
    "str": [None, None, "", "", 7, 1.5, True, False, ["a", "b"], {"a": 1}, " "],
    "bool": [None, None, "", "maybe", 2, []],
    "int": [None, None, "", "x", 1.5, "2.0", True, -1, 0],
    "float": [None, "", "x", True, 0],
    "mode": [None, "", "9", "rwx", True, 1.5, "u=q", -1, 0o10644],
    "list": [None, "", [], [None], [""], 7, {"a": 1}, [["a"]]],
    "dict": [None, "", {}, "a=1 b=2", '{"a": 1}', [], 7],
    "raw": [None, "", 7, 1.5, True, ["a", 1], {"a": [1]}, [], {}],
}


def candidates(recipe: Recipe, name: str) -> list[Any]:
    parameter = recipe.parameters[name]
    if name in recipe.values:
        values = recipe.values[name]
        return (
            [value for value, weight in values.items() for _ in range(weight)] if isinstance(values, dict) else values
        )
    if parameter.get("type") == "bool":
        return [True, False, not parameter.get("default"), not parameter.get("default")]
    choices: list[Any] = parameter.get("choices", [])
    return [[choice] for choice in choices] if parameter.get("type") == "list" else choices


def respelled(random: Random, parameter: Parameter, value: Any) -> Any:
    kind = parameter.get("type")
    if kind == "bool" and isinstance(value, bool):
        return random.choice(TRUE if value else FALSE)
    if kind == "int" and isinstance(value, int):
        return random.choice([str(value), float(value), f" {value}"])
    if kind == "list" and isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return ",".join(value)
    if kind == "path" and isinstance(value, str) and value.startswith("<here>/"):
        return value.replace("<here>/", random.choice(["<here>//", "<here>/./", "<here>/../<name>/"]))
    return value


def odd(random: Random, parameter: Parameter, value: Any) -> Any:
    if parameter.get("choices") and isinstance(value, str):
        return random.choice([None, "", value.upper(), f"{value} ", True, [value]])
    # Any other path would lie outside the task's place.
    return random.choice(ODD.get(parameter.get("type", "str"), [None]))


def clashes(recipe: Recipe, name: str, given: dict[str, Any]) -> bool:
    return any(name in group and given.keys() & set(group) for group in recipe.exclusive)


def choose(random: Random, recipe: Recipe) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for word in shlex.split(random.choice(recipe.start)):
        name, fixed, value = word.partition("=")
        given[name] = (
            {"true": True, "false": False}.get(value, value) if fixed else random.choice(candidates(recipe, name))
        )
    options = [name for name in recipe.parameters if name not in recipe.never and candidates(recipe, name)]
    for name in random.sample(options, min(len(options), random.choice([0, 1, 1, 2, 2, 3, 4]))):
        if name not in given and (not clashes(recipe, name, given) or random.random() < CLASH):
            given[name] = random.choice(candidates(recipe, name))
    free = [name for name in given if name not in recipe.exact]
    for name in free:
        if random.random() < ODD_SPELLING:
            given[name] = respelled(random, recipe.parameters[name], given[name])
    if free and random.random() < ODD_VALUE:
        name = random.choice(free)
        given[name] = odd(random, recipe.parameters[name], given[name])
    spelled = {}
    for name, value in given.items():
        aliases = recipe.parameters.get(name, {}).get("aliases")
        spelled[random.choice(aliases) if aliases and random.random() < ALIAS else name] = value
    return spelled
