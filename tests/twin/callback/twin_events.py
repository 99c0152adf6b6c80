"""A callback for Ansible that writes each result in the form of `playbox run --output json`."""

import json
from collections.abc import Mapping
from typing import Any

from ansible.plugins.callback import CallbackBase

EVENTS = "/twin/events"


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else json.dumps(key, default=str): plain(value[key]) for key in value}
    if isinstance(value, (list, tuple, set)):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return value.isoformat() if hasattr(value, "isoformat") else value


def write(**event: Any) -> None:
    with open(EVENTS, "a") as events:
        print(json.dumps(plain(event), default=str), file=events)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "twin_events"
    CALLBACK_NEEDS_ENABLED = False

    def record(self, event: str, status: str, outcome: Any) -> None:
        task, result = outcome.task, dict(outcome.result)
        file, _, line = (task.get_path() or "").rpartition(":")
        if status == "ok" and result.get("changed"):
            status = "changed"
        arguments = {name: value for name, value in task.args.items() if not name.startswith("_ansible")}
        self._clean_results(result, task.action)
        write(
            event=event,
            host=outcome.host.get_name(),
            task=outcome.task_name,
            file=file,
            line=line,
            action=task.action,
            arguments=json.dumps(plain(arguments), default=str, ensure_ascii=False),
            status=status,
            result={key: value for key, value in result.items() if not key.startswith("_ansible")},
        )

    def v2_runner_on_ok(self, result: Any) -> None:
        self.record("result", "ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.record("result", "failed", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.record("result", "skipped", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.record("result", "unreachable", result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.record("item", "ok", result)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self.record("item", "failed", result)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self.record("item", "skipped", result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        counts = {host: stats.summarize(host) for host in stats.processed}
        for count in counts.values():
            count["failed"] = count.pop("failures")
        write(event="recap", hosts=counts)
