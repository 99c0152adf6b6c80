"""A connection on the task's machine, with what has arrived on it and not been read."""

import errno
import math
import os
from collections.abc import Sequence
from typing import Any

from playbox.host import exchange
from playbox.machine import descriptors


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def plain(number: int | None, message: str) -> OSError:
    """The machine's error, without what it says of the attempt."""
    if number == errno.ETIMEDOUT:
        return TimeoutError("timed out")
    return OSError(number, message.partition(": ")[2] or message)


def ask(name: str, body: bytes = b"", /, **fields: object) -> tuple[Any, bytes]:
    try:
        return exchange(name, body, **fields)
    except OSError as error:
        raise plain(error.errno, error.strerror or "") from None


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else math.ceil(min(seconds, 1e9) * 1000)


class Line(descriptors.Description):
    def __init__(self, family: int, protocol: int) -> None:
        super().__init__()
        self.family, self.protocol = family, protocol
        self.handle: int | None = None
        self.local: Any = None
        self.peer: Any = None
        self.is_bound = False
        self.options: dict[tuple[int, int], Any] = {}
        self.unread = bytearray()
        # How the stream ended, as the engine says it: `End`, `Cut`, `{"Failed": ...}` or `{"Refused": ...}`.
        self.ending: Any = None
        self.is_finished = False

    def connect(self, to: object, timeout: float | None) -> None:
        opened, _ = ask("net.connect", to=to, timeout=milliseconds(timeout or None))
        self.handle, self.local = opened["socket"], opened["local"]

    def send(self, data: bytes, timeout: float | None, then: str = "nothing") -> int:
        if self.handle is None or self.is_finished:
            raise failure(errno.EPIPE)
        # The engine takes it all, so a socket that does not block has no limit.
        ask("net.send", data, socket=self.handle, timeout=milliseconds(timeout or None), then=then)
        return len(data)

    def finish(self, timeout: float | None) -> None:
        if not self.is_finished:
            self.send(b"", timeout, "finish")
        self.is_finished = True

    def has_arrived(self) -> bool:
        return bool(self.unread) or self.ending is not None or self.handle is None

    def take(self, size: int, timeout: float | None, peek: bool = False) -> bytes:
        """It is empty at the end."""
        if self.handle is None:
            raise failure(errno.ENOTCONN)
        if size and not self.has_arrived():
            receive([self], timeout)
            if not self.has_arrived():
                raise failure(errno.EAGAIN) if timeout == 0 else TimeoutError("timed out")
        if size and not self.unread and type(self.ending) is dict and (error := self.ending.get("Failed")):
            # A system reports such an error once.
            self.ending = "Cut"
            raise plain(error["code"], error["message"])
        data = bytes(self.unread[:size])
        if not peek:
            del self.unread[:size]
        return data

    def read(self, size: int) -> bytes:
        return self.take(size, None if self.is_blocking else 0)

    def write(self, data: bytes) -> int:
        return self.send(bytes(data), None)

    def is_ready(self, writing: bool, timeout: float | None) -> bool:
        if not writing and not self.has_arrived():
            receive([self], timeout)
        return writing or self.has_arrived()

    def close(self) -> None:
        handle, self.handle = self.handle, None
        if handle is not None:
            ask("net.send", socket=handle, timeout=30_000, then="close")


def receive(lines: Sequence[Line], timeout: float | None) -> None:
    """Waits for something to arrive on any of them."""
    by_handle = {line.handle: line for line in lines}
    arrivals, body = ask("net.receive", sockets=list(by_handle), timeout=milliseconds(timeout))
    start = 0
    for handle, arrival in arrivals:
        if type(arrival) is int:
            by_handle[handle].unread += memoryview(body)[start : start + arrival]
            start += arrival
        else:
            by_handle[handle].ending = arrival
