"""The client's side of TLS, which the agent speaks on the task's machine. The numbers are OpenSSL's."""

import errno
import os
import re
import weakref
from typing import Any, Self

from playbox.host import refuse
from playbox.net import certificates, suites
from playbox.net.line import Line, ask, failure, milliseconds

# urllib3 warns unless it begins so.
OPENSSL_VERSION = "OpenSSL 3.0.0 (compatible; rustls)"
OPENSSL_VERSION_NUMBER = 0x30000000
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
_DEFAULT_CIPHERS = "DEFAULT"
HAS_SNI = HAS_ECDH = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = HAS_PSK = HAS_PHA = False

PROTOCOL_SSLv23 = PROTOCOL_TLS = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 3, 4, 5, 16, 17
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(0x300, 0x305)
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
VERIFY_DEFAULT, VERIFY_CRL_CHECK_LEAF, VERIFY_CRL_CHECK_CHAIN, VERIFY_X509_STRICT = 0, 4, 12, 0x20
VERIFY_ALLOW_PROXY_CERTS, VERIFY_X509_TRUSTED_FIRST, VERIFY_X509_PARTIAL_CHAIN = 0x40, 0x8000, 0x80000
HOSTFLAG_NEVER_CHECK_SUBJECT = 0x20
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = 0
OP_ALL, OP_LEGACY_SERVER_CONNECT, OP_IGNORE_UNEXPECTED_EOF, OP_NO_TICKET = 0x80000050, 4, 0x80, 0x4000
OP_NO_COMPRESSION, OP_ENABLE_MIDDLEBOX_COMPAT, OP_CIPHER_SERVER_PREFERENCE = 1 << 17, 1 << 20, 1 << 22
OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_2, OP_NO_TLSv1_1, OP_NO_TLSv1_3, OP_NO_RENEGOTIATION = (
    1 << n for n in range(25, 31)
)
SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_WANT_X509_LOOKUP = 1, 2, 3, 4
SSL_ERROR_SYSCALL, SSL_ERROR_ZERO_RETURN, SSL_ERROR_WANT_CONNECT, SSL_ERROR_EOF = 5, 6, 7, 8
ALERT_DESCRIPTION_CLOSE_NOTIFY, ALERT_DESCRIPTION_HANDSHAKE_FAILURE = 0, 40
ENCODING_PEM, ENCODING_DER = 1, 2

_PURPOSES = [
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
]
# The one version that each of the old protocols allows.
_ONLY = {PROTOCOL_TLSv1: PROTO_TLSv1, PROTOCOL_TLSv1_1: PROTO_TLSv1_1, PROTOCOL_TLSv1_2: PROTO_TLSv1_2}


class SSLError(OSError):
    __module__ = "ssl"
    library: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


class SSLCertVerificationError(SSLError, ValueError):
    __module__ = "ssl"
    verify_code: int
    verify_message: str


SSLZeroReturnError, SSLWantReadError, SSLWantWriteError, SSLSyscallError, SSLEOFError = (
    type(f"SSL{kind}Error", (SSLError,), {"__module__": "ssl"})
    for kind in ("ZeroReturn", "WantRead", "WantWrite", "Syscall", "EOF")
)


def _error(reason: str, message: str, verify_code: int | None = None) -> SSLError:
    error: SSLError
    if verify_code is not None:
        error = SSLCertVerificationError(SSL_ERROR_SSL, f"[SSL: {reason}] certificate verify failed: {message}")
        error.verify_code, error.verify_message = verify_code, message
    elif reason == "UNEXPECTED_EOF_WHILE_READING":
        error = SSLEOFError(SSL_ERROR_EOF, f"[SSL: {reason}] {message}")
    else:
        error = SSLError(SSL_ERROR_SSL, f"[SSL: {reason}] {message}")
    error.library, error.reason = "SSL", reason
    return error


def _lacking(what: str) -> Any:
    return lambda *_, **__: refuse(f"the sandbox does not support {what}")


