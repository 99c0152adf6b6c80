"""Connections and cursors."""

import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Self

from psycopg2 import _login, _quoting, _settings, _types, _wire
from psycopg2._quoting import AsIs, Binary, QuotedString
from psycopg2._settings import make_dsn, parse_dsn
from psycopg2.errors import (
    Diagnostics,
    InterfaceError,
    NotSupportedError,
    ProgrammingError,
    QueryCanceledError,
    TransactionRollbackError,
)

__all__ = ["AsIs", "Binary", "Diagnostics", "QueryCanceledError", "QuotedString", "TransactionRollbackError"]
__all__ += ["adapt", "connection", "cursor", "make_dsn", "parse_dsn", "quote_ident", "register_adapter"]

ISOLATION_LEVEL_AUTOCOMMIT = 0
ISOLATION_LEVEL_READ_COMMITTED = 1
ISOLATION_LEVEL_REPEATABLE_READ = 2
ISOLATION_LEVEL_SERIALIZABLE = 3
ISOLATION_LEVEL_READ_UNCOMMITTED = 4
ISOLATION_LEVEL_DEFAULT = None
STATUS_READY = 1
STATUS_BEGIN = STATUS_IN_TRANSACTION = 2
TRANSACTION_STATUS_IDLE = 0
TRANSACTION_STATUS_INTRANS = 2
TRANSACTION_STATUS_INERROR = 3

_LEVELS = {1: "READ COMMITTED", 2: "REPEATABLE READ", 3: "SERIALIZABLE", 4: "READ UNCOMMITTED"}

Column = namedtuple("Column", "name type_code display_size internal_size precision scale null_ok")


def adapt(value: Any) -> AsIs:
    return _quoting.Adapted(value)


def register_adapter(kind: type, adapter: Callable[[Any], Any]) -> None:
    _quoting.adapters[kind] = adapter


def quote_ident(name: str, scope: object) -> str:
    return _quoting.identifier(name)


class connection:
    cursor_factory: type[cursor] | None = None

    def __init__(self, dsn: str) -> None:
        given = parse_dsn(dsn)
        self.dsn = make_dsn(dsn, password="xxx" if "password" in given else None)
        self._wire, self._server = _login.log_in(_settings.complete(given))
        self.notices = self._wire.notices
        self.status = STATUS_READY
        self.isolation_level: int | None = None
        self.readonly: bool | None = None
        self.deferrable: bool | None = None
        self._autocommit = self._is_closed = self._is_entered = False
        if not self._wire.parameters.get("DateStyle", "ISO").startswith("ISO") and "replication" not in given:
            self._wire.query("SET DATESTYLE TO 'ISO'")

    @property
    def closed(self) -> int:
        return 1 if self._is_closed else 2 if self._wire.is_lost else 0

    @property
    def server_version(self) -> int:
        numbers = re.findall(r"^(\d+)(?:\.(\d+))?(?:\.(\d+))?", self._wire.parameters["server_version"])[0]
        major, minor, patch = (int(number or 0) for number in numbers)
        return major * 10000 + (minor if major >= 10 else minor * 100 + patch)

    @property
    def encoding(self) -> str:
        return self._wire.parameters["client_encoding"].replace("_", "")

    @property
    def info(self) -> SimpleNamespace:
        return SimpleNamespace(
            **{key: self._server[key] for key in ("dbname", "user", "host")},
            port=int(self._server["port"]),
            server_version=self.server_version,
            backend_pid=self._wire.process,
            transaction_status=self.get_transaction_status(),
            parameter_status=self.get_parameter_status,
            ssl_in_use=hasattr(self._wire.line, "cipher"),
        )

    @property
    def autocommit(self) -> bool:
        return self._autocommit

    @autocommit.setter
    def autocommit(self, value: bool) -> None:
        self.set_session(autocommit=bool(value))

    def get_parameter_status(self, name: str) -> str | None:
        return self._wire.parameters.get(name)

    def get_backend_pid(self) -> int:
        return self._wire.process

    def get_transaction_status(self) -> int:
        return {"I": 0, "T": 2, "E": 3}[self._wire.state]

    def set_session(
        self,
        isolation_level: int | str | None = None,
        readonly: bool | str | None = None,
        deferrable: bool | str | None = None,
        autocommit: bool | None = None,
    ) -> None:
        self._require_open()
        if self.status != STATUS_READY:
            raise ProgrammingError("set_session cannot be used inside a transaction")
        before = self._modes() if self._autocommit else ""
        if isinstance(isolation_level, str):
            levels = {"DEFAULT": None} | {name: number for number, name in _LEVELS.items()}
            self.isolation_level = levels[isolation_level.upper()]
        elif isolation_level is not None:
            self.isolation_level = isolation_level
        for name, value in ("readonly", readonly), ("deferrable", deferrable):
            if value is not None:
                setattr(self, name, None if isinstance(value, str) else bool(value))
        if autocommit is not None:
            self._autocommit = bool(autocommit)
        # With no BEGIN to carry them, the modes are the session's.
        if (after := self._modes() if self._autocommit else "") != before:
            resets = [
                f"RESET default_transaction_{name}" for name in ("isolation", "read_only", "deferrable") if before
            ]
            self._wire.query(";".join(resets + [f"SET SESSION CHARACTERISTICS AS TRANSACTION{after}"] * bool(after)))

    def set_isolation_level(self, level: int | None) -> None:
        self.rollback()
        self.set_session(None if level == 0 else level or "DEFAULT", autocommit=level == 0)

    def set_client_encoding(self, encoding: str) -> None:
        self.rollback()
        self._wire.query(f"SET client_encoding = {_quoting.literal(encoding)}")

    def _modes(self) -> str:
        modes = f" ISOLATION LEVEL {_LEVELS[self.isolation_level]}" if self.isolation_level else ""
        modes += {None: "", True: " READ ONLY", False: " READ WRITE"}[self.readonly]
        return modes + {None: "", True: " DEFERRABLE", False: " NOT DEFERRABLE"}[self.deferrable]

    def _require_open(self) -> None:
        if self.closed:
            raise InterfaceError("connection already closed")

    def _run(self, query: str) -> _wire.Result:
        self._require_open()
        if self.status == STATUS_READY and (self._is_entered or not self._autocommit):
            self._wire.query("BEGIN" + self._modes())
            self.status = STATUS_BEGIN
        return self._wire.query(query)

    def _end(self, statement: str) -> None:
        self._require_open()
        if self.status == STATUS_BEGIN:
            self.status = STATUS_READY
            self._wire.query(statement)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def close(self) -> None:
        if not self.closed:
            with suppress(OSError):
                self._wire.send(b"X", b"")
            self._wire.line.close()
        self._is_closed = True

    def __enter__(self) -> Self:
        self._require_open()
        self._is_entered = True
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._is_entered = False
        self._end("COMMIT" if failure is None else "ROLLBACK")

    def cursor(self, name: str | None = None, cursor_factory: Any = None) -> Any:
        self._require_open()
        if name is not None:
            raise NotSupportedError("named cursors are not supported in the sandbox")
        return (cursor_factory or self.cursor_factory or cursor)(self)


