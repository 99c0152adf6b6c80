"""The functions of `os` that change what is at a path."""

import errno

from playbox.machine import files, looking
from playbox.machine.calls import Chosen, Path, ask, exchange, locate, text
from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NODES = {0o010000: "Fifo", 0o020000: "CharacterDevice", 0o060000: "BlockDevice"}
UNCHANGED_IDS = (-1, 2**32 - 1)


def change(name: str, about: object, /, **fields: Any) -> None:
    files.disturb()
    ask(name, about, **fields)


def umask(mask: int, /) -> int:
    before = ask("system.umask") if Chosen.umask is None else Chosen.umask
    Chosen.umask = mask & 0o777
    return before


def mkdir(path: Path, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    ask("files.make_folder", path, path=locate(path, dir_fd), mode=mode & 0o7777, umask=Chosen.umask)


def rmdir(path: Path, *, dir_fd: int | None = None) -> None:
    change("files.remove", path, path=locate(path, dir_fd), is_folder=True)


def unlink(path: Path, *, dir_fd: int | None = None) -> None:
    change("files.remove", path, path=locate(path, dir_fd), is_folder=False)


def rename(src: Path, dst: Path, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
    old, new = locate(src, src_dir_fd), locate(dst, dst_dir_fd)
    files.disturb()
    was_copied = ask("files.rename", (src, dst), path=old, to=new)
    if Chosen.directory is not None and f"{Chosen.directory}/".startswith(f"{old}/"):
        Chosen.directory = new + Chosen.directory.removeprefix(old)
    for file in files.opened:
        if file.path == old or file.path.startswith(f"{old}/"):
            file.path = new + file.path.removeprefix(old)
            # What is still to be written must reach the copy.
            if was_copied and file.handle is not None:
                file.reconnect()


def symlink(src: Path, dst: Path, target_is_directory: bool = False, *, dir_fd: int | None = None) -> None:
    ask("files.symlink", (src, dst), path=locate(dst, dir_fd), target=text(src))


def link(
    src: Path, dst: Path, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None, follow_symlinks: bool = False
) -> None:
    target = locate(src, src_dir_fd)
    target = looking.realpath(target) if follow_symlinks else target
    ask("files.hard_link", (src, dst), path=locate(dst, dst_dir_fd), target=target)


def mknod(path: Path, mode: int = 0o600, device: int = 0, *, dir_fd: int | None = None) -> None:
    if mode & files.FORMAT in (0, files.REGULAR):
        flags = files.O_WRONLY | files.O_CREAT | files.O_EXCL
        return files.descriptors.close(files.open(path, flags, mode, dir_fd=dir_fd))
    if mode & files.FORMAT not in NODES:
        raise error(errno.EINVAL)
    umask(mask := umask(0))
    fields = {"kind": NODES[mode & files.FORMAT], "mode": mode & 0o7777 & ~mask, "device": device}
    ask("files.make_node", path=locate(path, dir_fd), **fields)


def mkfifo(path: Path, mode: int = 0o666, *, dir_fd: int | None = None) -> None:
    mknod(path, mode & 0o7777 | files.FIFO, dir_fd=dir_fd)


def update(path: Path | int, dir_fd: int | None, follow: bool, **attributes: object) -> None:
    change("files.update", path, path=locate(path, dir_fd), follow=bool(follow), attributes=attributes)


def chmod(path: Path | int, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    if not follow_symlinks and looking.islink(locate(path, dir_fd)):
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    update(path, dir_fd, follow_symlinks, mode=mode.__index__() & 0o7777)


def chown(path: Path | int, uid: int, gid: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    for name, number in (("uid", uid), ("gid", gid)):
        if not hasattr(number, "__index__"):
            raise TypeError(f"{name} should be integer, not {type(number).__name__}")
    owner, group = (None if number in UNCHANGED_IDS else str(int(number)) for number in (uid, gid))
    update(path, dir_fd, follow_symlinks, owner=owner, group=group)


def lchown(path: Path, uid: int, gid: int) -> None:
    chown(path, uid, gid, follow_symlinks=False)


def utime(
    path: Path | int,
    times: tuple[float, float] | None = None,
    *,
    ns: tuple[int, int] | None = None,
    dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    if times is not None and ns is not None:
        raise ValueError("utime: you may specify either 'times' or 'ns' but not both")
    files.settle()
    if times is not None:
        moments = [(int(time // 1), int(time % 1 * 1e9)) for time in times]
    elif ns is not None:
        moments = [divmod(time, 10**9) for time in ns]
    else:
        return change("files.touch", path, path=locate(path, dir_fd), follow=bool(follow_symlinks))
    accessed, modified = ({"seconds": seconds, "nanoseconds": rest} for seconds, rest in moments)
    update(path, dir_fd, follow_symlinks, accessed=accessed, modified=modified)


def setxattr(path: Path | int, attribute: Path, value: bytes, flags: int = 0, *, follow_symlinks: bool = True) -> None:
    fields = {"path": locate(path), "follow": bool(follow_symlinks), "name": text(attribute), "flags": flags}
    exchange("files.set_attribute", path, bytes(memoryview(value)), **fields)


def removexattr(path: Path | int, attribute: Path, *, follow_symlinks: bool = True) -> None:
    ask("files.remove_attribute", path, path=locate(path), follow=bool(follow_symlinks), name=text(attribute))
