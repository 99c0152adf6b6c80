"""Puts the stand-ins in place, once, and has each request begin and end with them."""

import gc
import sys

from playbox import boot, importing, libraries, machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from playbox.boot import Head, Reply


# The free heap that a task starts with.
ROOM = 8 << 20


def start(_head: Head, _body: bytes) -> Reply:
    importing.install()
    machine.install()
    import site

    site.setquit()
    libraries.install()
    boot.handlers.append(handle)
    return None


def settle(_head: Head, _body: bytes) -> Reply:
    """Comes before an image is made."""
    # A collection that looked at what the image holds would copy each of its pages.
    gc.freeze()
    # Memory that has had to grow cannot be used again.
    boot.reserve(ROOM)
    return None


def handle(head: Head, body: bytes) -> Reply:
    if random := sys.modules.get("random"):
        random.seed()
    machine.begin()
    try:
        return boot.enter(head, body)
    finally:
        machine.end()
