"""Local time in the machine's zone, sleep, and the signals that a module sends itself."""

import time

from playbox.host import refuse
from playbox.machine import files, threads, variables
from playbox.machine.calls import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SIGALRM = 14
DEFAULT, IGNORE = 0, 1
HALF_YEAR = 183 * 24 * 60 * 60

pause, format_time = time.sleep, time.strftime
handlers: dict[int, Any] = {}


class Alarm:
    due: float | None = None
    interval = 0.0


def raise_signal(signalnum: int, /) -> None:
    handler = handlers.get(signalnum, DEFAULT)
    if handler == DEFAULT:
        refuse(f"it was ended by signal {int(signalnum)}")
    if handler != IGNORE:
        handler(signalnum, None)


def ring() -> None:
    """An alarm is heard when the module sleeps or waits for a program."""
    if Alarm.due is not None and Alarm.due <= time.monotonic():
        Alarm.due = time.monotonic() + Alarm.interval if Alarm.interval else None
        raise_signal(SIGALRM)


def shortened(timeout: float | None) -> float | None:
    """A wait ends early for an alarm or a timer."""
    ends = [max(due - time.monotonic(), 0) for due in (Alarm.due, threads.next_timer()) if due is not None]
    return min(ends + ([] if timeout is None else [timeout]), default=None)


def sleep(seconds: float, /) -> None:
    from playbox.machine import children

    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    deadline = time.monotonic() + seconds
    threads.note_sleep()
    while True:
        threads.run_due()
        ring()
        if (left := deadline - time.monotonic()) <= 0:
            return children.catch_up()
        files.disturb()
        pause(shortened(left) or 0)


def zone_at(seconds: float) -> tuple[int, bool, str]:
    """The offset from UTC, whether it is summer time, and the zone's abbreviation."""
    offset, is_summer, name = ask("system.offset", seconds=int(seconds // 1), zone=variables.get("TZ"))
    return offset, is_summer, name


def localtime(seconds: float | None = None, /) -> time.struct_time:
    seconds = time.time() if seconds is None else seconds
    offset, is_summer, name = zone_at(seconds)
    return time.struct_time((*time.gmtime(seconds // 1 + offset)[:8], int(is_summer), name, offset))


def seasons(seconds: float) -> list[tuple[int, bool, str]]:
    """The zone in winter and in summer, which are the same if it has no summer time."""
    january = in_utc((time.gmtime(seconds).tm_year, 1, 1, 0, 0, 0))
    return sorted((zone_at(january), zone_at(january + HALF_YEAR)), key=lambda zone: zone[0])


def in_utc(fields: Any) -> int:
    year, month = divmod(fields[0] * 12 + fields[1] - 3, 12)
    days = year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + fields[2] - 719469
    return int(((days * 24 + fields[3]) * 60 + fields[4]) * 60 + fields[5])


def mktime(fields: Any, /) -> float:
    wall = in_utc(fields)
    offset, is_summer, _ = zone_at(wall - zone_at(wall - 24 * 60 * 60)[0])
    if zone_at(wall - offset)[0] != offset:
        # The clocks jumped over this time.
        offset = zone_at(wall - offset)[0]
    if fields[8] >= 0 and bool(fields[8]) != is_summer:
        winter, summer = seasons(wall)
        offset = offset if winter == summer else (summer if fields[8] else winter)[0]
    return float(wall - offset)


def strftime(format: str, fields: Any = None, /) -> str:
    fields = localtime() if fields is None else fields

    def zone() -> tuple[int, str]:
        if getattr(fields, "tm_zone", None) is not None:
            return fields.tm_gmtoff or 0, fields.tm_zone
        return 0, "" if fields[8] < 0 else seasons(time.time())[fields[8] > 0][2]

    def expand(letter: str) -> str:
        if letter == "Z":
            return zone()[1]
        if letter == "s":
            return str(int(mktime(fields)))
        if letter == "z":
            offset = zone()[0]
            return (
                ""
                if fields[8] < 0
                else f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}"
            )
        hour = fields[3] if letter == "k" else (fields[3] + 11) % 12 + 1
        return ("am", "pm")[fields[3] >= 12] if letter == "P" else f"{hour:2}"

    # The C library here has no zones, and lacks three of glibc's letters.
    pieces = format.split("%%")
    for letter in "ZzsklP":
        if f"%{letter}" in format:
            pieces = [piece.replace(f"%{letter}", expand(letter)) for piece in pieces]
    return format_time("%%".join(pieces), tuple(fields))


def of_zone(name: str) -> object:
    if name not in ("timezone", "altzone", "daylight", "tzname"):
        raise AttributeError(f"module 'time' has no attribute {name!r}")
    winter, summer = seasons(time.time())
    values = {"timezone": -winter[0], "altzone": -summer[0], "daylight": int(winter[0] != summer[0])}
    return values.get(name, (winter[2], summer[2]))


def install() -> None:
    asctime = time.asctime
    functions: dict[str, Any] = {
        "sleep": sleep,
        "localtime": localtime,
        "mktime": mktime,
        "strftime": strftime,
        "ctime": lambda seconds=None: asctime(localtime(seconds)),
        "asctime": lambda fields=None: asctime(localtime() if fields is None else fields),
        "tzset": lambda: None,
    }
    for name in ("timezone", "altzone", "daylight", "tzname"):
        vars(time).pop(name, None)
    vars(time).update({name: staticmethod(function) for name, function in functions.items()}, __getattr__=of_zone)
