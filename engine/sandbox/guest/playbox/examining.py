"""For `playbox check`: the libraries that a module or a plugin will ask for once it runs. Only its imports have run."""

import ast
import contextlib
import inspect
import json
import sys
from collections.abc import Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from playbox import importing, libraries, watching
from playbox.boot import Head, Reply, end_of_imports
from playbox.compiled import COMPILED
from playbox.libraries import Lack

IMPORTS = (ast.Import, ast.ImportFrom)

# Each kind of plugin's class, and the method that does its work or lists its functions.
ENTRIES = {
    "ActionModule": "run",
    "FilterModule": "filters",
    "InventoryModule": "parse",
    "LookupModule": "run",
    "TestModule": "tests",
    "VarsModule": "get_vars",
}


def begin(_head: Head, _body: bytes) -> Reply:
    """The stage before the code's own."""
    libraries.noted = []
    return None


def sure_parts(node: ast.AST) -> Iterator[ast.AST]:
    """What is evaluated whenever `node` is."""
    yield node
    parts: list[Any]
    match node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            parts = node.body
        case ast.If() | ast.While() | ast.IfExp():
            parts = [node.test]
        case ast.For():
            parts = [node.iter]
        case ast.Match():
            parts = [node.subject]
        case ast.BoolOp():
            parts = node.values[:1]
        case ast.Try():
            parts = node.body + node.orelse + node.finalbody
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda() | ast.comprehension():
            parts = []
        case _:
            parts = list(ast.iter_child_nodes(node))
    yield from sure_in(parts)


def sure_in(nodes: list[Any]) -> Iterator[ast.AST]:
    for node in nodes:
        yield from sure_parts(node)
        if not isinstance(node, watching.DEFINITIONS) and any(isinstance(it, ast.Return) for it in ast.walk(node)):
            return


def imported_by(statement: ast.Import | ast.ImportFrom, file: str, namespace: dict[str, Any]) -> Iterator[Lack]:
    for alias in statement.names:
        is_from = isinstance(statement, ast.ImportFrom)
        name = getattr(statement, "module", None) or ("" if is_from else alias.name)
        level = getattr(statement, "level", 0)
        if name.partition(".")[0] == "ctypes":
            yield libraries.CTYPES
        try:
            libraries.import_plainly(name, namespace, None, [alias.name] if is_from else [], level)
        except ImportError as error:
            lack, whole = libraries.lack_of(error, "" if level else name), watching.statement_at(file, statement.lineno)
            if lack and (lack.is_compiled or not (whole and watching.has_alternative(whole, statement.lineno))):
                yield lack
        except Exception:  # noqa: S112 (the run will tell)
            continue


class Survey:
    """Follows the calls that are sure to be made, into the project's and the collections' own files."""

    def __init__(self) -> None:
        self.seen: set[object] = set()

    def visit(self, body: list[Any], file: str, namespace: dict[str, Any], owner: type | None = None) -> None:
        for node in sure_in(body):
            if isinstance(node, IMPORTS):
                for lack in imported_by(node, file, namespace) if body is not watching.tree_of(file).body else ():
                    libraries.meet(lack)
            elif isinstance(node, ast.Call):
                self.call(node.func, namespace, owner)
                if name_asked_for(node) in COMPILED:
                    libraries.meet(Lack(name_asked_for(node), name_asked_for(node), True))
            elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
                holder = value_of(node.value, namespace) if isinstance(node, ast.Attribute) else None
                where, name = (namespace, node.id) if isinstance(node, ast.Name) else (scope_of(holder), node.attr)
                if found := watching.outcome(where, name):
                    libraries.meet(found)

    def call(self, callee: ast.expr, namespace: dict[str, Any], owner: type | None) -> None:
        match callee:
            case ast.Attribute(value=ast.Name(id="self")) if owner:
                self.enter(inspect.getattr_static(owner, callee.attr, None), owner)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))) if owner:
                methods = (vars(base).get(callee.attr) for base in owner.__mro__)
                self.enter(next((it for it in methods if it and (it, owner) not in self.seen), None), owner)
            case _:
                self.enter(value_of(callee, namespace), None)

    def enter(self, function: object, owner: type | None) -> None:
        if isinstance(function, type):
            function, owner = inspect.getattr_static(function, "__init__", None), function
        while isinstance(function, FunctionType) and "__wrapped__" in vars(function):
            function = vars(function)["__wrapped__"]
        if isinstance(function, MethodType):
            owner = type(function.__self__)
            function = function.__func__
        if not isinstance(function, FunctionType) or (function, owner) in self.seen:
            return
        self.seen.add((function, owner))
        code = function.__code__
        is_own = code.co_filename == getattr(sys.modules["__main__"], "__file__", None)
        if is_own or libraries.is_for_ansible(code.co_filename):
            for node in ast.walk(watching.tree_of(code.co_filename)):
                if isinstance(node, ast.FunctionDef) and first_line(node) == code.co_firstlineno:
                    self.visit(node.body, code.co_filename, function.__globals__, owner)


