"""A plugin's own code is never shown less of the environment than there is. A library's listing may be short."""

import sys
from collections.abc import Callable
from typing import Any

from playbox import libraries
from playbox.host import call
from playbox.importing import CODE
from playbox.machine import variables
from playbox.machine.calls import text

# The modules through which code comes to the environment.
BETWEEN = (__name__, variables.__name__, "os", "posixpath", "collections.abc")
# The file that calls a filter, which may itself be a function of the standard library.
CALLER = "/_templating/_jinja_plugins.py"


def is_asked_by_plugin() -> bool:
    """Whether the code that has come to the environment is a project's or a collection's."""
    frame: Any = sys._getframe(1)
    while frame and not frame.f_code.co_filename.startswith(CODE):
        if frame.f_globals.get("__name__") not in BETWEEN:
            return False
        frame = frame.f_back
    file = frame.f_code.co_filename if frame else ""
    return libraries.is_for_ansible(file) or file.endswith(CALLER)


def listing(method: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(self: Any) -> Any:
        if is_asked_by_plugin():
            call("plugin.environment")
            # A copy that was made before the grant was given lacks the others.
            if isinstance(self, variables.Copy):
                for name in variables.listed():
                    self.get(name)
        return method(self)

    return guarded


def guard(is_pure: bool) -> None:
    store: Any = variables.Store
    store.__iter__ = listing(store.__iter__)
    for name in ("__iter__", "items", "keys", "values"):
        setattr(variables.Copy, name, listing(getattr(dict, name)))
    read = store.__getitem__

    def read_purely(self: Any, name: bytes) -> Any:
        if text(name) not in variables.changes and is_asked_by_plugin():
            call("plugin.environment", name=text(name))
        return read(self, name)

    if is_pure:
        store.__getitem__ = read_purely
