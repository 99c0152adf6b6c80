"""There is no terminal, so every pager just prints."""

import re
from collections.abc import Callable


def plain(text: str) -> str:
    """Without the overstrikes that make text bold."""
    return re.sub(".\b", "", text)


def plain_pager(text: str, *_: object, **__: object) -> None:
    print(plain(text), end="")


def get_pager() -> Callable[..., None]:
    return plain_pager


pipe_pager = tempfile_pager = tty_pager = plain_pager
