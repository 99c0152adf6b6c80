"""Brings a result into one shape, where the two engines report the same thing in different ways."""

import difflib
import re
from typing import Any

from engines import Result

SCRATCH_FILE = re.compile(r"/\.ansible/tmp/|/playbox-task-|/tmp\w{8}$|/ansible[-_](module)?tmp|/ansible_mitogen_")


def outcome(result: Result) -> str:
    return f"{result['status']}: {result['result']['msg']}" if result["result"].get("msg") else result["status"]


def lines_of(side: Any) -> list[str]:
    if isinstance(side, dict):
        return [f"{key}: {side[key]}" for key in sorted(side)]
    return str(side or "").splitlines(keepends=True)


def changed_lines(diffs: Any) -> list[str]:
    """What `--diff` shows as removed and added, without the headers, which name scratch files."""
    lines = []
    for diff in diffs if isinstance(diffs, list) else [diffs]:
        if isinstance(diff, dict):
            changes = difflib.unified_diff(lines_of(diff.get("before")), lines_of(diff.get("after")), n=0)
            lines += [line for line in list(changes)[2:] if not line.startswith("@@")]
            lines += str(diff.get("prepared") or "").splitlines()
    return lines


def comparable(result: Result, during: str) -> dict[str, Any]:
    fields = dict(result["result"])
    # The status says these.
    for name in ("failed", "skipped"):
        fields.pop(name, None)
    fields.setdefault("changed", False)
    # Both name the scratch file of an upload or a download, which is gone by then.
    if SCRATCH_FILE.search(str(fields.get("src"))):
        del fields["src"]
    diff = changed_lines(fields.pop("diff", []))
    if during.endswith("check") and result["status"] == "changed" and "results" not in fields:
        fields["diff"] = "".join(line if line.endswith("\n") else f"{line}\\\n" for line in diff)
    # A loop's items have been compared one by one.
    items = fields.get("results")
    if isinstance(items, list) and all(isinstance(item, dict) for item in items):
        del fields["results"]
    return fields
