"""A test of the role's own."""

from typing import Any


class TestModule:
    def tests(self) -> dict[str, Any]:
        return {"longer": lambda text, than: len(text) > than}
