"""Where to connect and as whom, from a connection string, the environment and the password file, as libpq has it."""

import os
import re
from typing import Any

from psycopg2.errors import NotSupportedError, ProgrammingError

Settings = dict[str, str]

# Each setting's variable.
_VARIABLES = {
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "user": "PGUSER",
    "password": "PGPASSWORD",
    "passfile": "PGPASSFILE",
    "options": "PGOPTIONS",
    "application_name": "PGAPPNAME",
    "client_encoding": "PGCLIENTENCODING",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "channel_binding": "PGCHANNELBINDING",
    "sslmode": "PGSSLMODE",
    "sslcert": "PGSSLCERT",
    "sslkey": "PGSSLKEY",
    "sslrootcert": "PGSSLROOTCERT",
    "ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION",
    "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
    "target_session_attrs": "PGTARGETSESSIONATTRS",
}
# These have no effect on a connection that lasts for one task.
_HARMLESS = {"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"}
# The variable of each setting that is refused, and the values that ask for nothing.
_UNSUPPORTED = {
    "service": ("PGSERVICE", ()),
    "sslcrl": ("PGSSLCRL", ()),
    "sslcrldir": ("PGSSLCRLDIR", ()),
    "requirepeer": ("PGREQUIREPEER", ()),
    "require_auth": ("PGREQUIREAUTH", ()),
    "requiressl": ("PGREQUIRESSL", ("0",)),
    "sslnegotiation": ("PGSSLNEGOTIATION", ("postgres",)),
    "gssencmode": ("PGGSSENCMODE", ("disable", "prefer")),
}
_KNOWN = {*_VARIABLES, *_HARMLESS, *_UNSUPPORTED, "fallback_application_name", "replication"}


def _parse_url(text: str) -> Settings:
    from urllib.parse import unquote

    rest, _, query = text.partition("://")[2].partition("?")
    authority, _, name = rest.partition("/")
    login, _, places = authority.rpartition("@")
    user, _, password = login.partition(":")
    pairs = [re.findall(r"^(?:\[(.*)\]|([^:]*)):?(.*)$", place)[0] for place in places.split(",")]
    settings = {"user": user, "password": password, "dbname": name}
    settings["host"] = ",".join(bracketed or plain for bracketed, plain, _ in pairs)
    settings["port"] = ",".join(port for _, _, port in pairs)
    settings.update(pair.partition("=")[::2] for pair in query.split("&") if pair)
    return {unquote(key): unquote(value) for key, value in settings.items() if value.strip(",")}


def parse_dsn(dsn: str) -> Settings:
    if dsn.startswith(("postgresql://", "postgres://")):
        settings = _parse_url(dsn)
    else:
        pair = re.compile(r"\s*([^\s=]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))", re.DOTALL)
        if pair.sub("", dsn).strip():
            raise ProgrammingError('invalid dsn: missing "=" in connection info string\n')
        unescaped = re.compile(r"\\(.)", re.DOTALL).sub
        settings = {key: unescaped(r"\1", quoted or plain) for key, quoted, plain in pair.findall(dsn)}
    for key in settings.keys() - _KNOWN:
        raise ProgrammingError(f'invalid dsn: invalid connection option "{key}"\n')
    return settings


def make_dsn(dsn: str | None = None, **more: Any) -> str:
    if "database" in more:
        if "dbname" in more:
            raise TypeError("you can't specify both 'database' and 'dbname' arguments")
        more["dbname"] = more.pop("database")
    settings = parse_dsn(dsn or "") | {key: str(value) for key, value in more.items() if value is not None}
    escaped = {key: re.sub(r"(['\\])", r"\\\1", value) for key, value in settings.items()}
    return " ".join(
        f"{key}={value}" if re.fullmatch(r"\S+", value) else f"{key}='{value}'" for key, value in escaped.items()
    )


def complete(given: Settings) -> Settings:
    """With the environment's settings and the defaults, and without those that are empty."""
    for key, (variable, idle) in _UNSUPPORTED.items():
        if (value := given.get(key, os.environ.get(variable))) and value not in idle:
            raise NotSupportedError(f"the connection option `{key}` is not supported in the sandbox")
    settings = {key: os.environ.get(variable, "") for key, variable in _VARIABLES.items() if key not in given} | given
    settings = {key: value for key, value in settings.items() if value}
    if "user" not in settings:
        import pwd

        settings["user"] = pwd.getpwuid(os.geteuid()).pw_name
    settings.setdefault("dbname", settings["user"])
    settings.setdefault("sslmode", "verify-full" if settings.get("sslrootcert") == "system" else "prefer")
    return settings


def servers(settings: Settings) -> list[Settings]:
    """The settings for each server that is listed, in order."""
    lists = {key: settings.get(key, "").split(",") for key in ("host", "hostaddr", "port")}
    found = []
    for index in range(max(len(lists["host"]), len(lists["hostaddr"]))):
        host, address, port = (items[min(index, len(items) - 1)].strip() for items in lists.values())
        host = host or address or ("/var/run/postgresql" if os.path.isdir("/var/run/postgresql") else "/tmp")
        found.append(settings | {"host": host, "hostaddr": address, "port": port or "5432"})
    return found


def password(server: Settings) -> str | None:
    if "password" in server:
        return server["password"]
    path = server.get("passfile") or os.path.expanduser("~/.pgpass")
    try:
        # libpq passes over a file that others can read.
        if os.stat(path).st_mode & 0o077:
            return None
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            lines = file.read().splitlines()
    except OSError:
        return None
    host = "localhost" if server["host"] in ("/var/run/postgresql", "/tmp") else server["host"]
    wanted = (host, server["port"], server["dbname"], server["user"])
    for line in lines:
        fields = re.findall(r"((?:[^:\\]|\\.)*):", line + ":")
        plain = [re.sub(r"\\(.)", r"\1", field) for field in fields]
        if len(fields) > 4 and all(fields[index] == "*" or plain[index] == part for index, part in enumerate(wanted)):
            return plain[4]
    return None
