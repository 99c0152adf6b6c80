"""Takes one engine through every pass on fresh hosts, and records what it reported and left behind."""

import dataclasses
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypedDict

import files
from engines import CACHE, Engine, Result, results
from hosts import HOME, Host, Layout, started

PASSES = {"run": [], "check": ["--check", "--diff"]}
ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "XDG_CACHE_HOME": str(CACHE),
    "AWS_EC2_METADATA_DISABLED": "true",
    "CHECKPOINT_DISABLE": "1",
}


@dataclass(frozen=True)
class Plan:
    """All that the two sides have in common."""

    layout: Layout
    folder: str
    arguments: list[str]
    passes: list[str]
    setup: str
    environment: dict[str, str]

    def describe(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class Pass(TypedDict):
    name: str
    exit_code: int
    errors: str
    recap: dict[str, Any]
    results: list[Result]
    files: dict[str, dict[str, files.Entry]]


class Side(TypedDict):
    plan: dict[str, Any]
    began: float
    ended: float
    passes: list[Pass]
    # Each host's files after the set-up.
    before: dict[str, dict[str, files.Entry]]


def prepare(host: Host, plan: Plan, log: IO[bytes]) -> None:
    host.bring(Path(plan.folder))
    host.write(HOME / "setup", plan.setup, 0o755)
    # Without this, reading a file would hide the access time that a module gave it.
    script = f'mount -o remount,bind,noatime / && cd "$0" && TWIN_HOST={host.name} {HOME}/setup'
    if plan.layout.systemd:
        script = f"until systemctl is-system-running | grep -qE 'running|degraded'; do sleep 0.2; done; {script}"
    if host.run(["timeout", "1800", "sh", "-c", script, plan.folder], log, log):
        sys.exit(f"The set-up failed on {host.name}:\n{Path(log.name).read_text(errors='replace')[-2000:]}")


def command_of(engine: Engine, plan: Plan, controller: Host, timeout: int) -> list[str]:
    settings = [f"{name}={value}" for name, value in (ENVIRONMENT | {"PWD": plan.folder} | plan.environment).items()]
    become = ["--become"] if plan.layout.via.endswith("become") else []
    start = ["env", "-C", plan.folder, *settings, "timeout", "-k", "10", str(timeout), *engine.command(controller)]
    return [*start, "-i", str(HOME / "inventory.ini"), *become, *plan.arguments]


def observe(engine: Engine, plan: Plan, kept: Path, port: int, timeout: int) -> Side:
    # File systems read a coarser clock, which lags.
    began = time.time() - 1
    periods = {"the set-up": began}
    passes = []
    with started(plan.layout, kept / "fleet", port) as hosts:
        controller = hosts[-1]
        with (kept / f"{engine.name}-setup.log").open("wb") as log:
            for host in hosts:
                prepare(host, plan, log)
        before = {host.name: files.changed(host, periods) for host in hosts}
        command = command_of(engine, plan, controller, timeout)
        for number, kind in enumerate(plan.passes, 1):
            name = f"{number}-{kind}"
            periods[name] = time.time()
            time.sleep(0.02)
            output, errors = (kept / f"{engine.name}-{name}.{suffix}" for suffix in ("out", "err"))
            with output.open("wb") as printed, errors.open("wb") as warned:
                exit_code = controller.run([*command, *PASSES[kind]], printed, warned)
            print(f"{engine.name} {name}: exit {exit_code}, {time.time() - periods[name]:.1f}s", file=sys.stderr)
            events = engine.events(controller, output)
            passes.append(
                Pass(
                    name=name,
                    exit_code=exit_code,
                    errors=errors.read_text(errors="replace")[-1500:],
                    recap=next((event["hosts"] for event in reversed(events) if event["event"] == "recap"), {}),
                    results=results(events),
                    files={host.name: files.changed(host, periods) for host in hosts},
                )
            )
    return Side(plan=plan.describe(), began=began, ended=time.time() + 1, passes=passes, before=before)
