#!/usr/bin/python
"""Moves to another interpreter, as modules that need the system's libraries do. It has no check mode."""

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import has_respawned, respawn_module

module = AnsibleModule({"word": {}})
if not has_respawned():
    respawn_module("/usr/bin/python3")
if module.params["word"] == "crash":
    raise ValueError("it broke")
module.exit_json(word=module.params["word"])
