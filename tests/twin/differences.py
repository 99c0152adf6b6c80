"""Finds each difference between the two sides."""

import difflib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import leftovers
import shapes
from engines import Result
from files import Entry
from side import Pass, Side
from volatile import FIELDS, KEY, KEY_MAKERS, UNORDERED, Steadier, temporary_name

MISSING = "(missing)"
# A task whose name ends like this answers for the files and lines that have the folder's name in them.
OWN_FOLDER = re.compile(r" in /\S*/([a-z]+\d+)$")
OWN_NAME = re.compile(r"[a-z]+\d+")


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
    # Those of each pass in turn, such as `changed/failed failed/failed`, if the task has one result in each.
    history: str = ""
    # The task's `msg` on each side, and the end of Ansible's traceback.
    ansible_said: str = ""
    playbox_said: str = ""
    path: str = ""
    touched: str = ""
    field: str = ""
    ansible: str = ""
    playbox: str = ""
    # The row of docs/compatibility.md, if the difference is known.
    row: str = ""

    def of(self, field: str, ansible: Any, playbox: Any) -> "Difference":
        return replace(self, field=field, ansible=spell(ansible), playbox=spell(playbox))


def spell(value: Any) -> str:
    return MISSING if value is MISSING else json.dumps(value, ensure_ascii=False, sort_keys=True)


def by_path(item: Any) -> str:
    return str(item.get("path") if isinstance(item, dict) else item)


def in_values(about: Difference, field: str, theirs: Any, ours: Any) -> Iterator[Difference]:
    if FIELDS.search(field):
        return
    if UNORDERED.search(field) and isinstance(theirs, list) and isinstance(ours, list):
        theirs, ours = (sorted(side, key=by_path) for side in (theirs, ours))
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            yield from in_values(about, f"{field}.{key}".lstrip("."), theirs.get(key, MISSING), ours.get(key, MISSING))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours)):
            yield from in_values(about, f"{field}.{index}", *pair)
    elif about.module in KEY_MAKERS and KEY.sub("", spell(theirs)) == KEY.sub("", spell(ours)):
        return
    elif spell(theirs) != spell(ours):
        yield about.of(field, theirs, ours)


def about_task(during: str, result: Result) -> Difference:
    return Difference(during, result["host"], result["task"], result["place"], result["module"], result["arguments"])


def about_both(during: str, theirs: Result, ours: Result) -> Difference:
    about = replace(about_task(during, theirs), statuses=f"{theirs['status']}/{ours['status']}")
    return replace(about, ansible_said=shapes.said(theirs), playbox_said=shapes.said(ours))


def in_result(during: str, theirs: Result, ours: Result) -> Iterator[Difference]:
    about = about_both(during, theirs, ours)
    yield from in_values(about, "task", theirs["task"], ours["task"])
    if theirs["status"] != ours["status"]:
        # The rest of the results follows from this.
        yield about.of(
            "status", *(f"{side['status']}: {shapes.said(side)}".removesuffix(": ") for side in (theirs, ours))
        )
        return
    yield from in_values(about, "", shapes.comparable(theirs), shapes.comparable(ours))
    if during.endswith("check") and theirs["status"] == "changed":
        left, right = (Counter(shapes.changed_lines(side)) for side in (theirs, ours))
        if left != right:
            yield about.of("diff", "".join((left - right).elements()), "".join((right - left).elements()))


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


def temporary_names(side: Side) -> dict[tuple[str, str, str], list[str]]:
    """What `tempfile` made, by pass, host and task."""
    names = defaultdict(list)
    for each in side["passes"]:
        for result in each["results"]:
            if result["module"] == "tempfile" and isinstance(path := result["result"].get("path"), str):
                names[each["name"], result["host"], result["task"]].append(PurePath(path).name)
    return names


def steadiers_for(sides: tuple[Side, Side]) -> list[Steadier]:
    theirs, ours = map(temporary_names, sides)
    pairs = [pair for key in theirs for pair in zip(theirs[key], ours.get(key, []))]
    names = {name: common for pair in pairs if (common := temporary_name(*pair)) for name in pair}
    return [Steadier(side["began"], side["ended"], names) for side in sides]


