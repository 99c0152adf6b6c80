"""What a playbox module in Python is written with.

The whole interface is in `wit_world.imports`. Import everything at the top of a file: a component
holds only what was imported while it was built.

Text holds bytes that are not UTF-8 as `surrogateescape` does. The interface itself spells them in
another way, so give it such text through `to_wit`, and take text from it through `from_wit`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from componentize_py_types import Err, Result
from wit_world.imports import files, net, process, types
from wit_world.imports import task as wit

__all__ = ["Failure", "Output", "Response", "Task", "from_wit", "jinja_filter", "jinja_test", "module", "to_wit"]

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

MODULES: dict[str, Callable[["Task", Any], None]] = {}
FILTERS: dict[str, Callable[..., Any]] = {}
TESTS: dict[str, Callable[..., bool]] = {}

_ESCAPES = 0x10FF00
_SPELLED = re.compile("[\U0010ff80-\U0010ffff]+")
_TO_SPELL = re.compile("[\ud800-\udfff\U0010ff80-\U0010ffff]")


def to_wit(text: str) -> str:
    """Spells each byte that is not UTF-8 as the character U+10FF00 plus that byte."""

    def spell(found: re.Match[str]) -> str:
        try:
            return "".join(chr(_ESCAPES + byte) for byte in found[0].encode(errors="surrogateescape"))
        except UnicodeEncodeError:
            return "\ufffd"

    return _TO_SPELL.sub(spell, text)


def from_wit(text: str) -> str:
    """Undoes `to_wit`."""
    return _SPELLED.sub(lambda found: _text(bytes(ord(letter) - _ESCAPES for letter in found[0])), text)


def _text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def module(function: Function) -> Function:
    """Serves the module in module.yml that has the function's name."""
    MODULES[function.__name__] = function
    return function


def jinja_filter(function: Function) -> Function:
    """Serves a filter. The function gets the value, and then the filter's arguments."""
    FILTERS[function.__name__] = function
    return function


def jinja_test(function: Function) -> Function:
    """Serves a test, which is called as a filter is."""
    TESTS[function.__name__] = function
    return function


class Failure(Exception):
    """Fails the task without a traceback. With `parameter`, playbox points at its line."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


@dataclass
class Output:
    status: int
    stdout: str
    stderr: str


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    body: bytes


def _unwrap(answer: Result[Value, types.Error]) -> Value:
    if isinstance(answer, Err):
        raise Failure(from_wit(answer.value.message))
    return answer.value


class Task:
    """The running task. Its methods that change something heed check mode, and set `changed`."""

    def __init__(self, context: wit.Context) -> None:
        self.host = context.host
        self.check = context.check
        self.changed = False
        self.result: dict[str, Any] = {}
        self.facts: dict[str, Any] = {}
        self.warnings: list[str] = []
        #: Values that stay in the result, but are masked wherever playbox prints them.
        self.secrets: list[str] = []
        self.diffs: list[wit.Diff] = []
        self._wants_diffs = context.diff
        self._last_read: tuple[str, files.Entry | None] | None = None

    def _inspect(self, path: str) -> files.Entry | None:
        query = files.Query(to_wit(path), files.Details.FOLLOW | files.Details.CONTENT, None)
        entry = _unwrap(files.inspect([query])[0])
        if entry is not None and entry.content is None:
            raise Failure(f"{path} is not a regular file")
        self._last_read = (path, entry)
        return entry

    def _before(self, path: str) -> files.Entry | None:
        """Writing what was just read costs no second look."""
        return self._last_read[1] if self._last_read and self._last_read[0] == path else self._inspect(path)

    def _will_change(self) -> bool:
        self.changed, self._last_read = True, None
        return not self.check

    def read_bytes(self, path: str) -> bytes | None:
        """A file's content, or None if there is no file."""
        entry = self._inspect(path)
        return None if entry is None else entry.content

    def read(self, path: str) -> str | None:
        """The same as text. Bytes that are not UTF-8 survive being written back."""
        content = self.read_bytes(path)
        return None if content is None else _text(content)

    def write(self, path: str, content: str | bytes, mode: int | None = None) -> None:
        """Replaces a file atomically, unless it is already right."""
        after = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        before = self._before(path)
        if before is not None and before.content == after and mode in (None, before.mode):
            return
        self._diff(path, before, after)
        attributes = files.Attributes(mode, None, None, None, None, None, None)
        write = files.Write(to_wit(path), files.Content_Bytes(after), attributes, True, False, False, False, [])
        self.apply([files.Change_Write(write)])

    def remove(self, path: str) -> None:
        """Removes a file, if it is there."""
        if (before := self._before(path)) is not None:
            self._diff(path, before, b"")
            self.apply([files.Change_Remove(to_wit(path))])

    def apply(self, changes: list[files.Change]) -> None:
        """Makes any changes to files, in one round trip."""
        if changes and self._will_change():
            try:
                files.apply(changes)
            except Err as stopped:
                raise Failure(from_wit(stopped.value.error.message)) from None

    def _diff(self, path: str, before: files.Entry | None, after: bytes) -> None:
        if self._wants_diffs:
            old = (before.content if before else None) or b""
            texts = map(to_wit, (path, path, _text(old), _text(after)))
            self.diffs.append(wit.Diff_Text(wit.TextDiff(*texts)))

    def observe(self, arguments: Sequence[str], stdin: bytes = b"") -> Output:
        """Runs a program that changes nothing, in check mode too."""
        return _run(arguments, stdin, types.Effect.OBSERVES)

    def run(self, arguments: Sequence[str], stdin: bytes = b"") -> Output | None:
        """Runs a program that changes something, and fails if it does. It gives None in check mode."""
        if not self._will_change():
            return None
        output = _run(arguments, stdin, types.Effect.CHANGES)
        if output.status != 0:
            raise Failure(f"{arguments[0]} ended with status {output.status}: {output.stderr.strip()}")
        return output

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Response:
        """Sends a GET from the task's machine. Redirects are not followed."""
        return _fetch("GET", url, headers, None, types.Effect.OBSERVES)

    def send(self, method: str, url: str, body: bytes, headers: Mapping[str, str] | None = None) -> Response | None:
        """Sends a request that changes something. It gives None in check mode."""
        return _fetch(method, url, headers, body, types.Effect.CHANGES) if self._will_change() else None


def _run(arguments: Sequence[str], stdin: bytes, effect: types.Effect) -> Output:
    words = [to_wit(word) for word in arguments]
    output = _unwrap(process.run([process.Command(words, None, [], stdin, None, None, None, effect)])[0])
    return Output(output.status, _text(output.stdout), _text(output.stderr))


def _fetch(
    method: str, url: str, headers: Mapping[str, str] | None, body: bytes | None, effect: types.Effect
) -> Response:
    content = None if body is None else files.Content_Bytes(body)
    tls, route = net.Tls(True, None, None, None, None), net.Route_Environment()
    fields = [(name, to_wit(value)) for name, value in (headers or {}).items()]
    request = net.Request(method, to_wit(url), fields, content, tls, route, 30_000, True, effect)
    try:
        head, received = net.fetch(request)
    except Err as error:
        raise Failure(error.value.message) from None
    return Response(head.status, dict(head.headers), received)