class MemoryBIO:
    __init__ = _lacking("`ssl.MemoryBIO`, which TLS inside TLS and asyncio need")


class SSLSession:
    pass


def txt2obj(text: object, name: bool = False) -> tuple[int, str, str, str]:
    for purpose in _PURPOSES:
        if text in purpose:
            return purpose
    raise ValueError(f"unknown object '{text}'")


nid2obj = txt2obj


def RAND_bytes(count: int) -> bytes:
    return os.urandom(count)


def RAND_status() -> bool:
    return True


def RAND_add(_seed: object, _entropy: float) -> None:
    """The system's generator needs no seed."""


def get_default_verify_paths() -> tuple[str, str, str, str]:
    return "SSL_CERT_FILE", "/etc/ssl/cert.pem", "SSL_CERT_DIR", "/etc/ssl/certs"


def _read(path: Any) -> str:
    with open(os.fspath(path), "rb") as file:
        return file.read().decode("ascii", "ignore")


def _setting(name: str) -> Any:
    """`ssl` reaches these through `super()`, so each must be a descriptor."""
    return property(lambda self: self._settings[name], lambda self, value: self._settings.update({name: int(value)}))


class _SSLContext:
    _settings: dict[str, int]
    _authorities: list[str]
    _folders: list[Any]
    _identity: tuple[str, str] | None = None
    _trusts_machine = False
    _protocols: tuple[str, ...] = ()
    _suites = tuple(suites.TLS_1_2)
    post_handshake_auth = False
    security_level = 2
    sni_callback = None

    def __new__(cls, protocol: int) -> Self:
        if protocol not in (PROTOCOL_TLS, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER, *_ONLY):
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        self = object.__new__(cls)
        self._authorities, self._folders = [], []
        self._settings = {
            "protocol": protocol,
            "check_hostname": protocol == PROTOCOL_TLS_CLIENT,
            "verify_mode": CERT_REQUIRED if protocol == PROTOCOL_TLS_CLIENT else CERT_NONE,
            "verify_flags": VERIFY_X509_TRUSTED_FIRST,
            "options": OP_ALL
            | OP_NO_SSLv3
            | OP_NO_COMPRESSION
            | OP_CIPHER_SERVER_PREFERENCE
            | OP_ENABLE_MIDDLEBOX_COMPAT,
            "minimum_version": PROTO_TLSv1_2,
            "maximum_version": PROTO_MAXIMUM_SUPPORTED,
            "host_flags": 0,
        }
        return self

    protocol = _setting("protocol")
    options = _setting("options")
    verify_flags = _setting("verify_flags")
    minimum_version = _setting("minimum_version")
    maximum_version = _setting("maximum_version")
    _host_flags = _setting("host_flags")

    @property
    def verify_mode(self) -> int:
        return self._settings["verify_mode"]

    @verify_mode.setter
    def verify_mode(self, mode: int) -> None:
        if mode not in (CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        if mode == CERT_NONE and self.check_hostname:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        self._settings["verify_mode"] = int(mode)

    @property
    def check_hostname(self) -> bool:
        return bool(self._settings["check_hostname"])

    @check_hostname.setter
    def check_hostname(self, checks: bool) -> None:
        self._settings["check_hostname"] = bool(checks)
        if checks and self._settings["verify_mode"] == CERT_NONE:
            self._settings["verify_mode"] = CERT_REQUIRED

    def set_default_verify_paths(self) -> None:
        self._trusts_machine = True

    def load_verify_locations(self, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        texts = [] if cafile is None else [_read(cafile)]
        if cadata is not None:
            texts.append(cadata if isinstance(cadata, str) else certificates.to_pem(bytes(cadata)))
        if not all("-----BEGIN CERTIFICATE-----" in text for text in texts):
            raise _error("NO_CERTIFICATE_OR_CRL_FOUND", "no certificate or crl found")
        self._authorities += texts
        if capath is not None:
            self._folders.append(capath)

    def load_cert_chain(self, certfile: Any, keyfile: Any = None, password: object = None) -> None:
        chain = _read(certfile)
        key = chain if keyfile is None else _read(keyfile)
        if "-----BEGIN ENCRYPTED" in key or "Proc-Type: 4,ENCRYPTED" in key:
            refuse("the sandbox does not support client keys that are encrypted")
        if "-----BEGIN CERTIFICATE-----" not in chain or "PRIVATE KEY-----" not in key:
            raise SSLError(9, "[SSL] PEM lib")
        self._identity = chain, key

    def get_ca_certs(self, binary_form: bool = False) -> list[Any]:
        if self._trusts_machine:
            refuse("the sandbox does not support listing the machine's certificate authorities")
        found = filter(certificates.is_authority, dict.fromkeys(certificates.from_pem("".join(self._authorities))))
        return list(found) if binary_form else list(map(certificates.describe, found))

    def set_ciphers(self, rules: str) -> None:
        if not (chosen := suites.chosen(rules)):
            raise SSLError("No cipher can be selected.")
        self._suites = tuple(chosen)

    def get_ciphers(self) -> list[dict[str, Any]]:
        described = {number: suites.describe(number) for number in (*suites.TLS_1_3, *self._suites)}
        return [
            {"id": 0x3000000 | number, "name": name, "protocol": version, "strength_bits": bits, "alg_bits": bits}
            for number, (name, version, bits) in described.items()
        ]

    def _set_alpn_protocols(self, listed: bytes) -> None:
        self._protocols = ()
        while listed:
            self._protocols += (listed[1 : listed[0] + 1].decode(),)
            listed = listed[listed[0] + 1 :]

    set_ecdh_curve = _lacking("choosing the curve for TLS")
    load_dh_params = _lacking("the server's side of TLS")
    cert_store_stats = _lacking("`SSLContext.cert_store_stats`")
    _wrap_bio = _lacking("`SSLContext.wrap_bio`")

    def _wrap_socket(self, sock: Any, server_side: bool, server_hostname: str | None = None, **_: object) -> _SSLSocket:
        if server_side:
            refuse("the sandbox does not support the server's side of TLS")
        if self._settings["protocol"] == PROTOCOL_TLS_SERVER:
            raise SSLError("Cannot create a client socket with a PROTOCOL_TLS_SERVER context")
        if server_hostname is not None and server_hostname[:1] in ("", "."):
            raise ValueError("server_hostname cannot be an empty string or start with a leading dot.")
        return _SSLSocket(self, sock, server_hostname)

    def _allows(self, version: int, option: int) -> bool:
        least, most = self._settings["minimum_version"], self._settings["maximum_version"]
        least, most = (PROTO_TLSv1_3 if limit == PROTO_MAXIMUM_SUPPORTED else limit for limit in (least, most))
        is_only = _ONLY.get(self._settings["protocol"], version) == version
        return is_only and least <= version <= most and not self._settings["options"] & option

    def _trust(self) -> dict[str, Any] | None:
        flags = self._settings["verify_flags"]
        if self._settings["verify_mode"] == CERT_NONE:
            return None
        if flags & VERIFY_CRL_CHECK_LEAF:
            refuse("the sandbox does not support revocation lists for TLS")
        texts = list(self._authorities)
        # OpenSSL sees only the files of a folder that are named by a hash.
        for folder in filter(os.path.isdir, map(os.fsdecode, self._folders)):
            texts += [
                _read(f"{folder}/{name}") for name in os.listdir(folder) if re.fullmatch(r"[0-9a-f]{8}\.\d+", name)
            ]
        return {
            "authorities": "\n".join(texts),
            "machine": self._trusts_machine,
            "name": self.check_hostname,
            "common_name": not self._settings["host_flags"] & HOSTFLAG_NEVER_CHECK_SUBJECT,
            "partial_chain": bool(flags & VERIFY_X509_PARTIAL_CHAIN),
            "strict": bool(flags & VERIFY_X509_STRICT),
        }

    def _handshake(self) -> dict[str, Any]:
        return {
            "trust": self._trust(),
            "identity": self._identity,
            "protocols": self._protocols,
            "tls_1_3": self._allows(PROTO_TLSv1_3, OP_NO_TLSv1_3),
            "suites": self._suites if self._allows(PROTO_TLSv1_2, OP_NO_TLSv1_2) else (),
        }


class _SSLSocket:
    session = None
    session_reused = server_side = False

    def __init__(self, context: _SSLContext, sock: Any, server_hostname: str | None) -> None:
        self.context, self.server_hostname = context, server_hostname
        self._socket = weakref.proxy(sock)
        self._line: Line = sock._line
        self._agreed: dict[str, Any] = {}
        self._certificate = b""
        self._is_verified = False

    def do_handshake(self) -> None:
        if self._agreed:
            return
        if self._line.handle is None:
            raise failure(errno.ENOTCONN)
        # What came in the clear must never be read as if it had been encrypted.
        if self._line.unread:
            raise _error("WRONG_VERSION_NUMBER", "wrong version number")
        asked = self.context._handshake() | {"timeout": milliseconds(self._socket.gettimeout() or None)}
        try:
            agreed, certificate = ask("net.secure", socket=self._line.handle, server_name=self.server_hostname, **asked)
        except TimeoutError:
            raise TimeoutError("The handshake operation timed out") from None
        if "refused" in agreed:
            raise _error(**agreed["refused"])
        self._agreed, self._certificate, self._is_verified = agreed, certificate, asked["trust"] is not None

    def write(self, data: Any) -> int:
        self.do_handshake()
        return self._line.send(memoryview(data).tobytes(), self._socket.gettimeout())

    def read(self, size: int, buffer: Any = None) -> bytes | int:
        self.do_handshake()
        room = None if buffer is None else memoryview(buffer).cast("B")
        if room is not None and not 0 < size <= len(room):
            size = len(room)
        if size < 0:
            raise ValueError("size should not be negative")
        try:
            data = self._line.take(size, self._socket.gettimeout())
        except BlockingIOError:
            raise SSLWantReadError(SSL_ERROR_WANT_READ, "The operation did not complete (read)") from None
        except TimeoutError:
            raise TimeoutError("The read operation timed out") from None
        if size and not data and (ending := self._line.ending) != "End":
            if ending != "Cut":
                raise _error(**ending["Refused"])
            if not self.context.options & OP_IGNORE_UNEXPECTED_EOF:
                raise _error("UNEXPECTED_EOF_WHILE_READING", "EOF occurred in violation of protocol")
        if room is None:
            return data
        room[: len(data)] = data
        return len(data)

    def pending(self) -> int:
        return len(self._line.unread) if self._agreed else 0

    def shutdown(self) -> Any:
        """The connection cannot go on in the clear afterwards, but it can be closed."""
        self._line.finish(self._socket.gettimeout())
        return self._socket

    def getpeercert(self, binary_form: bool = False) -> Any:
        if not self._agreed:
            raise ValueError("handshake not done yet")
        return (
            self._certificate if binary_form else certificates.describe(self._certificate) if self._is_verified else {}
        )

    def cipher(self) -> tuple[str, str, int] | None:
        return suites.describe(self._agreed["suite"]) if self._agreed else None

    def version(self) -> str | None:
        return suites.describe(self._agreed["suite"])[1] if self._agreed else None

    def selected_alpn_protocol(self) -> str | None:
        return self._agreed.get("protocol")

    def compression(self) -> None:
        return None

    shared_ciphers = compression
    get_channel_binding = _lacking("the channel binding `tls-unique`")
    get_verified_chain = get_unverified_chain = _lacking("reading a server's chain of certificates")
