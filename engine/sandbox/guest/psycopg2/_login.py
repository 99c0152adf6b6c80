"""Reaching a server, starting TLS, and proving who we are."""

import base64
import hashlib
import hmac
import os
import socket
import ssl
import struct
from typing import Any

from playbox.net.certificates import signature_hash
from psycopg2 import _settings, errors
from psycopg2._settings import Settings
from psycopg2._wire import LOST, Wire

# Whether each try asks for TLS.
_TRIES = {
    "disable": [False],
    "allow": [False, True],
    "prefer": [True, False],
    "require": [True],
    "verify-ca": [True],
    "verify-full": [True],
}
# A setting of the server's, and the value that is wanted.
_TARGETS = {
    "read-write": ("SHOW transaction_read_only", b"off"),
    "read-only": ("SHOW transaction_read_only", b"on"),
    "primary": ("SELECT pg_is_in_recovery()", b"f"),
    "standby": ("SELECT pg_is_in_recovery()", b"t"),
}
_CHOICES = {
    "sslmode": _TRIES,
    "channel_binding": ("disable", "prefer", "require"),
    "target_session_attrs": ("any", *_TARGETS),
}


class Refused(Exception):
    """The server was reached, and no session came of it."""


def log_in(settings: Settings) -> tuple[Wire, Settings]:
    for key, choices in _CHOICES.items():
        if key in settings and settings[key] not in choices:
            raise errors.OperationalError(f'invalid {key} value: "{settings[key]}"\n')
    if settings.get("sslrootcert") == "system" and settings["sslmode"] != "verify-full":
        raise errors.OperationalError(f'weak sslmode "{settings["sslmode"]}" may not be used with sslrootcert=system\n')
    failures: list[str] = []
    for server in _settings.servers(settings):
        for family, address, place, advice in _addresses(server, failures):
            try:
                wire = _try(server, family, address, place, failures)
            except OSError as error:
                reason = "timeout expired\n" if isinstance(error, TimeoutError) else f"{error.strerror}\n\t{advice}\n"
                failures.append(f"connection to server {place} failed: {reason}")
                continue
            if wire is None:
                raise errors.OperationalError("".join(failures))
            target = settings.get("target_session_attrs", "any")
            if target == "any" or wire.query(_TARGETS[target][0]).rows[0][6:] == _TARGETS[target][1]:
                return wire, server
            wire.line.close()
            failures.append(f"connection to server {place} failed: session is not {target}\n")
    raise errors.OperationalError("".join(failures))


