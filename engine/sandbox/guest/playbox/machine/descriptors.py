"""The table of file descriptors, and the simplest things that one can stand for."""

import errno
import posix
import sys
from time import monotonic

from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE = 0, 1, 2, 3
O_CREAT = 0o100
O_EXCL = 0o200
O_TRUNC = 0o1000
O_APPEND = 0o2000
O_NONBLOCK = 0o4000
O_DIRECTORY, O_NOFOLLOW, O_CLOEXEC, O_PATH = 0o200000, 0o400000, 0o2000000, 0o10000000

urandom = posix.urandom


class Description:
    """What one or more descriptors, and the programs that inherit them, have open."""

    flags = O_RDWR
    mode = 0o140777
    is_blocking = True
    holders = 0

    def read(self, size: int, /) -> bytes:
        raise error(errno.EBADF)

    def write(self, data: bytes, /) -> int:
        raise error(errno.EBADF)

    def seek(self, offset: int, whence: int) -> int:
        raise error(errno.ESPIPE)

    def status(self) -> posix.stat_result:
        return made_up_status(self.mode)

    def is_ready(self, writing: bool, timeout: float | None) -> bool:
        return True

    def close(self) -> None:
        pass

    def let_go(self) -> None:
        self.holders -= 1
        if not self.holders:
            self.close()


class Device(Description):
    """One that is the same on every machine."""

    mode = 0o020666

    def __init__(self, source: Callable[[int], bytes]) -> None:
        self.source = source

    def read(self, size: int, /) -> bytes:
        return self.source(size)

    def write(self, data: bytes, /) -> int:
        return len(data)

    def seek(self, offset: int, whence: int) -> int:
        return 0


class Output(Description):
    flags, mode = O_WRONLY, 0o010600

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, data: bytes, /) -> int:
        if (stream := getattr(sys, self.name, None)) is not None:
            stream.buffer.write(data)
        return len(data)


def nothing(_size: int) -> bytes:
    return b""


DEVICES: dict[str, Callable[[int], bytes]] = {
    "/dev/null": nothing,
    "/dev/zero": bytes,
    "/dev/random": urandom,
    "/dev/urandom": urandom,
}

table: dict[int, Description] = {}


def made_up_status(mode: int, size: int = 0) -> posix.stat_result:
    rest = {"st_blksize": 4096, "st_blocks": 0, "st_rdev": 0, "st_atime_ns": 0, "st_mtime_ns": 0, "st_ctime_ns": 0}
    return posix.stat_result((mode, 0, 0, 1, 0, 0, size, 0, 0, 0), rest)


def add(description: Description, lowest: int = 0) -> int:
    while lowest in table:
        lowest += 1
    description.holders += 1
    table[lowest] = description
    return lowest


def get(number: int) -> Description:
    if (description := table.get(number.__index__())) is None:
        raise error(errno.EBADF)
    return description


def close(fd: int) -> None:
    description = get(fd)
    del table[fd]
    description.let_go()


def wait(readers: list[int], writers: list[int], timeout: float | None) -> tuple[list[int], list[int]]:
    """Gives those that are ready, once any is."""
    from playbox.machine.children import advance

    deadline, has_waited = None if timeout is None else monotonic() + timeout, False
    while True:
        readable = [number for number in readers if get(number).is_ready(False, 0)]
        writable = [number for number in writers if get(number).is_ready(True, 0)]
        left = None if deadline is None else max(deadline - monotonic(), 0)
        if readable or writable or (has_waited and left == 0):
            return readable, writable
        advance(left)
        has_waited = True


add(Device(nothing))
add(Output("__stdout__"))
add(Output("__stderr__"))
