"""Python's values as SQL, and their places in a query."""

import datetime
import decimal
import math
import re
from collections.abc import Callable
from typing import Any

from psycopg2.errors import ProgrammingError

adapters: dict[type, Callable[[Any], Any]] = {}


class AsIs:
    def __init__(self, adapted: Any) -> None:
        self.adapted = adapted

    def sql(self, is_standard: bool) -> str:
        return "NULL" if self.adapted is None else str(self.adapted)

    def prepare(self, connection: object) -> None:
        """Its literal is right for any connection."""

    def getquoted(self) -> bytes:
        return self.sql(False).encode()

    def __str__(self) -> str:
        return self.sql(False)


class QuotedString(AsIs):
    def sql(self, is_standard: bool) -> str:
        return _text(self.adapted.decode() if isinstance(self.adapted, bytes) else self.adapted, is_standard)


class Binary(AsIs):
    def sql(self, is_standard: bool) -> str:
        return literal(self.adapted if self.adapted is None else bytes(self.adapted), is_standard)


class Adapted(AsIs):
    def sql(self, is_standard: bool) -> str:
        return literal(self.adapted, is_standard)


def _text(text: str, is_standard: bool) -> str:
    if "\0" in text:
        raise ValueError("A string literal cannot contain NUL (0x00) characters.")
    text = text.replace("'", "''")
    return " E'" + text.replace("\\", "\\\\") + "'" if "\\" in text and not is_standard else f"'{text}'"


def _number(digits: str) -> str:
    # After a minus in the query, another would begin a comment.
    return " " + digits if digits.startswith("-") else digits


def _only_nulls(items: list[Any]) -> bool:
    return all(item is None or (isinstance(item, list) and _only_nulls(item)) for item in items)


def _braces(items: list[Any]) -> str:
    return "{" + ",".join("NULL" if item is None else _braces(item) for item in items) + "}"


def literal(value: Any, is_standard: bool = False) -> str:
    """`is_standard` says that the server takes a backslash as it is. Otherwise, it is right for any server."""
    if adapters and (adapter := next((adapters[kind] for kind in type(value).__mro__ if kind in adapters), None)):
        value = adapter(value)
    match value:
        case None:
            return "NULL"
        case str():
            return _text(value, is_standard)
        case bool():
            return "true" if value else "false"
        case int():
            return _number(int.__repr__(value))
        case float() if math.isfinite(value):
            return _number(float.__repr__(value))
        case float():
            return "'NaN'::float" if math.isnan(value) else f"'{'-' if value < 0 else ''}Infinity'::float"
        case decimal.Decimal():
            return _number(str(value)) if value.is_finite() else "'NaN'::numeric"
        case bytes() | bytearray() | memoryview():
            return _text(f"\\x{value.hex()}", is_standard) + "::bytea"
        case datetime.datetime() | datetime.time():
            kind = "time" if isinstance(value, datetime.time) else "timestamp"
            return f"'{value.isoformat()}'::{kind}{'tz' if value.tzinfo else ''}"
        case datetime.date():
            return f"'{value.isoformat()}'::date"
        case datetime.timedelta():
            return f"'{value.days} days {value.seconds}.{value.microseconds:06} seconds'::interval"
        case list() if _only_nulls(value):
            return f"'{_braces(value)}'"
        case list() | tuple():
            items = [literal(item, is_standard) for item in value]
            return f"ARRAY[{','.join(items)}]" if isinstance(value, list) else f"({', '.join(items)})"
        case AsIs():
            return value.sql(is_standard)
        case _ if hasattr(value, "getquoted"):
            return str(value.getquoted(), "utf-8")
    raise ProgrammingError(f"can't adapt type '{type(value).__name__}'")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def fill(query: str, values: Any, is_standard: bool) -> str:
    """Puts values in the places of `%s`, or of `%(name)s`."""
    if values is None:
        return query
    places = [place for place in re.findall(r"%(?:%|\([^)]*\))?", query) if place != "%%"]
    names = [place[2:-1] for place in places if place != "%"]
    if names and len(names) < len(places):
        raise ProgrammingError("argument formats can't be mixed")
    if names:
        return query % {name: literal(values[name], is_standard) for name in names}
    if not places:
        return query % () if "%" in query else query
    if isinstance(values, dict):
        raise TypeError("dict is not a sequence")
    filling = tuple(literal(values[index], is_standard) for index in range(len(places)))
    if len(values) > len(places):
        raise TypeError("not all arguments converted during string formatting")
    return query % filling
