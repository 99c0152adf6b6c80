"""The interpreter has 32 bits, but a module that asks for the size of a word means its machine's, which has 64."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LARGEST = 2**63 - 1
WIDENED = str.maketrans("lnLNP", "qqQQQ")


class LargestSize(int):
    """It compares, computes and prints as the machine's. As a length or an index, it must fit the interpreter."""


def widened(layout: Any) -> Any:
    text = layout.decode() if isinstance(layout, bytes) else layout
    return text.translate(WIDENED) if isinstance(text, str) and text[:1] not in "<>=!" else layout


def patch_struct(struct: Any) -> None:
    def widening(function: Callable[..., Any]) -> Any:
        return staticmethod(lambda layout, /, *rest, **named: function(widened(layout), *rest, **named))

    class Struct(struct.Struct):
        def __init__(self, format: Any) -> None:
            super().__init__(widened(format))

    for name in ("calcsize", "iter_unpack", "pack", "pack_into", "unpack", "unpack_from"):
        setattr(struct, name, widening(getattr(struct, name)))
    struct.Struct = Struct


def install() -> None:
    for name in "eq ne lt le gt ge hash add sub mul floordiv rshift and radd rsub rand neg repr str format".split():  # noqa: SIM905
        setattr(LargestSize, f"__{name}__", lambda _, *rest, method=f"__{name}__": getattr(LARGEST, method)(*rest))
    vars(sys).update(maxsize=LargestSize(sys.maxsize))
