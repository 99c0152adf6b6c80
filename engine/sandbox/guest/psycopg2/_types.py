"""The server's text as Python's values. A type that is not listed stays text."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

Reader = Callable[[str], Any]


def _date(text: str) -> date:
    return {"infinity": date.max, "-infinity": date.min}.get(text) or date.fromisoformat(text)


def _timestamp(text: str) -> datetime:
    if text.endswith(" BC"):
        raise ValueError(f"year -{int(text[:4])} is out of range")
    return {"infinity": datetime.max, "-infinity": datetime.min}.get(text) or datetime.fromisoformat(text)


def _zoned_timestamp(text: str) -> datetime:
    moment = _timestamp(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _time(text: str) -> time:
    return time.fromisoformat("00" + text[2:] if text.startswith("24") else text)


def _interval(text: str) -> timedelta:
    form = r"(?:(\S+) years? ?)?(?:(\S+) mons? ?)?(?:(\S+) days? ?)?(?:([-+]?)(\d+):(\d+):([\d.]+))?"
    if not (parts := re.fullmatch(form, text)):
        raise ValueError(f"only intervals in the style `postgres` can be read, and not {text!r}")
    years, months, days, sign, hours, minutes, seconds = parts.groups("0")
    clock = timedelta(hours=int(hours), minutes=int(minutes), microseconds=int(Decimal(seconds) * 1_000_000))
    return timedelta(days=int(years) * 365 + int(months) * 30 + int(days)) + (-clock if sign == "-" else clock)


def _bytes(text: str) -> memoryview:
    if text.startswith("\\x"):
        return memoryview(bytes.fromhex(text[2:]))
    return memoryview(text.encode().decode("unicode_escape").encode("latin-1"))


def _array(read: Reader, text: str) -> list[Any]:
    open_lists: list[list[Any]] = [[]]
    # Bounds may come before the first brace.
    for token in re.findall(r'[{}]|"(?:[^"\\]|\\.)*"|[^{},]+', text[text.index("{") :], re.DOTALL):
        if token == "{":
            open_lists.append([])
        elif token == "}":
            finished = open_lists.pop()
            open_lists[-1].append(finished)
        elif token.startswith('"'):
            open_lists[-1].append(read(re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL)))
        else:
            open_lists[-1].append(None if token == "NULL" else read(token))
    whole: list[Any] = open_lists[0][0]
    return whole


# The number of a type, that of its array, and how to read it.
_KNOWN: list[tuple[int, int, Reader]] = [
    (16, 1000, "t".__eq__),
    (17, 1001, _bytes),
    (18, 1002, str),
    (19, 1003, str),
    (20, 1016, int),
    (21, 1005, int),
    (23, 1007, int),
    (25, 1009, str),
    (26, 1028, int),
    (114, 199, json.loads),
    (650, 651, str),
    (700, 1021, float),
    (701, 1022, float),
    (829, 1040, str),
    (869, 1041, str),
    (1042, 1014, str),
    (1043, 1015, str),
    (1082, 1182, _date),
    (1083, 1183, _time),
    (1114, 1115, _timestamp),
    (1184, 1185, _zoned_timestamp),
    (1186, 1187, _interval),
    (1266, 1270, _time),
    (1700, 1231, Decimal),
    (3802, 3807, json.loads),
]

READERS: dict[int, Reader] = {number: read for number, _, read in _KNOWN}
READERS.update((number, partial(_array, read)) for _, number, read in _KNOWN)
