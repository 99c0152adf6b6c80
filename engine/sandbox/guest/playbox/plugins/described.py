"""What an action plugin sees of its task. In Ansible it can change these, so a change is either heeded or refused."""

from __future__ import annotations

import copy
import types
from typing import Any, ClassVar

from playbox.host import refuse


class Described(types.SimpleNamespace):
    """Stands in for one of Ansible's own objects, as far as plugins read it."""

    # The attributes whose change is heeded, or has no effect in Ansible either.
    CHANGEABLE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._given = copy.deepcopy(self._fixed())

    def __getattr__(self, name: str) -> Any:
        given = ", ".join(sorted(key for key in vars(self) if not key.startswith("_")))
        raise AttributeError(
            f"playbox gives an action plugin no `{name}` of its {type(self).__name__}, only {given}: "
            "pass the value as an argument of the task"
        )

    def _fixed(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_" and name not in self.CHANGEABLE}

    def require_unchanged(self) -> None:
        for name, value in self._fixed().items():
            if name not in self._given or self._given[name] != value:
                refuse(
                    f"playbox does not let an action plugin change `{name}` of its {type(self).__name__}: "
                    "set that on the task"
                )


class Role(Described):
    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name)


class Task(Described):
    CHANGEABLE = ("action", "args", "check_mode", "collections", "diff", "name", "no_log", "resolved_action")

    def copy(self, *_: Any, **__: Any) -> Task:
        return copy.deepcopy(self)

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name)

    def get_search_path(self) -> list[str]:
        return list(self.search_path)


class Become(Described):
    pass


class PlayContext(Described):
    CHANGEABLE = ("check_mode", "diff", "no_log", "verbosity")
