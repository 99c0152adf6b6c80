"""Stands in for Ansible's binding of libselinux. Most functions give a status, and then what was asked for."""

from playbox.machine import changing as _changing
from playbox.machine.calls import Path as _Path
from playbox.machine.calls import ask as _ask
from playbox.machine.calls import locate as _locate
from playbox.machine.errors import error as _error

_KINDS = {0o040000: "Directory", 0o120000: "Symlink", 0o010000: "Fifo", 0o140000: "Socket"}
_KINDS |= {0o020000: "CharacterDevice", 0o060000: "BlockDevice"}
_ENOENT, _ENODATA = 2, 61


def is_selinux_enabled() -> int:
    return int(bool(_ask("files.has_selinux")))


def is_selinux_mls_enabled() -> int:
    """Only then does a context have a level."""
    return int(is_selinux_enabled() and lgetfilecon_raw("/")[1].count(":") >= 3)


def lgetfilecon_raw(path: _Path) -> tuple[int, str]:
    if (context := _ask("files.context", path=_locate(path))) is None:
        raise _error(_ENODATA)
    return len(context) + 1, context


def matchpathcon(path: _Path, mode: int) -> tuple[int, str]:
    context = _ask("files.default_context", path=_locate(path), kind=_KINDS.get(mode & 0o170000, "File"))
    if context is None:
        raise _error(_ENOENT)
    return 0, context


def lsetfilecon(path: _Path, context: str) -> int:
    _changing.update(path, None, False, selinux_context=context)
    return 0


def _number(name: str) -> int:
    with open(f"/sys/fs/selinux/{name}") as file:
        return int(file.read())


def _setting(name: str) -> str:
    with open("/etc/selinux/config") as file:
        values = [line.strip().removeprefix(f"{name}=") for line in file if line.lstrip().startswith(f"{name}=")]
    return values[0] if values else ""


def security_policyvers() -> int:
    return _number("policyvers")


def security_getenforce() -> int:
    return _number("enforce")


def selinux_getenforcemode() -> tuple[int, int]:
    return 0, {"enforcing": 1, "permissive": 0}.get(_setting("SELINUX").lower(), -1)


def selinux_getpolicytype() -> tuple[int, str]:
    return 0, _setting("SELINUXTYPE") or "targeted"
