"""Describes every file that a host has changed, from the upper folder of its overlay."""

import array
import contextlib
import fcntl
import os
import stat
import struct
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import content
from hosts import Host
from volatile import SCRATCH

Entry = dict[str, str]
GET_FLAGS = 0x80086601
FLAGS = {0x10: "i", 0x20: "a", 0x40: "d", 0x80: "A"}
ACCESS_TAGS = {1: "user", 2: "user", 4: "group", 8: "group", 16: "mask", 32: "other"}
KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link", stat.S_IFIFO: "pipe"}


def access_list(packed: bytes) -> str:
    rules = struct.iter_unpack("<HHi", packed[4:])
    return ",".join(f"{ACCESS_TAGS[tag]}:{'' if who == -1 else who}:{rights}" for tag, rights, who in rules)


def extended_attributes(path: Path) -> Entry:
    entry = {}
    for name in os.listxattr(path, follow_symlinks=False):
        value = os.getxattr(path, name, follow_symlinks=False)
        if name.startswith("system.posix_acl_"):
            entry[f"acl.{name.rpartition('_')[2]}"] = access_list(value)
        elif name == "trusted.overlay.protattr" or not name.startswith("trusted.overlay."):
            entry[f"xattr.{name}"] = value.decode(errors="backslashreplace")
    return entry


def flags(descriptor: int) -> str:
    bits = array.array("l", [0])
    with contextlib.suppress(OSError):
        fcntl.ioctl(descriptor, GET_FLAGS, bits)
    return "".join(letter for bit, letter in FLAGS.items() if bits[0] & bit)


def describe(path: Path, status: os.stat_result) -> Entry:
    kind = KINDS.get(stat.S_IFMT(status.st_mode), "special")
    entry = {"kind": kind, "mode": f"{stat.S_IMODE(status.st_mode):04o}", "owner": f"{status.st_uid}:{status.st_gid}"}
    if kind == "link":
        entry["target"] = os.readlink(path)
    elif kind in ("file", "folder"):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOATIME)
        entry["flags"] = flags(descriptor)
        if kind == "file":
            with open(descriptor, "rb", closefd=False) as file:
                entry["content"] = content.describe(file.read())
        os.close(descriptor)
    return entry | extended_attributes(path)


def times(status: os.stat_result, before: os.stat_result | None, periods: dict[str, float]) -> Entry:
    """A time that something set is given as it is. Of any other, only the pass in which a file was written counts."""
    entry = {}
    for name in ("mtime", "atime"):
        moment = getattr(status, f"st_{name}")
        during = [period for period, start in periods.items() if start <= moment <= time.time()]
        if before and moment == getattr(before, f"st_{name}"):
            continue
        if not during:
            entry[name] = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(moment))
        elif name == "mtime" and stat.S_ISREG(status.st_mode):
            entry[name] = f"during {during[-1]}"
    return entry


def walk(upper: Path, folder: str = "") -> Iterator[tuple[str, os.stat_result]]:
    # A plain listing would change the folder's access time, which a later pass may read.
    descriptor = os.open(f"{upper}{folder}", os.O_RDONLY | os.O_NOATIME)
    children = os.listdir(descriptor)
    os.close(descriptor)
    for name in (f"{folder}/{child}" for child in children):
        if not SCRATCH.search(name):
            # A daemon may remove a file at any moment.
            with contextlib.suppress(FileNotFoundError):
                status = os.lstat(f"{upper}{name}")
                yield name, status
                if stat.S_ISDIR(status.st_mode):
                    yield from walk(upper, name)


def original(host: Host, name: str) -> Path | None:
    return next((path for path in (Path(f"{host.fleet}/base{name}"), Path(name)) if os.path.lexists(path)), None)


def changed(host: Host, periods: dict[str, float]) -> dict[str, Entry]:
    """By path, oldest first. What the overlay copied up but is as it was is left out."""
    entries: dict[str, Entry] = {}
    names_of_inode = defaultdict(list)
    for name, status in sorted(walk(host.upper), key=lambda found: found[1].st_ctime_ns):
        if stat.S_ISCHR(status.st_mode) and status.st_rdev == 0:
            entries[name] = {"kind": "removed"}
            continue
        with contextlib.suppress(FileNotFoundError):
            path, lower = Path(f"{host.upper}{name}"), original(host, name)
            entry, before = describe(path, status), lower.lstat() if lower else None
            if lower and before and entry == describe(lower, before):
                continue
            entries[name] = entry | times(status, before, periods)
            names_of_inode[status.st_ino].append(name)
    for names in names_of_inode.values():
        for name in names if len(names) > 1 else []:
            entries[name]["links"] = " ".join(sorted(names))
    return entries
