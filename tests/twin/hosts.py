"""One side's disposable hosts. The engine runs on one too, so `delegate_to: localhost` changes nothing real."""

import contextlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

FLEET = Path(__file__).resolve().parent.parent / "lab/fleet"
# The tool's own folder on each host.
HOME = Path("/twin")
LOGINS = {
    "ssh": "ansible_user=root",
    "become": "ansible_user=deploy\nansible_become_password=deploy",
    "local": "ansible_connection=local",
    "local-become": "ansible_connection=local",
}


@dataclass(frozen=True)
class Layout:
    count: int
    via: str
    groups: list[str]
    systemd: bool

    @property
    def local(self) -> bool:
        return self.via.startswith("local")


@dataclass(frozen=True)
class Host:
    fleet: Path
    number: int
    port: int
    name: str

    @property
    def address(self) -> str:
        return f"127.77.{self.number // 250}.{self.number % 250 + 1}"

    @property
    def upper(self) -> Path:
        """The overlay's folder of all that the host has changed."""
        return self.fleet / f"hosts/{self.number}/upper"

    def path(self, inside: Path) -> Path:
        """How this machine reaches one of the host's files."""
        parent = (self.fleet / "pids").read_text().split()[self.number - 1]
        first = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()[0]
        return Path(f"/proc/{first}/root{inside}")

    def write(self, inside: Path, text: str, mode: int = 0o644) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)
        self.path(inside).chmod(mode)

    def bring(self, path: Path) -> None:
        """A host sees only this machine's root file system, so what lies on another is copied."""
        if path.stat().st_dev == Path("/").stat().st_dev:
            return
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, self.path(path), symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy2(path, self.path(path))

    def run(self, command: list[str], output: IO[bytes], errors: IO[bytes]) -> int:
        login = ["ssh", "-n", "-F", "none", "-p", str(self.port), "-i", str(self.fleet / "key")]
        login += ["-o", f"UserKnownHostsFile={self.fleet}/known_hosts", f"root@{self.address}"]
        return subprocess.run([*login, shlex.join(command)], check=False, stdout=output, stderr=errors).returncode


def inventory(layout: Layout, targets: list[Host]) -> str:
    lines = ["[fleet]", *(f"{host.name} ansible_host={host.address}" for host in targets)]
    for group in layout.groups:
        name, _, members = group.partition("=")
        lines += [f"[{name}]", *(members.split(",") if members else [host.name for host in targets])]
    lines += [
        "[fleet:vars]",
        LOGINS[layout.via],
        f"ansible_port={targets[0].port}",
        f"ansible_ssh_private_key_file={HOME}/key",
        f"ansible_ssh_common_args='-o UserKnownHostsFile={HOME}/known_hosts'",
        "ansible_python_interpreter=/usr/bin/python3",
    ]
    return "\n".join(lines) + "\n"


@contextlib.contextmanager
def started(layout: Layout, fleet: Path, port: int) -> Iterator[list[Host]]:
    """Yields the hosts. The last is the controller, which with a local connection is the only one."""
    names = [f"node{number + 1}" for number in range(layout.count)] + ([] if layout.local else ["controller"])
    hosts = [Host(fleet, number + 1, port, name) for number, name in enumerate(names)]
    settings = os.environ | {"FLEET_SYSTEMD": "1" if layout.systemd else ""}
    subprocess.run([FLEET, "up", fleet, str(len(hosts)), str(port)], check=True, env=settings, stdout=subprocess.PIPE)
    try:
        controller = hosts[-1]
        controller.write(HOME / "inventory.ini", inventory(layout, hosts[: layout.count]))
        controller.write(HOME / "key", (fleet / "key").read_text(), 0o600)
        controller.write(HOME / "known_hosts", (fleet / "known_hosts").read_text())
        yield hosts
    finally:
        subprocess.run([FLEET, "down", fleet], check=True)
