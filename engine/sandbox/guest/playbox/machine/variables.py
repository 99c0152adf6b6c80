"""`os.environ`, which asks for one variable at a time.

Listing it gives the variables that the module may read, and one more that stands for all the others. So a program that
is given a copy, however that was made, inherits those too. The value of that one names those that were listed.
"""

import os
import posix
from collections.abc import Iterator, MutableMapping

from playbox.machine.calls import Path, ask, like, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OTHERS = "PLAYBOX_OTHER_VARIABLES"

# What the module has set, or with None removed.
changes: dict[str, str | None] = {}


def get(name: str) -> str | None:
    if name == OTHERS:
        return listed().get(OTHERS)
    return changes[name] if name in changes else ask("system.variable", name=name)


def listed() -> dict[str, str]:
    known = dict(ask("system.variables")) | changes
    known.setdefault(OTHERS, "=".join(known))
    return {name: value for name, value in known.items() if value is not None}


def putenv(name: Path, value: Path, /) -> None:
    if "=" in text(name) or not name:
        raise ValueError("illegal environment variable name")
    if text(name) != OTHERS:
        changes[text(name)] = text(value)


def unsetenv(name: Path, /) -> None:
    changes[text(name)] = None


def for_program(given: dict[str, str] | None) -> dict[str, object]:
    """What a program is to get, as a difference from the task's variables."""
    if given is None:
        variables = {name: value for name, value in changes.items() if value is not None}
        unset = None if OTHERS in changes else [name for name in changes if name not in variables]
    else:
        variables = dict(given)
        names = variables.pop(OTHERS, None)
        unset = None if names is None else [name for name in names.split("=") if name not in variables]
    return {"variables": list(variables.items()), "unset": unset}


class Store(MutableMapping[bytes, bytes]):
    """What `os.environ` and `os.environb` keep their items in. They make each change by `putenv` or `unsetenv` first."""

    def __getitem__(self, name: bytes) -> bytes:
        if (value := get(text(name))) is None:
            raise KeyError(name)
        return bytes(like(name, value))

    def __setitem__(self, name: bytes, value: bytes) -> None:
        putenv(name, value)

    def __delitem__(self, name: bytes) -> None:
        unsetenv(name)

    def __iter__(self) -> Iterator[bytes]:
        return (like(b"", name) for name in listed())

    def __len__(self) -> int:
        return len(listed())

    def clear(self) -> None:
        changes.update(dict.fromkeys(listed()))


class Copy(dict[str, str]):
    """Asks for a variable that was not listed when that is looked up."""

    def _look_up(self, name: Any) -> None:
        names = super().get(OTHERS)
        if names is None or not isinstance(name, str) or name == OTHERS or name in names.split("="):
            return
        if not super().__contains__(name) and (value := ask("system.variable", name=name)) is not None:
            self[name] = value
        self[OTHERS] = f"{names}={name}"

    def __getitem__(self, name: str) -> str:
        self._look_up(name)
        return super().__getitem__(name)

    def __contains__(self, name: object) -> bool:
        self._look_up(name)
        return super().__contains__(name)

    def __delitem__(self, name: str) -> None:
        self._look_up(name)
        super().__delitem__(name)

    def get(self, name: str, default: Any = None, /) -> Any:
        self._look_up(name)
        return super().get(name, default)

    def pop(self, name: str, /, *default: Any) -> Any:
        self._look_up(name)
        return super().pop(name, *default)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        self._look_up(name)
        return super().setdefault(name, default)

    def copy(self) -> Copy:
        return Copy(self)


def patch_proxies(request: Any) -> None:
    """It looks through a listing, and would go around a proxy that the module may not see. So each is asked for."""
    scan = request.getproxies_environment

    def getproxies() -> Any:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            get(name)
            get(name.upper())
        return scan()

    request.getproxies = request.getproxies_environment = getproxies


def install() -> None:
    def copy(environ: Any) -> Any:
        return Copy(listed()) if environ is os.environ else dict(environ)

    def delete(environ: Any, name: Any) -> None:
        if name not in environ:
            raise KeyError(name)
        unsetenv(name)

    def clear(_environ: Any) -> None:
        store.clear()

    store = Store()
    for module in (posix, os):
        vars(module).update(putenv=putenv, unsetenv=unsetenv)
    vars(posix).update(environ=store)
    vars(os).update(reload_environ=lambda: None)
    for environ in (os.environ, os.environb):
        vars(environ).update(_data=store)
    for name, method in (("copy", copy), ("clear", clear), ("__delitem__", delete)):
        setattr(type(os.environ), name, method)
