"""How each engine is started, and how what it reports becomes a list of results."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Protocol, TypedDict

from hosts import HOME, Host

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
# Compiling the modules takes longer than most runs, so what a disposable controller compiled is carried over.
CACHE = Path.home() / ".cache/playbox-lab/twin"
# Only Ansible reports a result for an include that works. The tasks that follow show it.
INCLUDES = {"include_tasks", "include_role"}
GENERATED_LOOP = "twin tasks:"


class Result(TypedDict):
    host: str
    task: str
    item: bool
    place: str
    module: str
    arguments: str
    status: str
    result: dict[str, Any]


class Engine(Protocol):
    name: str

    def command(self, controller: Host) -> list[str]:
        """Readies the controller, and gives the command that runs a playbook."""

    def events(self, controller: Host, output: Path) -> list[dict[str, Any]]:
        """What the last pass reported, in the form of `playbox run --output json`."""


def read_events(path: Path) -> list[dict[str, Any]]:
    lines = path.read_bytes().split(b"\n") if path.exists() else []
    return [json.loads(line) for line in lines if line.startswith(b'{"event"') and line.endswith(b"}")]


class Ansible:
    name = "ansible"

    def __init__(self, mitogen: bool) -> None:
        self.mitogen = mitogen
        found = subprocess.run([HERE.parent / "lab/peers", "ansible"], check=True, stdout=subprocess.PIPE, text=True)
        self.programs = Path(found.stdout.strip())

    def command(self, controller: Host) -> list[str]:
        controller.bring(self.programs.parent)
        controller.write(HOME / "callback/twin_events.py", (HERE / "callback/twin_events.py").read_text())
        settings = ["ANSIBLE_PIPELINING=1", f"ANSIBLE_CALLBACK_PLUGINS={HOME}/callback"]
        if self.mitogen:
            plugins = next(self.programs.parent.glob("lib/python3.*/site-packages/ansible_mitogen/plugins/strategy"))
            settings += ["ANSIBLE_STRATEGY=mitogen_linear", f"ANSIBLE_STRATEGY_PLUGINS={plugins}"]
        return ["env", *settings, str(self.programs / "ansible-playbook")]

    def events(self, controller: Host, output: Path) -> list[dict[str, Any]]:
        written = controller.path(HOME / "events")
        events = read_events(written)
        written.unlink(missing_ok=True)
        return events


class Playbox:
    name = "playbox"
    COMPILED = CACHE / "playbox"

    def __init__(self, binary: Path, flags: list[str]) -> None:
        self.binary, self.flags = binary, flags

    def command(self, controller: Host) -> list[str]:
        controller.bring(self.binary)
        return [str(self.binary), "run", "--output", "json", *self.flags]

    def events(self, controller: Host, output: Path) -> list[dict[str, Any]]:
        compiled = controller.upper / self.COMPILED.relative_to("/")
        if compiled.exists():
            shutil.copytree(compiled, self.COMPILED, dirs_exist_ok=True, copy_function=copy_if_new)
        return read_events(output)


def copy_if_new(source: str, target: str) -> None:
    if Path(source).is_file() and not Path(target).exists():
        shutil.move(shutil.copy2(source, f"{target}.new"), target)


def results(events: list[dict[str, Any]]) -> list[Result]:
    found = []
    for event in events:
        if event["event"] not in ("result", "item"):
            continue
        module = event["action"].rpartition(".")[2]
        if module in INCLUDES and event["status"] == "ok":
            continue
        result = dict(event["result"])
        if event.get("diffs"):
            result["diff"] = event["diffs"]
        task, arguments = event["task"], event.get("arguments", "")
        # Ansible runs an item in half the time of a task, so a generated task is an item that carries its own name.
        if isinstance(item := result.get("item"), dict) and "twin_task" in item:
            task, arguments = item["twin_task"], json.dumps(result.pop("item")["arguments"], ensure_ascii=False)
        elif task.startswith(GENERATED_LOOP):
            continue
        found.append(
            Result(
                host=event["host"],
                task=task,
                item=event["event"] == "item",
                place=f"{event['file']}:{event['line']}",
                module=module,
                arguments=arguments,
                status=event["status"],
                result=result,
            )
        )
    return found
