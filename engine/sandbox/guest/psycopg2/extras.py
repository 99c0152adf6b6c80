"""Rows that are read by name, and JSON as an argument."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from psycopg2 import _quoting
from psycopg2.extensions import cursor


class DictRow(list[Any]):
    """A list that can be read by its columns' names too."""

    def __init__(self, index: dict[str, int], values: list[Any]) -> None:
        super().__init__(values)
        self._index = index

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key if isinstance(key, int | slice) else self._index[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key if isinstance(key, int | slice) else self._index[key], value)

    def __contains__(self, key: object) -> bool:
        return key in self._index

    def keys(self) -> Iterator[str]:
        return iter(self._index)

    def values(self) -> Iterator[Any]:
        return (self[name] for name in self._index)

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((name, self[name]) for name in self._index)

    def get(self, key: Any, default: Any = None) -> Any:
        try:
            return self[key]
        except LookupError:
            return default

    def copy(self) -> Any:
        return dict(self.items())


class DictCursor(cursor):
    def _shaped(self, values: list[Any]) -> DictRow:
        return DictRow({column.name: index for index, column in enumerate(self.description or ())}, values)


class RealDictCursor(cursor):
    def _shaped(self, values: list[Any]) -> dict[str, Any]:
        return {column.name: value for column, value in zip(self.description or (), values, strict=True)}


class Json(_quoting.AsIs):
    def __init__(self, adapted: Any, dumps: Callable[[Any], str] | None = None) -> None:
        super().__init__(adapted)
        self.dumps = dumps or json.dumps

    def sql(self, is_standard: bool) -> str:
        return _quoting.literal(self.dumps(self.adapted), is_standard)