def _addresses(server: Settings, failures: list[str]) -> list[tuple[int, Any, str, str]]:
    """Each with its family, the words for it, and what to ask if nobody is there."""
    host, port = server["host"], server["port"]
    if not port.isdigit() or not 0 < int(port) < 65536:
        raise errors.OperationalError(f'invalid port number: "{port}"\n')
    if host.startswith("/") and not server["hostaddr"]:
        path = f"{host}/.s.PGSQL.{port}"
        advice = "Is the server running locally and accepting connections on that socket?"
        return [(socket.AF_UNIX, path, f'on socket "{path}"', advice)]
    try:
        found = socket.getaddrinfo(server["hostaddr"] or host, int(port), type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        failures.append(f'could not translate host name "{host}" to address: {error.strerror}\n')
        return []
    advice = "Is the server running on that host and accepting TCP/IP connections?"
    return [
        (family, address, f'at "{host}"{"" if address[0] == host else f" ({address[0]})"}, port {port}', advice)
        for family, _, _, _, address in found
    ]


def _try(server: Settings, family: int, address: Any, place: str, failures: list[str]) -> Wire | None:
    for wants_tls in [False] if family == socket.AF_UNIX else _TRIES[server["sslmode"]]:
        wire = Wire(socket.socket(family))
        try:
            wire.line.settimeout(max(int(server.get("connect_timeout", 0)), 0) or None)
            wire.line.connect(address)
        except OSError:
            wire.line.close()
            raise
        is_last = False
        try:
            certificate = _secure(wire, server) if wants_tls else None
            is_last = wants_tls and certificate is None
            _authenticate(wire, server, certificate)
            is_last = True
            _expect(wire, b"Z")
        except (Refused, OSError, EOFError) as error:
            wire.line.close()
            reason = (
                str(error)
                if isinstance(error, Refused)
                else "timeout expired\n"
                if isinstance(error, TimeoutError)
                else LOST
            )
            failures.append(f"connection to server {place} failed: {reason}")
            if is_last or not isinstance(error, Refused) or reason.startswith("fe_sendauth"):
                break
        else:
            wire.line.settimeout(None)
            return wire
    return None


def _secure(wire: Wire, server: Settings) -> bytes | None:
    """Gives the server's certificate, unless it has no TLS and need not."""
    wire.send(b"", struct.pack("!i", 80877103))
    if wire.line.recv(1) != b"S":
        if server["sslmode"] in ("allow", "prefer"):
            return None
        raise Refused("server does not support SSL, but SSL was required\n")

    def file(key: str, name: str) -> str:
        return server.get(key) or os.path.expanduser(f"~/.postgresql/{name}")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = server["sslmode"] == "verify-full"
    if os.path.exists(revoked := os.path.expanduser("~/.postgresql/root.crl")):
        raise errors.NotSupportedError(f"revocation lists, such as {revoked}, are not supported in the sandbox")
    try:
        for key, limit in (
            ("ssl_min_protocol_version", "minimum_version"),
            ("ssl_max_protocol_version", "maximum_version"),
        ):
            if key in server:
                setattr(context, limit, ssl.TLSVersion[server[key].replace(".", "_")])
        if (authorities := file("sslrootcert", "root.crt")) == "system":
            context.load_default_certs()
        elif os.path.exists(authorities):
            context.load_verify_locations(authorities)
        elif server["sslmode"].startswith("verify"):
            raise Refused(f'root certificate file "{authorities}" does not exist\n')
        else:
            context.verify_mode = ssl.CERT_NONE
        if os.path.exists(certificate := file("sslcert", "postgresql.crt")):
            context.load_cert_chain(certificate, file("sslkey", "postgresql.key"))
        secured = wire.line = context.wrap_socket(wire.line, server_hostname=server["host"])
    except OSError as error:
        raise Refused(f"SSL error: {error}\n") from error
    return secured.getpeercert(binary_form=True)


def _expect(wire: Wire, wanted: bytes) -> bytes:
    kind, body = wire.receive()
    if kind == b"E":
        raise Refused(errors.describe(wire.report(body)))
    if kind != wanted:
        raise Refused(f"expected authentication request from server, but received {kind.decode('latin-1')}\n")
    return body


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _authenticate(wire: Wire, server: Settings, certificate: bytes | None) -> None:
    start = {key: server.get(key) for key in ("user", "options", "client_encoding", "replication")}
    start["database"] = server["dbname"]
    start["application_name"] = server.get("application_name", server.get("fallback_application_name"))
    start["timezone"] = os.environ.get("PGTZ")
    pairs = "".join(f"{key}\0{value}\0" for key, value in start.items() if value)
    wire.send(b"", struct.pack("!i", 3 << 16) + _encoded(pairs) + b"\0")
    request = _expect(wire, b"R")
    method, details = int.from_bytes(request[:4]), request[4:]
    binding = server.get("channel_binding", "prefer")
    can_bind = method == 10 and b"SCRAM-SHA-256-PLUS" in details.split(b"\0") and certificate is not None
    if binding == "require" and not can_bind:
        raise Refused("channel binding required, but server authenticated client without channel binding\n")
    if method == 0:
        return
    if method not in (3, 5, 10):
        raise Refused(f"authentication method {method}, such as GSSAPI, is not supported in the sandbox\n")
    if not (password := _settings.password(server)):
        raise Refused("fe_sendauth: no password supplied\n")
    if method == 3:
        wire.send(b"p", _encoded(password) + b"\0")
    elif method == 5:
        stored = hashlib.md5(_encoded(password + server["user"])).hexdigest()
        wire.send(b"p", b"md5" + hashlib.md5(stored.encode() + details).hexdigest().encode() + b"\0")
    elif certificate is None or binding == "disable":
        _scram(wire, password, b"n,,", b"")
    elif can_bind:
        _scram(wire, password, b"p=tls-server-end-point,,", _fingerprint(certificate))
    else:
        _scram(wire, password, b"y,,", b"")
    if _expect(wire, b"R") != bytes(4):
        raise Refused("the server asked for a second authentication\n")


def _fingerprint(certificate: bytes) -> bytes:
    """By the hash that it was signed with, or SHA-256 if that is a weaker one (RFC 5929)."""
    return hashlib.new(signature_hash(certificate) or "sha256", certificate).digest()


def _prepared(password: str) -> str:
    """SASLprep (RFC 4013). As on the server, a password that it forbids is used as it is."""
    if password.isascii():
        return password
    import stringprep
    import unicodedata

    kept = (
        " " if stringprep.in_table_c12(letter) else letter for letter in password if not stringprep.in_table_b1(letter)
    )
    text = unicodedata.normalize("NFKC", "".join(kept))
    tables = [
        getattr(stringprep, f"in_table_{name}")
        for name in ["a1", "c12", "c21_c22", "c3", "c4", "c5", "c6", "c7", "c8", "c9"]
    ]
    if not text or any(table(letter) for letter in text for table in tables):
        return password
    leftward = list(map(stringprep.in_table_d1, text))
    is_mixed = any(leftward) and (any(map(stringprep.in_table_d2, text)) or not (leftward[0] and leftward[-1]))
    return password if is_mixed else text


def _scram(wire: Wire, password: str, header: bytes, binding: bytes) -> None:
    """RFC 5802, in which the server must prove that it knows the password too."""
    nonce = base64.b64encode(os.urandom(18))
    first = b"n=,r=" + nonce
    mechanism = b"SCRAM-SHA-256-PLUS" if binding else b"SCRAM-SHA-256"
    wire.send(b"p", mechanism + b"\0" + struct.pack("!i", len(header + first)) + header + first)
    challenge = _expect(wire, b"R")[4:]
    fields = dict(part.partition(b"=")[::2] for part in challenge.split(b","))
    if not fields.get(b"r", b"").startswith(nonce) or not fields.get(b"i", b"").isdigit() or b"s" not in fields:
        raise Refused("invalid SCRAM response\n")
    salted = hashlib.pbkdf2_hmac(
        "sha256", _encoded(_prepared(password)), base64.b64decode(fields[b"s"]), int(fields[b"i"])
    )
    final = b"c=" + base64.b64encode(header + binding) + b",r=" + fields[b"r"]
    transcript = b",".join((first, challenge, final))
    key = hmac.digest(salted, b"Client Key", "sha256")
    signature = hmac.digest(hashlib.sha256(key).digest(), transcript, "sha256")
    proof = bytes(left ^ right for left, right in zip(key, signature, strict=True))
    wire.send(b"p", final + b",p=" + base64.b64encode(proof))
    expected = hmac.digest(hmac.digest(salted, b"Server Key", "sha256"), transcript, "sha256")
    if not hmac.compare_digest(_expect(wire, b"R")[4:], b"v=" + base64.b64encode(expected)):
        raise Refused("incorrect server signature\n")