def _column(name: str, kind: int, size: int, modifier: int) -> Column:
    modifier -= 4 * (modifier > 0)
    if kind == 1700:
        return Column(name, kind, None, modifier >> 16, (modifier >> 16) & 0xFFFF, modifier & 0xFFFF, None)
    return Column(name, kind, None, modifier if size == -1 else size, None, None, None)


class cursor:
    arraysize = 1

    def __init__(self, conn: connection) -> None:
        self.connection = conn
        self.query: bytes | None = None
        self._is_closed = False
        self._show(_wire.Result())

    def _show(self, result: _wire.Result) -> None:
        self._rows, self.rownumber, self.statusmessage = result.rows, 0, result.tag
        self.description = None if result.columns is None else tuple(_column(*column) for column in result.columns)
        count = (result.tag or "").rpartition(" ")[2]
        self.rowcount = len(result.rows) if result.columns is not None else int(count) if count.isdigit() else -1

    @property
    def closed(self) -> bool:
        return self._is_closed or bool(self.connection.closed)

    def _require_open(self) -> None:
        if self.closed:
            raise InterfaceError("cursor already closed")

    def _filled(self, query: Any, values: Any) -> str:
        if isinstance(query, bytes):
            query = query.decode(self.connection._wire.codec)
        elif hasattr(query, "as_string"):
            query = query.as_string(self)
        elif not isinstance(query, str):
            raise TypeError(f"argument 1 must be a string or unicode object: got {type(query).__name__} instead")
        return _quoting.fill(query, values, self.connection.get_parameter_status("standard_conforming_strings") == "on")

    def mogrify(self, query: Any, vars: Any = None) -> bytes:
        return self._filled(query, vars).encode(self.connection._wire.codec)

    def execute(self, query: Any, vars: Any = None) -> None:
        self._require_open()
        text = self._filled(query, vars)
        self.query = text.encode(self.connection._wire.codec)
        self._show(_wire.Result())
        result = self.connection._run(text)
        if result.tag is None:
            raise ProgrammingError("can't execute an empty query")
        self._show(result)

    def executemany(self, query: Any, vars_list: Iterable[Any]) -> None:
        counts = []
        for values in vars_list:
            self.execute(query, values)
            counts.append(self.rowcount)
        self._show(_wire.Result(self.statusmessage))
        self.rowcount = -1 if -1 in counts else sum(counts)

    def _shaped(self, values: list[Any]) -> Any:
        return tuple(values)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        self._require_open()
        if self.description is None:
            raise ProgrammingError("no results to fetch")
        rows = self._rows[self.rownumber : self.rownumber + (self.arraysize if size is None else size)]
        self.rownumber += len(rows)
        readers = [_types.READERS.get(column.type_code, str) for column in self.description]
        codec = self.connection._wire.codec
        pairs = (zip(readers, _wire.cells(row), strict=True) for row in rows)
        return [
            self._shaped([None if cell is None else read(cell.decode(codec)) for read, cell in row]) for row in pairs
        ]

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany(1)), None)

    def fetchall(self) -> list[Any]:
        return self.fetchmany(len(self._rows))

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if not (rows := self.fetchmany(1)):
            raise StopIteration
        return rows[0]

    def nextset(self) -> None:
        raise NotSupportedError("not supported by PostgreSQL")

    def close(self) -> None:
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
