"""The machine's groups."""

from collections import namedtuple as _namedtuple

from playbox.host import call as _call
from playbox.host import exchange as _exchange

struct_group = _namedtuple("struct_group", "gr_name gr_passwd gr_gid gr_mem")


def _find(field: str, value: str | int) -> struct_group | None:
    group = _call("system.group", key=str(value))
    if group is None or group[field] != value:
        return None
    return struct_group(group["name"], "x", group["gid"], group["members"])


def getgrnam(name: str) -> struct_group:
    if not isinstance(name, str):
        raise TypeError(f"getgrnam() argument 'name' must be str, not {type(name).__name__}")
    if (group := _find("name", name)) is None:
        raise KeyError(f"getgrnam(): name not found: {name!r}")
    return group


def getgrgid(id: int) -> struct_group:
    if not isinstance(id, int):
        raise TypeError(f"gid should be integer, not {type(id).__name__}")
    if (group := _find("gid", int(id))) is None:
        raise KeyError(f"getgrgid(): gid not found: {id}")
    return group


def getgrall() -> list[struct_group]:
    lines = _exchange("system.all_accounts", of_groups=True)[1].decode(errors="surrogateescape").splitlines()
    rows = (line.split(":", 3) for line in lines)
    return [struct_group(name, word, int(gid), users.split(",") if users else []) for name, word, gid, users in rows]