def in_pass(theirs: Pass, ours: Pass, sides: tuple[Side, Side]) -> Iterator[Difference]:
    during, steadiers = theirs["name"], steadiers_for(sides)
    if theirs["exit_code"] != ours["exit_code"]:
        yield Difference(during).of("exit_code", *([side["exit_code"], side["errors"]] for side in (theirs, ours)))
    results = [steadier.value(side["results"]) for steadier, side in zip(steadiers, (theirs, ours))]
    in_tasks = []
    for host in sorted({result["host"] for side in results for result in side}):
        in_tasks += list(in_results(during, *([each for each in side if each["host"] == host] for side in results)))
    yield from in_tasks
    if not any(difference.field in ("status", "tasks") for difference in in_tasks):
        yield from in_values(Difference(during), "recap", theirs["recap"], ours["recap"])
    by_name = {result["task"]: result for result in results[1]}
    owners = {
        found[1]: about_both(during, result, by_name.get(result["task"], result))
        for result in results[0]
        if (found := OWN_FOLDER.search(result["task"]))
    }
    for host in theirs["files"]:
        after = [side["files"][host] for side in (theirs, ours)]
        before = [side.get("before", {}).get(host, {}) for side in sides]
        for path, left, right, touched in leftovers.unequal(before if all(before) else [{}, {}], after, steadiers):
            yield from in_file(Difference(during, host, path=path, touched=touched), owners, left, right)


def in_file(about: Difference, owners: dict[str, Difference], theirs: Entry, ours: Entry) -> Iterator[Difference]:
    def owned(text: str) -> Difference | None:
        owner = next((owners[word] for word in OWN_NAME.findall(text) if word in owners), None)
        return replace(owner, host=about.host, path=about.path, touched=about.touched) if owner else None

    owner = owned(about.path)
    if theirs.get("kind") != ours.get("kind"):
        yield (owner or about).of("file", theirs or MISSING, ours or MISSING)
        return
    if owners and not owner and "content" in theirs:
        # Many tasks share such a file as /etc/passwd, and each answers for its own lines.
        parts = [leftovers.parts_by_name(side["content"], OWN_NAME, owners.keys()) for side in (theirs, ours)]
        for name in sorted((parts[0].keys() | parts[1].keys()) - {""}):
            yield from in_values(owned(name) or about, "file.content", *(side.get(name, "") for side in parts))
        theirs, ours = (side | {"content": part.get("", "")} for side, part in zip((theirs, ours), parts))
    yield from in_values(owner or about, "file", theirs, ours)


def with_named_backups(side: Side) -> Side:
    """A backup in a shared folder gets its task's name, or one that is missing would shift the numbers of all others."""
    names = {
        result["result"]["backup_file"]: f" of {found[1]}"
        for each in side["passes"]
        for result in each["results"]
        if (found := OWN_FOLDER.search(result["task"])) and str(result["result"].get("backup_file")).startswith("/tmp/")
    }
    passes = [each.copy() for each in side["passes"]]
    for each in passes:
        each["files"] = {
            host: {path + names.get(path, ""): entry for path, entry in entries.items()}
            for host, entries in each["files"].items()
        }
    return {**side, "passes": passes}


def histories(ansible: Side, playbox: Side) -> dict[tuple[str, str], str]:
    """By host and task."""
    sides: list[dict[tuple[str, str], list[str]]] = [defaultdict(list), defaultdict(list)]
    for statuses, side in zip(sides, (ansible, playbox)):
        for each in side["passes"]:
            for result in each["results"]:
                statuses[result["host"], result["task"]].append(result["status"])
    return {
        key: " ".join(map("/".join, zip(theirs, sides[1][key])))
        for key, theirs in sides[0].items()
        if len(theirs) == len(sides[1][key]) == len(ansible["passes"])
    }


def between(ansible: Side, playbox: Side, ignored: list[str]) -> list[Difference]:
    """A file that stays different is reported only for the first pass."""
    found, seen, history = [], set(), histories(ansible, playbox)
    ansible, playbox = with_named_backups(ansible), with_named_backups(playbox)
    for theirs, ours in zip(ansible["passes"], playbox["passes"]):
        for difference in in_pass(theirs, ours, (ansible, playbox)):
            identity = (difference.host, difference.path, difference.field, difference.ansible, difference.playbox)
            if difference.path and identity in seen:
                continue
            seen.add(identity)
            if not any(re.search(pattern, text) for pattern in ignored for text in (difference.path, difference.field)):
                found.append(replace(difference, history=history.get((difference.host, difference.task), "")))
    return found
