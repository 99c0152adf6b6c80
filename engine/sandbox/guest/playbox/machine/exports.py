"""Fills `posix`, and so `os`, with what Linux's has."""

import errno
import posix
import sys

from playbox.machine import changing, children, descriptors, files, looking, programs, system
from playbox.machine.errors import error, strerror

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

CONSTANTS = {
    **{name: value for name, value in vars(descriptors).items() if name.startswith("O_")},
    **dict(O_NOCTTY=0o400, O_NDELAY=0o4000, O_DSYNC=0o10000, O_SYNC=0o4010000, O_RSYNC=0o4010000, O_NOATIME=0o1000000),
    **dict(
        O_LARGEFILE=0, F_OK=0, X_OK=1, W_OK=2, R_OK=4, WNOHANG=1, WUNTRACED=2, WCONTINUED=8, ST_RDONLY=1, ST_NOSUID=2
    ),
    **dict(XATTR_CREATE=1, XATTR_REPLACE=2, XATTR_SIZE_MAX=65536, EX_OK=0),
}

BY_MODULE = {
    changing: "chmod chown lchown link mkdir mkfifo mknod removexattr rename rmdir setxattr symlink umask unlink utime",
    children: "pipe waitpid",
    descriptors: "close",
    files: "closerange copy_file_range dup dup2 fstat fsync ftruncate get_blocking lseek open pread pwrite read "
    "set_blocking truncate write",
    looking: "access chdir getcwd getcwdb getxattr listdir listxattr lstat readlink scandir stat statvfs",
    programs: "kill killpg waitstatus_to_exitcode",
    system: "cpu_count getgid getgrouplist getgroups getlogin getpid getuid uname",
}
SYNONYMS = dict(remove="unlink", replace="rename", fchmod="chmod", fchown="chown", fchdir="chdir", fdatasync="fsync")
SYNONYMS |= dict(fstatvfs="statvfs", geteuid="getuid", getegid="getgid", getpgrp="getpid")

IMPOSSIBLE = (
    "chroot execv execve fork forkpty getloadavg getpriority initgroups lockf nice openpty setgroups setpriority sync"
)
# WASI's own would act on descriptors and paths that it does not have.
ABSENT = "posix_fadvise posix_fallocate preadv pwritev readinto readv writev pathconf fpathconf O_EXEC O_SEARCH"


def no_terminal(*_: object) -> NoReturn:
    raise error(errno.ENOTTY)


def leave_at_once(status: int) -> NoReturn:
    raise SystemExit(status)


def sysconf(name: str | int, /) -> int:
    if name in ("SC_NPROCESSORS_ONLN", "SC_NPROCESSORS_CONF"):
        return system.cpu_count()
    fixed: dict[str | int, int] = {"SC_CLK_TCK": 100, "SC_OPEN_MAX": 1024, "SC_IOV_MAX": 1024}
    return fixed.get(name) or system.impossible(f"os.sysconf({name!r})")()


def others() -> dict[str, Any]:
    return {
        "system": programs.shell,
        "strerror": strerror,
        "sysconf": sysconf,
        "_exit": leave_at_once,
        "pipe2": lambda flags: children.pipe(),
        "wait": lambda: children.waitpid(-1, 0),
        "getppid": lambda: 1,
        # Each program has a session of its own already.
        "getpgid": lambda pid: pid or system.getpid(),
        "setsid": lambda: None,
        "setpgrp": lambda: None,
        "setpgid": lambda pid, group: None,
        "register_at_fork": lambda **_: None,
        "getresuid": lambda: (system.getuid(),) * 3,
        "getresgid": lambda: (system.getgid(),) * 3,
        "isatty": lambda fd: False,
        "device_encoding": lambda fd: None,
        "get_terminal_size": no_terminal,
        "ttyname": no_terminal,
        "get_inheritable": lambda fd: fd < 3,
        "set_inheritable": lambda fd, inheritable: None,
        "major": lambda device: device >> 8 & 0xFFF | device >> 32 & 0xFFFFF000,
        "minor": lambda device: device & 0xFF | device >> 12 & 0xFFFFFF00,
        "makedev": lambda major, minor: (major & 0xFFF) << 8 | major >> 12 << 44 | minor & 0xFF | minor >> 8 << 20,
        "WIFEXITED": lambda status: not status & 0x7F,
        "WEXITSTATUS": lambda status: status >> 8 & 0xFF,
        "WIFSIGNALED": lambda status: bool(status & 0x7F),
        "WTERMSIG": lambda status: status & 0x7F,
        "WIFSTOPPED": lambda status: False,
        "WSTOPSIG": lambda status: status >> 8 & 0xFF,
        "WCOREDUMP": lambda status: False,
    }


def install() -> None:
    functions = {name: getattr(module, name) for module, names in BY_MODULE.items() for name in names.split()}
    functions |= {name: functions[other] for name, other in SYNONYMS.items()}
    functions |= {name: system.impossible(f"os.{name}") for name in IMPOSSIBLE.split()}
    for kind, current in (("uid", system.getuid), ("gid", system.getgid)):
        functions |= {name + kind: system.keeping(current, name + kind) for name in ("set", "sete", "setre", "setres")}
    # Like the functions that they replace, these do not become methods in a class.
    exported: dict[str, Any] = {name: staticmethod(function) for name, function in (functions | others()).items()}
    exported |= CONSTANTS
    exported |= dict(DirEntry=looking.DirEntry, statvfs_result=looking.statvfs_result, uname_result=system.uname_result)
    import os

    for module in (posix, os):
        for name in ABSENT.split():
            vars(module).pop(name, None)
        vars(module).update(exported)
    os.__all__[:] = [name for name in dict.fromkeys([*os.__all__, *exported]) if name in vars(os)]
    vars(os).update(
        process_cpu_count=os.cpu_count,
        supports_dir_fd=set(),
        supports_effective_ids={os.access},
        supports_fd={os.chdir, os.chmod, os.chown, os.listdir, os.scandir, os.stat, os.statvfs, os.truncate, os.utime},
        supports_follow_symlinks={os.access, os.chown, os.link, os.stat, os.utime},
    )
    for name in ("exists", "lexists", "isfile", "isdir", "islink"):
        for module in (os.path, sys.modules["genericpath"]):
            setattr(module, name, getattr(looking, name))
    vars(os.path).update(realpath=looking.realpath)
