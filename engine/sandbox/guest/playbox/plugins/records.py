"""What a callback is given in the place of Ansible's playbooks, plays, tasks, hosts and results.

The bridge runs this file too, so it imports nothing of playbox's but `shared`.
"""

from __future__ import annotations

import os
import types
import uuid
from typing import Any

from playbox.plugins import shared
from playbox.plugins.shared import Message, ansible


class LackingError(AttributeError):
    """Ansible's own object has more than playbox can give."""


class Record:
    # The module and the name of the class that it passes for.
    KIND = ("", "")

    def __init__(self, **given: Any) -> None:
        vars(self).update(given)

    def __getattr__(self, name: str) -> Any:
        raise LackingError(f"playbox gives a callback no `{name}` of a {type(self).__name__}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return getattr(ansible(self.KIND[0]), self.KIND[1]) if self.KIND[0] else type(self)


class Named(Record):
    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name)

    def __repr__(self) -> str:
        return self.get_name()


class Host(Named):
    KIND = ("inventory.host", "Host")


class Role(Named):
    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.full_name if include_role_fqcn else self._role_name)


class Task(Named):
    INCLUDES = {  # noqa: RUF012 (never changed)
        "ansible.builtin.include_tasks": ("playbook.task_include", "TaskInclude"),
        "ansible.builtin.include_role": ("playbook.role_include", "IncludeRole"),
    }

    def __init__(self, told: Message, play: Play) -> None:
        fields, role = told["fields"], told["role"]
        super().__init__(**fields, _uuid=told["id"], _told=told, play=play, implicit=False, _role=None)
        self.async_val, self.loop_control = fields["async"], types.SimpleNamespace(**fields["loop_control"])
        self.resolved_action, self.get_play = told["resolved_action"], lambda: play
        usual = ("playbook.handler", "Handler") if told["is_handler"] else ("playbook.task", "Task")
        self.KIND = self.INCLUDES.get(self.resolved_action, usual)
        if role:
            collection = role["full_name"].removesuffix(role["name"]).rstrip(".") or None
            name, path = role["name"], role["path"]
            self._role = Role(_role_name=name, _role_path=path, _role_collection=collection, **role)

    def get_name(self, include_role_fqcn: bool = True) -> str:
        title = str(self._told["title"])
        return title if include_role_fqcn or not self._role else title.replace(self._role.full_name, self._role.name, 1)

    def get_path(self) -> str:
        return str(self._told["path"])

    def dump_attrs(self) -> Message:
        return dict(self._told["fields"])

    def __repr__(self) -> str:
        return f"{'HANDLER' if self._told['is_handler'] else 'TASK'}: {self.get_name()}"


class OwnVariables(shared.Variables):
    LAYER = 0

    def fetch(self, name: str) -> Any:
        return shared.ask(variable=name, key=name, layer=self.LAYER)


class ExtraVariables(OwnVariables):
    LAYER = 1


class VariableManager(Record):
    def get_vars(self, play: Any = None, host: Any = None, task: Any = None, **_: Any) -> Any:
        if host is not None:
            raise LackingError("playbox gives a callback a play's variables, but not a host's")
        return self.variables


class Play(Named):
    KIND = ("playbook.play", "Play")

    def __init__(self, told: Message, playbook: Playbook) -> None:
        own, extra, magic = (dict.fromkeys(names, shared.Variables.UNREAD) for names in told["variables"])
        variables = shared.Variables(own | extra | magic)
        variables.update(ansible_play_batch=told["hosts"], playbook_dir=playbook._basedir)
        variables["vars"] = variables.copy()
        super().__init__(_uuid=told["id"], name=told["name"], hosts=told["patterns"], _path=told["path"])
        self.strategy, self.check_mode, self.vars = told["strategy"], told["check"], OwnVariables(own)
        extras = ExtraVariables(extra)
        self._variable_manager = VariableManager(variables=variables, extra_vars=extras, _extra_vars=extras)
        self._loader = playbook._loader

    def get_path(self) -> str:
        return str(self._path)

    def get_vars(self) -> Any:
        return self.vars.copy()

    def get_variable_manager(self) -> VariableManager:
        return self._variable_manager

    def get_loader(self) -> Any:
        return self._loader


