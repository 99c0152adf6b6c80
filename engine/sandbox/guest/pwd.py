"""The machine's users."""

from collections import namedtuple as _namedtuple

from playbox.host import call as _call
from playbox.host import exchange as _exchange

struct_passwd = _namedtuple("struct_passwd", "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell")


def _find(field: str, value: str | int) -> struct_passwd | None:
    user = _call("system.user", key=str(value))
    if user is None or user[field] != value:
        return None
    return struct_passwd(user["name"], "x", user["uid"], user["gid"], user["comment"], user["home"], user["shell"])


def getpwnam(name: str, /) -> struct_passwd:
    if not isinstance(name, str):
        raise TypeError(f"getpwnam() argument must be str, not {type(name).__name__}")
    if (user := _find("name", name)) is None:
        raise KeyError(f"getpwnam(): name not found: {name!r}")
    return user


def getpwuid(uid: int, /) -> struct_passwd:
    if not isinstance(uid, int):
        raise TypeError(f"uid should be integer, not {type(uid).__name__}")
    if (user := _find("uid", int(uid))) is None:
        raise KeyError(f"getpwuid(): uid not found: {uid}")
    return user


def getpwall() -> list[struct_passwd]:
    lines = _exchange("system.all_accounts", of_groups=False)[1].decode(errors="surrogateescape").splitlines()
    rows = (line.split(":", 6) for line in lines)
    return [struct_passwd._make([name, word, int(uid), int(gid), *rest]) for name, word, uid, gid, *rest in rows]
