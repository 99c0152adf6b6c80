"""Imports from the controller's folders of code, which are seen below `CODE`."""

import marshal
import sys
from _frozen_importlib import BuiltinImporter, ModuleSpec, module_from_spec
from _frozen_importlib_external import FileFinder, SourceFileLoader

from playbox.boot import VARIES, send, standard
from playbox.compiled import COMPILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

CODE = "/playbox-code"


def builtin(name: str) -> ModuleType:
    """A new copy of the module that one of our own files hides, whether that is C or the standard library's."""
    spec: Any = BuiltinImporter.find_spec(name) or standard.find_spec(name)
    hiding, module = sys.modules.get(name), module_from_spec(spec)
    spec.loader.exec_module(module)
    if hiding is not None:
        sys.modules[name] = hiding
    return module


def read(path: str) -> bytes:
    failure, content = send("code.read", {"path": path})
    if failure:
        raise FileNotFoundError(2, "No such file or directory", path)
    return content


def compiled(path: str) -> CodeType:
    _, marshalled = send("code.compile", {"path": path})
    # Compiling it here raises what is wrong with it.
    code: CodeType = marshal.loads(marshalled) if marshalled else compile(read(path), path, "exec", dont_inherit=True)
    if code.co_consts[-1:] == (VARIES,):
        send("task.vary", {})
    return code


class Loader(SourceFileLoader):
    def get_code(self, _name: str) -> CodeType:
        return compiled(self.path)

    def get_data(self, path: str) -> bytes:
        return read(path)


def spec_of(name: str, path: str) -> ModuleSpec:
    spec = ModuleSpec(name, Loader(name, path), origin=path)
    spec.has_location = True
    if path.endswith("/__init__.py"):
        spec.submodule_search_locations = [path.removesuffix("/__init__.py")]
    return spec


class Finder(FileFinder):
    """One folder of `sys.path`, or of a package."""

    def __init__(self, path: str) -> None:
        if not path.startswith(f"{CODE}/"):
            raise ImportError(path)
        self.path = path

    def find_spec(self, name: str, _target: object = None) -> ModuleSpec | None:
        if name in COMPILED:
            return None
        stem = f"{self.path}/{name.rpartition('.')[2]}"
        match send("code.find", {"path": stem})[0]:
            case "package":
                return spec_of(name, f"{stem}/__init__.py")
            case "module":
                return spec_of(name, f"{stem}.py")
            case "folder":
                spec = ModuleSpec(name, None)
                spec.submodule_search_locations = [stem]
                return spec
        return None


def install() -> None:
    # Python's own hook for zip files would look on the task's machine.
    sys.path_hooks[:] = [Finder, sys.path_hooks[-1]]
    sys.path_importer_cache.clear()
