"""A descriptor's flags, and locks, which are held on the machine."""

import errno
import time
from typing import Any

from playbox.machine import descriptors, files
from playbox.machine.calls import ask
from playbox.machine.descriptors import O_ACCMODE, O_APPEND, O_NONBLOCK
from playbox.machine.errors import error
from playbox.machine.system import impossible

F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW = range(8)
F_RDLCK, F_WRLCK, F_UNLCK = range(3)
FD_CLOEXEC = 1
LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8

_LOCKINGS = {LOCK_SH: "Shared", LOCK_EX: "Exclusive", LOCK_UN: "Release"}
_TERMINAL_REQUESTS = 0x54
_RETRY_SECONDS = 0.02


def _number(fd: Any) -> int:
    return fd if isinstance(fd, int) else int(fd.fileno())


def fcntl(fd: Any, cmd: int, arg: Any = 0, /) -> int:
    description = descriptors.get(_number(fd))
    if cmd == F_GETFL:
        return description.flags & (O_ACCMODE | O_APPEND) | (0 if description.is_blocking else O_NONBLOCK)
    if cmd == F_SETFL:
        description.is_blocking = not arg & O_NONBLOCK
    elif cmd == F_DUPFD:
        return descriptors.add(description, arg)
    elif cmd not in (F_GETFD, F_SETFD):
        impossible(f"fcntl.fcntl(..., {cmd})")()
    return FD_CLOEXEC if cmd == F_GETFD else 0


def ioctl(fd: Any, request: int, arg: Any = 0, mutate_flag: bool = True, /) -> int:
    if request >> 8 == _TERMINAL_REQUESTS:
        raise error(errno.ENOTTY)
    return impossible(f"fcntl.ioctl(..., {request:#x})")()


def _lock(fd: Any, operation: int, span: tuple[int, int] | None) -> None:
    if operation & ~LOCK_NB not in _LOCKINGS:
        raise error(errno.EINVAL)
    file = files.file_of(_number(fd))
    # What was read before the lock is not what it guards.
    files.disturb()
    file.empty()
    while True:
        try:
            ask("files.lock", file=file.connect(), locking=_LOCKINGS[operation & ~LOCK_NB], range=span)
            return
        except BlockingIOError:
            if operation & LOCK_NB:
                raise
        time.sleep(_RETRY_SECONDS)


def flock(fd: Any, operation: int, /) -> None:
    _lock(fd, operation, None)


def lockf(fd: Any, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    file = files.file_of(_number(fd))
    _lock(fd, cmd, (start + (file.status().st_size if whence == 2 else file.position * whence), len))
