"""servers.py FOLDER: makes certificates there, good and bad, starts servers on loopback, and prints their ports."""

import datetime
import http.server
import ipaddress
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from hashlib import sha1
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

PEM = serialization.Encoding.PEM
NAMES = x509.SubjectAlternativeName([x509.DNSName("server.test"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
CLIENTS = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])
made: dict[str, tuple[Any, x509.Name, bytes]] = {}


def usage(signs: bool) -> x509.KeyUsage:
    return x509.KeyUsage(True, False, False, False, False, signs, False, False, False)


def authority(depth: int | None = None) -> list[Any]:
    return [x509.BasicConstraints(True, depth), usage(signs=True)]


def make(
    name: str, issuer: str | None, extensions: list[Any], years: tuple[int, int] = (2020, 2120), common_name: str = ""
) -> None:
    """Writes NAME.crt, and NAME.pem with the key and the chain."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name or name)])
    signer, above, chain = made[issuer] if issuer else (key, subject, b"")
    start, end = (datetime.datetime(year, 1, 2) for year in years)
    builder = x509.CertificateBuilder(above, subject, key.public_key(), 0xABC, start, end)
    identifiers = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    for extension in [
        *extensions,
        identifiers,
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ]:
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
    own = builder.sign(signer, hashes.SHA256()).public_bytes(PEM)
    made[name] = key, subject, own + chain if issuer else b""
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for suffix, content in ("crt", own), ("pem", secret + own + chain):
        with open(f"{name}.{suffix}", "wb") as file:
            file.write(content)


def make_certificates() -> list[str]:
    """Gives the names of those that servers show."""
    make("root", None, authority())
    make("middle", "root", authority())
    make("client", "root", [CLIENTS])
    roots: dict[str, Any] = {
        "expired_root": (authority(), (2020, 2021)),
        "no_authority": ([x509.BasicConstraints(False, None)],),
        "root_that_may_not_sign": ([x509.BasicConstraints(True, None), usage(signs=False)],),
        "root_without_usage": ([x509.BasicConstraints(True, None)],),
        "root_for_clients": ([*authority(), CLIENTS],),
        "constrained_root": ([*authority(), x509.NameConstraints([x509.DNSName("other.test")], None)],),
    }
    for name, details in roots.items():
        make(name, None, *details)
    make("shallow_root", None, authority(depth=0))
    make("too_deep", "shallow_root", authority())
    make("stranger", None, authority())
    make("impostor", None, authority(), common_name="root")
    before = set(made)
    for issuer in ["root", "middle", "too_deep", "stranger", "impostor", *roots]:
        make(f"by_{issuer}", issuer, [NAMES])
    make("expired", "root", [NAMES], (2020, 2021))
    make("early", "root", [NAMES], (2119, 2120))
    make("for_clients", "root", [NAMES, CLIENTS])
    make("common_name", "root", [], common_name="server.test")
    make("constrained_common_name", "constrained_root", [], common_name="server.test")
    make("other_name", "root", [x509.SubjectAlternativeName([x509.DNSName("other.test")])], common_name="server.test")
    make("self_signed", None, [NAMES, x509.BasicConstraints(True, None)])
    make("self_signed_expired", None, [NAMES], (2020, 2021))
    request = "openssl req -new -key client.pem -subj /CN=server.test"
    signing = "openssl x509 -req -CA root.crt -CAkey root.pem -set_serial 1 -days 30"
    subprocess.run(f"(openssl pkey -in client.pem; {request} | {signing}) >version_1.pem", shell=True, check=True)
    trusted = ["root", "shallow_root", "self_signed", "self_signed_expired", *roots]
    subprocess.run(f"cat {'.crt '.join(trusted)}.crt >trusted.crt", shell=True, check=True)
    return [*(made.keys() - before), "version_1"]


def context(
    name: str, newest: ssl.TLSVersion = ssl.TLSVersion.TLSv1_3, clients: ssl.VerifyMode = ssl.CERT_NONE
) -> ssl.SSLContext:
    settings = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    settings.load_cert_chain(f"{name}.pem")
    settings.load_verify_locations("root.crt")
    settings.maximum_version, settings.verify_mode = newest, clients
    settings.set_alpn_protocols(["http/1.1", "second"])
    settings.sni_callback = lambda line, name, _: setattr(line, "asked_for", name)
    return settings


def greet(line: Any) -> None:
    line.sendall(json.dumps([line.asked_for, (line.getpeercert() or {}).get("subject")]).encode())


def echo(line: socket.socket) -> None:
    while data := line.recv(1 << 16):
        line.sendall(data)
    line.sendall(b"end")


class Web(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).upper()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def do_GET(self) -> None:
        """A WebSocket that says one word."""
        proof = sha1(self.headers["Sec-WebSocket-Key"].encode() + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()
        head = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n"
        self.wfile.write(head % b64encode(proof) + b"\x81\x05hello")


def mail(line: socket.socket) -> None:
    line.sendall(b"220 ready\r\n")
    while command := line.recv(1 << 16).upper():
        if command.startswith(b"STARTTLS"):
            line.sendall(b"220 go on\r\n")
            line = context("by_root").wrap_socket(line, server_side=True)
        else:
            line.sendall(b"250-%s\r\n250 STARTTLS\r\n" % type(line).__name__.encode())


def serve(listener: socket.socket, talk: Any, settings: ssl.SSLContext | None) -> None:
    def converse(plain: socket.socket) -> None:
        with settings.wrap_socket(plain, server_side=True) if settings else plain as line:
            talk(line)

    while True:
        threading.Thread(target=converse, args=[listener.accept()[0]]).start()


def main() -> None:
    os.chdir(sys.argv[1])
    servers: dict[str, Any] = {f"certificate_{name}": (greet, context(name)) for name in make_certificates()}
    no_server: Any = None
    servers["old"] = greet, context("by_root", newest=ssl.TLSVersion.TLSv1_2)
    servers["mutual"] = greet, context("by_root", clients=ssl.CERT_REQUIRED)
    servers["web"] = lambda line: Web(line, ("", 0), no_server), context("by_root")
    servers.update(echo=(echo, None), mail=(mail, None), eager=(lambda line: line.sendall(b"Smore"), None))
    listeners = {name: socket.create_server(("127.0.0.1", 0)) for name in servers}
    # It is bound and does not listen, so connections are refused.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    print(
        json.dumps({name: line.getsockname()[1] for name, line in (listeners | {"closed": closed}).items()}), flush=True
    )
    servers["unix"], listeners["unix"] = (echo, None), socket.create_server("echo.socket", family=socket.AF_UNIX)
    if os.fork():
        return
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    threads = [threading.Thread(target=serve, args=[listeners[name], *rest]) for name, rest in servers.items()]
    for thread in threads:
        thread.start()
    threads[0].join()


main()
