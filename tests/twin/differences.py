"""Finds each difference between the two sides."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import shapes
from engines import Result
from files import Entry
from side import Pass, Side
from volatile import FIELDS, UNORDERED, Steadier

MISSING = "(missing)"
# A task whose name ends like this answers for the files in that folder.
OWN_FOLDER = re.compile(r" in (/\S+)$")


@dataclass
class Difference:
    during: str
    host: str = ""
    task: str = ""
    place: str = ""
    module: str = ""
    arguments: str = ""
    # Ansible's and playbox's, such as `ok/failed`.
    statuses: str = ""
    path: str = ""
    field: str = ""
    ansible: str = ""
    playbox: str = ""
    # The row of docs/compatibility.md, if the difference is known.
    row: str = ""

    def of(self, field: str, ansible: Any, playbox: Any) -> "Difference":
        return replace(self, field=field, ansible=spell(ansible), playbox=spell(playbox))


def spell(value: Any) -> str:
    return MISSING if value is MISSING else json.dumps(value, ensure_ascii=False, sort_keys=True)


def in_values(about: Difference, field: str, theirs: Any, ours: Any) -> Iterator[Difference]:
    if FIELDS.search(field):
        return
    if UNORDERED.search(field) and isinstance(theirs, list) and isinstance(ours, list):
        theirs, ours = sorted(theirs), sorted(ours)
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            yield from in_values(about, f"{field}.{key}".lstrip("."), theirs.get(key, MISSING), ours.get(key, MISSING))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours)):
            yield from in_values(about, f"{field}.{index}", *pair)
    elif spell(theirs) != spell(ours):
        yield about.of(field, theirs, ours)


def about_task(during: str, result: Result) -> Difference:
    return Difference(during, result["host"], result["task"], result["place"], result["module"], result["arguments"])


def in_result(during: str, theirs: Result, ours: Result) -> Iterator[Difference]:
    about = replace(about_task(during, theirs), statuses=f"{theirs['status']}/{ours['status']}")
    yield from in_values(about, "task", theirs["task"], ours["task"])
    if theirs["status"] != ours["status"]:
        # The rest of the results follows from this.
        yield about.of("status", shapes.outcome(theirs), shapes.outcome(ours))
    else:
        yield from in_values(about, "", shapes.comparable(theirs, during), shapes.comparable(ours, during))


def in_results(during: str, theirs: list[Result], ours: list[Result]) -> Iterator[Difference]:
    """Lines up one host's results by the tasks' names."""
    names = [[(result["task"], result["item"]) for result in side] for side in (theirs, ours)]
    matcher = difflib.SequenceMatcher(None, names[0], names[1], autojunk=False)
    for _, start, end, our_start, our_end in matcher.get_opcodes():
        left, right = theirs[start:end], ours[our_start:our_end]
        if len(left) == len(right):
            for pair in zip(left, right):
                yield from in_result(during, *pair)
        else:
            ran = ([f"{result['task']}: {result['status']}" for result in side] for side in (left, right))
            yield about_task(during, (left or right)[0]).of("tasks", *ran)


def steady_paths(entries: dict[str, Entry], steadier: Steadier) -> dict[str, Entry]:
    """Paths that are the same but for a random part are numbered, oldest first."""
    steady: dict[str, Entry] = {}
    for path, entry in entries.items():
        name = steadier.text(path)
        while name in steady:
            name += "+"
        steady[name] = steadier.value(entry)
    return steady


def in_files(about: Difference, tasks: list[Result], theirs: Entry | None, ours: Entry | None) -> Iterator[Difference]:
    for task in tasks:
        about = replace(about_task(about.during, task), path=about.path)
    if theirs and ours and theirs["kind"] == ours["kind"]:
        yield from in_values(about, "file", theirs, ours)
    else:
        yield about.of("file", theirs or MISSING, ours or MISSING)


def in_pass(theirs: Pass, ours: Pass, steadiers: list[Steadier]) -> Iterator[Difference]:
    during = theirs["name"]
    if theirs["exit_code"] != ours["exit_code"]:
        yield Difference(during).of("exit_code", *([side["exit_code"], side["errors"]] for side in (theirs, ours)))
    results = [steadier.value(side["results"]) for steadier, side in zip(steadiers, (theirs, ours))]
    in_tasks = []
    for host in sorted({result["host"] for side in results for result in side}):
        in_tasks += list(in_results(during, *([each for each in side if each["host"] == host] for side in results)))
    yield from in_tasks
    if not any(difference.field in ("status", "tasks") for difference in in_tasks):
        yield from in_values(Difference(during), "recap", theirs["recap"], ours["recap"])
    owners = {found[1]: result for result in results[0] if (found := OWN_FOLDER.search(result["task"]))}
    for host in theirs["files"]:
        left, right = (steady_paths(side["files"][host], steadier) for steadier, side in zip(steadiers, (theirs, ours)))
        for path in sorted(left | right):
            if left.get(path) != right.get(path):
                folders = [path[: slash.start()] for slash in re.finditer("/|$", path)]
                tasks = [owners[folder] for folder in folders if folder in owners]
                yield from in_files(Difference(during, host, path=path), tasks, left.get(path), right.get(path))


def between(ansible: Side, playbox: Side, ignored: list[str]) -> list[Difference]:
    """A file that stays different is reported only for the first pass."""
    steadiers = [Steadier(side["began"], side["ended"]) for side in (ansible, playbox)]
    found, seen = [], set()
    for theirs, ours in zip(ansible["passes"], playbox["passes"]):
        for difference in in_pass(theirs, ours, steadiers):
            identity = (difference.host, difference.path, difference.field, difference.ansible, difference.playbox)
            if difference.path and identity in seen:
                continue
            seen.add(identity)
            if not any(re.search(pattern, text) for pattern in ignored for text in (difference.path, difference.field)):
                found.append(difference)
    return found
