"""Sockets on the task's machine: outgoing streams, over TCP or to a Unix socket. The numbers are Linux's."""

import errno as _errno
import os as _os
from typing import Any as _Any

from playbox.host import refuse as _refuse
from playbox.machine import descriptors as _descriptors
from playbox.net import names as _names
from playbox.net.line import Line as _Line
from playbox.net.line import failure as _failure

AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET = 0, 1, 2, 10, 16, 17
SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, SOCK_RDM, SOCK_SEQPACKET = 1, 2, 3, 4, 5
SOCK_NONBLOCK, SOCK_CLOEXEC = 0x800, 0x80000
IPPROTO_IP, IPPROTO_ICMP, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_IPV6, IPPROTO_ICMPV6, IPPROTO_RAW = 0, 1, 6, 17, 41, 58, 255
SOL_IP, SOL_SOCKET, SOL_TCP, SOL_UDP, SOMAXCONN = 0, 1, 6, 17, 4096
SO_REUSEADDR, SO_TYPE, SO_ERROR, SO_BROADCAST, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_LINGER = 2, 3, 4, 6, 7, 8, 9, 13
SO_REUSEPORT, SO_RCVTIMEO, SO_SNDTIMEO, SO_BINDTODEVICE = 15, 20, 21, 25
TCP_NODELAY, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_QUICKACK, TCP_USER_TIMEOUT = 1, 4, 5, 6, 12, 18
IP_TOS, IP_TTL, IPV6_V6ONLY, INADDR_ANY = 1, 2, 26, 0
SHUT_RD, SHUT_WR, SHUT_RDWR = 0, 1, 2
MSG_OOB, MSG_PEEK, MSG_DONTWAIT, MSG_WAITALL, MSG_NOSIGNAL, MSG_MORE = 1, 2, 0x40, 0x100, 0x4000, 0x8000
AI_PASSIVE, AI_CANONNAME, AI_NUMERICHOST, AI_V4MAPPED, AI_ALL, AI_ADDRCONFIG, AI_NUMERICSERV = 1, 2, 4, 8, 16, 32, 1024
NI_NUMERICHOST, NI_NUMERICSERV, NI_NOFQDN, NI_NAMEREQD, NI_DGRAM = 1, 2, 4, 8, 16
EAI_BADFLAGS, EAI_NONAME, EAI_AGAIN, EAI_FAIL, EAI_NODATA, EAI_FAMILY, EAI_SOCKTYPE, EAI_SERVICE = range(-1, -9, -1)
EAI_ADDRFAMILY, EAI_MEMORY, EAI_SYSTEM = -9, -10, -11

has_ipv6 = True
error, timeout, gaierror, herror = OSError, TimeoutError, _names.gaierror, _names.herror
inet_aton, inet_ntoa, inet_pton, inet_ntop = _names.inet_aton, _names.inet_ntoa, _names.inet_pton, _names.inet_ntop
getaddrinfo, getnameinfo, gethostname = _names.getaddrinfo, _names.getnameinfo, _names.gethostname
gethostbyname, gethostbyname_ex, gethostbyaddr = _names.gethostbyname, _names.gethostbyname_ex, _names.gethostbyaddr
getservbyname, getservbyport, getprotobyname = _names.getservbyname, _names.getservbyport, _names.getprotobyname

# These only tune a connection, so they are remembered and no more.
_TUNING = {
    SOL_SOCKET: (SO_REUSEADDR, SO_REUSEPORT, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_LINGER),
    SOL_TCP: (TCP_NODELAY, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_QUICKACK, TCP_USER_TIMEOUT),
    SOL_IP: (IP_TOS,),
    IPPROTO_IPV6: (IPV6_V6ONLY,),
}
_default_timeout: float | None = None


def _lacks(what: str) -> _Any:
    _refuse(f"the sandbox does not support {what}")


def _seconds(value: float | None) -> float | None:
    if value is not None and value < 0:
        raise ValueError("Timeout value out of range")
    return None if value is None else float(value)


def getdefaulttimeout() -> float | None:
    return _default_timeout


