"""A PostgreSQL driver with the interface of psycopg2, which is compiled and so cannot run in the sandbox."""

from collections.abc import Callable
from typing import Any

from psycopg2 import errors, extensions
from psycopg2._quoting import Binary
from psycopg2.errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)

__all__ = [
    "Binary",
    "DataError",
    "DatabaseError",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Warning",
    "connect",
    "errors",
    "extensions",
]

# The version whose behaviour it follows.
__version__ = "2.9.10 (playbox)"
apilevel = "2.0"
threadsafety = 2
paramstyle = "pyformat"


def connect(
    dsn: str | None = None,
    connection_factory: Callable[[str], extensions.connection] | None = None,
    cursor_factory: type[extensions.cursor] | None = None,
    **settings: Any,
) -> extensions.connection:
    connection = (connection_factory or extensions.connection)(extensions.make_dsn(dsn, **settings))
    if cursor_factory is not None:
        connection.cursor_factory = cursor_factory
    return connection