class Playbook(Record):
    KIND = ("playbook", "Playbook")

    def __init__(self, told: Message) -> None:
        super().__init__(_file_name=told["file"], _basedir=os.path.dirname(told["path"]))
        self._entries = [Named(name=name) for name in told["plays"]]
        self._loader = ansible("parsing.dataloader").DataLoader()
        self._loader.set_basedir(self._basedir)

    def get_plays(self) -> list[Named]:
        return list(self._entries)

    def get_loader(self) -> Any:
        return self._loader


class IncludedFile(Record):
    def __repr__(self) -> str:
        return f"{self._filename} (args={self._args} vars={self._vars}): {self._hosts}"


class Result(Record):
    KIND = ("executor.task_result", "CallbackTaskResult")

    def __init__(self, told: Message, task: Task, host: Host) -> None:
        data, error = told["result"], told["error"]
        super().__init__(host=host, _host=host, task=task, _task=task, result=data, _result=data, _call=told["name"])
        self.task_name, self.task_fields = task.get_name(), task.dump_attrs()
        self._task_fields, self.deprecations = self.task_fields, ()
        self.warnings = [self.summary(warning) for warning in data.get("warnings") or ()]
        self.exception = self.summary(error) if error else None

    @staticmethod
    def summary(message: str) -> Any:
        return types.SimpleNamespace(event=types.SimpleNamespace(msg=message, chain=None, formatted_traceback=None))

    def is_changed(self) -> bool:
        return bool(self.result.get("changed"))

    def is_failed(self) -> bool:
        return bool(self._call.endswith("_failed"))

    def is_skipped(self) -> bool:
        return bool(self._call.endswith("_skipped"))

    def is_unreachable(self) -> bool:
        return bool(self.result.get("unreachable"))


class Run:
    """Remembers what a callback has been told, so that it gets the same object each time."""

    playbook: Playbook
    play: Play

    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.hosts: dict[str, Host] = {}

    def host(self, name: str) -> Host:
        if name not in self.hosts:
            self.hosts[name] = Host(name=name, address=name, _uuid=str(uuid.uuid4()))
        return self.hosts[name]

    def task(self, told: Message | str) -> Task:
        if not isinstance(told, str):
            self.tasks[told["id"]] = Task(told, self.play)
        return self.tasks[told if isinstance(told, str) else told["id"]]

    def arguments(self, told: Message) -> tuple[list[Any], Message]:
        """Those of the method that a message is for."""
        name = told["name"]
        if name == "playbook_on_start":
            self.playbook = Playbook(told)
            return [self.playbook], {}
        if name == "playbook_on_play_start":
            self.play, self.tasks = Play(told["play"], self.playbook), {}
            return [self.play], {}
        if name == "playbook_on_stats":
            stats = ansible("executor.stats").AggregateStats()
            vars(stats).update(told["stats"])
            return [stats], {}
        if "task" not in told:
            return list(told.get("question", {}).values()), {}
        return self.arguments_about(self.task(told["task"]), told)

    def arguments_about(self, task: Task, told: Message) -> tuple[list[Any], Message]:
        name = told["name"]
        if "result" in told:
            keywords = {"ignore_errors": told["ignored"]} if name == "runner_on_failed" else {}
            return [Result(told, task, self.host(told["host"]))], keywords
        if name == "playbook_on_include":
            variables = {} if told["item"] is None else {"item": told["item"], "_ansible_item_label": told["item"]}
            hosts = [self.host(host) for host in told["hosts"]]
            return [IncludedFile(_filename=told["file"], _hosts=hosts, _task=task, _args={}, _vars=variables)], {}
        if "host" in told:
            host = self.host(told["host"])
            return [host, task] if name == "runner_on_start" else [task, host], {}
        return [task], {"is_conditional": False} if name == "playbook_on_task_start" else {}