def name_asked_for(call: ast.Call) -> str:
    """The library, if the call imports or looks for one by its name."""
    match call:
        case ast.Call(func=ast.Name(id=function) | ast.Attribute(attr=function), args=[ast.Constant(str(name)), *_]):
            return name.partition(".")[0] if function in ("__import__", "find_spec", "import_module") else ""
    return ""


def first_line(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno


def scope_of(holder: object) -> dict[str, Any]:
    return vars(holder) if isinstance(holder, ModuleType) else {}


def value_of(node: ast.expr, namespace: dict[str, Any]) -> object:
    if isinstance(node, ast.Attribute):
        return scope_of(value_of(node.value, namespace)).get(node.attr)
    return namespace.get(node.id) if isinstance(node, ast.Name) else None


def define(file: str, namespace: dict[str, Any]) -> None:
    """Makes the functions and classes of a module of which only the imports have run."""
    body = watching.tree_of(file).body
    futures = [node for node in body if getattr(node, "module", None) == "__future__"]
    for node in body:
        if isinstance(node, (*watching.DEFINITIONS, *IMPORTS)) or only_imports(node):
            with contextlib.suppress(Exception):
                exec(compile(ast.Module([*futures, node], []), file, "exec", dont_inherit=True), namespace)


def only_imports(node: ast.stmt) -> bool:
    if not isinstance(node, (ast.Try, ast.With)):
        return False
    return any(isinstance(it, IMPORTS) for it in node.body) and not any(
        isinstance(it, ast.Call) for part in node.body for it in ast.walk(part)
    )


def late_imports(file: str, namespace: dict[str, Any]) -> Iterator[Lack]:
    """The compiled libraries that any of a file's functions import."""
    for function in ast.walk(watching.tree_of(file)):
        for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            if isinstance(node, IMPORTS):
                yield from (lack for lack in imported_by(node, file, namespace) if lack.is_compiled)


def report(own: list[str], late: list[Lack], fault: str | None = None) -> Reply:
    """A compiled library that is sure to be needed has ended the request by now."""
    files = [file for file in libraries.lacks if file in own or not file.split("/")[-2].endswith("_plugins")]
    tried = [lack for file in files for lack in libraries.lacks[file] if lack.is_compiled]
    # Its own file names the library, if only in its documentation, so it is likely to come to it.
    late += [lack for lack in tried if any(lack.library.encode() in importing.read(file) for file in own)]
    found = {"missing": libraries.noted or [], "late": late, "optional": late + tried}
    listed = {key: list({it.cause: it.described() for it in lacks}.values()) for key, lacks in found.items()}
    return {**listed, "fault": fault}, b""


def module(_head: Head, _body: bytes) -> Reply:
    from playbox import module as loaded

    namespace = vars(sys.modules["__main__"])
    file = namespace["__file__"]
    if isinstance(loaded.rest, int):
        printed = (loaded.stdout.getvalue() or loaded.stderr.getvalue()).decode(errors="replace").strip()
        with contextlib.suppress(ValueError, KeyError, TypeError):
            printed = str(json.loads(printed)["msg"])
        return report([], [], printed or "its imports end it")
    define(file, namespace)
    body = watching.tree_of(file).body
    Survey().visit(body, file, namespace)
    # These import among other work, so neither the stage nor `define` has run them.
    mixed = [it for it in body[end_of_imports(body) :] if isinstance(it, (ast.Try, ast.With)) and not only_imports(it)]
    Survey().visit(mixed, file, namespace)
    return report([file], list(late_imports(file, namespace)))


def plugin(head: Head, _body: bytes) -> Reply:
    files, name = head["files"], head["name"].rpartition(".")[2]
    loaded = [scope for scope in map(scope_of, list(sys.modules.values())) if scope.get("__file__") in files]
    loaded = [scope for scope in loaded if not ENTRIES.keys().isdisjoint(scope)]
    if not loaded:
        # Ansible has passed over the file, as it could not be imported.
        for lack in (lack for file in files for lack in libraries.lacks.get(file, [])[-1:]):
            libraries.meet(lack)
        return report([], [], "it could not be imported" if files else None)
    late: list[Lack] = []
    for namespace in loaded:
        for title, method in ENTRIES.items():
            owner = namespace.get(title)
            if isinstance(owner, type) and method in ("filters", "tests"):
                Survey().enter(getattr(owner(), method)().get(name), None)
            elif isinstance(owner, type) and owner.__module__ == namespace["__name__"]:
                Survey().enter(inspect.getattr_static(owner, method, None), owner)
                late.extend(late_imports(namespace["__file__"], namespace))
    return report([namespace["__file__"] for namespace in loaded], late)
