"""Programs that run on the machine, and the pipes that lead to them. A pipe's bytes pass through the module."""

import errno

from playbox.host import refuse
from playbox.machine import clock, descriptors, files, threads
from playbox.machine.calls import ask, exchange
from playbox.machine.descriptors import O_RDONLY, O_WRONLY, Description, Device
from playbox.machine.errors import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SIGPIPE = 13
LONGEST_WAIT = 60.0
# Several programs are watched in turn, each for this many seconds.
TURN = 0.02

# Until each is waited for, by its id.
children: dict[int, Child] = {}


class Pipe:
    def __init__(self) -> None:
        self.bytes = bytearray()
        self.has_reader = self.has_writer = True

    def take(self, size: int) -> bytes:
        taken = bytes(self.bytes[:size])
        del self.bytes[:size]
        return taken


class Reader(Description):
    flags, mode = O_RDONLY, 0o010600

    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe

    def is_ready(self, writing: bool, timeout: float | None) -> bool:
        return not writing and (bool(self.pipe.bytes) or not self.pipe.has_writer)

    def read(self, size: int, /) -> bytes:
        while size and not self.is_ready(False, 0):
            advance(None if self.is_blocking else 0)
            if not self.is_blocking and not self.is_ready(False, 0):
                raise error(errno.EAGAIN)
        return self.pipe.take(size)

    def close(self) -> None:
        self.pipe.has_reader = False


class Writer(Description):
    flags, mode = O_WRONLY, 0o010600

    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe

    def is_ready(self, writing: bool, timeout: float | None) -> bool:
        return writing

    def write(self, data: bytes, /) -> int:
        if not self.pipe.has_reader:
            raise error(errno.EPIPE)
        self.pipe.bytes += data
        self.pass_on()
        return len(data)

    def close(self) -> None:
        self.pipe.has_writer = False
        self.pass_on()

    def pass_on(self) -> None:
        for child in running():
            if isinstance(child.input, Reader) and child.input.pipe is self.pipe:
                child.feed()


def pipe() -> tuple[int, int]:
    shared = Pipe()
    return descriptors.add(Reader(shared)), descriptors.add(Writer(shared))


class Child:
    """If its caller `is_waiting` for its end anyway, it starts only with that wait, and so takes one round trip."""

    def __init__(self, command: dict[str, Any], streams: list[Description], names: Any, is_waiting: bool) -> None:
        self.command, self.names, self.is_waiting = command, names, is_waiting
        self.input, self.output, self.errors = self.streams = streams
        self.handle: int | None = None
        self.status: int | None = None
        self.has_all_input = False
        # No process of Linux has so high an id.
        self.pid = max([1 << 23, *children]) + 1
        if not isinstance(self.input, (Reader, Device, files.File)):
            refuse("it gave a program a socket as its input, which sandboxed Python cannot do")
        for stream in streams:
            stream.holders += 1
        if not is_waiting:
            self.start(0)
        children[self.pid] = self

    def next_input(self) -> bytes:
        if isinstance(self.input, Reader):
            data = self.input.pipe.take(files.LARGEST_PIECE)
            self.has_all_input = not self.input.pipe.has_writer and not self.input.pipe.bytes
        else:
            data = self.input.read(files.LARGEST_PIECE)
            self.has_all_input = not data
        return data

    def feed(self) -> None:
        while self.handle is not None and self.status is None and not self.has_all_input:
            if not (data := self.next_input()) and not self.has_all_input:
                return
            try:
                exchange("process.write", None, data, child=self.handle, close=self.has_all_input)
            except BrokenPipeError:
                self.has_all_input = True

    def start(self, patience: float) -> None:
        files.disturb()
        data, due = self.next_input(), [file for file in files.opened if file.is_to_empty]
        fields = {"input_ends": self.has_all_input, "merges_errors": self.output is self.errors, **self.command}
        fields["discards"] = [isinstance(stream, Device) for stream in (self.output, self.errors)]
        is_fed = self.has_all_input or (isinstance(self.input, Reader) and not self.input.pipe.bytes)
        fields |= {"patience": milliseconds(patience * is_fed), "truncate": [file.handle for file in due]}
        try:
            answer = exchange("process.start", self.names[0], data, **fields)
        except OSError as failure:
            self.end(127)
            # Python names the folder when that is what is wrong.
            if self.names[1] is not None and not __import__("os").access(f"{fields['directory']}/", 1):
                failure.filename = self.names[1]
            raise
        finally:
            for file in due:
                file.is_to_empty = False
        self.handle = answer[0]["child"]
        self.pid = self.pid if self.is_waiting else answer[0]["pid"]
        self.take(*answer)
        self.feed()

    def watch(self, patience: float) -> None:
        if self.handle is None:
            return self.start(patience)
        files.disturb()
        fields = {"child": self.handle, "patience": milliseconds(patience), "is_eager": not self.is_waiting}
        self.take(*exchange("process.watch", None, **fields))

    def take(self, progress: dict[str, Any], printed: bytes) -> None:
        length = progress["stdout"]
        for stream, data in ((self.output, printed[:length]), (self.errors, printed[length:])):
            try:
                while data:
                    data = data[stream.write(data) :]
            except BrokenPipeError:
                if progress["status"] is None:
                    self.signal(SIGPIPE)
        if progress["status"] is not None:
            self.end(progress["status"])

    def end(self, status: int) -> None:
        self.status = status
        for stream in self.streams:
            stream.let_go()

    def signal(self, number: int) -> None:
        if self.status is None and self.handle is None:
            self.start(0)
        if self.status is None and number:
            ask("process.signal", child=self.handle, signal=int(number))


def milliseconds(seconds: float) -> int:
    return -int(-seconds * 1000 // 1)


def running() -> list[Child]:
    return [child for child in children.values() if child.status is None]


def advance(timeout: float | None) -> None:
    """Lets time pass until something happens, or for at most `timeout`."""
    if threads.run_due():
        return
    timeout = clock.shortened(timeout)
    if not (active := running()):
        if timeout is None:
            refuse("it waits for a pipe that nothing will write to")
        return clock.sleep(timeout)
    longest = LONGEST_WAIT if len(active) == 1 else TURN
    for child in active:
        if child.status is None:
            child.watch(longest if timeout is None else min(timeout, longest))
    clock.ring()


def catch_up() -> None:
    """Takes what programs have printed meanwhile, which may be meant for a file."""
    for child in running():
        if child.status is None:
            child.watch(0)


def waitpid(pid: int, options: int, /) -> tuple[int, int]:
    has_waited = False
    while True:
        if not (awaited := [child for child in children.values() if pid <= 0 or child.pid == pid]):
            raise error(errno.ECHILD)
        for child in awaited:
            if child.status is not None:
                del children[child.pid]
                return child.pid, child.status << 8 if child.status >= 0 else -child.status
        if options & 1 and has_waited:
            return 0, 0
        advance(0 if options & 1 else None)
        has_waited = True


def release_all() -> None:
    """As under Ansible, a program that nothing waited for goes on after its module."""
    catch_up()
    for child in running():
        if isinstance(child.output, files.File) or isinstance(child.errors, files.File):
            name = child.command["arguments"][0]
            refuse(f"it left {name} running with its output going to a file, which sandboxed Python cannot keep up")
        ask("process.release", child=child.handle)
        child.status = 0
