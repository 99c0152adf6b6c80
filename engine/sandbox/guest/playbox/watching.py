"""Follows a shared file's failed import to the code that depends on it.

The file leaves the outcome in names such as `HAS_LXML`, `LXML_ERROR` and `etree`. A module depends on the library if
it imports one of those, or once a function reads one.
"""

import ast
import dis
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from playbox import importing, libraries
from playbox.libraries import Lack

# Coverage tools, debuggers and profilers have other numbers.
TOOL = 4
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

# By file, the names that hold the outcome of a failed import.
outcomes: dict[str, dict[str, Lack]] = {}
# By function, the instructions that read one.
readings: dict[tuple[CodeType, int], str] = {}
trees: dict[str, ast.Module] = {}


def tree_of(file: str) -> ast.Module:
    if file not in trees:
        trees[file] = ast.parse(importing.read(file), file)
    return trees[file]


def statement_at(file: str, line: int) -> ast.stmt | None:
    return next((node for node in tree_of(file).body if node.lineno <= line <= (node.end_lineno or 0)), None)


def bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def read_by(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)}


def has_alternative(statement: ast.stmt, line: int) -> bool:
    """Whether something else is imported when the import on `line` fails."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Try) and node.lineno <= line <= (node.body[-1].end_lineno or 0):
            handled = (it for handler in node.handlers for it in ast.walk(handler))
            if any(isinstance(it, ast.alias) and it.name != "traceback" for it in handled):
                return True
    return False


def failed(frame: FrameType, lack: Lack) -> None:
    """The statement that `frame` is at has failed to import a library."""
    statement = statement_at(frame.f_code.co_filename, frame.f_lineno)
    if statement is None or (not lack.is_compiled and has_alternative(statement, frame.f_lineno)):
        return
    if libraries.is_main(frame):
        libraries.meet(lack)
    else:
        watch(frame, bound_by(statement), lack)


def watch(frame: FrameType, names: Iterable[str], lack: Lack) -> None:
    """Watches these names of the file that `frame` is importing, and those that it works out from them."""
    file, names = frame.f_code.co_filename, set(names)
    readers: set[str] = set()
    for node in tree_of(file).body:
        if isinstance(node, DEFINITIONS):
            readers.update([node.name] if not isinstance(node, ast.ClassDef) and read_by(node) & names else [])
        elif node.lineno > frame.f_lineno and read_by(node) & (names | readers):
            names.update(bound_by(node))
    known = outcomes.setdefault(file, {})
    known.update({name: lack for name in names if name not in known or lack.is_compiled})

    events = sys.monitoring.events
    if sys.monitoring.get_tool(TOOL) is None:
        sys.monitoring.use_tool_id(TOOL, "playbox")
        sys.monitoring.register_callback(TOOL, events.INSTRUCTION, on_instruction)
    for code in functions_in(frame.f_code):
        if not names.isdisjoint(code.co_names):
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL" and step.argval in names:
                    readings[code, step.start_offset] = readings[code, step.offset] = step.argval
            sys.monitoring.set_local_events(TOOL, code, events.INSTRUCTION)
    sys.monitoring.restart_events()
    if type(module := sys.modules.get(frame.f_globals.get("__name__", ""))) is ModuleType:
        module.__class__ = Watched


def functions_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from functions_in(constant)


def outcome(namespace: dict[str, Any], name: str) -> Lack | None:
    """What a name stands for the lack of. An alternative that was imported does not, nor a class put in its place."""
    lack, value = outcomes.get(namespace.get("__file__", ""), {}).get(name), namespace.get(name)
    is_imported = callable(value) and getattr(value, "__globals__", None) is not namespace
    return None if is_imported or isinstance(value, (ModuleType, type)) else lack


def on_instruction(code: CodeType, offset: int) -> object:
    if (name := readings.get((code, offset))) is None:
        return sys.monitoring.DISABLE
    frame = sys._getframe(1)
    if (lack := outcome(frame.f_globals, name)) and not libraries.importing_frame(frame):
        libraries.meet(lack)
    return None


class Watched(ModuleType):
    """A shared file, as other files see it."""

    def __getattribute__(self, name: str) -> Any:
        if lack := outcome(super().__getattribute__("__dict__"), name):
            taken(sys._getframe(1), name, lack)
        return super().__getattribute__(name)


def taken(frame: FrameType, name: str, lack: Lack) -> None:
    file = frame.f_code.co_filename
    if not (libraries.is_main(frame) or libraries.is_for_ansible(file)):
        return
    shared = libraries.importing_frame(frame)
    statement = statement_at(file, frame.f_lineno) if frame.f_code.co_name == "<module>" else None
    aliases = [it for it in ast.walk(statement) if isinstance(it, ast.alias)] if statement else []
    names = [name if it.name == "*" else it.asname or name for it in aliases if it.name in (name, "*")]
    if shared is frame and statement:
        watch(frame, names or bound_by(statement), lack)
    # `import *` takes names that the module may never use.
    elif not shared and (all(it.name != "*" for it in aliases) or name in read_by(tree_of(file))):
        libraries.meet(lack)
