"""Runs Ansible's filter, test, lookup and inventory plugins on the controller, for playbox.

Each line of input is a request. Before its reply, this may ask for variables, and serve the requests that those cause.
"""

from __future__ import annotations

import contextlib
import datetime
import functools
import importlib
import io
import json
import math
import os
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

Message = dict[str, Any]

INPUT, OUTPUT = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
OLDEST = (2, 19)
FETCH = "_playbox_variable"
pending_warnings: list[str] = []
# What plugins print goes through playbox, which masks it.
printed = io.BytesIO()


def ansible(name: str) -> Any:
    return importlib.import_module(f"ansible.{name}")


def send(message: Message) -> None:
    if text := printed.getvalue().decode(errors="replace").strip():
        pending_warnings.append(f"a Python plugin printed: {text}")
    OUTPUT.write(json.dumps({**message, "warnings": pending_warnings}) + "\n")
    OUTPUT.flush()
    pending_warnings.clear()
    printed.truncate(printed.seek(0))


def serve() -> Message:
    """Serves requests until something else comes, which is the answer to a question of ours."""
    for line in INPUT:
        message: Message = json.loads(line)
        if "kind" not in message:
            return message
        try:
            send({"result": encode(perform(message))})
        except (Exception, SystemExit) as error:  # noqa: BLE001 (it becomes the reply)
            undefined = any(kind.__name__ == "AnsibleUndefinedVariable" for kind in type(error).__mro__)
            send({"error": str(error) or repr(error), "undefined": undefined})
    sys.exit()


def ask(**question: object) -> Any:
    send(question)
    answer = serve()
    if "error" in answer:
        errors = ansible("errors")
        raise (errors.AnsibleUndefinedVariable if answer["undefined"] else errors.AnsibleError)(answer["error"])
    if "value" not in answer:
        raise KeyError(question.get("key"))
    return decode(answer["value"])


class Lazy(Mapping[str, Any]):
    """A mapping that stays in playbox, such as `hostvars`."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __getitem__(self, key: str) -> Any:
        return ask(lazy=self.number, key=str(key))

    def __iter__(self) -> Iterator[str]:
        yield from ask(lazy=self.number)

    def __len__(self) -> int:
        return len(ask(lazy=self.number))


@functools.cache
def omit() -> Any:
    """Ansible's own `omit`. No expression may end in it, so one hands it over on the way."""
    found: list[Any] = []
    template = ansible("template")
    template.Templar(variables={"keep": found.append}).evaluate_expression(template.trust_as_template("keep(omit)"))
    return found[0]


DECODERS: dict[str, Any] = {
    "map": lambda pairs: {decode(key): decode(value) for key, value in pairs},
    "int": int,
    "float": float,
    "bytes": bytes.fromhex,
    "text": lambda digits: bytes.fromhex(digits).decode(errors="surrogateescape"),
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
    "lazy": Lazy,
    "omit": lambda _: omit(),
}


def decode(value: Any) -> Any:
    if isinstance(value, dict):
        [(kind, content)] = value.items()
        return DECODERS[kind](content)
    return [decode(item) for item in value] if isinstance(value, list) else value


def encode(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {"map": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, (list, tuple, AbstractSet, range, Iterator)):
        return [encode(item) for item in value]
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, str) and re.search("[\udc80-\udcff]", value):
        return {"text": value.encode(errors="surrogateescape").hex()}
    if isinstance(value, datetime.date):
        return {"yaml": value.isoformat()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"yaml": str(value).replace("inf", ".inf").replace("nan", ".nan")}
    if isinstance(value, int) and abs(value) >= 2**63:
        return {"yaml": hex(value)}
    if value is None or isinstance(value, (str, int, float)):
        return value
    if value is omit():
        return {"omit": True}
    raise TypeError(f"it returned a {type(value).__name__}, which a variable cannot hold")


@functools.cache
def start(collections: tuple[str, ...]) -> None:
    version = ansible("release").__version__
    if tuple(map(int, version.split(".")[:2])) < OLDEST:
        raise RuntimeError(f"Python plugins need ansible-core {OLDEST[0]}.{OLDEST[1]} or later, and this is {version}")
    # Ansible warns when it is set up a second time, and libraries of their own deprecations.
    warnings.simplefilter("ignore")
    ansible("plugins.loader").init_plugin_loader(list(collections))
    display = ansible("utils.display").Display()
    display.warning = display.deprecated = lambda msg, *_, **__: pending_warnings.append(str(msg))


@functools.cache
def placeholder(name: str) -> Any:
    """A template for a variable, which asks playbox for the value if a plugin ever renders it."""
    return ansible("template").trust_as_template(f"{{{{ {FETCH}('{name.encode().hex()}') }}}}")


def perform(request: Message) -> Any:
    start(tuple(request["collections"]))
    kind, name = request["kind"], request["name"]
    plugins = getattr(ansible("plugins.loader"), f"{kind}_loader")
    if request["folder"]:
        plugins.add_directory(request["folder"])
    files = ansible("parsing.dataloader").DataLoader()
    if request["base"]:
        files.set_basedir(request["base"])
    positional, keywords = decode(request["positional"]), decode(request["keywords"])
    if kind == "inventory":
        return read_inventory(plugins.get(name), files, *positional)

    variables = {name: placeholder(name) for name in request["names"]} | decode(request["variables"])
    variables[FETCH] = lambda name: ask(variable=bytes.fromhex(name).decode())
    expression = {
        "filter": f"_positional[0] | {name}(*_positional[1:], **_keywords)",
        "test": f"true if _positional[0] is {name}(*_positional[1:], **_keywords) else false",
        "lookup": f"query('{name}', *_positional, **_keywords)",
    }[kind]
    template = ansible("template")
    # As the only item of a list, an omitted result is dropped, where on its own it would be an error.
    results = template.Templar(files, variables).evaluate_expression(
        template.trust_as_template(f"[{expression}]"),
        local_variables={"_positional": positional, "_keywords": keywords},
    )
    return results[0] if results else omit()


def read_inventory(plugin: Any, files: Any, path: str) -> Message:
    if not plugin.verify_file(path):
        raise ValueError(f"the plugin does not take {path}: most ask for a certain ending to the file's name")
    inventory = ansible("inventory.data").InventoryData()
    plugin.parse(inventory, files, path, cache=True)
    if getattr(plugin, "_cache", None):
        plugin.update_cache_if_changed()
    sources = ("inventory_file", "inventory_dir")
    return {
        "hosts": {
            name: {key: value for key, value in host.vars.items() if key not in sources}
            for name, host in inventory.hosts.items()
        },
        "groups": {
            name: {
                "hosts": [host.name for host in group.hosts],
                "children": [child.name for child in group.child_groups],
                "vars": group.vars | ({"ansible_group_priority": group.priority} if group.priority != 1 else {}),
            }
            for name, group in inventory.groups.items()
        },
    }


# Plugins print, and start programs that read. Neither may touch the conversation.
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
# Ansible makes a private folder in this one. Its default is in the home, which may be read-only.
os.environ.setdefault("ANSIBLE_LOCAL_TEMP", tempfile.gettempdir())
signal.signal(signal.SIGINT, signal.SIG_DFL)
print(file=OUTPUT, flush=True)
capture = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
with contextlib.redirect_stdout(capture), contextlib.redirect_stderr(capture):
    serve()
