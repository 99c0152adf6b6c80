"""The values that generated templates work on, by the kind that a filter or a method expects."""

import base64
import datetime
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Jinja:
    """A value that only an expression can make."""

    text: str


def words(text: str) -> list[str]:
    return text.split()


def expressions(*texts: str) -> list[object]:
    return [Jinja(text) for text in texts]


ZONE = datetime.timezone(datetime.timedelta(hours=5, minutes=30))
LONG = "It's a well-known fact -- or so they say -- that long lines\twrap (badly), e.g. at www.example.com."
USERS = [
    {"name": "bob", "id": 2, "on": True, "keys": ["k1", "k2"], "home": {"dir": "/b"}},
    {"name": "Al", "id": 10, "on": False, "keys": [], "home": {"dir": "/a"}},
    {"name": "al", "id": 2, "on": None, "keys": ["k1"], "home": {}},
]

# fmt: off
POOLS: dict[str, Sequence[object]] = {
    "text": [
        "", " ", "a", "abc", "Hello World", "hello wORLD-x_y z'w", "  pad \t", "a,b,,c", "a b  c", "aXbxc", "a=1 b=2",
        "l1\nl2\n", "l1\n\n  l3", "a\r\nb\rc", "\n", "é", "Straße ǆ İ ΟΔΟΣ", "日本語", "e\u0301", "😀x", "a\u00a0b\u2028c",
        "\x1fa\x1c", "it's", 'say "x"', "a\\b", "$HOME `x`", "<b>a &amp; b</b><!-- c -->", "100%", "#x: y", "a.b.c",
        "yes", "None", "null", "True", "off", "ﬁn", "x²", LONG,
    ],
    "numeric": [
        *words("0 1 -1 +5 007 010 0x1F 0o17 0b11 1_000 1.5 -2.50 .5 5. 1e3 1E-2 inf nan -0 ٣ １２ 1,000 12abc 1:30"),
        " 42 ", "3\n", "18446744073709551616",
    ],
    "integer": [0, 1, -1, 2, 3, 5, 7, -3, 10, 42, 80, 255],
    "large": [1000, 1024, 65536, 1700000000, -(2**31), 2**53 + 1, 2**63, 2**64, -(2**64), 10**40],
    "float": [0.0, -0.0, 0.5, 1.0, 1.5, 2.5, -2.5, 2.675, 0.1, 3.14159, 1e-7, 1e16, 1234.5678, 1e22, math.inf, math.nan],
    "flag": [True, False],
    "null": [None],
    "list": [
        [], [1], [3, 1, 2], [1, 1.0, True, 0, False], ["b", "A", "a", "B"], ["a", "", None], [1, "1"], [None],
        [[1, 2], [3, [4, [5]]], []], [["a", 1], ["b", 2]], [0.1, 0.2, 0.3], ["10", "9", "x"], ["é", "z", "E"],
        [{"a": 1}, {"a": 1}, {"b": 2}], [8, 16, -1, 1000], ["null", "None", None, [None]], USERS,
        *expressions("(1, 2)", "()", "('a',)", "(range(4) | list)", "[1, missing]", "[1, omit]", "[(1, 2), (3, 4)]"),
    ],
    "records": [USERS, USERS[:2], [], [{"key": "a", "value": 1}, {"key": "b", "value": None}], [{"name": "x"}, {}]],
    "mapping": [
        {}, {"a": 1}, {"b": 2, "A": 1, "a": None}, {"a": {"x": [1], "y": 1}, "b": [1, 2]}, {1: "x", 2: "y"},
        {"a": {"x": [2, 1], "z": {}}, "b": [2, 3]}, {"a": "x y", "é": "&"}, {1: 1, "1": 2}, {True: 1, None: 2, 1.5: 3},
        {"items": 1, "keys": 2}, {"p": USERS[0], "q": USERS[1]}, USERS[0],
        *expressions("{'a': missing, 'b': 1}", "{'a': omit}", "dict(a=(1, 2))"),
    ],
    "result": [
        {"changed": True}, {"failed": True, "rc": 1}, {"skipped": 1}, {"results": [{"changed": True}]}, {"results": []},
        {"results": [1]}, {"finished": 0, "started": 1}, {"unreachable": True}, {"timedout": {"period": 1}}, {},
        {"failed": "no", "changed": ""}, {"timedout": False},
    ],
    "moment": [
        datetime.date(2024, 2, 29), datetime.datetime(2001, 12, 31, 23, 59, 59), datetime.date(999, 1, 1),
        datetime.datetime(2020, 1, 5, 0, 7, 9, 120000, ZONE), Jinja("('1999-01-02 03:04:05' | to_datetime)"),
    ],
    "span": expressions(
        "(('2020-01-03 00:00:01' | to_datetime) - ('2020-01-01 12:00:00' | to_datetime))",
        "(('2020-01-01 00:00:00' | to_datetime) - ('2020-01-01 00:00:30' | to_datetime))",
    ),
    "bytes": [b"", b"abc", b" a,b ", "é".encode()],
    "undefined": expressions("missing", "missing.deeper", "{}.absent", "[][0]"),
    "piece": ["", "a", "b", ",", " ", "l", "\n", "ab", "é", ".", "X", "--"],
    "key": [*words("a b name id on keys home.dir home key value absent 0 keys.0 name,id a.x"), 0, 1, -1],
    "pattern": [
        "", "a", "^", "$", ".", ".*", "(.*)", "^(.*)$", "\\s+", "\\w+", "\\d", "(a)|(b)", "(?P<n>\\w)(\\w)?", "[a-c]+?", "\\b",
        "(?i)hello", "l\\d$", "^l", "(?<=a).", "(", "[", "a{2}", "a{,2}", "[^,]*", "\\W", "(?s).+", "\\Z", "(\\w)\\1", "x*",
        "[[:alpha:]]", "\\.", "(?x) a \\ b", "(?:a|ab)(c)?", "\\S+\\s*", "[\\w-]", "a++", "\\e", "*",
    ],
    "replacement": ["", "X", "\\1", "\\g<1>0", "\\g<n>", "\\g<0>\\g<0>", "\\2", "\\n", "\\\\", "$1", "\\0", "\\q", "\\-"],
    "group": ["\\1", "\\2", "\\0", "\\g<n>", "\\g<1>", "1"],
    "path": [
        *words("/ // /a /a/ a/b.tar.gz .rc ../a/./b//c a. /etc/passwd /etc /proc/self /no/such ~ ~root/x $NOPE/x . .."),
        *words("C:\\a\\b.txt C:a \\\\srv\\share\\x c:/a/ /a/../.. a/.b.c"), "",
    ],
    "paths": [["/a/b", "/a/c"], ["a", "b/", "c"], ["/a", "/b", "c"], ["a", ""], [], ["/a/b/", "/a/b"], ["a", 1]],
    "url": [
        *words("http://u:p@Example.COM:80/a;b?q=1&r=%20#f //h/p file:///x urn:isbn:1 mailto:a@b.c http://[::1]:8/ h:80"),
        *words("http://h:x/ http://h:/ a+b%2Bc%zz%C3%A9 https://h?x#y?z http://[x]/ HTTP://@h http://h:+1 www.a.org"), "",
    ],
    "version": [*words("1 1.0 1.0.0 1.10 1.9 2.0rc1 2.0.0-rc.1 1.0a1 v1.2 1.2.3+b 1:2-3 01.2 1..2 1.0.post1 A"), 1.1, 2],
    "json": [
        *words('{"a":1,"a":2} [1,2.0,1e3,-0,-0.0] null "\\u00e9\\ud83d\\ude00" NaN [1,] {a:1} 01 true 1E400 "a'),
        ' {"b": {"c": []}}\n', "", "123456789012345678901234567890",
    ],
    "yaml": ["a: 1\nb: [x, no]", "- 010\n- 1:30\n- ~", "---\na\n---\nb\n", "", "a: b: c", "x: 2020-01-01", "# c", "&a [1]"],
    "base64": words("YQ== YQ YWI= w6k= YQ==YQ== Y!Q== _-8= ==== YQBiAA== Y"),
    "size": [*words("1 1K 1.5MB 2Mb 1kb 10B 1KiB .5G 1e3 -1 5bytes 1kilobyte 3X 8b 1Y"), "1 GB", " 1 M ", "2 megabytes"],
    "stamp": ["2020-01-02 03:04:05", "2020-1-2 3:4:5", "2020-02-30 00:00:00", "02/01/69", "2020-01-02T03:04:05Z", "Jan 5"],
    "layout": [
        *words("%Y-%m-%d %d/%m/%y %Y-%m-%dT%H:%M:%S%z %j.%U.%W %a%A%b%B %I%p %e|%k|%l %-d%_m %s %f %G-%V-%u %% %Z %F%T"),
        *words("%C%g%h%n%t %D%R %c %x%X %q % %10Y %^a %Ey %P %w"), "%Y-%m-%d %H:%M:%S", "%b %d", "",
    ],
    "percent": words("%s %d %5s| %-5d| %05.1f %x %#o %r %% %(a)s %s%s %e %g %c %+d %.2s %i %a %*d %03d %X %.0f % %z %5%"),
    "braces": words(
        "{} {0}{0} {:>5} {:05d} {:.2f} {!r} {:,} {:x} {:^7s} {a} {0[0]} {0.a} {:e} {:%} {:+} {:#b} {:_} {:08.3} {{}} { {:n} {:=5}"
    ),
    "address": [
        *words("10.0.0.1 10.0.0.0/24 10.0.0.5/24 192.168.1.1/32 10.0.0.0/31 10.0.0.2/30 8.8.8.8 0.0.0.0/0 127.0.0.1"),
        *words("10.0.0.1/255.255.0.0 255.255.255.0 0.0.0.255 224.0.0.1 169.254.1.1 10.0.0.256 10.1 100.64.0.1 host"),
        *words("::1 :: fe80::1/64 2001:db8::/32 2001:DB8::5/126 ::ffff:1.2.3.4 2002:102:304::1 ff02::1 fd00::1/128"),
        "", 167772161, "167772161/8",
    ],
    "addresses": [["10.0.0.0/25", "10.0.0.128/25"], ["10.0.0.1", "x", "::1", "8.8.8.0/24"], [], ["10.0.0.9", "10.0.0.0/8"]],
    "hardware": words("00:1a:2B:3c:4d:5e 00-1A-2B-3C-4D-5E 001a.2b3c.4d5e 001a2b3c4d5e 0:1:2:3:4:5 00:1a x"),
    "query": [
        *words("address address/prefix bool broadcast cidr first_usable gateway host hostmask int ip ip/prefix ipv4 ipv6"),
        *words("ip_netmask last_usable link-local loopback multicast net netmask network network/prefix network_netmask"),
        *words("network_wildcard next_usable peer prefix previous_usable private public range_usable revdns size subnet"),
        *words("size_usable type unicast version wrap 6to4 10.0.0.0/8 1 nonsense"), 0, 1, -1, 300,
    ],
    "jmespath": [
        *words("a a.x[0] [*].name [?on].id [?id>`2`].name [].keys[] * keys(@) length(@) [0] [::-1] sort_by(@,&id)[].name"),
        *words("[].{n:name,d:home.dir} [?name=='al']|[0] max_by(@,&id).id join(',',[].name) to_string(@) a||b !a [ sum(@)"),
        *words("[?contains(name,'l')].id [].[id,on] values(@) type(@) reverse(@) not_null(a,b) map(&id,@) avg(@) sort(@)"),
    ],
}
# fmt: on

