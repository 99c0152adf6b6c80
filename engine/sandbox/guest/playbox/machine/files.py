"""Open files.

A small file that is only read comes whole, in one round trip, and is opened on the machine only if something could
change it before it is closed. A file is emptied no sooner than anything could tell, so a denial does not cost its content.
"""

import errno
import posix

from playbox.host import refuse
from playbox.machine import descriptors
from playbox.machine.calls import Chosen, Path, ask, exchange, is_code, locate, read_status
from playbox.machine.descriptors import (
    DEVICES,
    O_ACCMODE,
    O_APPEND,
    O_CREAT,
    O_DIRECTORY,
    O_EXCL,
    O_NOFOLLOW,
    O_NONBLOCK,
    O_RDONLY,
    O_TRUNC,
    O_WRONLY,
    Description,
    Device,
)
from playbox.machine.errors import error

STANDARD_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
FORMAT, REGULAR, FOLDER, BLOCK_DEVICE, FIFO = 0o170000, 0o100000, 0o040000, 0o060000, 0o010000
LARGEST_PIECE = 8 << 20

opened: list[File] = []


class File(Description):
    def __init__(self, path: str, flags: int) -> None:
        self.path, self.flags, self.format = path, flags, REGULAR
        self.handle: int | None = None
        self.identity: tuple[int, int] | None = None
        self.position = 0
        self.is_to_empty = False
        # Bytes that have been fetched, and where they start. Without a handle, they are the whole file.
        self.fetched, self.start = b"", 0

    def fetch_whole(self, about: object) -> bool:
        if is_code(self.path):
            if ask("code.stat", about, path=self.path)["is_folder"]:
                self.format = FOLDER
            else:
                _, self.fetched = exchange("code.read", about, path=self.path)
            return True
        what, self.fetched = exchange("files.read", about, path=self.path)
        self.format = FOLDER if what == "folder" else REGULAR
        return what is not None

    def connect(self, about: object = None, mode: int = 0) -> int:
        """Gives its handle, which it gets now if it has none."""
        if self.handle is not None:
            return self.handle
        flags, access = self.flags, self.flags & O_ACCMODE
        handle, answer = ask(
            "files.open",
            about,
            path=self.path,
            read=access != O_WRONLY,
            write=access != O_RDONLY,
            append=bool(flags & O_APPEND),
            create=bool(flags & O_CREAT),
            exclusive=flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL,
            follow=not flags & O_NOFOLLOW,
            mode=mode & 0o7777,
            umask=Chosen.umask,
        )
        status = read_status(answer)
        self.handle, self.fetched = handle, b""
        self.format, self.identity = status.st_mode & FORMAT, (status.st_dev, status.st_ino)
        settle(self.identity)
        self.is_to_empty = (
            bool(flags & O_TRUNC) and access != O_RDONLY and self.format == REGULAR and status.st_size > 0
        )
        return int(handle)

    def reconnect(self) -> None:
        is_to_empty, self.is_to_empty = self.is_to_empty, False
        ask("files.close", file=self.handle)
        self.handle, self.flags = None, self.flags & ~(O_CREAT | O_EXCL | O_TRUNC)
        self.connect(self.path)
        self.is_to_empty = is_to_empty

    def offset(self) -> int | None:
        return self.position if self.format in (REGULAR, BLOCK_DEVICE) else None

    def empty(self) -> None:
        if self.is_to_empty:
            self.is_to_empty = False
            disturb()
            ask("files.truncate", file=self.handle, length=0)

    def read(self, size: int, /) -> bytes:
        if self.flags & O_ACCMODE == O_WRONLY:
            raise error(errno.EBADF)
        if self.format == FOLDER:
            raise error(errno.EISDIR)
        if self.handle is not None and not 0 <= self.position - self.start <= len(self.fetched) - size:
            settle(self.identity)
            # The longer that it is read in order, the more is fetched ahead.
            is_in_order = self.format == REGULAR and self.start <= self.position <= self.start + len(self.fetched)
            length = min(max(size, 2 * len(self.fetched) if is_in_order else 0), LARGEST_PIECE)
            _, self.fetched = exchange("files.read_at", None, file=self.handle, offset=self.offset(), length=length)
            self.start = self.position
        data = self.fetched[self.position - self.start : self.position - self.start + size]
        self.position += len(data)
        return data

    def write(self, data: bytes, /) -> int:
        if self.flags & O_ACCMODE == O_RDONLY:
            raise error(errno.EBADF)
        truncate, self.is_to_empty = self.is_to_empty, False
        settle(self.identity)
        disturb()
        data, offset = data[:LARGEST_PIECE], self.offset()
        end, _ = exchange("files.write", None, data, file=self.handle, truncate=truncate, offset=offset)
        self.position = end if self.flags & O_APPEND else self.position + len(data)
        return len(data)

    def seek(self, offset: int, whence: int) -> int:
        if self.format == FIFO:
            raise error(errno.ESPIPE)
        if whence == 2 and self.format == BLOCK_DEVICE:
            refuse("it asked for the size of a device by seeking to its end, which sandboxed Python cannot do")
        if whence == 2:
            offset += len(self.fetched) if self.handle is None else self.status().st_size
        elif whence == 1:
            offset += self.position
        elif whence:
            raise error(errno.EINVAL)
        if offset < 0:
            raise error(errno.EINVAL)
        self.position = offset
        return offset

    def truncate(self, length: int) -> None:
        if self.flags & O_ACCMODE == O_RDONLY or length < 0:
            raise error(errno.EINVAL)
        settle(self.identity)
        disturb()
        ask("files.truncate", file=self.handle, length=length)

    def status(self) -> posix.stat_result:
        if self.handle is None:
            return posix.stat(self.path)
        settle(self.identity)
        return read_status(ask("files.status", file=self.handle))

    def close(self) -> None:
        opened.remove(self)
        self.empty()
        if self.handle is not None:
            ask("files.close", file=self.handle)


