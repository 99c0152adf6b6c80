"""Packs what the generators make into projects. Probes share a loop, since Ansible starts a process for each task."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from . import documents, expressions, grammar, keywords, plays, statements
from .plays import Task
from .values import variables, yaml

LOOP_SIZE = 50
LOCAL = "localhost ansible_connection=local\n"
# Python's `repr` shows types and the order of keys, which JSON would lose.
SHOWN = "{{ [%s] | string | default('(undefined)') }}"

ODD = [None, "", [], {}, 0, 1.5, True, "x", ["x"], {"x": 1}]
ACTIONS: dict[str, dict[str, list[object]]] = {
    "debug": {"msg": ["a"], "var": ["inventory_hostname", "1 + 1"], "verbosity": [0, "0", 1, -1]},
    "assert": {"that": [True, False, [True, False]], "fail_msg": ["f"], "success_msg": ["s"], "quiet": ["yes"]},
    "fail": {"msg": ["a"]},
    "set_fact": {"a": [1], "cacheable": ["no"]},
    "set_stats": {"data": [{"a": 1}], "per_host": ["yes"], "aggregate": [False]},
    "group_by": {"key": ["a", "b"], "parents": ["p", ["p", "q"]]},
    "add_host": {"name": ["n1", "n2:22"], "groups": ["p, q", ["p"]], "extra": [1]},
    "include_vars": {"file": ["one.yml"], "name": ["inside"], "hash_behaviour": ["merge"]},
    "ansible.builtin.include_vars": {
        "dir": ["vars"],
        "depth": [1, "1"],
        "files_matching": ["^o"],
        "ignore_files": [["one.yml"]],
        "extensions": [["yml"], "yml"],
        "ignore_unknown_extensions": [True],
    },
    "pause": {"prompt": ["p"], "echo": [False]},
    "validate_argument_spec": {"argument_spec": [{"a": {"type": "int"}}], "provided_arguments": [{"a": "1"}]},
}


@dataclass
class Project:
    files: dict[str, str]
    flags: list[str] = field(default_factory=list)
    # For a task's name, the source of each item of its loop.
    probes: dict[str, list[str]] = field(default_factory=dict)


def playbook(tasks: list[Task], hosts: str = "all", **more: object) -> str:
    return plays.write([{"hosts": hosts, "gather_facts": False, "ignore_errors": True, **more, "tasks": tasks}])


def looped(
    sources: list[str], files: dict[str, str], tasks: Callable[[str, list[int]], list[Task]], **more: object
) -> Project:
    """`tasks` makes those for some of the probes, by their numbers. The one that has the name is compared."""
    parts = {f"from {at}": list(range(len(sources)))[at : at + LOOP_SIZE] for at in range(0, len(sources), LOOP_SIZE)}
    values = "".join(f"{name}: {yaml(value)}\n" for name, value in variables().items())
    steps = [task for name, numbers in parts.items() for task in tasks(name, numbers)]
    files = files | {
        "inventory.ini": LOCAL,
        "group_vars/all.yml": values,
        "playbook.yml": playbook(steps, "all", **more),
    }
    return Project(files, probes={name: [sources[number] for number in numbers] for name, numbers in parts.items()})


def showing(expression: str, name: str, numbers: list[int]) -> Task:
    return {"name": name, "debug": {"msg": SHOWN % expression}, "loop": numbers}


def of_templates(sources: list[str]) -> Project:
    def tasks(name: str, numbers: list[int]) -> list[Task]:
        task = showing("lookup('vars', 'probe' ~ item)", name, numbers)
        return [task | {"vars": {f"probe{number}": sources[number] for number in numbers}}]

    return looped(
        sources,
        expressions.FILES | {name.removeprefix("templates/"): text for name, text in statements.FILES.items()},
        tasks,
    )


def of_expressions(random: Random, count: int) -> list[Project]:
    return [of_templates([expressions.template(random) for _ in range(count)])]


def of_grammar(random: Random, count: int) -> list[Project]:
    """A playbook's strings have their own rules for backslashes, last newlines and the type of the result."""
    return [of_templates([random.choice([grammar.template] * 2 + [statements.inline])(random) for _ in range(count)])]


def of_statements(random: Random, count: int) -> list[Project]:
    sources = [statements.template_file(random) for _ in range(count)]
    files = statements.FILES | {f"templates/{number}.j2": source for number, source in enumerate(sources)}
    return [looped(sources, files, lambda *part: [showing("lookup('template', item ~ '.j2')", *part)])]


