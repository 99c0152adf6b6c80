"""Filters of the role's own. One replaces a built-in."""

from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context


def shout(text: str, marks: int = 1) -> str:
    print("a plugin may print")
    return text.upper() + "!" * marks


@pass_context
def signed(context: Context, text: str) -> list[object]:
    return [text, context["signature"], context.environment.from_string("{{ 1 + 1 }}").render(), "{{ 6 * 7 }}"]


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"shout": shout, "signed": signed, "same": lambda value: value, "basename": lambda _: "ours"}
