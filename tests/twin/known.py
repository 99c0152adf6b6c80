#!/usr/bin/env python3
"""Reads known.toml and marks the differences that it lists. Run alone, it checks that each entry's row exists."""

import re
import sys
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

sys.dont_write_bytecode = True

from differences import Difference

HERE = Path(__file__).resolve().parent
PATTERNS = {field.name for field in fields(Difference)} - {"row"}
# The others are searched for.
WHOLE = {"module", "statuses", "history", "touched", "field"}


@dataclass(frozen=True)
class Known:
    row: str
    patterns: dict[str, re.Pattern[str]]
    spreads: bool
    # What the two values may differ in.
    but_for: re.Pattern[str] | None

    def matches(self, difference: Difference) -> bool:
        if self.but_for and self.but_for.sub("", difference.ansible) != self.but_for.sub("", difference.playbox):
            return False
        return all(
            (pattern.fullmatch if name in WHOLE else pattern.search)(getattr(difference, name))
            for name, pattern in self.patterns.items()
        )


def load(mitogen: bool = False) -> list[Known]:
    entries, listed = [], tomllib.loads((HERE / "known.toml").read_text())
    artefacts = [entry | {"row": "Mitogen's own"} for entry in listed["mitogen"] if mitogen]
    for entry in listed["known"] + artefacts:
        row, spreads, but_for = entry.pop("row"), entry.pop("spreads", False), entry.pop("but_for", None)
        if not entry or not entry.keys() <= PATTERNS:
            sys.exit(f"known.toml: the entry for {row!r} needs patterns, out of {', '.join(sorted(PATTERNS))}")
        patterns = {name: re.compile(pattern) for name, pattern in entry.items()}
        entries.append(Known(row, patterns, spreads, re.compile(but_for) if but_for else None))
    return entries


def mark(differences: list[Difference], entries: list[Known]) -> None:
    spread = {}
    for difference in differences:
        for entry in entries:
            if entry.matches(difference):
                difference.row = difference.row or entry.row
                if entry.spreads and difference.task:
                    spread[difference.host, difference.place, difference.task] = entry.row
    for difference in differences:
        difference.row = difference.row or spread.get((difference.host, difference.place, difference.task), "")


def main() -> int:
    page = (HERE.parent.parent / "docs/compatibility.md").read_text()
    rows = set(re.findall(r"^\| (.*?) \| ", page, re.MULTILINE))
    missing = sorted({entry.row for entry in load()} - rows)
    for row in missing:
        print(f"known.toml names a row that docs/compatibility.md lacks: {row}")
    return int(bool(missing))


if __name__ == "__main__":
    sys.exit(main())
