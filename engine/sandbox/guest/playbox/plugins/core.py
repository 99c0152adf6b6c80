"""Imports the part of ansible-core that plugins stand on. It sees no machine meanwhile, so one image serves them all."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import io
import os
import sys
import tempfile
import types
import unicodedata
import uuid
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from typing import Any

from playbox import importing
from playbox.boot import send
from playbox.host import call, exchange
from playbox.machine import calls
from playbox.plugins import documents, shared
from playbox.plugins.shared import Message, ansible

printed = io.BytesIO()


@contextlib.contextmanager
def replaced(owner: object, **values: object) -> Iterator[None]:
    kept = {name: getattr(owner, name) for name in values}
    try:
        for name, value in values.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in kept.items():
            setattr(owner, name, value)


@contextlib.contextmanager
def posing(modules: dict[str, Any]) -> Iterator[None]:
    """Has Ansible import these. A plugin that asks for one later is told the truth."""
    kept = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(kept)


def answer_emptily(name: str, fields: Message, body: bytes = b"") -> tuple[Any, bytes]:
    answers: Message = {
        "files.access": None,
        "files.kind": None,
        "files.resolve": fields.get("path"),
        "files.stat": None,
        "system.directory": "/",
        "system.variable": {"HOME": "/", "USER": "nobody", "ANSIBLE_NOCOLOR": "1"}.get(fields.get("name", "")),
        "system.variables": [],
    }
    return (answers[name], b"") if name in answers else send(name, fields, body)


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """An empty machine, with no `ansible.cfg`, variables or home."""
    with (
        replaced(calls, send=answer_emptily),
        # Ansible makes itself a temporary folder as it starts.
        replaced(os, makedirs=lambda *_, **__: None),
        replaced(tempfile, mkdtemp=lambda *_, **__: "/nonexistent"),
        replaced(atexit, register=lambda function, *_, **__: function),
        # And it looks for a network card, to make its identifiers unique.
        replaced(uuid, getnode=lambda: 0),
        posing(absent_libraries()),
    ):
        yield


class Width:
    """`wcwidth` and `wcswidth`, which Ansible's `Display` takes from the C library."""

    def __call__(self, text: str, _most: int = 0) -> int:
        return sum(0 if unicodedata.combining(it) else 1 + (unicodedata.east_asian_width(it) in "WF") for it in text)


def no_library(name: str, *_: Any, **__: Any) -> Any:
    raise OSError(f"{name} cannot be loaded in the sandbox")


def absent_libraries() -> dict[str, Any]:
    """Ansible does without those that are `None`. Of the others, it uses little or nothing on a plugin's behalf."""

    def module(name: str, **contents: Any) -> Any:
        made = types.ModuleType(name)
        vars(made).update(contents, __path__=[])
        return made

    kinds = dict.fromkeys(("c_wchar", "c_wchar_p", "c_int", "c_char_p", "c_void_p", "c_ulong"), object)
    library = types.SimpleNamespace(wcwidth=Width(), wcswidth=Width())
    finder = module("ctypes.util", find_library=lambda name: name if name == "c" else None)
    loader = types.SimpleNamespace(LoadLibrary=lambda name: library if name == "c" else no_library(name))
    ctypes = module("ctypes", util=finder, cdll=loader, CDLL=no_library, sizeof=lambda _: 4, **kinds)
    context = types.SimpleNamespace(parent_process=lambda: None)
    unused = ("cryptography", "curses")
    return dict.fromkeys(unused) | {
        "ctypes": ctypes,
        "ctypes.util": finder,
        "ansible.utils.multiprocessing": module("ansible.utils.multiprocessing", context=context),
    }


def load_from_the_cache() -> None:
    """Ansible's loaders compile each plugin from its source."""
    compile_afresh = SourceFileLoader.get_code
    collections = ansible("utils.collection_loader._collection_finder")._AnsibleCollectionPkgLoaderBase
    compile_for_collection = collections.get_code

    def of_file(self: Any, name: str) -> Any:
        return importing.compiled(self.path) if self.path.startswith(importing.CODE) else compile_afresh(self, name)

    def of_collection(self: Any, name: str) -> Any:
        path = self.get_filename(name)
        is_file = str(path).startswith(importing.CODE) and path.endswith(".py") and os.path.isfile(path)
        return importing.compiled(path) if is_file else compile_for_collection(self, name)

    SourceFileLoader.get_code, collections.get_code = of_file, of_collection  # type: ignore[method-assign,assignment]


def prepare(head: Message, _body: bytes) -> None:
    """The stage that all plugins share."""
    sys.path[:] = head["path"]
    sys.stdout = sys.stderr = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
    shared.converse = lambda question: exchange("plugin.ask", **question)[0]
    shared.admit_all_variables = lambda: call("plugin.variables")
    with alone():
        documents.install()
        vars(ansible("constants")).update(head["settings"])
        load_from_the_cache()
        shared.start(tuple(head["collections"]))
        for name in ("template", "parsing.dataloader", "plugins.lookup", "utils.encrypt"):
            ansible(name)
        shared.omit()


def prepare_actions(_head: Message, _body: bytes) -> None:
    with alone():
        importlib.import_module("playbox.plugins.action").prepare()


def converse_for_callback(question: Message) -> Any:
    name = "callback.next" if question.get("feed") == "next" else "plugin.ask"
    return exchange(name, **question, warnings=shared.take_warnings(""))[0]


def prepare_callbacks(_head: Message, _body: bytes) -> None:
    shared.converse = converse_for_callback
    with alone():
        importlib.import_module("playbox.plugins.callback")
        for name in ("plugins.callback", "playbook", "playbook.role_include", "executor.stats", "executor.task_result"):
            ansible(name)
