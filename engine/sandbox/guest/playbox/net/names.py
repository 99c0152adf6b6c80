"""Addresses, and the names that the task's machine has for them."""

import errno
import os
from typing import Any

from playbox.net.line import ask, failure

AF_INET, AF_INET6 = 2, 10
AI_PASSIVE, AI_CANONNAME, AI_NUMERICHOST = 1, 2, 4
NI_NUMERICHOST, NI_NUMERICSERV, NI_NAMEREQD = 1, 2, 8
EAI_NONAME, EAI_SERVICE = -2, -8

# The protocol of each kind of socket.
_KINDS = {1: 6, 2: 17, 3: 0}


class gaierror(OSError):
    __module__ = "socket"


class herror(OSError):
    __module__ = "socket"


def _unknown() -> gaierror:
    return gaierror(EAI_NONAME, "Name or service not known")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"argument must be str, not {type(value).__name__}")
    return value


def inet_aton(text: str) -> bytes:
    """It takes C's forms too, such as `127.1` and `0x7f.0.0.1`."""
    parts = _text(text).partition(" ")[0].split(".")
    try:
        if len(parts) > 4 or not all(part.isascii() and part.isalnum() and part[0].isdigit() for part in parts):
            raise ValueError
        bases = [16 if part[:2] in ("0x", "0X") else 8 if part[0] == "0" and part.isdigit() else 10 for part in parts]
        *first, last = map(int, parts, bases)
        return bytes(first) + last.to_bytes(4 - len(first))
    except ValueError, OverflowError:
        raise OSError("illegal IP address string passed to inet_aton") from None


def inet_ntoa(packed: bytes) -> str:
    if len(packed) != 4:
        raise OSError("packed IP wrong length")
    return ".".join(map(str, bytes(packed)))


def _groups(text: str) -> bytes:
    parts = text.split(":") if text else []
    if not all(0 < len(part) <= 4 and part.isalnum() for part in parts):
        raise ValueError
    return bytes.fromhex("".join(part.zfill(4) for part in parts))


def inet_pton(family: int, text: str) -> bytes:
    if family not in (AF_INET, AF_INET6):
        raise failure(errno.EAFNOSUPPORT)
    try:
        if family == AF_INET:
            if inet_ntoa(packed := inet_aton(text)) == text:
                return packed
        else:
            if "." in _text(text):
                text, _, quad = text.rpartition(":")
                text += ":" + inet_pton(AF_INET, quad).hex(":", 2)
            before, gap, after = text.partition("::")
            head, tail = _groups(before), _groups(after)
            if len(head + tail) < 16 if gap else len(head) == 16:
                return head + tail.rjust(16 - len(head), b"\0")
    except OSError, ValueError:
        pass
    raise OSError("illegal IP address string passed to inet_pton")


def inet_ntop(family: int, packed: bytes) -> str:
    if family not in (AF_INET, AF_INET6):
        raise ValueError(f"unknown address family {family}")
    if len(packed) != (4 if family == AF_INET else 16):
        raise ValueError("invalid length of packed IP address string")
    packed = bytes(packed)
    if family == AF_INET:
        return inet_ntoa(packed)
    if packed[:12] == bytes(10) + b"\xff\xff" or (packed[:12] == bytes(12) and any(packed[12:14])):
        return f"::{'ffff:' if packed[10] else ''}{inet_ntoa(packed[12:])}"
    text = ":" + ":".join(group.lstrip("0") or "0" for group in packed.hex(":", 2).split(":")) + ":"
    for count in range(8, 1, -1):
        before, zeros, after = text.partition(":" + "0:" * count)
        if zeros:
            return f"{before[1:]}::{after[:-1]}"
    return text[1:-1]


def _family(address: str) -> int:
    return AF_INET6 if ":" in address else AF_INET


def _numeric(host: str) -> str | None:
    try:
        return inet_ntop(AF_INET6, inet_pton(AF_INET6, host)) if ":" in host else inet_ntoa(inet_aton(host))
    except OSError:
        return None


def _name(host: str | bytes | bytearray) -> str:
    if isinstance(host, bytes | bytearray):
        return host.decode("ascii", "replace")
    return host if _text(host).isascii() else host.encode("idna").decode()


