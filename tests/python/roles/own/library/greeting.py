#!/usr/bin/python
"""Keeps a greeting in a file, and reports how it was run."""

import os
import pwd
import time

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.manners import greet

module = AnsibleModule(
    {
        "path": {"type": "path", "required": True},
        "name": {"required": True},
        "token": {"no_log": True},
        "wait": {"type": "float", "default": 0},
    },
    supports_check_mode=True,
)
path, wanted = module.params["path"], greet(module.params["name"])
time.sleep(module.params["wait"])
before = ""
if os.path.exists(path):
    with open(path) as file:
        before = file.read()
if before != wanted and not module.check_mode:
    with open(path, "w") as file:
        file.write(wanted)
if module.params["name"] == "stranger":
    module.warn("we have not met")
module.exit_json(
    changed=before != wanted,
    diff={"before": before, "after": wanted},
    ansible_facts={"greeted": module.params["name"]},
    user=pwd.getpwuid(os.getuid()).pw_name,
    mood=os.environ.get("MOOD"),
    echo=f"the token is {module.params['token']}",
    trap="{{ 6 * 7 }}",
)
