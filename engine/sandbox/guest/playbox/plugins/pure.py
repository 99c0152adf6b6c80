"""A filter or a test has no machine. A library is told of an empty one as it is imported, and other code is denied."""

import sys
from typing import Any

from playbox import host, libraries
from playbox.boot import send
from playbox.importing import CODE
from playbox.machine import calls
from playbox.plugins import environment
from playbox.plugins.shared import Message

# The calls that would be answered for the empty machine, and what each is after.
QUESTIONS = {
    **dict.fromkeys(("system.uid", "system.gid", "system.groups"), "ask who the user is"),
    **dict.fromkeys(("system.user", "system.group"), "look up an account"),
    "system.directory": "find the current folder",
    "system.name": "ask for the machine's name",
    "process.find": "look for a program",
}
LOOKING_FOR_CODE = ("/ansible/plugins/loader.py", "/python-stdlib/inspect.py", "/python-stdlib/traceback.py")


def is_asked_by_plugin() -> bool:
    frame: Any = sys._getframe(1)
    is_nearest = True
    while frame:
        file = frame.f_code.co_filename
        if libraries.is_for_ansible(file) or (is_nearest and file.endswith(environment.CALLER)):
            return True
        if frame.f_code.co_name == "<module>" or file.endswith(LOOKING_FOR_CODE):
            return False
        frame, is_nearest = frame.f_back, is_nearest and not file.startswith(CODE)
    return False


def send_truthfully(name: str, fields: Message, body: bytes = b"") -> tuple[Any, bytes]:
    attempt = f"look at {fields['path']}" if name.startswith("files.") and "path" in fields else QUESTIONS.get(name)
    is_effect = fields.get("write") or fields.get("create")
    if attempt and not is_effect and fields.get("part") != "system" and is_asked_by_plugin():
        send("plugin.machine", {"attempt": attempt})
    return send(name, fields, body)


def guard() -> None:
    for module in (calls, host):
        vars(module).update(send=send_truthfully)
