"""Has the engine parse the YAML that Ansible reads as it starts, and in each plugin's documentation.

PyYAML without libyaml takes seconds over those.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
import types
from collections.abc import Iterator
from typing import Any

from playbox.host import exchange
from playbox.plugins import shared

is_documentation = False


@contextlib.contextmanager
def reading_documentation() -> Iterator[None]:
    """Meanwhile, Ansible's own loader is only given plain data."""
    global is_documentation
    is_documentation = True
    try:
        yield
    finally:
        is_documentation = False


def with_strings(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_strings(item, change) for key, item in value.items()}
    return [with_strings(item, change) for item in value] if isinstance(value, list) else change(value)


def trusting(value: Any) -> Any:
    return shared.trusted(value) if isinstance(value, str) and "{{" in value else value


def stand_in_for_libyaml(yaml: Any) -> None:
    """Plugins count on Ansible's dumper being libyaml's: some inherit from both that and PyYAML's own."""
    readers = (yaml.reader.Reader, yaml.scanner.Scanner, yaml.parser.Parser, yaml.composer.Composer)

    def start_parser(self: Any, stream: Any) -> None:
        readers[0].__init__(self, stream)
        for reader in readers[1:]:
            reader.__init__(self)

    def write_plain(self: Any, text: str, split: bool = True) -> None:
        yaml.emitter.Emitter.write_plain(self, text, split)
        # libyaml puts no `...` after a document that is one scalar.
        self.open_ended = False

    def dumper(pure: type) -> type:
        return type(
            f"C{pure.__name__}", pure.__bases__, {"__init__": vars(pure)["__init__"], "write_plain": write_plain}
        )

    classes = {f"C{name}Loader": getattr(yaml, f"{name}Loader") for name in ("", "Base", "Safe", "Full", "Unsafe")}
    classes |= {f"C{name}Dumper": dumper(getattr(yaml, f"{name}Dumper")) for name in ("", "Base", "Safe")}
    yaml.cyaml = sys.modules["yaml.cyaml"] = types.ModuleType("yaml.cyaml")
    vars(yaml.cyaml).update(classes, CParser=type("CParser", readers, {"__init__": start_parser}))
    vars(yaml).update(classes)


def install() -> None:
    yaml: Any = importlib.import_module("yaml")
    stand_in_for_libyaml(yaml)
    parse_slowly = yaml.load

    def load(stream: Any, Loader: Any) -> Any:
        is_ansibles = is_documentation and Loader.__name__ == "AnsibleLoader"
        if not (is_ansibles or Loader in (yaml.SafeLoader, yaml.BaseLoader) and is_for_ansible()):
            return parse_slowly(stream, Loader)
        text = stream.read() if hasattr(stream, "read") else stream
        source = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
        parsed, _ = exchange("code.yaml", source, as_text=Loader is yaml.BaseLoader)
        if not parsed:
            return parse_slowly(text, Loader)
        return with_strings(parsed["value"], trusting) if is_ansibles else parsed["value"]

    yaml.load = load


def is_for_ansible() -> bool:
    """What a plugin parses itself is left to PyYAML, so that each of its quirks stays."""
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return bool(caller.startswith("ansible.") or caller.endswith(".argspec_validate"))
