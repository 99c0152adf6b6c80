"""Calls to the engine."""

from playbox.boot import send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# Linux's numbers, for the errors that come without one.
NUMBERS = {
    "NotFound": 2,
    "PermissionDenied": 13,
    "AlreadyExists": 17,
    "NotADirectory": 20,
    "IsADirectory": 21,
    "Invalid": 22,
    "TooLarge": 27,
    "NotEmpty": 39,
    "TimedOut": 110,
    "ConnectionFailed": 111,
}
EIO = 5


def exchange(name: str, body: bytes = b"", /, **fields: object) -> tuple[Any, bytes]:
    """Makes a call with bytes each way. The machine's own error is raised. A denial does not return."""
    head, body = send(name, fields, body)
    if type(head) is dict and type(error := head.get("error")) is dict:
        raise OSError(error["code"] or NUMBERS.get(error["kind"], EIO), error["message"])
    return head, body


def call(name: str, /, **fields: object) -> Any:
    return exchange(name, **fields)[0]


def log(line: str) -> None:
    """Adds to the task's log, which is shown with `-v` and when the task fails."""
    send("task.log", {}, line.encode(errors="replace"))


def refuse(reason: str) -> NoReturn:
    """Ends the task, with no exception that the module could catch."""
    while True:
        send("task.refuse", {}, reason.encode(errors="replace"))