def of_yaml(random: Random, count: int) -> list[Project]:
    """Each document is read as a file of variables. Some are then written again, or are read as data instead."""

    def tasks(name: str, numbers: list[int]) -> list[Task]:
        if numbers[0] // LOOP_SIZE % 4 == 3:
            return [showing("lookup('file', 'vars/%d.yml' % item, rstrip=false) | from_yaml", name, numbers)]
        load = {"include_vars": "{{ item }}.yml", "loop": numbers, "register": "loaded"}
        again = random.choice(["", "", " | to_yaml", " | to_nice_yaml(width=20)", " | to_json"])
        return [load, showing(f"loaded.results[item - {numbers[0]}].ansible_facts.it{again}", name, numbers)]

    sources = [documents.yaml_document(random) for _ in range(count)]
    return [looped(sources, {f"vars/{number}.yml": source for number, source in enumerate(sources)}, tasks)]


def of_inventories(random: Random, count: int) -> list[Project]:
    """Each probe is a line of hosts, and a pattern."""

    def one() -> Project:
        text, lines = documents.ini_inventory(random, LOOP_SIZE)
        patterns = [documents.host_pattern(random, LOOP_SIZE) for _ in lines]
        hosts = "groups.all | select('match', item) | sort | map('extract', hostvars)"
        fields = ["inventory_hostname", "group_names", "ansible_port", *"abcd"]
        seen = ", ".join(f"{hosts} | map(attribute='{name}', default='-')" for name in fields)
        tasks: list[Task] = [
            {"name": "hosts", "debug": {"msg": SHOWN % seen}, "loop": list(lines)},
            {"name": "patterns", "debug": {"msg": "{{ query('inventory_hostnames', item) }}"}, "loop": patterns},
        ]
        files = {"inventory.ini": text, "playbook.yml": playbook(tasks, "localhost")}
        return Project(files, probes={"hosts": list(lines.values()), "patterns": patterns})

    return [one() for _ in range(0, count, LOOP_SIZE)]


def of_arguments(random: Random, count: int) -> list[Project]:
    sources = [documents.key_values(random) for _ in range(count)]
    tasks: list[Task] = [{"name": str(at), "set_fact": source, "loop": [0]} for at, source in enumerate(sources)]
    probes = {str(at): [source] for at, source in enumerate(sources)}
    return [Project({"inventory.ini": LOCAL, "playbook.yml": playbook(tasks)}, probes=probes)]


def of_actions(random: Random, count: int) -> list[Project]:
    """The engine's own actions, each with at most one option of the wrong kind."""
    tasks, probes = [], {}
    pairs = [(action, odd, value) for action, options in ACTIONS.items() for odd in options for value in ODD]
    for number, (action, odd, value) in enumerate(random.sample(pairs, min(count, len(pairs)))):
        options = ACTIONS[action]
        usual = [name for index, name in enumerate(options) if random.random() < (0.3 if index else 0.95)]
        given = {name: random.choice(options[name]) for name in usual} | {odd: value}
        # Written in place, a wrong value would have the whole playbook refused.
        arguments = {name: f"{{{{ item['{name}'] }}}}" for name in given}
        tasks.append({"name": str(number), action: arguments, "loop": [given]})
        probes[str(number)] = [json.dumps(given)]
    files = {"inventory.ini": LOCAL, "playbook.yml": playbook(tasks, "localhost"), "vars/one.yml": "one: 1\n"}
    return [Project(files, probes=probes)]


def of_keywords(random: Random, count: int) -> list[Project]:
    """Each probe is what a task registered and set, and whether it notified its handler."""
    made = [keywords.task(random, f"result{number}") for number in range(count)]
    seen = {
        key: f"{{{{ lookup('vars', 'result' ~ item ~ '{suffix}', default='-') }}}}"
        for key, suffix in (("registered", ""), ("fact", "_fact"), ("notified", "_notified"))
    }

    def tasks(name: str, numbers: list[int]) -> list[Task]:
        show = {"name": name, "debug": {"msg": seen}, "loop": numbers}
        return [*(made[number] for number in numbers), {"meta": "flush_handlers"}, show]

    notifying = [task["register"] for task in made if "notify" in task]
    handlers = [{"name": name, "set_fact": {f"{name}_notified": True}} for name in notifying]
    project = looped([json.dumps(task) for task in made], {"vars/one.yml": "one: 1\n"}, tasks, handlers=handlers)
    del project.files["group_vars/all.yml"]
    return [project]


def of_plays(random: Random, count: int) -> list[Project]:
    return [Project(*plays.project(random)) for _ in range(count)]


# Each kind's generator, and how many it makes by default.
KINDS: dict[str, tuple[Callable[[Random, int], list[Project]], int]] = {
    "expressions": (of_expressions, 5000),
    "grammar": (of_grammar, 2000),
    "statements": (of_statements, 1000),
    "yaml": (of_yaml, 1000),
    "inventories": (of_inventories, 300),
    "arguments": (of_arguments, 300),
    "actions": (of_actions, 400),
    "keywords": (of_keywords, 500),
    "plays": (of_plays, 50),
}
