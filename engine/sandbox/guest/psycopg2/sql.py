"""Queries that are put together from names and values."""

from collections.abc import Iterable
from string import Formatter
from typing import Any

from psycopg2 import _quoting


class Composable:
    def __init__(self, text: str) -> None:
        self._text = text

    def as_string(self, context: object) -> str:
        return self._text

    def __add__(self, other: Composable) -> Composed:
        return Composed([*_parts(self), *_parts(other)])

    def __mul__(self, count: int) -> Composed:
        return Composed([self] * count)


def _parts(whole: Composable) -> list[Composable]:
    return whole.seq if isinstance(whole, Composed) else [whole]


class Composed(Composable):
    def __init__(self, seq: Iterable[Composable]) -> None:
        self.seq = list(seq)
        for part in self.seq:
            if not isinstance(part, Composable):
                raise TypeError(f"Composed elements must be Composable, got {part!r} instead")
        super().__init__("".join(part._text for part in self.seq))

    def __iter__(self) -> Any:
        return iter(self.seq)

    def join(self, joiner: str | SQL) -> Composed:
        return (SQL(joiner) if isinstance(joiner, str) else joiner).join(self.seq)


class SQL(Composable):
    def format(self, *numbered: Composable, **named: Composable) -> Composed:
        parts: list[Composable] = []
        unnumbered = 0
        for text, name, style, conversion in Formatter().parse(self._text):
            if style or conversion:
                raise ValueError("no format specification supported by SQL")
            parts.append(SQL(text))
            if name == "":
                parts.append(numbered[unnumbered])
                unnumbered += 1
            elif name is not None:
                parts.append(numbered[int(name)] if name.isdigit() else named[name])
        return Composed(parts)

    def join(self, seq: Iterable[Composable]) -> Composed:
        return Composed([each for part in seq for each in (self, part)][1:])


class Identifier(Composable):
    def __init__(self, *strings: str) -> None:
        super().__init__(".".join(map(_quoting.identifier, strings)))


class Literal(Composable):
    def __init__(self, wrapped: Any) -> None:
        super().__init__(_quoting.literal(wrapped))


class Placeholder(Composable):
    def __init__(self, name: str | None = None) -> None:
        if name is not None and ")" in name:
            raise ValueError(f"invalid name: {name!r}")
        super().__init__("%s" if name is None else f"%({name})s")


NULL = SQL("NULL")
DEFAULT = SQL("DEFAULT")
