"""Gives each host and group a variable."""

from typing import Any

from ansible.inventory.host import Host
from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader: object, path: str, entities: list[Any]) -> dict[str, object]:
        super().get_vars(loader, path, entities)
        return {"census_host" if isinstance(it, Host) else f"census_{it.name}": it.name for it in entities}
