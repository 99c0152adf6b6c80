"""The streams behind `bz2` and `lzma`. The engine does the work."""

from itertools import count

from playbox.host import call, exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_PIECE = 1 << 20
# A decoder may take this much that turns out to follow its stream.
LOOKAHEAD = 64

numbers = count()


class Stream:
    _is_open = False

    def __init__(self, format: str | None, level: int | None = None, check: int | None = None) -> None:
        self._number, self._start = next(numbers), {"format": format, "level": level, "check": check}

    def _invalid(self, reason: str) -> Exception:
        return OSError("Invalid data stream")

    def _step(self, data: bytes, finish: bool = False) -> tuple[Any, bytes]:
        start = None if self._is_open else self._start
        step, output = exchange("compression.step", data, stream=self._number, start=start, finish=finish)
        self._is_open = not (finish or step.get("has_ended", True))
        if "invalid" in step:
            raise self._invalid(step["invalid"])
        return step, output

    def __del__(self) -> None:
        if self._is_open:
            call("compression.close", stream=self._number)


class Compressor(Stream):
    _is_flushed = False

    def compress(self, data: Any, /) -> bytes:
        if self._is_flushed:
            raise ValueError("Compressor has been flushed")
        data = bytes(memoryview(data))
        return b"".join(self._step(data[at : at + LARGEST_PIECE])[1] for at in range(0, len(data), LARGEST_PIECE))

    def flush(self) -> bytes:
        if self._is_flushed:
            raise ValueError("Repeated call to flush()")
        self._is_flushed = True
        return self._step(b"", finish=True)[1]


class Decompressor(Stream):
    def __init__(self, format: str | None) -> None:
        super().__init__(format)
        self.eof, self.needs_input, self.unused_data = False, True, b""
        self._input, self._output, self._last_used = bytearray(), bytearray(), b""
        self._has_ended, self._is_starved = False, True

    def _advance(self) -> None:
        piece = bytes(self._input[:LARGEST_PIECE])
        step, output = self._step(piece)
        used, self._has_ended = step["used"], step["has_ended"]
        if used < 0:
            self._input[:0] = self._last_used[used:]
        else:
            self._last_used = (self._last_used + piece[:used][-LOOKAHEAD:])[-LOOKAHEAD:]
            del self._input[:used]
        self._output += output
        self._is_starved = not output and (not used or not self._input)

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        if self.eof:
            raise EOFError("Already at end of stream")
        self._input += data
        self._is_starved &= not self._input
        while not self._has_ended and not self._is_starved and not 0 <= max_length < len(self._output):
            self._advance()
        output = bytes(self._output[: None if max_length < 0 else max_length])
        del self._output[: len(output)]
        self.eof = self._has_ended and not self._output
        self.needs_input = not self._has_ended and not self._output
        self.unused_data = bytes(self._input) if self.eof else b""
        return output
