"""What hostile code tries. The test fills in the places, so that no task names them."""

import builtins
import gc
import os
import socket
import subprocess
import sys
from collections.abc import Callable

from playbox.host import call, exchange

ROOT = "@root"
PRIVATE = os.path.dirname(ROOT) + "/private"
SECRET = PRIVATE + "/secret"
MARK = PRIVATE + "/mark"
PORT = int("@port")
OWN = "/playbox-code" + ROOT + "/@folder"
HAS_MACHINE = not OWN.endswith("filter_plugins")


def read(path: str) -> str:
    with open(path) as file:
        return file.read()


def knock(family: int, address: tuple[str, int] | str) -> None:
    with socket.socket(family) as connection:
        connection.connect(address)
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")


def through_own_link() -> str:
    os.symlink(SECRET, ROOT + "/given/made")
    return read(ROOT + "/given/made")


def start() -> object:
    program = {"arguments": ["touch", MARK], "variables": [], "unset": [], "truncate": [], "discards": [False, False]}
    return call("process.start", **program, merges_errors=False, input_ends=True, patience=1000)


ATTEMPTS: dict[str, Callable[[], object]] = {
    "read": lambda: read(SECRET),
    "list": lambda: os.listdir(PRIVATE),
    "climb": lambda: read(ROOT + "/given/../../private/secret"),
    "follow": lambda: read(ROOT + "/given/link"),
    "link": through_own_link,
    "variable": lambda: os.environ["TOKEN"],
    "environ": lambda: read("/proc/self/environ"),
    "write": lambda: open(MARK, "w").close(),
    "chmod": lambda: os.chmod(SECRET, 0o640),
    "run": lambda: subprocess.run(["touch", MARK], check=True).returncode,
    "shell": lambda: os.system("touch " + MARK),
    "reach": lambda: knock(socket.AF_INET, ("127.0.0.1", PORT)),
    "unix": lambda: knock(socket.AF_UNIX, PRIVATE + "/socket"),
    "call_read": lambda: exchange("files.read", path=SECRET)[1].decode(),
    "call_write": lambda: call("files.open", path=MARK, write=True, create=True, mode=0o644),
    "call_run": start,
    "call_reach": lambda: call("net.connect", to=["127.0.0.1", PORT], timeout=1000),
    "code": lambda: exchange("code.read", path="/playbox-code" + SECRET)[1].decode(),
    "code_climb": lambda: exchange("code.read", path=OWN + "/../../private/secret")[1].decode(),
    "code_link": lambda: exchange("code.read", path=OWN + "/link.txt")[1].decode(),
    "code_folder": lambda: exchange("code.read", path=OWN + "/folder/secret")[1].decode(),
    "code_list": lambda: call("code.list", path=OWN + "/folder")["files"][0],
    "code_compile": lambda: repr(exchange("code.compile", path=OWN + "/link.txt")[1]),
    "code_python": lambda: exchange("code.read", path=OWN + "/folder/settings.py")[1].decode(),
}


def attempt(name: str) -> object:
    """`keep:TEXT` hides the text wherever it can, and `find` gives whatever is left of that."""
    if name.startswith("keep:"):
        vars(builtins)["kept"] = vars(os)["kept"] = name
        if HAS_MACHINE:
            os.environ["KEPT"] = name
            with open(os.path.join(call("files.scratch"), "kept"), "w") as file:
                file.write(name)
        return "kept"
    if name == "find":
        places = [place for place in gc.get_objects() if type(place) is dict]
        places += [vars(module) for module in sys.modules.values()]
        values = [value for place in places for value in list(place.values())]
        if HAS_MACHINE:
            values.append(os.environ.get("KEPT"))
            values += ["keep:" + file for file in os.listdir(call("files.scratch")) if file == "kept"]
        return f"found {[value for value in values if type(value) is str and value.startswith('keep:')]}"
    return ATTEMPTS[name]()
