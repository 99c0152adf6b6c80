"""Pairs the files that the two sides left, without what the set-up made and no task touched."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from files import Entry
from volatile import SCRATCH, Steadier

Files = dict[str, Entry]


class Pair(NamedTuple):
    path: str
    # Empty on the side that lacks the file.
    theirs: Entry
    ours: Entry
    # The engines that have changed it.
    touched: str


def without_old_times(entry: Entry, before: Entry) -> Entry:
    """Whether these stay as they were shows only how a file was replaced, or where a scratch file lay."""
    passing = ["atime", "mtime"] if entry["kind"] == "folder" else ["atime"]
    return {name: value for name, value in entry.items() if name not in passing or value != before.get(name)}


def is_touched(before: Entry | None, after: Entry | None) -> bool:
    """Reading a link to describe it changes its access time."""
    return (before and before | {"atime": ""}) != (after and after | {"atime": ""})


def steady(before: Files, after: Files, untouched: Collection[str], steadier: Steadier) -> Files:
    """Paths that are the same but for a random part are numbered, oldest first."""
    files: Files = {}
    for path, entry in after.items():
        if path not in untouched and not SCRATCH.search(path):
            name = steadier.text(path)
            while name in files:
                name += "+"
            files[name] = steadier.value(without_old_times(entry, before.get(path, {})))
    return files


def unequal(before: list[Files], after: list[Files], steadiers: list[Steadier]) -> Iterator[Pair]:
    """Each argument has Ansible's side and then playbox's."""
    untouched = {path for path in before[0] if all(old.get(path) == new.get(path) for old, new in zip(before, after))}
    theirs, ours = (steady(old, new, untouched, steadier) for old, new, steadier in zip(before, after, steadiers))
    for path in sorted(theirs | ours):
        if theirs.get(path) != ours.get(path):
            sides = zip(("ansible", "playbox"), before, after, (theirs, ours))
            touched = [name for name, old, new, now in sides if is_touched(old.get(path), new.get(path, now.get(path)))]
            yield Pair(path, theirs.get(path, {}), ours.get(path, {}), " ".join(touched))


def parts_by_name(text: str, name: re.Pattern[str], names: Collection[str]) -> dict[str, str]:
    """Sorts a file's lines, or its paragraphs if it has fields as dpkg's do, by the first of the names in them."""
    parts: dict[str, str] = defaultdict(str)
    for part in re.split(r"(?<=\n\n)" if re.match(r"\w+: ", text) else r"(?<=\n)", text):
        parts[next((word for word in name.findall(part) if word in names), "")] += part
    return parts
