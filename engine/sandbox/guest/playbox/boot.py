"""The first code that the interpreter runs: the channel to the engine, and the importer of what the binary carries.

It can import only modules that are written in C.
"""

import _ast
import _json
import marshal
import posix
import sys
from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, ModuleType
    from typing import Any

type Head = dict[str, Any]
type Reply = tuple[Head, bytes] | None

CHANNEL = 3
# The stand-ins replace these two.
_write, _read = posix.write, posix.read

# A byte that is not UTF-8 is a lone surrogate in Python, and one of the last characters of Unicode in the engine.
SPELLED = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
UNSPELLED = {spelled: surrogate for surrogate, spelled in SPELLED.items()}

OLD_IMPORT = b"#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"

# Functions of clocks and chance. A project's or a collection's file that calls one as it is imported is imported for each task.
CHANCE = {
    "now",
    "utcnow",
    "today",
    "time",
    "time_ns",
    "gmtime",
    "localtime",
    "strftime",
    "monotonic",
    "getpid",
    "urandom",
}
CHANCE |= {"random", "randint", "randrange", "getrandbits", "choice", "choices", "sample", "shuffle", "Random"}
CHANCE |= {"uuid1", "uuid4", "uuid7", "token_bytes", "token_hex", "token_urlsafe"}
# The last constant of such a file's code.
VARIES = "playbox: differs between tasks"


class Decoding:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def unencodable(value: object) -> None:
    raise TypeError(f"a {type(value).__name__} cannot be passed to the engine")


scan = _json.make_scanner(Decoding)  # type: ignore[arg-type]
encode = _json.make_encoder(None, unencodable, _json.encode_basestring, None, ":", ",", False, False, False)


def send(name: str, fields: Head, body: bytes = b"") -> tuple[Any, bytes]:
    """Makes a call, and gives its answer as it came."""
    text = "".join(encode(fields, 0))
    try:
        head = text.encode()
    except UnicodeEncodeError:
        head = text.translate(SPELLED).encode(errors="replace")
    head, _, body = _read(CHANNEL, _write(CHANNEL, b"\n".join((name.encode(), head, body)))).partition(b"\n")
    text = head.decode()
    return scan(text.translate(UNSPELLED) if b"\xf4\x8f" in head else text, 0)[0], body


def reserve(size: int) -> None:
    """Grows the heap without touching it: reading makes room first, and there is nothing to read."""
    _read(CHANNEL, size)


class Embedded:
    """Finds and loads our own files, or the standard library's."""

    def __init__(self, root: str, paths: list[str]) -> None:
        self.root = root
        self.paths = {path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path in paths}

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in self.paths:
            return None
        origin = f"{self.root}/{self.paths[name]}"
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        spec.has_location = True
        if self.is_package(name):
            spec.submodule_search_locations = [origin.removesuffix("/__init__.py")]
        return spec

    def is_package(self, name: str) -> bool:
        return self.paths[name].endswith("/__init__.py")

    def get_code(self, name: str) -> CodeType:
        _, code = send("code.embedded", {"path": self.paths[name], "guest": self is guest})
        if not code:
            raise SyntaxError(f"{self.root}/{self.paths[name]} does not compile")
        return marshal.loads(code)

    def get_source(self, _name: str) -> None:
        return None

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(vars(module)["__spec__"].name), vars(module))


def called(node: object, functions: dict[str, _ast.AST]) -> set[str]:
    """The last names of what a statement calls, also through `functions`, each of which is taken out once used."""
    if isinstance(node, list):
        return set().union(*(called(item, functions) for item in node))
    if not isinstance(node, _ast.AST):
        return set()
    is_deferred = isinstance(node, (_ast.FunctionDef, _ast.Lambda))
    names = called([getattr(node, field) for field in node._fields if not (is_deferred and field == "body")], functions)
    if isinstance(node, _ast.Call):
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        names |= {name} | called(getattr(functions.pop(name, None), "body", None), functions)
    return names


def holds_import(node: _ast.stmt) -> bool:
    if isinstance(node, (_ast.Try, _ast.If)):
        return any(map(holds_import, node.body + node.orelse))
    return isinstance(node, (_ast.Import, _ast.ImportFrom))


def end_of_imports(body: list[_ast.stmt]) -> int:
    """How many of a module's first statements do nothing but import, and so can be done once for all tasks."""
    end = 0
    for index, node in enumerate(body):
        names, is_guard = (
            called(node, {}),
            getattr(getattr(getattr(node, "test", None), "left", None), "id", "") == "__name__",
        )
        if is_guard or names & {"AnsibleModule", *CHANCE} or (names and not holds_import(node)):
            break
        if isinstance(node, (_ast.FunctionDef, _ast.ClassDef)):
            break
        if holds_import(node):
            end = index + 1
    return end


def translate(head: Head, source: bytes) -> Reply:
    """Compiles a file. A module is split after its imports. A file that leaves something to chance is marked."""
    name = head["name"]

    def to_code(source: bytes | _ast.Module) -> CodeType:
        return compile(source, name, "exec", dont_inherit=True)

    def parse() -> list[_ast.stmt]:
        text = source.replace(OLD_IMPORT, b"from ansible.module_utils.basic import *", head["split"])
        tree: Any = compile(text, name, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        return tree.body

    try:
        if head["split"]:
            body = parse()
            end = end_of_imports(body)
            futures = [node for node in body[:end] if getattr(node, "module", None) == "__future__"]
            return {}, marshal.dumps([to_code(_ast.Module(part, [])) for part in (body[:end], futures + body[end:])])
        code = to_code(source)
        is_library = "-packages/" in name and "/ansible_collections/" not in name
        if not is_library and any(part in name for part in ("/module_utils/", "plugins/")):
            body = parse()
            if called(body, {node.name: node for node in body if isinstance(node, _ast.FunctionDef)}) & CHANCE:
                code = code.replace(co_consts=(*code.co_consts, VARIES))
        return {}, marshal.dumps(code)
    except SyntaxError, ValueError, RecursionError:
        return {}, b""


def enter(head: Head, body: bytes) -> Reply:
    module, _, function = head["entry"].partition(":")
    if module not in sys.modules:
        __import__(module)
    return getattr(sys.modules[module], function)(head, body)


# What is done with a request. The stand-ins put their own work around it.
handlers: list[Callable[[Head, bytes], Reply]] = [enter]


def serve() -> None:
    try:
        send("task.reply", *(handlers[-1](*send("task.request", {})) or ({}, b"")))
    except BaseException as error:
        send("task.refuse", {}, describe(error).encode(errors="replace"))


def describe(error: BaseException) -> str:
    """The `traceback` module may be what could not be imported."""
    lines, trace = [f"the Python code crashed: {type(error).__name__}: {error}"], error.__traceback__
    while trace:
        lines.append(f"  at {trace.tb_frame.f_code.co_filename.removeprefix('/playbox-code')}:{trace.tb_lineno}")
        trace = trace.tb_next
    return "\n".join(lines[:1] + lines[1:][-12:])


listed, _ = send("code.embedded", {})
guest, standard = Embedded("/playbox-guest", listed["guest"]), Embedded("/python-stdlib", listed["standard"])
sys.meta_path[:] = [guest, *sys.meta_path[:-1], standard, sys.meta_path[-1]]
sys.path.clear()
sys.modules["playbox.boot"] = sys.modules["__main__"]
vars(sys)["serve"] = serve
