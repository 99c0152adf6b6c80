"""Signals, with Linux's numbers. Only those that the module raises itself arrive."""

from time import monotonic as _monotonic

from playbox.machine import clock as _clock

SIG_DFL, SIG_IGN, NSIG, ITIMER_REAL = _clock.DEFAULT, _clock.IGNORE, 65, 0

_NAMES = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG
XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""
globals().update({f"SIG{name}": number for number, name in enumerate(_NAMES.split(), 1)})

raise_signal = _clock.raise_signal


def default_int_handler(_number: int, _frame: object, /) -> None:
    raise KeyboardInterrupt


def getsignal(number: int, /) -> object:
    return _clock.handlers.get(number, SIG_DFL)


def signal(number: int, handler: object, /) -> object:
    if not callable(handler) and handler not in (SIG_DFL, SIG_IGN):
        raise TypeError("signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object")
    before, _clock.handlers[number] = getsignal(number), handler
    return before


def getitimer(_which: int, /) -> tuple[float, float]:
    due = _clock.Alarm.due
    return 0.0 if due is None else max(due - _monotonic(), 0.0), _clock.Alarm.interval


def setitimer(which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
    before = getitimer(which)
    _clock.Alarm.due, _clock.Alarm.interval = _monotonic() + seconds if seconds else None, interval
    return before


def alarm(seconds: int, /) -> int:
    return round(setitimer(ITIMER_REAL, seconds)[0])


def siginterrupt(_number: int, _flag: bool, /) -> None:
    pass


def set_wakeup_fd(_fd: int, /, *, warn_on_full_buffer: bool = True) -> int:
    return -1


def valid_signals() -> set[int]:
    return set(range(1, len(_NAMES.split()) + 1))


_clock.handlers.update({2: default_int_handler, 13: SIG_IGN})
