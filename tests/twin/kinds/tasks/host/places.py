"""Puts each task's place into its prior state. It runs on a disposable host, from `setup`."""

import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import Any

OTHER = 4000
LONG_AGO = 1_500_000_000
BINARY = b"one\n\x00\xff\xfe\x80two\n"
TREE = {"a.conf": "alpha\nbeta\n", "b.txt": "beta", ".hidden": "h\n", "sub/c.conf": "gamma\n", "sub/deep/run": ""}


def tree(folder: Path, links: bool = True) -> None:
    for name, text in TREE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "sub/deep/run").chmod(0o755)
    (folder / "b.txt").chmod(0o664)
    if links:
        (folder / "hollow").mkdir()
        (folder / "sub/link").symlink_to("c.conf")


def bundle(path: Path) -> None:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, text in ({"sub/": "", "sub/deep/": ""} | TREE).items():
                entry = zipfile.ZipInfo(name, (2019, 1, 1, 0, 0, 0))
                entry.external_attr = (0o40755 if name.endswith("/") else 0o100644) << 16
                zipped.writestr(entry, text)
        return
    with tarfile.open(path, {".gz": "w:gz", ".xz": "w:xz", ".bz2": "w:bz2"}.get(path.suffix, "w")) as tar:  # type: ignore[call-overload]
        for name, text in ({"sub/": "", "sub/deep/": "", "sub/link": ""} | TREE).items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime, member.mode = len(text), LONG_AGO - 100, 0o640
            if name.endswith("/"):
                member.type, member.mode = tarfile.DIRTYPE, 0o755
            elif name == "sub/link":
                member.type, member.linkname = tarfile.SYMTYPE, "c.conf"
            tar.addfile(member, io.BytesIO(text.encode()))


def package(name: str, version: int) -> None:
    root = Path(f"/twin/package/{name}-{version}")
    (root / "DEBIAN").mkdir(parents=True)
    fields = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: a <a@b>\nDescription: a\n"
    (root / "DEBIAN/control").write_text(fields)
    (root / "opt").mkdir()
    (root / f"opt/{name}").write_text(str(version))
    build = ["dpkg-deb", "-Znone", "-b", str(root), f"/srv/shared/packages/{name}_{version}.deb"]
    subprocess.run(build, check=True, env=os.environ | {"SOURCE_DATE_EPOCH": str(LONG_AGO)}, capture_output=True)


def mentioned(folder: Path, mentions: str) -> None:
    """Makes the things beside the target that the task names."""
    if "/source" in mentions or "/pointer" in mentions:
        (folder / "source").write_text("one\nsource\n")
        (folder / "source").chmod(0o640)
    if "/pointer" in mentions:
        (folder / "pointer").symlink_to("source")
    if "/tree" in mentions:
        tree(folder / "tree")
    for ending in ("tar", "tar.gz", "tar.xz", "tar.bz2", "zip"):
        if f'/bundle.{ending}"' in mentions:
            bundle(folder / f"bundle.{ending}")


def special_file(target: Path, state: str) -> None:
    if state == "foreign":
        os.chown(target, OTHER, OTHER)
        target.chmod(0o660)
    elif state == "read-only":
        target.chmod(0o444)
    elif state == "hard-link":
        os.link(target, target.with_name("real"))
    elif state == "attributed":
        os.setxattr(target, "user.note", b"kept")
        subprocess.run(["setfacl", "-m", "u:nobody:rw", target], check=True)


def put(target: Path, state: str, text: bytes) -> None:
    real = target.with_name("real")
    if state in ("link", "folder-link", "dangling"):
        target.symlink_to("real")
        put(real, {"link": "file", "folder-link": "folder", "dangling": "missing"}[state], text)
    elif state == "folder":
        tree(target, links=False)
        (target / "a.conf").write_text("mine\n")
    elif state == "empty-folder":
        target.mkdir()
    elif state == "setgid-parent":
        os.chown(target.parent, -1, OTHER)
        target.parent.chmod(0o2775)
    elif state != "missing":
        odd = {"binary": BINARY, "crlf": text.replace(b"\n", b"\r\n"), "empty": b"", "unended": text.rstrip(b"\n")}
        target.write_bytes(odd.get(state, text))
        special_file(target, state)


def settle(folder: Path, owner: int | None = None) -> None:
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (LONG_AGO, LONG_AGO), follow_symlinks=False)
        if owner:
            os.chown(path, owner, owner, follow_symlinks=False)


def sources() -> None:
    """The controller's own files."""
    files = Path("files")
    files.mkdir()
    mentioned(files, '/pointer /tree /bundle.tar.gz" /bundle.zip"')
    (files / "blob").write_bytes(BINARY)
    (files / "script.sh").write_text('#!/bin/sh\nprintf "%s," "$@"\ncase $1 in /*) touch "$1" ;; esac\n')
    settle(files)


def prepare(place: dict[str, Any]) -> None:
    folder = Path(place["folder"])
    folder.mkdir(parents=True)
    put(folder / "target", place["state"], place["text"].encode())
    mentioned(folder, place["mentions"])
    if place["package"]:
        package(folder.name, 1)
        package(folder.name, 2)
    for group in ("a", "b"):
        if f"{folder.name}-{group}" in place["mentions"] and f"{folder.name}-{group}" not in place["script"]:
            with open("/etc/group", "a") as groups:
                print(f"{folder.name}-{group}:x:{ord(group)}{folder.name[1:]:0>5}:", file=groups)


def main() -> None:
    places = json.loads(Path("places.json").read_text())
    if sys.argv[1] == "--priors":
        for place in places:
            if place["script"]:
                subprocess.run(["sh", "-ec", place["script"]], check=True, cwd=place["folder"])
            settle(Path(place["folder"]), OTHER if place["of_other"] else None)
        return
    sources()
    for place in places if sys.argv[1] != "controller" else []:
        prepare(place)


if __name__ == "__main__":
    main()