# Kinds that are drawn from several pools.
UNIONS = {
    "number": ["integer", "large", "float"],
    "string": ["text", "text", "text", "numeric"],
    "items": ["list", "list", "list", "text", "mapping"],
    "scalar": ["text", "numeric", "integer", "large", "float", "flag", "null"],
    # Nothing large, since an argument may say how often to repeat something.
    "odd": ["text", "numeric", "integer", "flag", "null", "null", "list", "mapping", "undefined"],
    "any": [
        *["text", "numeric", "integer", "large", "float", "flag", "null"],
        *["list", "list", "mapping", "mapping", "moment", "bytes", "undefined"],
    ],
}


def yaml(value: object) -> str:
    """A value in YAML's flow style."""
    match value:
        case float() if not math.isfinite(value):
            return f".{value}"
        case float():
            return f"{value:.17e}"
        case bytes():
            return "!!binary " + json.dumps(base64.b64encode(value).decode())
        case datetime.date():
            return value.isoformat()
        case str():
            return '"' + value.encode("unicode_escape").decode().replace('"', '\\"') + '"'
        case list():
            return "[" + ", ".join(map(yaml, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{yaml(key)}: {yaml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def literal(value: object) -> str | None:
    """A short value as Jinja, unless it needs an escape, which means one thing in a playbook and another in a file."""
    text = repr(value)
    if len(text) > 60 or "\\" in text or "{{" in text or "}}" in text or isinstance(value, bytes | datetime.date):
        return None
    if isinstance(value, int | float):
        return None if not math.isfinite(value) else f"({text})" if text.startswith("-") else text
    return text


def variables() -> dict[str, object]:
    """Every value that YAML can hold, under the name that `draw` uses for it."""
    named = ((f"{kind}_{index}", value) for kind, pool in POOLS.items() for index, value in enumerate(pool))
    return {name: value for name, value in named if not isinstance(value, Jinja)}


def draw(random: Random, kind: str) -> str:
    """An expression for a value of a kind, or for one of the choices in `a/b/c`. Ansible treats variables apart."""
    if "/" in kind:
        choice = random.choice(kind.split("/"))
        return choice if choice.lstrip("-").isdigit() or choice == "none" else repr(choice)
    kind = random.choice(UNIONS.get(kind, [kind]))
    index = random.randrange(len(POOLS[kind]))
    value = POOLS[kind][index]
    if isinstance(value, Jinja):
        return value.text
    return random.random() < 0.6 and literal(value) or f"{kind}_{index}"
