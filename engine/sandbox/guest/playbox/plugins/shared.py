"""Calls a filter, a test, a lookup, an inventory plugin or a vars plugin, in the sandbox or for the bridge.

The bridge runs this file alone, on the Python that has Ansible, so it imports nothing of playbox's.
"""

from __future__ import annotations

import copy
import datetime
import functools
import importlib
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from typing import Any

Message = dict[str, Any]

OLDEST = (2, 19)
RENDER = "_playbox_render"
PLACEHOLDER = re.compile(rf"\{{\{{ {RENDER}\((\d+)\) \}}\}}")
EXPRESSIONS = {
    "filter": "_keep(_positional[0] | {}(*_positional[1:], **_keywords))",
    "test": "true if _positional[0] is {}(*_positional[1:], **_keywords) else false",
    "lookup": "query('{}', *_positional, **_keywords)",
}

pending_warnings: list[str] = []


def converse(_question: Message, /) -> Message:
    """Puts a question to playbox. Whoever starts this module replaces it."""
    raise NotImplementedError


def admit_all_variables() -> None:
    """The sandbox replaces it, as reading them all takes a grant there."""


@functools.cache
def ansible(name: str) -> Any:
    return importlib.import_module(f"ansible.{name}")


def trusted(text: str) -> Any:
    return ansible("template").trust_as_template(text)


def ask(**question: object) -> Any:
    return value_of(converse(question), question.get("key"))


def value_of(answer: Message, key: object = None) -> Any:
    if "error" in answer:
        errors = ansible("errors")
        raise (errors.AnsibleUndefinedVariable if answer["undefined"] else errors.AnsibleError)(answer["error"])
    if "value" not in answer:
        raise KeyError(key)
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