def disturb() -> None:
    """Comes before whatever may change a file."""
    for file in opened:
        if file.handle is not None:
            file.fetched = b""
        elif file.format == REGULAR and not is_code(file.path):
            try:
                file.connect()
            except OSError:
                # It is gone, so what was fetched is the last that it held.
                continue


def settle(identity: tuple[int, int] | None = None) -> bool:
    """Empties one file that is waiting for that, or all. Says whether there was any."""
    due = [file for file in opened if file.is_to_empty and identity in (None, file.identity)]
    for file in due:
        file.empty()
    return bool(due)


def open(path: Path, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    place = locate(posix.fspath(path), dir_fd)
    if place in DEVICES:
        return descriptors.add(Device(DEVICES[place]))
    if place in STANDARD_STREAMS:
        return descriptors.add(descriptors.get(STANDARD_STREAMS[place]))
    if place == "/dev/tty":
        raise error(errno.ENXIO, posix.fspath(path))
    file = File(place, flags)
    only_reads = not flags & (O_ACCMODE | O_CREAT)
    is_plain = is_code(place) or not (flags & O_NOFOLLOW or any(other.is_to_empty for other in opened))
    if not only_reads:
        disturb()
    if not (only_reads and is_plain and file.fetch_whole(path)):
        file.connect(path, mode)
    opened.append(file)
    if file.format == FIFO and not flags & O_NONBLOCK:
        refuse(f"it opened the named pipe {place}, and sandboxed Python cannot wait for one")
    if flags & O_DIRECTORY and file.format != FOLDER:
        file.close()
        raise error(errno.ENOTDIR, posix.fspath(path))
    return descriptors.add(file)


def file_of(fd: int) -> File:
    file = descriptors.get(fd if isinstance(fd, int) else fd.fileno())
    if not isinstance(file, File):
        raise error(errno.EINVAL)
    return file


def read(fd: int, length: int, /) -> bytes:
    return descriptors.get(fd).read(length)


def write(fd: int, data: bytes, /) -> int:
    description, data = descriptors.get(fd), bytes(memoryview(data))
    done = description.write(data)
    while done < len(data) and isinstance(description, File):
        done += description.write(data[done : done + LARGEST_PIECE])
    return done


def lseek(fd: int, position: int, whence: int, /) -> int:
    return descriptors.get(fd).seek(position, whence)


class moved:
    """Puts a descriptor at an offset for a while, if there is one."""

    def __init__(self, fd: int, offset: int | None) -> None:
        self.fd, self.before = fd, None if offset is None else lseek(fd, 0, 1)
        if offset is not None:
            lseek(fd, offset, 0)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self.before is not None:
            lseek(self.fd, self.before, 0)


def pread(fd: int, length: int, offset: int, /) -> bytes:
    with moved(fd, offset):
        return read(fd, length)


def pwrite(fd: int, data: bytes, offset: int, /) -> int:
    with moved(fd, offset):
        return write(fd, data)


def copy_file_range(
    src: int, dst: int, count: int, offset_src: int | None = None, offset_dst: int | None = None
) -> int:
    """The bytes stay on the machine, unless they are here already."""
    source, destination = file_of(src), file_of(dst)
    with moved(src, offset_src), moved(dst, offset_dst):
        if source.handle is None:
            return write(dst, source.read(count))
        settle(source.identity)
        settle(destination.identity)
        disturb()
        ends = {"source": (source.handle, source.position), "destination": (destination.handle, destination.position)}
        copied: int = ask("files.copy", length=count, **ends)
        source.position += copied
        destination.position += copied
        return copied


def fstat(fd: int) -> posix.stat_result:
    return descriptors.get(fd).status()


def ftruncate(fd: int, length: int, /) -> None:
    file_of(fd).truncate(length)


def truncate(path: Path | int, length: int) -> None:
    fd = dup(path) if isinstance(path, int) else open(path, O_WRONLY)
    try:
        ftruncate(fd, length)
    finally:
        descriptors.close(fd)


def fsync(fd: int) -> None:
    file = file_of(fd)
    file.empty()
    if file.handle is not None:
        ask("files.sync", file=file.handle)


def dup(fd: int, /) -> int:
    return descriptors.add(descriptors.get(fd))


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    description = descriptors.get(fd)
    if fd == fd2:
        return fd2
    closerange(fd2, fd2 + 1)
    return descriptors.add(description, fd2)


def closerange(fd_low: int, fd_high: int, /) -> None:
    for fd in [fd for fd in descriptors.table if fd_low <= fd < fd_high]:
        descriptors.close(fd)


def get_blocking(fd: int, /) -> bool:
    return descriptors.get(fd).is_blocking


def set_blocking(fd: int, blocking: bool, /) -> None:
    descriptors.get(fd).is_blocking = bool(blocking)
