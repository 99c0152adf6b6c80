"""The kinds of project that `generate` writes, one in each module or package here."""

from dataclasses import dataclass
from pathlib import Path
from random import Random


@dataclass(frozen=True)
class Request:
    folder: Path
    random: Random
    count: int
    only: list[str]
    port: int
