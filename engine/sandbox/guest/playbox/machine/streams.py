"""`open` and `io.FileIO`, over our descriptors. Buffers and text are the interpreter's own."""

import _io
import builtins
import errno
import io
import posix
import sys
from _weakrefset import WeakSet

from playbox.machine import descriptors, files
from playbox.machine.descriptors import O_APPEND, O_CLOEXEC, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY
from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

type Opener = Callable[[Any, int], int] | None

FLAGS = {"r": 0, "w": O_CREAT | O_TRUNC, "x": O_CREAT | O_EXCL, "a": O_CREAT | O_APPEND}

# Streams that may hold bytes back.
writing: WeakSet[Any] = WeakSet()


class FileIO(io.RawIOBase):
    _fd, closefd = -1, True

    def __init__(self, file: Any, mode: str = "r", closefd: bool = True, opener: Opener = None) -> None:
        if not set(mode) <= set("rwxab+"):
            raise ValueError(f"invalid mode: {mode}")
        kinds = [letter for letter in mode if letter in FLAGS]
        if len(kinds) != 1 or mode.count("+") > 1:
            raise ValueError("Must have exactly one of create/read/write/append mode and at most one plus")
        kind, is_both = kinds[0], "+" in mode
        self._reads, self._writes = is_both or kind == "r", is_both or kind != "r"
        self.mode = f"{'r' if is_both and kind == 'w' else kind}b{'+' * is_both}"
        self.name, self.closefd = file, closefd
        flags = FLAGS[kind] | O_CLOEXEC | (O_RDWR if is_both else O_RDONLY if kind == "r" else O_WRONLY)
        if isinstance(file, int):
            fd = file
        elif not closefd:
            raise ValueError("Cannot use closefd=False with file name")
        else:
            fd = files.open(file, flags, 0o666) if opener is None else opener(file, flags)
        if fd < 0:
            raise ValueError("negative file descriptor")
        description = descriptors.get(fd)
        if getattr(description, "format", None) == files.FOLDER:
            if not isinstance(file, int):
                descriptors.close(fd)
            raise error(errno.EISDIR, file)
        self._fd = fd
        if kind == "a" and self.seekable():
            description.seek(0, 2)

    def __repr__(self) -> str:
        if self.closed:
            return "<_io.FileIO [closed]>"
        return f"<_io.FileIO name={self.name!r} mode={self.mode!r} closefd={self.closefd}>"

    def fileno(self) -> int:
        if self._fd < 0:
            raise ValueError("I/O operation on closed file")
        return self._fd

    def readable(self) -> bool:
        return self.fileno() >= 0 and self._reads

    def writable(self) -> bool:
        return self.fileno() >= 0 and self._writes

    def seekable(self) -> bool:
        try:
            return self.tell() >= 0
        except OSError:
            return False

    def read(self, size: int | None = -1, /) -> Any:
        if size is None or size < 0:
            return self.readall()
        if not self.readable():
            raise io.UnsupportedOperation("File not open for reading")
        try:
            return descriptors.get(self._fd).read(size)
        except BlockingIOError:
            return None

    def readall(self) -> Any:
        pieces = []
        while piece := self.read(files.LARGEST_PIECE):
            pieces.append(piece)
        return b"".join(pieces) if pieces else piece

    def readinto(self, buffer: Any, /) -> int | None:
        view = memoryview(buffer).cast("B")
        if (data := self.read(len(view))) is None:
            return None
        view[: len(data)] = data
        return len(data)

    def write(self, data: Any, /) -> int | None:
        if not self.writable():
            raise io.UnsupportedOperation("File not open for writing")
        try:
            return files.write(self._fd, data)
        except BlockingIOError:
            return None

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return files.lseek(self.fileno(), offset.__index__(), whence)

    def tell(self) -> int:
        return self.seek(0, 1)

    def truncate(self, size: int | None = None, /) -> int:
        if not self.writable():
            raise io.UnsupportedOperation("File not open for writing")
        size = self.tell() if size is None else size
        files.ftruncate(self._fd, size)
        return size

    def close(self) -> None:
        try:
            super().close()
        finally:
            fd, self._fd = self._fd, -1
            if fd >= 0 and self.closefd:
                descriptors.close(fd)


def check(mode: str, buffering: int, **of_text: object) -> None:
    if not isinstance(mode, str):
        raise TypeError(f"open() argument 'mode' must be str, not {type(mode).__name__}")
    if not set(mode) <= set("rwxabt+") or len(set(mode)) != len(mode):
        raise ValueError(f"invalid mode: {mode!r}")
    if "b" not in mode:
        if buffering == 0:
            raise ValueError("can't have unbuffered text I/O")
    elif "t" in mode:
        raise ValueError("can't have text and binary mode at once")
    elif given := next((name for name, value in of_text.items() if value is not None), None):
        raise ValueError(f"binary mode doesn't take {'a' if given == 'newline' else 'an'} {given} argument")


def open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Opener = None,
) -> Any:
    check(mode, buffering, encoding=encoding, errors=errors, newline=newline)
    raw = FileIO(file if isinstance(file, int) else posix.fspath(file), mode.replace("t", ""), closefd, opener)
    stream: Any = raw
    try:
        if buffering != 0:
            buffered = io.BufferedRandom if "+" in mode else io.BufferedReader if "r" in mode else io.BufferedWriter
            stream = buffered(raw, buffering if buffering > 1 else io.DEFAULT_BUFFER_SIZE)
        if "b" not in mode:
            stream = io.TextIOWrapper(stream, encoding, errors, newline, buffering == 1)
            stream.mode = mode
    except BaseException:
        stream.close()
        raise
    if raw.writable():
        writing.add(stream)
    return stream


def open_code(path: str) -> Any:
    return open(path, "rb")


def flush_all() -> None:
    for stream in list(writing):
        try:
            stream.flush()
        except ValueError, BrokenPipeError:
            # It is closed, or has given up its buffer, or nothing reads it.
            continue


def install() -> None:
    # Like the functions that they replace, these do not become methods in a class.
    opening = {"open": staticmethod(open), "open_code": staticmethod(open_code)}
    vars(builtins).update(open=opening["open"])
    for module in (_io, io):
        vars(module).update(opening, FileIO=FileIO)
    vars(sys).update(dict.fromkeys(("stdin", "__stdin__"), open(0, encoding="utf-8", closefd=False)))
