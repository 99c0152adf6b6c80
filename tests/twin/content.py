"""Describes a file's bytes as text that two runs can share: an archive by its members, a large file by its hash."""

import bz2
import contextlib
import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable

LONGEST_TEXT = 1 << 20
LARGEST_ARCHIVE = 1 << 20
COMPRESSIONS: dict[bytes, tuple[str, Callable[[bytes], bytes]]] = {
    b"\x1f\x8b": ("gzip", gzip.decompress),
    b"BZh": ("bzip2", bz2.decompress),
    b"\xfd7zXZ": ("xz", lzma.decompress),
}


def tar_members(data: bytes) -> list[str]:
    lines = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive:
            file = archive.extractfile(member) if member.isfile() else None
            body = describe(file.read()) if file else member.linkname
            lines.append(f"{member.name} {member.type.decode()} {member.mode:o} {member.uid}:{member.gid} {body!r}")
    return lines


def zip_members(data: bytes) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return [
            f"{member.filename} {member.external_attr >> 16:o} {describe(archive.read(member))!r}"
            for member in archive.infolist()
        ]


def unpacked(data: bytes) -> str | None:
    with contextlib.suppress(OSError, EOFError, RuntimeError, ValueError, *ARCHIVE_ERRORS):
        for magic, (name, decompress) in COMPRESSIONS.items():
            if data.startswith(magic):
                return f"{name} of {describe(decompress(data))}"
        if data[257:262] == b"ustar" or len(data) in (1024, 10240) and not any(data):
            return "\n".join(["tar", *sorted(tar_members(data))])
        if data.startswith(b"PK"):
            return "\n".join(["zip", *sorted(zip_members(data))])
    return None


ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def describe(data: bytes) -> str:
    if len(data) <= LARGEST_ARCHIVE and (members := unpacked(data)):
        return members
    if len(data) <= (256 if b"\0" in data else LONGEST_TEXT):
        return data.decode(errors="backslashreplace")
    return f"{len(data)} bytes, sha256 {hashlib.sha256(data).hexdigest()}"
