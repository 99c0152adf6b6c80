"""The bridge's Python on the controller. It follows `shared.py`, the sandbox's own way to call a plugin.

Each line of input is a request. Before its reply, this may ask for variables, and serve the requests that those cause.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import signal
import sys
import tempfile
from typing import Any

Message = dict[str, Any]

shared: Any = sys.modules["playbox.plugins.shared"]
INPUT, OUTPUT = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
printed = io.BytesIO()


def send(message: Message) -> None:
    warnings = shared.take_warnings(printed.getvalue().decode(errors="replace"))
    OUTPUT.write(json.dumps({**message, "warnings": warnings}) + "\n")
    OUTPUT.flush()
    printed.truncate(printed.seek(0))


def perform(request: Message) -> Any:
    shared.start(tuple(request["collections"]))
    shared.add_folders(request["folders"])
    return (sys.modules["playbox.plugins.callback"] if request["kind"] == "callback" else shared).perform(request)


def serve() -> Message:
    """Serves requests until something else comes, which is the answer to a question of ours."""
    for line in INPUT:
        message: Message = json.loads(line)
        if "kind" not in message:
            return message
        send(shared.attempt(perform, message))
    sys.exit()


def converse(question: Message) -> Message:
    send(question)
    return serve()


shared.converse = converse
# Plugins print, and start programs that read. Neither may touch the conversation.
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
# Ansible makes a private folder in this one. Its default is in the home, which may be read-only.
os.environ.setdefault("ANSIBLE_LOCAL_TEMP", tempfile.gettempdir())
signal.signal(signal.SIGINT, signal.SIG_DFL)
print(file=OUTPUT, flush=True)
capture = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
with contextlib.redirect_stdout(capture), contextlib.redirect_stderr(capture):
    serve()
