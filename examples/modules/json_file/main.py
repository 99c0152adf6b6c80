"""Merges settings into a JSON file."""

import json
from typing import Any

from arguments import JsonFile
from playbox import Failure, Task, jinja_filter, module


@jinja_filter
def merge_patch(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(value) if isinstance(value, dict) else {}
    for key, change in patch.items():
        if change is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), change)
    return merged


@module
def json_file(task: Task, arguments: JsonFile) -> None:
    path = arguments["path"]
    try:
        before = json.loads(task.read_bytes(path) or b"{}")
    except ValueError as error:
        raise Failure(f"{path} is not JSON: {error}", parameter="path") from None
    after = task.result["settings"] = merge_patch(before, arguments["settings"])
    # Compared as text, because Python takes true and 1 to be equal.
    if json.dumps(after) != json.dumps(before):
        task.write(path, json.dumps(after, indent=2, ensure_ascii=False) + "\n")
