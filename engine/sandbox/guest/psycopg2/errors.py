"""The exceptions, and the words that libpq gives to a server's reports."""

from typing import Any

Report = dict[str, str]

_FIELDS = {
    "severity": "S",
    "severity_nonlocalized": "V",
    "sqlstate": "C",
    "message_primary": "M",
    "message_detail": "D",
    "message_hint": "H",
    "statement_position": "P",
    "internal_position": "p",
    "internal_query": "q",
    "context": "W",
    "schema_name": "s",
    "table_name": "t",
    "column_name": "c",
    "datatype_name": "d",
    "constraint_name": "n",
    "source_file": "F",
    "source_line": "L",
    "source_function": "R",
}


class Diagnostics:
    def __init__(self, report: Report) -> None:
        vars(self).update((name, report.get(letter)) for name, letter in _FIELDS.items())


class Warning(Exception):
    pass


class Error(Exception):
    pgcode: str | None = None
    pgerror: str | None = None
    cursor: Any = None
    diag = Diagnostics({})


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    pass


class NotSupportedError(DatabaseError):
    pass


class QueryCanceledError(OperationalError):
    pass


class TransactionRollbackError(OperationalError):
    pass


# By the start of the SQLSTATE.
_CLASSES: dict[type[Error], tuple[str, ...]] = {
    QueryCanceledError: ("57014",),
    TransactionRollbackError: ("40",),
    NotSupportedError: ("0A",),
    DataError: ("22",),
    IntegrityError: ("23",),
    ProgrammingError: ("20", "21", "3D", "3F", "42", "44"),
    InternalError: ("24", "25", "2B", "2D", "2F", "38", "39", "3B", "F", "P", "X"),
    OperationalError: ("08", "26", "27", "28", "34", "5", "H"),
}

# Those that a module which manages a server is likely to catch by name.
_NAMED = {
    "0A000": "FeatureNotSupported",
    "22012": "DivisionByZero",
    "22023": "InvalidParameterValue",
    "22P02": "InvalidTextRepresentation",
    "23502": "NotNullViolation",
    "23503": "ForeignKeyViolation",
    "23505": "UniqueViolation",
    "23514": "CheckViolation",
    "25001": "ActiveSqlTransaction",
    "25006": "ReadOnlySqlTransaction",
    "25P02": "InFailedSqlTransaction",
    "2BP01": "DependentObjectsStillExist",
    "3D000": "InvalidCatalogName",
    "3F000": "InvalidSchemaName",
    "40001": "SerializationFailure",
    "40P01": "DeadlockDetected",
    "42501": "InsufficientPrivilege",
    "42601": "SyntaxError",
    "42701": "DuplicateColumn",
    "42703": "UndefinedColumn",
    "42704": "UndefinedObject",
    "42710": "DuplicateObject",
    "42883": "UndefinedFunction",
    "42P01": "UndefinedTable",
    "42P04": "DuplicateDatabase",
    "42P06": "DuplicateSchema",
    "42P07": "DuplicateTable",
    "55006": "ObjectInUse",
    "55P03": "LockNotAvailable",
    "57014": "QueryCanceled",
    "P0001": "RaiseException",
}


def _family(code: str) -> type[Error]:
    return next((family for family, starts in _CLASSES.items() if code.startswith(starts)), DatabaseError)


globals().update((name, type(name, (_family(code),), {})) for code, name in _NAMED.items())


def lookup(code: str) -> type[Error]:
    named: type[Error] = globals()[_NAMED[code]]
    return named


def _pointed(query: str, position: int) -> str:
    """The line of a query that holds a position, cut to 60 characters, with a mark below it."""
    before = query[: position - 1].replace("\r\n", "\n").replace("\r", "\n").split("\n")
    column = len(before[-1])
    line = (before[-1] + query[position - 1 :].replace("\r", "\n").partition("\n")[0]).replace("\t", " ")
    end = min(len(line), max(60, column + 10))
    start = max(0, end - 60)
    label = f"LINE {len(before)}: {'...' if start else ''}"
    return f"{label}{line[start:end]}{'...' if end < len(line) else ''}\n{' ' * (len(label) + column - start)}^\n"


def describe(report: Report, query: str = "", is_error: bool = True) -> str:
    text = f"{report.get('S', 'ERROR')}:  {report.get('M', '')}\n"
    if "P" in report and query:
        text += _pointed(query, int(report["P"]))
    elif "p" in report and "q" in report:
        text += _pointed(report["q"], int(report["p"]))
    labels = {"D": "DETAIL", "H": "HINT", "q": "QUERY"} | ({"W": "CONTEXT"} if is_error else {})
    return text + "".join(f"{label}:  {report[letter]}\n" for letter, label in labels.items() if letter in report)


def from_report(report: Report, query: str) -> Error:
    code, text = report.get("C", ""), describe(report, query)
    message = text[8:] if text.startswith(("ERROR:  ", "FATAL:  ", "PANIC:  ")) else text
    error = (lookup(code) if code in _NAMED else _family(code))(message)
    error.pgcode, error.pgerror, error.diag = code, text, Diagnostics(report)
    return error
