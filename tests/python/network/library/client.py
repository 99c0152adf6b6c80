"""Talks to the servers of `servers.py` in many ways, and returns what came of each."""

import hashlib
import json
import select
import selectors
import smtplib
import socket
import ssl
from collections.abc import Callable
from typing import Any

import requests
import urllib3
import websocket
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.urls import open_url

module = AnsibleModule({"ports": {"type": "dict"}, "folder": {}})
PORTS, FOLDER = module.params["ports"], module.params["folder"]
ROOT = f"{FOLDER}/root.crt"


def outcome(work: Callable[..., Any], *arguments: Any, **more: Any) -> Any:
    try:
        return work(*arguments, **more)
    except ssl.SSLCertVerificationError:
        return "certificate refused"
    except ssl.SSLError as error:
        return [type(error).__name__, error.reason]
    except requests.RequestException as error:
        return type(error).__name__
    except OSError as error:
        return [type(error).__name__, str(error)]


def connect(name: str) -> socket.socket:
    return socket.create_connection(("server.test", PORTS[name]), timeout=60)


def context(trusts: str = "root", **settings: Any) -> ssl.SSLContext:
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    made.load_verify_locations(f"{FOLDER}/{trusts}.crt")
    for name, value in settings.items():
        setattr(made, name, value)
    return made


def greeting(server: str, settings: ssl.SSLContext, name: str = "server.test") -> list[Any]:
    with connect(server) as plain, settings.wrap_socket(plain, server_hostname=name) as line:
        return [line.version(), json.loads(line.recv(1000)), line.recv(1).decode()]


def certificates() -> dict[str, Any]:
    contexts = {
        "plain": context("trusted"),
        "default": ssl.create_default_context(cafile=f"{FOLDER}/trusted.crt"),
        "any name": context("trusted", check_hostname=False),
        "listed names": context("trusted", hostname_checks_common_name=False),
        "unchecked": context(check_hostname=False, verify_mode=ssl.CERT_NONE),
    }
    return {
        server: [
            name for name, settings in contexts.items() if outcome(greeting, server, settings) != "certificate refused"
        ]
        for server in PORTS
        if server.startswith("certificate_")
    }


def tls() -> dict[str, Any]:
    known, restricted, offering = context(), context(), context()
    known.load_cert_chain(f"{FOLDER}/client.pem")
    restricted.set_ciphers("HIGH:!AES:!ARIA:!CAMELLIA")
    offering.set_alpn_protocols(["first", "second"])
    with offering.wrap_socket(connect("certificate_by_root"), server_hostname="server.test") as line:
        details: list[Any] = [line.getpeercert(), line.selected_alpn_protocol()]
    with restricted.wrap_socket(connect("old"), server_hostname="server.test") as line:
        details.append(line.cipher())
    with connect("eager") as line:
        details.append(line.recv(1).decode())
        is_refused = (
            outcome(lambda: context().wrap_socket(line, server_hostname="server.test").recv(4).decode()) != "more"
        )
    partial = ssl.create_default_context(cafile=f"{FOLDER}/middle.crt")
    return {
        "details": details,
        "clear text is not taken as encrypted": is_refused,
        "by address": outcome(greeting, "certificate_by_root", context(), "127.0.0.1"),
        "wrong address": outcome(greeting, "certificate_by_root", context(), "127.0.0.2"),
        "wrong name": outcome(greeting, "certificate_by_root", context(), "other.test"),
        "machine's authorities": outcome(greeting, "certificate_by_root", ssl.create_default_context()),
        "only the middle": [outcome(greeting, "certificate_by_middle", it) for it in (context("middle"), partial)],
        "old": outcome(greeting, "old", context()),
        "too old": outcome(greeting, "old", context(minimum_version=ssl.TLSVersion.TLSv1_3)),
        "held back": outcome(greeting, "certificate_by_root", context(maximum_version=ssl.TLSVersion.TLSv1_2)),
        "known client": outcome(greeting, "mutual", known),
        "unknown client": outcome(greeting, "mutual", context()),
    }


def echoed(line: socket.socket) -> list[Any]:
    line.sendall(b"one ")
    line.sendall(memoryview(b"two "))
    line.shutdown(socket.SHUT_WR)
    with line, line.makefile() as reader:
        return [reader.read(), outcome(line.send, b"late")]


def streams() -> dict[str, Any]:
    unix = socket.socket(socket.AF_UNIX)
    unix.connect(f"{FOLDER}/echo.socket")
    found = {"tcp": echoed(connect("echo")), "unix": echoed(unix), "refused": outcome(connect, "closed")}
    found["no such socket"] = outcome(socket.socket(socket.AF_UNIX).connect, f"{FOLDER}/missing")
    with connect("echo") as quiet, connect("echo") as busy, selectors.DefaultSelector() as selector:
        found["ends"] = [busy.getpeername()[0], busy.getsockname()[0]]
        found["idle"] = [len(ready) for ready in select.select([quiet, busy], [quiet], [], 0.01)]
        busy.sendall(b"word")
        for name, line in ("quiet", quiet), ("busy", busy):
            selector.register(line, selectors.EVENT_READ, name)
        found["ready"] = [key.data for key, _ in selector.select(60)]
        found["peeked"] = [busy.recv(2, socket.MSG_PEEK).decode(), busy.recv(9).decode()]
        for seconds in 0, 0.01:
            quiet.settimeout(seconds)
            found[f"after {seconds}"] = outcome(quiet.recv, 1)
    return found


def names() -> dict[str, Any]:
    texts = [
        "::",
        "1::",
        "::ffff:1.2.3.4",
        "1:0:0:2:0:0:0:3",
        "1:2:3:4:5:6:7:0",
        "A::b",
        "1::2::3",
        "1:2",
        ":1",
        "1.2.3.4",
    ]
    return {
        "found": [[int(row[0]), int(row[1]), *row[2:]] for row in socket.getaddrinfo("server.test", "443")],
        "own": [socket.gethostname(), socket.getfqdn(), socket.gethostbyname("localhost")],
        "reverse": socket.gethostbyaddr("127.0.0.1")[0],
        "v6": [
            outcome(lambda it: socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, it)), it)
            for it in texts
        ],
        "v4": [
            outcome(lambda it: socket.inet_aton(it).hex(), it)
            for it in ("1.2.3.4", "127.1", "0x7f.010.1", "1.2.3.256", "")
        ],
        "derived key": hashlib.pbkdf2_hmac("sha256", b"password", b"salt", 10, 40).hex(),
    }


def libraries() -> dict[str, Any]:
    url, large = f"https://server.test:{PORTS['web']}/", "abc" * 1_000_000
    with smtplib.SMTP("server.test", PORTS["mail"]) as server:
        mail = [server.ehlo()[1].decode(), server.starttls(context=context())[0], server.ehlo()[1].decode()]
        server.close()
    line = websocket.create_connection(url.replace("https", "wss"), sslopt={"ca_certs": ROOT})
    with requests.Session() as session:
        answers = [session.post(url, data=data, verify=ROOT).text == data.upper() for data in ("small", large)]
    return {
        "smtplib": mail,
        "websocket": line.recv(),
        "requests": [*answers, outcome(requests.post, url, data="a")],
        "urllib3": urllib3.PoolManager(ca_certs=ROOT).request("POST", url, body="pooled").data.decode(),
        "urls": open_url(url, data="opened", ca_path=ROOT).read().decode(),
        "urls without the authority": "CERTIFICATE_VERIFY_FAILED" in str(outcome(open_url, url, data="a")),
    }


module.exit_json(found={work.__name__: work() for work in (certificates, tls, streams, names, libraries)})
