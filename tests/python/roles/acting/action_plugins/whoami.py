"""Runs shell text on the host, with `become` and without."""

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        users = [self._low_level_execute_command("id -un", sudoable=flag)["stdout"].strip() for flag in (True, False)]
        return {"users": users, "status": self._low_level_execute_command("exit 3")["rc"]}
