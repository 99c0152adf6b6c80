"""PostgreSQL's protocol, version 3, with simple queries alone."""

import socket
import struct
from dataclasses import dataclass, field

from psycopg2 import errors

_CODECS = {
    "SQL_ASCII": "ascii",
    "KOI8R": "koi8_r",
    "KOI8U": "koi8_u",
    "SJIS": "cp932",
    "UHC": "cp949",
    "EUC_CN": "gb2312",
}
LOST = (
    "server closed the connection unexpectedly\n"
    "\tThis probably means the server terminated abnormally\n\tbefore or while processing the request.\n"
)


@dataclass
class Result:
    """What one statement gave. Each column has its name, its type, its size and its type's modifier."""

    tag: str | None = None
    columns: list[tuple[str, int, int, int]] | None = None
    rows: list[bytes] = field(default_factory=list)


class Wire:
    def __init__(self, line: socket.socket) -> None:
        self.line = line
        self.parameters: dict[str, str] = {}
        self.notices: list[str] = []
        self.process = 0
        # `I` when idle, `T` in a transaction, and `E` in one that has failed.
        self.state = "I"
        self.is_lost = False
        self._unread = bytearray()

    @property
    def codec(self) -> str:
        name = self.parameters.get("client_encoding", "UTF8")
        return _CODECS.get(name, name.replace("WIN", "cp"))

    def send(self, kind: bytes, body: bytes) -> None:
        self.line.sendall(kind + struct.pack("!i", len(body) + 4) + body)

    def _take(self, count: int) -> bytes:
        while len(self._unread) < count:
            if not (more := self.line.recv(1 << 20)):
                raise EOFError
            self._unread += more
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def report(self, body: bytes) -> errors.Report:
        return {chr(part[0]): part[1:].decode(self.codec, "replace") for part in body.split(b"\0") if part}

    def receive(self) -> tuple[bytes, bytes]:
        """The next message, but for those that may come at any time."""
        while True:
            kind, length = struct.unpack("!cI", self._take(5))
            body = self._take(length - 4)
            if kind == b"S":
                name, value, _ = body.decode(self.codec, "replace").split("\0")
                self.parameters[name] = value
            elif kind == b"N":
                self.notices.append(errors.describe(self.report(body), is_error=False))
                del self.notices[:-50]
            elif kind == b"K":
                self.process = int.from_bytes(body[:4])
            elif kind != b"A":
                return kind, body

    def query(self, text: str) -> Result:
        """Runs any number of statements, and gives the last one's result."""
        failures: list[errors.Error] = []
        try:
            # As for libpq, a query ends at its first NUL.
            self.send(b"Q", text.encode(self.codec).partition(b"\0")[0] + b"\0")
            result = self._results(text, failures)
        except (OSError, EOFError) as error:
            self.is_lost = True
            self.line.close()
            raise (failures[0] if failures else errors.OperationalError(LOST)) from error
        if failures:
            raise failures[0]
        return result

    def _results(self, text: str, failures: list[errors.Error]) -> Result:
        last, current = Result(), Result()
        while True:
            kind, body = self.receive()
            match kind:
                case b"D":
                    current.rows.append(body)
                case b"T":
                    current.columns = self._columns(body)
                case b"C":
                    current.tag = body[:-1].decode()
                    last, current = current, Result()
                case b"E":
                    failures.append(errors.from_report(self.report(body), text))
                case b"G" | b"H" | b"W":
                    failures.append(
                        errors.NotSupportedError("COPY to or from the client is not supported in the sandbox")
                    )
                    if kind != b"H":
                        self.send(b"f", b"not supported\0")
                case b"Z":
                    self.state = body.decode()
                    return last

    def _columns(self, body: bytes) -> list[tuple[str, int, int, int]]:
        columns, start = [], 2
        for _ in range(int.from_bytes(body[:2])):
            end = body.index(0, start)
            kind, size, modifier = struct.unpack_from("!Ihi", body, end + 7)
            columns.append((body[start:end].decode(self.codec), kind, size, modifier))
            start = end + 19
        return columns


def cells(row: bytes) -> list[bytes | None]:
    found: list[bytes | None] = []
    start = 2
    while start < len(row):
        length = int.from_bytes(row[start : start + 4], signed=True)
        found.append(None if length < 0 else row[start + 4 : start + 4 + length])
        start += 4 + max(length, 0)
    return found
