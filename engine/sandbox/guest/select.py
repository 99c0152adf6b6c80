"""Waiting for sockets, pipes and files."""

import time
from collections.abc import Iterable
from typing import Any

from playbox.machine import descriptors
from playbox.net.line import Line, receive

error = OSError
PIPE_BUF = 4096
POLLIN, POLLPRI, POLLOUT, POLLERR, POLLHUP, POLLNVAL = 1, 2, 4, 8, 16, 32

# Sockets and pipes are waited for by different calls, which take turns of this many seconds.
_TURN = 0.05


def _number(file: Any) -> int:
    if not isinstance(file, int) and not hasattr(file, "fileno"):
        raise TypeError("argument must be an int, or have a fileno() method.")
    number: int = file if isinstance(file, int) else file.fileno()
    if number < 0:
        raise ValueError(f"file descriptor cannot be a negative integer ({number})")
    return number


def _wait(readers: list[int], writers: list[int], timeout: float | None) -> tuple[list[int], list[int]]:
    lines = {number: line for number in readers + writers if isinstance(line := descriptors.get(number), Line)}
    if not lines:
        return descriptors.wait(readers, writers, timeout)
    others = [[number for number in numbers if number not in lines] for numbers in (readers, writers)]
    awaited = {number: lines[number] for number in readers if number in lines}
    deadline = None if timeout is None else time.monotonic() + timeout
    while True:
        readable, writable = descriptors.wait(others[0], others[1], 0) if any(others) else ([], [])
        writable += [number for number in writers if number in lines]
        left = None if deadline is None else max(deadline - time.monotonic(), 0)
        if awaited and not any(line.has_arrived() for line in awaited.values()):
            turn = min(_TURN, _TURN if left is None else left) if any(others) else left
            receive(list(awaited.values()), 0 if readable or writable else turn)
        readable += [number for number, line in awaited.items() if line.has_arrived()]
        if readable or writable or left == 0 or not any(others):
            return readable, writable


def select(
    readers: Iterable[Any], writers: Iterable[Any], _urgent: Iterable[Any], timeout: float | None = None, /
) -> tuple[list[Any], list[Any], list[Any]]:
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    readers, writers = list(readers), list(writers)
    readable, writable = _wait(list(map(_number, readers)), list(map(_number, writers)), timeout)
    return [it for it in readers if _number(it) in readable], [it for it in writers if _number(it) in writable], []


class poll:
    def __init__(self) -> None:
        self._events: dict[int, int] = {}

    def register(self, file: Any, events: int = POLLIN | POLLPRI | POLLOUT) -> None:
        self._events[_number(file)] = events

    def modify(self, file: Any, events: int) -> None:
        if _number(file) not in self._events:
            raise FileNotFoundError(2, "No such file or directory")
        self.register(file, events)

    def unregister(self, file: Any) -> None:
        del self._events[_number(file)]

    def poll(self, timeout: float | None = None) -> list[tuple[int, int]]:
        if not self._events and timeout == 0:
            return []
        wanted = [[number for number, events in self._events.items() if events & event] for event in (POLLIN, POLLOUT)]
        readable, writable = _wait(wanted[0], wanted[1], None if timeout is None or timeout < 0 else timeout / 1000)
        ready = ((number, POLLIN * (number in readable) | POLLOUT * (number in writable)) for number in self._events)
        return [(number, events) for number, events in ready if events]
