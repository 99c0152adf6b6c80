"""The stage that loads one plugin, and the request that calls it."""

from __future__ import annotations

import configparser
import contextlib
import functools
import importlib
import os
import sys
import tempfile
from typing import Any

from playbox import libraries
from playbox.host import call, exchange
from playbox.plugins import core, documents, environment, pure, shared
from playbox.plugins.shared import Message, ansible

WITHHELD = "<withheld>"


def load(head: Message, _body: bytes) -> None:
    kind, name = head["kind"], head["name"]
    shared.add_folders(head["folders"])
    environment.guard(is_pure=kind in ("filter", "test"))
    if kind in ("filter", "test"):
        pure.guard()
    # Whatever fails here fails again in the call, which reports it.
    with contextlib.suppress(Exception), documents.reading_documentation():
        if kind in ("filter", "test"):
            shared.evaluate(kind, name, ansible("template").Templar(), None, {})
        else:
            shared.plugins(kind).get(name, class_only=True)
        if kind in ("inventory", "vars"):
            ansible("inventory.data")


class Settings:
    """`ansible.cfg`, for a plugin's options. The engine gives all but its secrets, for which the file must be read."""

    def __init__(self, path: str) -> None:
        self.path = path

    @functools.cached_property
    def public(self) -> configparser.ConfigParser:
        return self.parsed(call("plugin.settings"))

    def parsed(self, text: str) -> configparser.ConfigParser:
        parser = configparser.ConfigParser(inline_comment_prefixes=(";",))
        parser.read_string(text)
        return parser

    def get(self, section: str, key: str, **options: Any) -> Any:
        if WITHHELD not in str(value := self.public.get(section, key, **options)):
            return value
        with open(self.path, encoding="utf-8") as file:
            return self.parsed(file.read()).get(section, key, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.public, name)


def settle(request: Message) -> None:
    """Gives Ansible what it would have learnt of the controller as it started."""
    constants = ansible("constants")
    if path := request["config_file"]:
        constants.CONFIG_FILE = constants.config._config_file = path
        constants.config._parsers[path] = Settings(path)
        # Ansible asks this as it converts an option, which must not take a grant.
        exists = os.path.exists
        os.path.exists = lambda other: other in (path, os.fsencode(path)) or exists(other)  # type: ignore[assignment]
    # The temporary folder is made only if it is wanted.
    del constants.DEFAULT_LOCAL_TMP
    others = getattr(constants, "__getattr__", None)

    def constant(name: str) -> Any:
        if name == "DEFAULT_LOCAL_TMP":
            return tempfile.gettempdir()
        return others(name) if others else object.__getattribute__(constants, name)

    constants.__getattr__ = constant
    # Ansible would look through a folder for a `tasks/main.yml`, which the plugin may not read.
    ansible("parsing.dataloader").DataLoader._is_role = lambda _, path: is_role(request, os.fsdecode(path))


def is_role(request: Message, path: str) -> bool:
    known = shared.variables_of(request)
    role, searched = known.get("role_path"), known.get("ansible_search_path", [])
    roles = {role} | {folder for folder in searched if f"{folder}/tasks" in searched}
    return not roles.isdisjoint((path, os.path.dirname(path)))


def perform(request: Message) -> Any:
    if request["kind"] not in ("filter", "test"):
        settle(request)
    if request["kind"] in ("action", "callback"):
        return importlib.import_module(f"playbox.plugins.{request['kind']}").perform(request)
    return shared.perform(request)


def run(request: Message, _body: bytes) -> None:
    reply = shared.attempt(perform, request)
    if "error" in reply:
        reply["error"] = libraries.explained(reply["error"], request["name"])
    sys.stdout.flush()
    exchange("plugin.reply", **reply, warnings=shared.take_warnings(core.printed.getvalue().decode(errors="replace")))