class Variables(dict[str, Any]):
    """A task's variables. Plugins expect a `dict`, but each value stays in playbox until it is read."""

    UNREAD = ...

    def __getitem__(self, name: str) -> Any:
        if super().__getitem__(name) is self.UNREAD:
            self[name] = self.fetch(name)
        return super().__getitem__(name)

    def fetch(self, name: str) -> Any:
        return ask(variable=name, key=name)

    def __repr__(self) -> str:
        return repr(self.whole())

    # With its own `__iter__`, `dict(variables)` goes through `__getitem__`.
    def __iter__(self) -> Iterator[str]:
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is `get`)

    def setdefault(self, name: str, default: Any = None) -> Any:
        super().setdefault(name, default)
        return self[name]

    def pop(self, name: str, *default: Any) -> Any:
        self.get(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        return self.whole().items()

    def values(self) -> Any:
        return self.whole().values()

    def whole(self) -> Message:
        if any(value is self.UNREAD for value in super().values()):
            admit_all_variables()
        return dict(self)

    def copy(self) -> Variables:
        return type(self)(super().items())

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        return type(self)(copy.deepcopy(list(super().items()), memo))

    def __or__(self, other: Any) -> Any:
        merged = self.copy()
        merged.update(dict.items(other) if isinstance(other, Variables) else other)
        return merged


class Rendered(Mapping[str, Any]):
    """`Variables` as a template sees them. `layers_of` is how Ansible readies a plain `dict` for one."""

    def __init__(self, variables: Variables, layers_of: Callable[[Any], Iterator[Any]]) -> None:
        self.variables, self.layers_of = variables, layers_of
        self.read: Message = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.read:
            self.read[name] = next(self.layers_of({name: self.variables[name]}))
        return self.read[name][name]

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    def copy(self) -> Rendered:
        return Rendered(self.variables.copy(), self.layers_of)


def admit_variables() -> None:
    """Ansible's templates take no subclass of `dict` for their variables."""
    jinja = ansible("_internal._templating._jinja_bits")
    layers_of = jinja._flatten_and_lazify_vars

    def layers(mapping: Any) -> Any:
        if isinstance(mapping, Variables):
            return [Rendered(mapping, layers_of)] if mapping else []
        return [mapping] if isinstance(mapping, Rendered) else layers_of(mapping)

    jinja._flatten_and_lazify_vars = layers


def variables_of(request: Message) -> Variables:
    return Variables((name, Variables.UNREAD) for name in request["names"])


@functools.cache
def omit() -> Any:
    """Ansible's own `omit`. No expression may end in it, so one hands it over on the way."""
    found: list[Any] = []
    ansible("template").Templar(variables={"keep": found.append}).evaluate_expression(trusted("keep(omit)"))
    return found[0]


DECODERS: dict[str, Any] = {
    "map": lambda pairs: {decode(key): decode(value) for key, value in pairs},
    "tuple": lambda items: tuple(map(decode, items)),
    "int": int,
    "float": float,
    "bytes": bytes.fromhex,
    "text": lambda digits: bytes.fromhex(digits).decode(errors="surrogateescape"),
    "trusted": trusted,
    # A template of the project's stays in playbox, which renders it if the plugin ever does.
    "template": lambda number: trusted(f"{{{{ {RENDER}({number}) }}}}"),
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


def encode_text(text: str) -> Any:
    if text.startswith("{{") and (found := PLACEHOLDER.fullmatch(text)) and is_template(text):
        return encode(ask(render=int(found[1])))
    if not text.isascii() and re.search("[\udc80-\udcff]", text):
        return {"text": text.encode(errors="surrogateescape").hex()}
    return text


class Encoded:
    """A result that is ready to be sent."""

    def __init__(self, value: Any) -> None:
        self.value = value


class UnheldError(TypeError):
    def __init__(self, value: object) -> None:
        super().__init__(
            f"it returned a Python `{type(value).__name__}`, and playbox takes only data from a plugin, on the bridge "
            "too: have it return text, a number, a date, a list or a dictionary"
        )


def encode(value: Any, in_expression: bool = False) -> Any:
    """An expression goes on with a filter's result, and can hold more than a variable does."""
    if isinstance(value, Encoded):
        return value.value
    if isinstance(value, str):
        return encode_text(value)
    if in_expression:
        if isinstance(value, importlib.import_module("jinja2").Undefined):
            value._fail_with_undefined_error()
        if isinstance(value, datetime.timedelta):
            return {"microseconds": microseconds_of(value)}
        # A named tuple would lose its names.
        if isinstance(value, tuple) and (hasattr(value, "_fields") or hasattr(value, "n_fields")):
            raise UnheldError(value)
        if isinstance(value, tuple):
            return {"tuple": [encode(item, True) for item in value]}
    if isinstance(value, Mapping):
        return {"map": [[encode(key, in_expression), encode(item, in_expression)] for key, item in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, (Sequence, AbstractSet, ValuesView, Iterator)) and not isinstance(value, bytearray):
        return [encode(item, in_expression) for item in value]
    if isinstance(value, datetime.date):
        return {"yaml": value.isoformat()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"yaml": str(value).replace("inf", ".inf").replace("nan", ".nan")}
    if isinstance(value, int) and abs(value) >= 2**63:
        return {"yaml": hex(value)}
    if value is None or isinstance(value, (int, float)):
        return value
    if value is omit():
        return {"omit": True}
    raise UnheldError(value)


def microseconds_of(span: datetime.timedelta) -> int:
    if abs(count := span // datetime.timedelta(microseconds=1)) >= 2**63:
        raise UnheldError(span)
    return count


def is_template(value: Any) -> bool:
    """Whether Ansible would render something in the value."""
    if isinstance(value, str):
        return bool(re.search(r"\{[{%#]", value) and ansible("template").is_trusted_as_template(value))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(map(is_template, items))


def attempt(work: Callable[[Message], Any], request: Message) -> Message:
    try:
        return {"result": encode(work(request))}
    except (Exception, SystemExit) as error:
        undefined = any(kind.__name__ == "AnsibleUndefinedVariable" for kind in type(error).__mro__)
        # The engine names the plugin too.
        text = str(error).removeprefix(f"The {request['kind']} plugin {request['name']!r} failed: ")
        return {"error": text or repr(error), "undefined": undefined}


def take_warnings(printed: str) -> list[str]:
    """What a plugin prints goes through playbox too, which masks it."""
    taken = pending_warnings + ([f"a Python plugin printed: {printed.strip()}"] if printed.strip() else [])
    pending_warnings.clear()
    return taken


@functools.cache
def start(collections: tuple[str, ...]) -> None:
    version = ansible("release").__version__
    if tuple(map(int, version.split(".")[:2])) < OLDEST:
        raise RuntimeError(f"Python plugins need ansible-core {OLDEST[0]}.{OLDEST[1]} or later, and this is {version}")
    # Ansible warns when it is set up a second time, and libraries of their own deprecations.
    warnings.simplefilter("ignore")
    importlib.import_module("jinja2.defaults").DEFAULT_NAMESPACE[RENDER] = lambda number: ask(render=number)
    ansible("plugins.loader").init_plugin_loader(list(collections))
    display = ansible("utils.display").Display()
    display.warning = display.deprecated = lambda msg, *_, **__: pending_warnings.append(str(msg))
    admit_variables()
    remember_expressions()


def remember_expressions() -> None:
    """Compiling the expression that calls a filter takes ten times as long as the call."""
    environment = importlib.import_module("jinja2").Environment
    compile_afresh = environment.compile_expression
    compiled: dict[str, Any] = {}

    def compile_expression(self: Any, source: str, *rest: Any, **options: Any) -> Any:
        if "_positional[0]" not in source:
            return compile_afresh(self, source, *rest, **options)
        if source not in compiled:
            compiled[source] = compile_afresh(self, source, *rest, **options)
        return compiled[source]

    environment.compile_expression = compile_expression


def plugins(kind: str) -> Any:
    return getattr(ansible("plugins.loader"), f"{kind}_loader")


def add_folders(folders: list[tuple[str, str]]) -> None:
    for kind, folder in folders:
        plugins(kind).add_directory(folder)


def files_of(request: Message) -> Any:
    files = ansible("parsing.dataloader").DataLoader()
    if request["base"]:
        files.set_basedir(request["base"])
    return files


def evaluate(kind: str, name: str, templar: Any, positional: list[Any] | None, keywords: Message) -> Any:
    """Without `positional`, this only gets the call ready."""
    kept: list[Encoded | UnheldError] = []

    def keep(value: Any) -> None:
        """Takes a filter's result before Ansible makes it fit for a variable."""
        try:
            kept.append(Encoded(encode(value, in_expression=True)))
        except UnheldError as error:
            kept.append(error)

    # As the only item of a list, an omitted result is dropped, where on its own it would be an error.
    results = templar.evaluate_expression(
        trusted(f"[] if _positional is none else [{EXPRESSIONS[kind].format(name)}]"),
        local_variables={"_positional": positional, "_keywords": keywords, "_keep": keep},
    )
    if kept and isinstance(kept[0], UnheldError):
        raise kept[0]
    return next(iter(kept or results), omit())


def perform(request: Message) -> Any:
    kind, name, files = request["kind"], request["name"], files_of(request)
    positional, keywords = decode(request["positional"]), decode(request["keywords"])
    if kind == "inventory":
        return read_inventory(plugins(kind).get(name), files, *positional)
    if kind == "vars":
        return read_vars(plugins(kind).get(name), files, *positional, **keywords)
    return evaluate(kind, name, ansible("template").Templar(files, variables_of(request)), positional, keywords)


def read_inventory(plugin: Any, files: Any, path: str) -> Message:
    if not plugin.verify_file(path):
        raise ValueError(f"the plugin does not take {path}: most ask for a certain ending to the file's name")
    inventory = ansible("inventory.data").InventoryData()
    plugin.parse(inventory, files, path, cache=True)
    if getattr(plugin, "_cache", None):
        plugin.update_cache_if_changed()
    sources = ("inventory_file", "inventory_dir")
    owners = [*inventory.hosts.values(), *inventory.groups.values()]
    for name in sorted({name for owner in owners for name, value in owner.vars.items() if is_template(value)}):
        pending_warnings.append(f"an inventory plugin gave `{name}` a template, which playbox leaves as text")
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


def entity(kind: str, name: str, *withheld: str) -> Any:
    """A host or a group for a vars plugin, which fails where it would otherwise seem to be empty."""

    def refuse(_: Any) -> None:
        raise NotImplementedError("playbox tells a vars plugin only the names of hosts and groups, and a host's groups")

    made = getattr(ansible(f"inventory.{kind.lower()}"), kind)(name)
    made.__class__ = type(kind, (type(made),), dict.fromkeys(withheld, property(refuse)))
    return made


def read_vars(plugin: Any, files: Any, path: str, *, host: str | None, groups: list[str], for_playbook: bool) -> Any:
    if for_playbook and plugin.has_option("stage") and plugin.get_option("stage") == "inventory":
        return {}
    entities = [entity("Group", name, "vars", "hosts", "child_groups", "parent_groups") for name in groups]
    if host is not None:
        entities, parents = [entity("Host", host, "vars")], entities
        entities[0].groups = parents
    found = plugin.get_vars(files, path, entities) or {}
    if templated := [name for name, value in found.items() if is_template(value)]:
        raise ValueError(f"it gave `{templated[0]}` a template, and playbox evaluates nothing that Python returns")
    return found
