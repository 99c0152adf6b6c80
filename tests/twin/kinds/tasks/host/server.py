"""The server on loopback that generated tasks ask. Its answers depend on nothing but the request."""

import base64
import gzip
import hashlib
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TEXT = b"one\ntwo\n"
PLAIN = ("Content-Type", "text/plain")
JSON = ("Content-Type", "application/json")
ECHOED = ["Content-Type", "X-One", "Authorization", "User-Agent", "Accept", "Cookie", "Cache-Control"]
Answer = tuple[int, list[tuple[str, str]], bytes]
FIXED: dict[str, Answer] = {
    "json": (200, [JSON], '{"a": [1, null], "ü": 1.0}'.encode()),
    "named": (200, [PLAIN, ("Content-Disposition", 'attachment; filename="given name.txt"')], TEXT),
    "gzip": (200, [PLAIN, ("Content-Encoding", "gzip")], gzip.compress(TEXT, mtime=0)),
    "cookies": (200, [PLAIN, ("Set-Cookie", "b=1; Path=/"), ("Set-Cookie", "a=2"), ("X-2", "a"), ("X-2", "b")], TEXT),
    "latin": (200, [("Content-Type", "text/plain; charset=iso-8859-1")], b"\xfc\n"),
    "sums": (200, [PLAIN], f"{'0' * 40}  other\n{hashlib.sha1(TEXT).hexdigest()}  ./text\n".encode()),
}


class Handler(BaseHTTPRequestHandler):
    def answer(self, body: bytes) -> Answer:
        route, _, rest = self.path[1:].partition("/")
        if route == "echo":
            headers = {name: self.headers[name] for name in ECHOED if name in self.headers}
            seen = {"method": self.command, "headers": headers, "body": body.decode(errors="replace")}
            return 200, [JSON], json.dumps(seen).encode()
        if route == "redirect":
            return int(rest), [("Location", "/echo")], b""
        if route == "status":
            return int(rest), [PLAIN], b"" if rest == "204" else b"no\n"
        if route == "login" and self.headers["Authorization"] != f"Basic {base64.b64encode(b'user:sesame').decode()}":
            return 401, [("WWW-Authenticate", 'Basic realm="twin"')], b""
        if route == "cached" and "If-Modified-Since" in self.headers:
            return 304, [], b""
        if route == "bundle.tar.gz":
            return 200, [], Path("files/bundle.tar.gz").read_bytes()
        return FIXED.get(route, (200, [PLAIN], TEXT))

    def respond(self) -> None:
        status, headers, body = self.answer(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
