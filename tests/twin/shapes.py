"""Brings a result into one shape, where the two engines report the same thing in different ways."""

import difflib
import re
from typing import Any

from engines import Result

SKIPPED = "diff skipped"
SCRATCH_FILE = re.compile(r"/\.ansible/tmp/|/playbox-task-|/tmpRANDOM$|/ansible[-_](module)?tmp|/ansible_mitogen_")


def said(result: Result) -> str:
    fields = result["result"]
    errors = str(fields.get("module_stderr", ""))
    return f"Traceback: {errors.splitlines()[-1]}" if "Traceback" in errors else str(fields.get("msg") or "")


def lines_of(side: Any) -> list[str]:
    if isinstance(side, dict):
        return [f"{key}: {side[key]}\n" for key in sorted(side)]
    return str(side or "").splitlines(keepends=True)


def changed_lines(result: Result) -> list[str]:
    """What `--diff` shows as removed and added, without the headers, which name scratch files."""
    lines, diffs = [], [] if "results" in result["result"] else result["result"].get("diff", [])
    for diff in diffs if isinstance(diffs, list) else [diffs]:
        if not isinstance(diff, dict):
            continue
        if diff.keys() & {"src_binary", "dst_binary", "src_larger", "dst_larger"} or SKIPPED in str(
            diff.get("prepared")
        ):
            lines.append(f"{SKIPPED}\n")
        else:
            changes = difflib.unified_diff(lines_of(diff.get("before")), lines_of(diff.get("after")), n=0)
            lines += [line for line in list(changes)[2:] if not line.startswith("@@")]
            lines += [f"{line}\n" for line in str(diff.get("prepared") or "").splitlines()]
    return lines


def comparable(result: Result) -> dict[str, Any]:
    # The status says the first two, and the diff is compared by its lines.
    fields = {name: value for name, value in result["result"].items() if name not in ("failed", "skipped", "diff")}
    fields.setdefault("changed", False)
    # The scratch file of an upload or a download has a random name.
    if SCRATCH_FILE.search(str(fields.get("src"))):
        fields["src"] = "SCRATCH"
    # A folder's size is the file system's affair, and an archive's is the compressor's.
    if fields.get("state") == "directory" or result["module"] == "archive":
        fields.pop("size", None)
    # systemd lists units in an order of its own.
    if isinstance(fields.get("status"), dict):
        fields["status"] = {name: " ".join(sorted(str(text).split())) for name, text in fields["status"].items()}
    # A loop's items have been compared one by one.
    items = fields.get("results")
    if isinstance(items, list) and all(isinstance(item, dict) for item in items):
        del fields["results"]
    return fields
