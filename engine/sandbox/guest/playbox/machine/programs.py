"""Finding, starting and signalling programs."""

import errno
import sys

from playbox.host import refuse
from playbox.machine import children, clock, descriptors, looking, system, variables
from playbox.machine.calls import Chosen, Path, ask, locate, text
from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

SYSTEM_FOLDERS = ("/sbin", "/usr/sbin", "/usr/local/sbin")
DEFAULT_PATH = "/bin:/usr/bin"

# These call `Popen`, and do nothing else until the program has ended.
WAITING_CALLERS = {("subprocess", "run"), ("subprocess", "call"), ("ansible.module_utils.basic", "run_command")}


def candidates(name: str, folders: Iterable[Path]) -> list[str]:
    from posixpath import join

    return list(dict.fromkeys(locate(join(text(folder), name)) for folder in folders))


def find(name: str, paths: list[str]) -> list[str]:
    """Those of the paths that are programs."""
    return [path for path, is_one in zip(paths, ask("process.find", name=name, paths=paths), strict=True) if is_one]


def search_path() -> list[str]:
    path = variables.get("PATH")
    return (DEFAULT_PATH if path is None else path).split(":")


def foreseeing(name: Path, folders: list[Path], search: Callable[[], Any]) -> Any:
    """Runs a search for a program, with the answers to all that it will ask fetched at once."""
    paths = candidates(text(name), folders)
    found = find(text(name), paths)
    looking.foreseen.update(dict.fromkeys(map(locate, folders), 0o040755))
    looking.foreseen.update({path: 0o100755 if path in found else None for path in paths})
    try:
        return search()
    finally:
        looking.foreseen.clear()


def patch_which(shutil: Any) -> None:
    search = shutil.which

    def which(cmd: Path, mode: int = 1, path: Path | None = None) -> Any:
        if mode != 1:
            return search(cmd, mode, path)
        folders: list[Any] = [""] if "/" in text(cmd) else search_path() if path is None else text(path).split(":")
        return foreseeing(cmd, folders, lambda: search(cmd, mode, path))

    shutil.which = which


def patch_get_bin_path(process: Any) -> None:
    search = process.get_bin_path

    def get_bin_path(arg: Path, opt_dirs: Sequence[Path] | None = None, *rest: Any, **named: Any) -> Any:
        folders = [folder for folder in (*(opt_dirs or ()), *search_path(), *SYSTEM_FOLDERS) if folder]
        return foreseeing(arg, folders, lambda: search(arg, opt_dirs, *rest, **named))

    process.get_bin_path = get_bin_path


def choose(first: Any, executables: Sequence[bytes]) -> str:
    """The program to ask for. A name is left for the machine to look up, unless the module has another `PATH`."""
    paths = [text(executable) for executable in executables]
    name = paths[0].rpartition("/")[2]
    if text(first).rpartition("/")[2] != name:
        refuse(f"it ran {paths[0]} under the name {text(first)}, which sandboxed Python cannot do")
    if "/" in text(first):
        return paths[0]
    if [path.rpartition("/")[0] for path in paths] == [it.rstrip("/") for it in task_path()]:
        return name
    if not (found := find(name, [locate(path) for path in paths])):
        raise error(errno.ENOENT, first)
    return found[0]


def task_path() -> list[str]:
    return (ask("system.variable", name="PATH") or DEFAULT_PATH).split(":")


def prepared(prepare: Callable[[], object] | None, given: dict[str, str] | None) -> dict[str, Any]:
    """A program's folder, umask and variables. `prepare` is meant for the new process, so its effects are undone."""
    before = Chosen.directory, Chosen.umask, variables.changes.copy(), clock.handlers.copy()
    try:
        if prepare is not None:
            prepare()
        return {"directory": Chosen.directory, "umask": Chosen.umask, **variables.for_program(given)}
    finally:
        Chosen.directory, Chosen.umask, variables.changes, clock.handlers = before


def fork_exec(args: Sequence[Path], executables: Sequence[bytes], _close: bool, kept: Sequence[int], *rest: Any) -> int:
    """What `subprocess` starts a program with."""
    cwd, env, stdin, _, _, stdout, _, stderr, _, _, _, _, _, gid, gids, uid, umask, prepare = rest
    if len(kept) > 1:
        refuse("it passed descriptors to a program with `pass_fds`, which sandboxed Python cannot do")
    if gids is not None or uid not in (None, system.getuid()) or gid not in (None, system.getgid()):
        refuse("it ran a program as another user or group, which sandboxed Python cannot do. Use `become_user`")
    arguments = [choose(args[0], executables), *map(text, args[1:])]
    if any("\0" in argument for argument in arguments):
        raise ValueError("embedded null byte")
    command = prepared(prepare, None if env is None else dict(text(item).split("=", 1) for item in env))
    command["arguments"] = arguments
    if cwd is not None:
        command["directory"] = locate(cwd)
    if umask >= 0:
        command["umask"] = umask
    if command["umask"] == ask("system.umask"):
        command["umask"] = None
    streams = [descriptors.get(usual if fd < 0 else fd) for usual, fd in enumerate((stdin, stdout, stderr))]
    caller = sys._getframe(2).f_back
    is_waiting = (
        caller is not None
        and (caller.f_globals.get("__name__"), caller.f_code.co_name) in WAITING_CALLERS
        # After a timeout, it wants what has been printed so far.
        and caller.f_locals.get("timeout") is None
    )
    return children.Child(command, streams, (args[0], cwd), is_waiting).pid


def shell(command: Path) -> int:
    """This is `os.system`."""
    described = {"arguments": ["/bin/sh", "-c", text(command)], **prepared(None, None)}
    child = children.Child(described, [descriptors.get(fd) for fd in range(3)], ("/bin/sh", None), True)
    return children.waitpid(child.pid, 0)[1]


def kill(pid: int, signal: int, /) -> None:
    if pid in children.children:
        return children.children[pid].signal(signal)
    if pid == system.getpid():
        return clock.raise_signal(signal) if signal else None
    import subprocess

    # Another's process is reached by a program, so that it takes a grant.
    try:
        done = subprocess.run(
            ["kill", f"-{int(signal)}", "--", str(pid)],
            capture_output=True,
            check=False,
            env={"LC_ALL": "C", "PATH": ":".join(task_path())},
        )
    except OSError:
        refuse("it signalled a process that it had not started, which takes the program `kill` on the host")
    if done.returncode:
        raise error(errno.EPERM if b"not permitted" in done.stderr else errno.ESRCH)


def killpg(pgid: int, signal: int, /) -> None:
    child = children.children.get(pgid)
    if child is None:
        return kill(-pgid, signal)
    if child.status is None:
        ask("process.signal", child=child.handle, signal=-int(signal))


def waitstatus_to_exitcode(status: int) -> int:
    return -(status & 0x7F) or status >> 8
