"""Who the module is, and what its machine is called."""

from collections import namedtuple

from playbox.host import refuse
from playbox.machine.calls import ask
from playbox.machine.descriptors import urandom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

uname_result = namedtuple("uname_result", "sysname nodename release version machine")
PARTS = ("system", "node", "release", "version", "machine")


class Known:
    pid: int | None = None


def forget() -> None:
    Known.pid = None


def getpid() -> int:
    """Backups are named by it, so it differs between tasks. No process of Linux has so high an id."""
    Known.pid = Known.pid or (1 << 22) + int.from_bytes(urandom(3)) % (1 << 22)
    return Known.pid


def getuid() -> int:
    return int(ask("system.uid"))


def getgid() -> int:
    return int(ask("system.gid"))


def getgroups() -> list[int]:
    return sorted(set(ask("system.groups")))


def getgrouplist(user: str, group: int, /) -> list[int]:
    names = (ask("system.user", key=user) or {}).get("groups", ())
    others = [found["gid"] for name in names if (found := ask("system.group", key=name))]
    return list(dict.fromkeys([group, *others]))


def getlogin() -> str:
    from playbox.machine.errors import error

    # As where there is no terminal.
    if (user := ask("system.user", key=str(getuid()))) is None:
        raise error(25)
    return str(user["name"])


def name(part: str) -> str:
    return str(ask("system.name", part=part))


def uname() -> uname_result:
    return uname_result._make(map(name, PARTS))


def cpu_count() -> int:
    return int(ask("system.processors"))


def libc_ver(*_: object, **__: object) -> tuple[str, str]:
    import subprocess

    try:
        words = subprocess.run(["/usr/bin/getconf", "GNU_LIBC_VERSION"], capture_output=True, check=False).stdout.split()
    except OSError:
        words = []
    return (words[0].decode(), words[1].decode()) if len(words) == 2 else ("", "")


def patch_platform(platform: Any) -> None:
    """Each function asks for its own part alone, and none keeps it."""

    def whole() -> Any:
        return platform.uname_result(*uname())

    for part in PARTS:
        setattr(platform, part, lambda part=part: name(part))
    platform.uname = whole
    # It would run `uname -p`, which says no more on Linux.
    platform._Processor.get = staticmethod(lambda: "")
    platform.libc_ver = libc_ver
    platform.architecture = lambda *_, **__: (
        "64bit" if "64" in name("machine") or name("machine") == "s390x" else "32bit",
        "ELF",
    )


def keeping(current: Callable[[], int], function: str) -> Callable[..., None]:
    """A function that sets ids, and that may only set those that hold already."""

    def set_ids(*numbers: int) -> None:
        if any(number not in (-1, current()) for number in numbers):
            refuse(f"it called `os.{function}`, and sandboxed Python cannot change its user. Use `become_user`")

    return set_ids


def impossible(what: str) -> Callable[..., NoReturn]:
    def end(*_: object, **__: object) -> NoReturn:
        refuse(f"it called `{what}`, which sandboxed Python does not have. To run it, use `--allow-python`")

    return end
