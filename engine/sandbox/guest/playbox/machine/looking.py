"""The functions of `os` and `os.path` that look at paths."""

import errno
import posix
from collections import namedtuple

from playbox.machine import descriptors, files
from playbox.machine.calls import (
    Chosen,
    Path,
    ask,
    chosen_directory,
    exchange,
    is_code,
    like,
    locate,
    missing,
    read_status,
    text,
)
from playbox.machine.descriptors import DEVICES, made_up_status
from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

statvfs_result = namedtuple(
    "statvfs_result", "f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax"
)

# While some code runs whose questions are known, the mode of each path that it will ask about, or None.
foreseen: dict[str, int | None] = {}


def known_status(place: str) -> posix.stat_result | None:
    """For what needs no machine."""
    if place in DEVICES:
        return made_up_status(descriptors.Device.mode)
    if place in foreseen:
        return None if (mode := foreseen[place]) is None else made_up_status(mode)
    try:
        found = ask("code.stat", path=place)
    except OSError:
        return None
    return made_up_status(0o040555 if found["is_folder"] else 0o100444, found["size"])


def is_known(place: str) -> bool:
    return place in DEVICES or place in foreseen or is_code(place)


def stat(path: Path | int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> posix.stat_result:
    if isinstance(path, int):
        return files.fstat(path)
    if is_known(place := locate(path, dir_fd)):
        status = known_status(place)
    elif status := ask("files.stat", path, path=place, follow=bool(follow_symlinks)):
        status = read_status(status)
        if files.settle((status.st_dev, status.st_ino)):
            return stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    if status is None:
        raise missing(path)
    return status


def lstat(path: Path, *, dir_fd: int | None = None) -> posix.stat_result:
    return stat(path, dir_fd=dir_fd, follow_symlinks=False)


def kind(path: Path | int, follow: bool) -> str | None:
    """Asks for no more than `os.path.exists` and its like need."""
    try:
        if isinstance(path, int):
            status: posix.stat_result | None = files.fstat(path)
        elif (place := locate(path)) == "/":
            return "Directory"
        elif is_known(place):
            status = known_status(place)
        else:
            found: str | None = ask("files.kind", path=place, follow=follow)
            return found
    except OSError, ValueError:
        return None
    kinds = {files.REGULAR: "File", files.FOLDER: "Directory"}
    return None if status is None else kinds.get(status.st_mode & files.FORMAT, "Other")


def exists(path: Path | int) -> bool:
    return kind(path, True) is not None


def lexists(path: Path) -> bool:
    return kind(path, False) is not None


def isfile(path: Path | int) -> bool:
    return kind(path, True) == "File"


def isdir(s: Path | int) -> bool:
    return kind(s, True) == "Directory"


def islink(path: Path) -> bool:
    return kind(path, False) == "Symlink"


def realpath(filename: Path, *, strict: object = False) -> Any:
    """One round trip, in the place of one for each name on the way."""
    place = locate(filename) or getcwd()
    if strict:
        try:
            stat(place)
        except FileNotFoundError:
            if strict is True:
                raise
    if is_code(place) or place in DEVICES:
        return like(filename, __import__("posixpath").normpath(place))
    return like(filename, ask("files.resolve", filename, path=place))


def access(
    path: Path, mode: int, *, dir_fd: int | None = None, effective_ids: bool = False, follow_symlinks: bool = True
) -> bool:
    if is_known(place := locate(path, dir_fd)):
        return (status := known_status(place)) is not None and status.st_mode & mode == mode
    try:
        rights = ask("files.access", path=place, follow=bool(follow_symlinks))
    except OSError:
        return False
    return rights is not None and not mode & ~(4 * rights["readable"] | 2 * rights["writable"] | rights["executable"])


def readlink(path: Path, *, dir_fd: int | None = None) -> Any:
    place = locate(path, dir_fd)
    if is_known(place):
        stat(path)
    elif (target := ask("files.readlink", path, path=place)) is not None:
        return like(path, target)
    raise error(errno.EINVAL, posix.fspath(path))


def listing(path: Path | int) -> Iterable[tuple[str, str | None]]:
    if not is_code(place := locate(path)):
        return list(ask("files.list", path, path=place))
    found = ask("code.list", path, path=place)
    return [(name, "Directory") for name in found["folders"]] + [(name, "File") for name in found["files"]]


def listdir(path: Path | int | None = None) -> list[Any]:
    return [like(path, name) for name, _ in listing("." if path is None else path)]


class DirEntry:
    def __init__(self, folder: Path | int, name: str, kind: str | None) -> None:
        start = "" if isinstance(folder, int) else text(folder)
        self.name = like(folder, name)
        self.path = like(folder, start + name if start.endswith("/") or not start else f"{start}/{name}")
        self._place, self._kind = f"{locate(folder).rstrip('/')}/{name}", kind
        self._statuses: dict[bool, posix.stat_result] = {}

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def __class_getitem__(cls, _item: object) -> type[Self]:
        return cls

    def stat(self, *, follow_symlinks: bool = True) -> posix.stat_result:
        follow = bool(follow_symlinks) and self.is_symlink()
        if follow not in self._statuses:
            self._statuses[follow] = stat(self._place, follow_symlinks=follow)
        return self._statuses[follow]

    def _is(self, wanted: str, follow: bool) -> bool:
        return (kind(self._place, True) if follow and self.is_symlink() else self._kind) == wanted

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is("Directory", follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is("File", follow_symlinks)

    def is_symlink(self) -> bool:
        return self._kind == "Symlink"

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino


class Scan:
    def __init__(self, entries: list[DirEntry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DirEntry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def scandir(path: Path | int | None = None) -> Scan:
    folder = "." if path is None else path
    return Scan([DirEntry(folder, name, kind) for name, kind in listing(folder)])


class Usage(statvfs_result):
    @property
    def f_flag(self) -> Any:
        from playbox.host import refuse

        refuse("it read a file system's flags from `os.statvfs`, which sandboxed Python does not have")


def statvfs(path: Path | int) -> statvfs_result:
    usage = ask("files.measure", path, path=locate(path))
    names = "block_size fragment_size blocks blocks_free blocks_available inodes inodes_free inodes_available"
    return Usage._make([*(usage[name] for name in names.split()), 0, 255])


def listxattr(path: Path | int | None = None, *, follow_symlinks: bool = True) -> list[str]:
    if is_known(place := locate("." if path is None else path)):
        return []
    return list(ask("files.list_attributes", path, path=place, follow=bool(follow_symlinks)))


def getxattr(path: Path | int, attribute: Path, *, follow_symlinks: bool = True) -> bytes:
    fields = {"path": locate(path), "follow": bool(follow_symlinks), "name": text(attribute)}
    return exchange("files.get_attribute", path, **fields)[1]


def getcwd() -> str:
    return chosen_directory() or str(ask("system.directory"))


def getcwdb() -> bytes:
    return getcwd().encode(errors="surrogateescape")


def chdir(path: Path | int) -> None:
    place = locate(path)
    if not access(f"{place}/" if place else place, 1):
        is_folder = stat(path).st_mode & files.FORMAT == files.FOLDER
        raise error(errno.EACCES if is_folder else errno.ENOTDIR, path)
    Chosen.directory, Chosen.postponed = realpath(place), None