def _look_up(host: str, port: int = 0, reverse: bool = False) -> tuple[list[str], list[str]]:
    found, _ = ask("net.look_up", host=host, port=port, reverse=reverse)
    return list(dict.fromkeys(found["addresses"])), found["names"]


def addresses(host: str | bytes, port: int, family: int) -> list[str]:
    host = _name(host)
    found = [address] if (address := _numeric(host)) else _look_up(host, port)[0] if host else []
    if not (found := [address for address in found if family in (0, _family(address))]):
        raise _unknown()
    return found


def socket_address(address: str, port: int) -> tuple[Any, ...]:
    return (address, port, 0, 0) if ":" in address else (address, port)


def getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> list[Any]:
    if host is None and port is None or flags & AI_NUMERICHOST and host is not None and not _numeric(_name(host)):
        raise _unknown()
    if isinstance(port, str | bytes):
        try:
            port = int(port or 0) if port.isdigit() or not port else getservbyname(_name(port))
        except OSError:
            raise gaierror(EAI_SERVICE, "Servname not supported for ai_socktype") from None
    elif not isinstance(port, int | None):
        raise OSError("Int or String expected")
    port = (port or 0) & 0xFFFF
    if host is None:
        own = ["0.0.0.0", "::"] if flags & AI_PASSIVE else ["::1", "127.0.0.1"]
        found = [address for address in own if family in (0, _family(address))]
    else:
        found = addresses(host, port, family)
    kinds = [(kind, protocol) for kind, protocol in _KINDS.items() if type in (0, kind) and proto in (0, protocol)]
    rows = [[_family(address), *kind, "", socket_address(address, port)] for address in found for kind in kinds]
    if rows and flags & AI_CANONNAME:
        rows[0][3] = _name(host) if _numeric(_name(host)) else gethostbyname_ex(host, 0)[0]
    return [tuple(row) for row in rows]


def gethostname() -> str:
    return os.uname().nodename


def gethostbyname(host: str) -> str:
    return addresses(host or "0.0.0.0", 0, AF_INET)[0]


def gethostbyname_ex(host: str, family: int = AF_INET) -> tuple[str, list[str], list[str]]:
    """The canonical name is that of the first address, if the name that was asked for is among its names."""
    host = _name(host)
    found, names = ([host], []) if _numeric(host) else _look_up(host, reverse=True)
    if not (found := [address for address in found if family in (0, _family(address))]):
        raise _unknown()
    return (names[0], names[1:], found) if host in names else (host, [], found)


def gethostbyaddr(host: str) -> tuple[str, list[str], list[str]]:
    found, names = _look_up(_name(host), reverse=True)
    if not found:
        raise _unknown()
    if not names:
        raise herror(1, "Unknown host")
    return names[0], names[1:], found[:1]


def getnameinfo(address: tuple[Any, ...], flags: int) -> tuple[str, str]:
    host, port = address[:2]
    names = [] if flags & NI_NUMERICHOST else _look_up(host, reverse=True)[1]
    if flags & NI_NAMEREQD and not names:
        raise _unknown()
    services = [] if flags & NI_NUMERICSERV else [row[0] for row in _table("services") if row[1] == f"{port}/tcp"]
    return (names or [host])[0], (services or [str(port)])[0]


def _table(name: str) -> list[list[str]]:
    try:
        with open(f"/etc/{name}", encoding="utf-8", errors="replace") as file:
            return [row for line in file if len(row := line.partition("#")[0].split()) > 1]
    except FileNotFoundError:
        return []


def getservbyname(name: str, protocol: str | None = None) -> int:
    for first, place, *others in _table("services"):
        port, _, kind = place.partition("/")
        if name in (first, *others) and protocol in (None, kind):
            return int(port)
    raise OSError("service/proto not found")


def getservbyport(port: int, protocol: str | None = None) -> str:
    for first, place, *_ in _table("services"):
        if place.startswith(f"{port}/") and protocol in (None, place.partition("/")[2]):
            return first
    raise OSError("port/proto not found")


def getprotobyname(name: str) -> int:
    for first, number, *others in _table("protocols"):
        if name in (first, *others):
            return int(number)
    raise OSError("protocol not found")
