"""Renders a template on the controller, sends it to the host, and has `copy` put it in place."""

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.template import trust_as_template


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        if "src" not in self._task.args:
            raise AnsibleActionFail("a banner needs a `src`")
        source, dest = self._find_needle("templates", self._task.args["src"]), self._task.args["dest"]
        self._templar.available_variables = task_vars | {"motto": "own"}
        text = self._templar.template(trust_as_template(Path(source).read_text()))
        sent = self._transfer_data(self._connection._shell.join_path(self._connection._shell.tmpdir, "banner"), text)
        self._fixup_perms2((self._connection._shell.tmpdir, sent), execute=False)
        existed = self._execute_remote_stat(dest, task_vars, follow=True)["exists"]
        arguments = {"src": sent, "dest": dest, "mode": "0640", "_original_basename": "banner"}
        copied = self._execute_module("ansible.legacy.copy", arguments, task_vars=task_vars)
        self._remove_tmp_path(self._connection._shell.tmpdir)
        return result | {"changed": copied["changed"], "existed": existed, "text": text, "inert": "{{ 6 * 7 }}"}
