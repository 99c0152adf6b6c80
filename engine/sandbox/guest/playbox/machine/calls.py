"""How paths are sent to the machine, and how its errors come back."""

import errno
import posix

from playbox.boot import send
from playbox.host import NUMBERS
from playbox.importing import CODE
from playbox.machine import descriptors
from playbox.machine.errors import error, strerror

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike
    from typing import Any

type Path = str | bytes | PathLike[str] | PathLike[bytes]

# Folders that exist only in the sandbox.
OWN_FOLDERS = (f"{CODE}/", "/playbox-guest/", "/python-stdlib/")


class Chosen:
    """What the module has set for itself. Until it does, the machine's own holds."""

    directory: str | None = None
    umask: int | None = None
    # Work that may set the directory, and that waits until a relative path needs it.
    postponed: Callable[[], object] | None = None


def chosen_directory() -> str | None:
    work, Chosen.postponed = Chosen.postponed, None
    if work is not None:
        work()
    return Chosen.directory


def text(path: Path) -> str:
    name = posix.fspath(path)
    return name if isinstance(name, str) else name.decode(errors="surrogateescape")


def like(model: object, name: str) -> Any:
    """A name as bytes, if the path that it came from was."""
    is_bytes = isinstance(model, bytes) or (hasattr(model, "__fspath__") and isinstance(model.__fspath__(), bytes))
    return name.encode(errors="surrogateescape") if is_bytes else name


def locate(path: Path | int, dir_fd: int | None = None) -> str:
    """The path to send. A relative one starts where the task does."""
    if isinstance(path, int):
        if (opened := getattr(descriptors.get(path), "path", None)) is None:
            raise error(errno.EINVAL)
        return str(opened)
    name = text(path)
    if "\0" in name:
        raise ValueError("embedded null byte")
    if not name or name[0] == "/":
        return name
    start = chosen_directory() if dir_fd is None else locate(dir_fd)
    return name if start is None else f"{start.rstrip('/')}/{name}"


def is_code(path: str) -> bool:
    return f"{path}/".startswith(OWN_FOLDERS)


def exchange(name: str, about: object, body: bytes = b"", /, **fields: Any) -> tuple[Any, bytes]:
    """`about` is what an error is to name: a path as the module gave it, two of them, or nothing."""
    if not name.startswith("code.") and is_code(fields.get("path", "")):
        head: Any = {"error": {"code": errno.EROFS}}
    else:
        head, body = send(name, fields, body)
    if type(head) is not dict or (failure := head.get("error")) is None:
        return head, body
    code = failure["code"] or NUMBERS.get(failure["kind"], errno.EIO)
    first, second = [posix.fspath(it) if hasattr(it, "__fspath__") else it for it in pair(about)]
    raised = error(code, first, second)
    # Such a failure is the agent's own, and only its words explain it.
    raised.strerror = strerror(code) if failure["code"] or code == errno.ENOENT else failure["message"]
    raise raised


def pair(about: Any) -> Any:
    return about if type(about) is tuple else (about, None)


def ask(name: str, about: object = None, /, **fields: Any) -> Any:
    return exchange(name, about, **fields)[0]


def missing(path: Any) -> OSError:
    return error(errno.ENOENT, path if isinstance(path, int) else posix.fspath(path))


def read_status(answer: Any) -> posix.stat_result:
    numbers, times, (block_size, blocks, device) = answer
    rest = {"st_blksize": block_size, "st_blocks": blocks, "st_rdev": device}
    for name, (seconds, nanoseconds) in zip(("st_atime", "st_mtime", "st_ctime"), times, strict=True):
        rest[name], rest[f"{name}_ns"] = seconds + nanoseconds * 1e-9, seconds * 10**9 + nanoseconds
    return posix.stat_result((*numbers, *(seconds for seconds, _ in times)), rest)