def setdefaulttimeout(value: float | None) -> None:
    global _default_timeout
    _default_timeout = _seconds(value)


def htons(number: int) -> int:
    return int.from_bytes(number.to_bytes(2), "little")


def htonl(number: int) -> int:
    return int.from_bytes(number.to_bytes(4), "little")


ntohs, ntohl = htons, htonl


def dup(number: int) -> int:
    return _os.dup(number)


def close(number: int) -> None:
    _os.close(number)


def socketpair(*_: object) -> _Any:
    _lacks("`socket.socketpair`, which asyncio needs too")


def sethostname(_name: object) -> None:
    _lacks("`socket.sethostname`")


def if_nameindex(*_: object) -> _Any:
    _lacks("listing network interfaces through `socket`")


if_nametoindex = if_indextoname = if_nameindex


class socket:
    __slots__ = ("_family", "_number", "_protocol", "_timeout")

    def __new__(cls, *_: object, **__: object) -> _Any:
        self = object.__new__(cls)
        self._number, self._family, self._protocol, self._timeout = -1, 0, 0, _default_timeout
        return self

    _number: int
    _family: int
    _protocol: int
    _timeout: float | None

    def __init__(
        self, family: int = AF_INET, type: int = SOCK_STREAM, proto: int = 0, fileno: int | None = None
    ) -> None:
        if fileno is None:
            kind = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)
            if family not in (AF_UNIX, AF_INET, AF_INET6):
                _lacks(f"sockets of the address family {int(family)}")
            if kind != SOCK_STREAM:
                _lacks("UDP and other datagram sockets" if kind == SOCK_DGRAM else "raw and packet sockets")
            if type & SOCK_NONBLOCK:
                self._timeout = 0.0
            fileno = _descriptors.add(_Line(int(family), proto))
        line = _descriptors.get(fileno)
        if not isinstance(line, _Line):
            raise _failure(_errno.ENOTSOCK)
        self._number, self._family, self._protocol = fileno, line.family, line.protocol

    @property
    def _line(self) -> _Line:
        line = _descriptors.get(self._number)
        if not isinstance(line, _Line):
            raise _failure(_errno.ENOTSOCK)
        return line

    family = property(lambda self: self._family)
    type = property(lambda self: SOCK_STREAM)
    proto = property(lambda self: self._protocol)
    timeout = property(lambda self: self._timeout)

    def fileno(self) -> int:
        return self._number

    def detach(self) -> int:
        number, self._number = self._number, -1
        return number

    def close(self) -> None:
        if (number := socket.detach(self)) >= 0:
            _descriptors.close(number)

    def __del__(self) -> None:
        try:
            socket.close(self)
        except OSError:
            pass

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, value: float | None) -> None:
        self._timeout = _seconds(value)
        self._line.is_blocking = value is None

    def getblocking(self) -> bool:
        return self._timeout != 0

    def setblocking(self, blocks: bool) -> None:
        socket.settimeout(self, None if blocks else 0)

    def setsockopt(self, level: int, option: int, value: object, _length: int = 0) -> None:
        if option not in _TUNING.get(level, ()):
            _lacks(f"the socket option {option} of level {level}")
        self._line.options[level, option] = value

    def getsockopt(self, level: int, option: int, length: int = 0) -> _Any:
        known = {(SOL_SOCKET, SO_TYPE): SOCK_STREAM, (SOL_SOCKET, SO_ERROR): 0} | self._line.options
        if (value := known.get((level, option))) is None:
            _lacks(f"reading the socket option {option} of level {level}")
        return value.to_bytes(length, "little") if length and isinstance(value, int) else value

    def bind(self, address: _Any) -> None:
        """Libraries bind to any port, and no more, to see whether there is IPv6."""
        if self._family == AF_UNIX or address[1] != 0:
            _lacks("listening on a socket, or binding one")
        self._line.is_bound = address[0] not in ("", "0.0.0.0", "::")

    def listen(self, _backlog: int = 0) -> None:
        _lacks("listening on a socket")

    def _accept(self) -> None:
        _lacks("listening on a socket")

    def connect(self, address: _Any) -> None:
        line = self._line
        if line.handle is not None:
            raise _failure(_errno.EISCONN)
        if line.is_bound:
            _lacks("choosing the address that a connection comes from")
        if self._family == AF_UNIX:
            if not isinstance(address, str | bytes | bytearray):
                raise TypeError(f"a bytes-like object is required, not '{address.__class__.__name__}'")
            peer = to = address if isinstance(address, str) else address.decode("utf-8", "surrogateescape")
            if peer.startswith("\0"):
                _lacks("abstract Unix sockets")
            line.connect(to, self._timeout)
            line.peer = peer
            return
        if not isinstance(address, tuple) or len(address) < 2:
            raise TypeError(f"connect(): AF_INET address must be tuple, not {address.__class__.__name__}")
        host, port = address[:2]
        if not isinstance(port, int):
            raise TypeError(f"'{port.__class__.__name__}' object cannot be interpreted as an integer")
        if not 0 <= port <= 0xFFFF:
            raise OverflowError("connect(): port must be 0-65535.")
        found = _names.addresses(host or self._any_address(), port, self._family)[0]
        line.connect([found, int(port)], self._timeout)
        line.peer = _names.socket_address(found, port)

    def connect_ex(self, address: _Any) -> int:
        try:
            socket.connect(self, address)
        except gaierror:
            raise
        except OSError as failure:
            return failure.errno or _errno.EAGAIN
        return 0

    def _any_address(self) -> str:
        return "::" if self._family == AF_INET6 else "0.0.0.0"

    def getpeername(self) -> _Any:
        if self._line.handle is None:
            raise _failure(_errno.ENOTCONN)
        return self._line.peer

    def getsockname(self) -> _Any:
        if self._family == AF_UNIX:
            return ""
        if self._line.local is None:
            _lacks("asking for a socket's own address before it is connected, or under a policy on the controller")
        return _names.socket_address(*self._line.local)

    def send(self, data: _Any, flags: int = 0) -> int:
        if flags & MSG_OOB:
            _lacks("urgent data on a socket")
        return self._line.send(data if data.__class__ is bytes else memoryview(data).tobytes(), self._timeout)

    def sendall(self, data: _Any, flags: int = 0) -> None:
        whole = memoryview(data).cast("B")
        for start in range(0, len(whole), 1 << 20):
            socket.send(self, whole[start : start + (1 << 20)], flags)

    def sendto(self, data: _Any, *_: object) -> int:
        return socket.send(self, data)

    def recv(self, size: int, flags: int = 0) -> bytes:
        if size < 0:
            raise ValueError("negative buffersize in recv")
        if flags & MSG_OOB:
            _lacks("urgent data on a socket")
        line, seconds = self._line, 0 if flags & MSG_DONTWAIT else self._timeout
        data = line.take(size, seconds, peek=bool(flags & MSG_PEEK))
        if flags == MSG_WAITALL and seconds is None:
            while more := line.take(size - len(data), None):
                data += more
        return data

    def recv_into(self, buffer: _Any, nbytes: int = 0, flags: int = 0) -> int:
        room = memoryview(buffer).cast("B")
        if nbytes > len(room):
            raise ValueError("buffer too small for requested bytes")
        data = socket.recv(self, nbytes or len(room), flags)
        room[: len(data)] = data
        return len(data)

    def recvfrom(self, size: int, flags: int = 0) -> tuple[bytes, None]:
        return socket.recv(self, size, flags), None

    def recvfrom_into(self, buffer: _Any, nbytes: int = 0, flags: int = 0) -> tuple[int, None]:
        return socket.recv_into(self, buffer, nbytes, flags), None

    def shutdown(self, how: int) -> None:
        line = self._line
        if line.handle is None:
            raise _failure(_errno.ENOTCONN)
        if how != SHUT_RD:
            line.finish(self._timeout)
        if how != SHUT_WR:
            line.ending = "End"


SocketType = socket
