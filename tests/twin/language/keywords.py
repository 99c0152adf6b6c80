"""Random single tasks, each with several of the keywords that decide whether it runs, how often, and what it came to."""

import json
from random import Random

from .plays import Task

ACTIONS: list[Task] = [
    {"debug": {"msg": "{{ item | default('plain') }}"}},
    {"debug": {"msg": "{{ 1 / (item | default(1) - 1) }}"}},
    {"debug": {"msg": "quiet", "verbosity": 1}},
    {"debug": {"msg": "{{ missing }}"}},
    {"fail": {}},
    {"assert": {"that": "item | default(1) == 1"}},
    {"set_fact": {"NAME_fact": "{{ item | default(0) }}"}},
    {"set_fact": {"NAME_fact": "{{ NAME_fact | default([]) + [item | default(0)] }}", "cacheable": True}},
    {"set_fact": {"NAME_fact": "{{ NAME.changed | default('unset') }} {{ 1 / (item | default(1) - 2) }}"}},
    {"include_vars": {"file": "one.yml", "name": "NAME_fact"}},
    {"include_vars": "absent.yml"},
]
# `NAME` stands for the task's `register`.
BEFORE: list[object] = [
    True,
    False,
    "item | default(2) == 1",
    "item | default(1) != 1",
    [True, False],
    [],
    "{{ true }}",
]
AFTER: list[object] = [
    *BEFORE,
    "NAME is failed",
    "NAME is changed",
    "NAME_fact is defined",
    "NAME.attempts | default(0) > 1",
]
BROKEN: list[object] = [
    "missing",
    "1",
    "'a'",
    "1 / 0 > 1",
    "none",
    "",
    None,
    "NAME.absent",
    [True, "missing"],
    "{{ 'true' }}",
    0,
]
FLAGS: list[object] = [
    True,
    True,
    False,
    "{{ 'yes' }}",
    "{{ item | default(1) == 1 }}",
    "{{ omit }}",
    "{{ none }}",
    "{{ 'x' }}",
]
ITEMS: dict[str, list[object]] = {
    "loop": [
        [1, 2],
        [2, 1],
        [1],
        [],
        [None, 1],
        ["{{ omit }}", 1],
        [1, "{{ missing }}"],
        *(f"{{{{ {items} }}}}" for items in ("missing", "none", "'ab'", "{'a': 1}", "(1, 2)", "omit")),
    ],
    "with_items": [[[1], 2], 1, "{{ none }}", "{{ {'a': 1} }}", "{{ missing }}", [[]], "{{ '' }}"],
    "with_dict": [{"a": 1}, {}, "{{ [{'a': 1}] }}"],
    "with_list": [[[1], 2]],
    "with_sequence": ["count=2"],
    "with_first_found": [{"files": ["absent"], "skip": True}],
}
LOOPS: list[Task] = [{keyword: items} for keyword, choices in ITEMS.items() for items in choices]
CONTROLS: dict[str, list[object]] = {
    "label": ["L", "{{ item }}", "{{ missing }}"],
    "index_var": ["at"],
    "extended": [True, "{{ 'no' }}"],
    "extended_allitems": [False],
    "loop_var": ["other"],
}


def task(random: Random, name: str) -> Task:
    def condition(usual: list[object]) -> object:
        return random.choice(BROKEN if random.random() < 0.15 else usual)

    options: list[tuple[float, str, object]] = [
        (0.3, "when", condition(BEFORE)),
        (0.35, "changed_when", condition(AFTER)),
        (0.35, "failed_when", condition(AFTER)),
        (0.25, "until", condition(AFTER)),
        (0.25, "retries", random.choice([0, 1, 1, 2, -1, "{{ '1' }}", "{{ none }}", "{{ 'x' }}", "{{ 1.5 }}"])),
        (0.3, "notify", random.choice(["NAME", ["NAME"], "{{ 'NAME' if item | default(1) == 1 else [] }}"])),
        (0.1, "no_log", random.choice(FLAGS)),
        (0.1, "check_mode", random.choice(FLAGS)),
        (0.05, "run_once", random.choice(FLAGS[:4])),
        (0.1, "delegate_to", random.choice(["localhost", "{{ omit }}", "{{ none }}", "{{ '' }}", "{{ missing }}"])),
        (0.05, "delegate_facts", random.choice(FLAGS)),
        (0.05, "timeout", random.choice([0, 30, "{{ '30' }}", "{{ none }}", "{{ 'x' }}"])),
        (0.05, "environment", random.choice([{"A": 1}, "{{ none }}", "{{ {} }}"])),
    ]
    made = random.choice(ACTIONS) | {keyword: value for chance, keyword, value in options if random.random() < chance}
    if random.random() < 0.5:
        control = {option: random.choice(values) for option, values in CONTROLS.items() if random.random() < 0.15}
        control |= {"break_when": condition(AFTER)} if random.random() < 0.2 else {}
        made |= random.choice(LOOPS[:3] if random.random() < 0.5 else LOOPS) | {"loop_control": control}
    named: Task = json.loads(json.dumps(made | {"register": "NAME", "delay": 0}).replace("NAME", name))
    return named
