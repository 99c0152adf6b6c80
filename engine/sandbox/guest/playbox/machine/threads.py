"""Threads, in an interpreter that has only one.

A thread runs from its start to its end, once the one that started it waits for something. That is an order that real
threads could have taken. Threads that must take turns with each other cannot run so, and end the task.
"""

from time import monotonic

from playbox.host import refuse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

# A thread that has waited in vain this often is taken to be waiting for the one that it interrupted.
MOST_PAUSES = 5


class Handle:
    """One thread, as `threading` asks after it."""

    def __init__(self) -> None:
        self.ident, self.pauses, self.has_ended = 0, 0, False
        self.thread: Any = None
        self.due: float | None = None

    def is_done(self) -> bool:
        # Asking again and again is a way to wait.
        if self in pending and self.due is None:
            run(self)
        return self.has_ended

    def join(self, timeout: float | None = None) -> None:
        wait_until(self.is_done, timeout)

    def _set_done(self) -> None:
        self.has_ended = True


pending: list[Handle] = []
under_way: list[Handle] = []


def stuck() -> NoReturn:
    refuse("its threads wait for one another, and sandboxed Python runs one after another. Use `--allow-python`")


def run(handle: Handle) -> None:
    pending.remove(handle)
    if handle.due is not None:
        handle.thread.interval = 0
    under_way.append(handle)
    try:
        handle.thread._bootstrap()
    finally:
        under_way.pop().has_ended = True


def timers() -> list[Handle]:
    return [handle for handle in pending if handle.due is not None and not handle.thread.finished.is_set()]


def next_timer() -> float | None:
    return min((handle.due or 0 for handle in timers()), default=None)


def run_due() -> bool:
    """Runs one thread that could run now, and says whether there was any."""
    early = [handle for handle in timers() if (handle.due or 0) > monotonic()]
    handle = next((handle for handle in pending if handle not in early), None)
    if handle is not None:
        run(handle)
    return handle is not None


def note_pause() -> None:
    if under_way and under_way[-1].due is None:
        under_way[-1].pauses += 1
        if under_way[-1].pauses > MOST_PAUSES:
            stuck()


def note_sleep() -> None:
    if under_way and under_way[-1].thread.daemon:
        note_pause()


def wait_until(is_over: Callable[[], bool], timeout: float | None) -> bool:
    from playbox.machine import clock

    deadline = None if timeout is None else monotonic() + timeout
    while not is_over():
        left = None if deadline is None else deadline - monotonic()
        if run_due():
            continue
        if left is not None and left <= 0:
            note_pause()
            return False
        if (left := clock.shortened(left)) is None:
            stuck()
        clock.sleep(left)
    return True


def finish() -> None:
    wait_until(lambda: all(handle.thread.daemon for handle in pending), None)


class Lock:
    def __init__(self) -> None:
        self._is_held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._is_held and not (blocking and wait_until(lambda: not self._is_held, None if timeout < 0 else timeout)):
            return False
        self._is_held = True
        return True

    __enter__ = acquire

    def release(self) -> None:
        if not self._is_held:
            raise RuntimeError("release unlocked lock")
        self._is_held = False

    def __exit__(self, *_: object) -> None:
        self.release()

    def locked(self) -> bool:
        return self._is_held

    def _at_fork_reinit(self) -> None:
        self._is_held = False


def patch_threading(threading: Any) -> None:
    main, numbers = threading.get_ident(), threading._count(1)

    def start(bootstrap: Any, handle: Handle, daemon: bool) -> None:
        thread = handle.thread = bootstrap.__self__
        thread._ident = handle.ident = main + next(numbers)
        if isinstance(thread, threading.Timer) and type(thread).run is threading.Timer.run:
            handle.due = monotonic() + thread.interval
        pending.append(handle)
        thread._started.set()

    vars(threading).update(
        Lock=Lock,
        _allocate_lock=Lock,
        _ThreadHandle=Handle,
        _start_joinable_thread=start,
        get_ident=lambda: under_way[-1].ident if under_way else main,
    )
    threading.local = __import__("_threading_local").local
