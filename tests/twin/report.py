"""Prints the differences, for a reader or for a program."""

import dataclasses
import difflib
import itertools
import json
from collections import Counter

from differences import Difference
from side import Side

WIDTH = 400
MOST_LINES = 20


def clipped(text: str) -> str:
    return text if len(text) <= WIDTH else f"{text[:WIDTH]}... ({len(text)} characters)"


def sides(difference: Difference) -> list[str]:
    """Long texts are shown by the lines that differ."""
    pair = (difference.ansible, difference.playbox)
    if max(map(len, pair)) > WIDTH and all(text.startswith('"') for text in pair):
        theirs, ours = (json.loads(text).split("\n") for text in pair)
        lines = [line for line in list(difflib.unified_diff(theirs, ours, n=0))[2:] if not line.startswith("@@")]
        return [f"{'Ansible' if line[0] == '-' else 'playbox'}: {line[1:]!r}" for line in lines[:MOST_LINES]]
    return [f"Ansible: {difference.ansible}", f"playbox: {difference.playbox}"]


def heading(difference: Difference) -> str:
    task = f"{difference.task} ({difference.place})\n  {difference.module}: {clipped(difference.arguments)}"
    return f"[{difference.during}] {difference.host or 'the run'}: {task if difference.task else 'files'}"


def as_text(differences: list[Difference]) -> None:
    for title, group in itertools.groupby(differences, heading):
        print(title)
        for difference in group:
            note = f" (known: {difference.row})" if difference.row else ""
            print(f"  {difference.path} {difference.field}".replace("   ", "  ") + note)
            for line in sides(difference):
                print(f"    {clipped(line)}")


def as_json(differences: list[Difference]) -> None:
    for difference in differences:
        print(json.dumps(dataclasses.asdict(difference)))


def summary(ansible: Side, differences: list[Difference]) -> str:
    statuses = Counter(result["status"] for each in ansible["passes"] for result in each["results"])
    counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    unlisted = sum(not difference.row for difference in differences)
    return (
        f"{statuses.total()} results ({counts}): {unlisted} unlisted differences, {len(differences) - unlisted} known"
    )
