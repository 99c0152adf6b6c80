"""Changes to modules, which are made as each is imported."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

waiting: dict[str, list[Callable[[Any], object]]] = {}
# Each of these gets the function that runs the module, and the module.
surrounding: dict[str, Callable[[Callable[[Any], None], Any], None]] = {}
# The module of ours that is imported in the place of each of these.
substitutes: dict[str, str] = {}


def after_import(name: str, patch: Callable[[Any], object]) -> None:
    waiting.setdefault(name, []).append(patch)
    if name in sys.modules:
        patch(sys.modules[name])


class Patching:
    """Stands for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self.spec = spec
        self.loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        if self.spec.name in surrounding:
            surrounding[self.spec.name](self.loader.exec_module, module)
        else:
            self.loader.exec_module(module)
        for patch in waiting.get(self.spec.name, ()):
            patch(module)


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in waiting and name not in surrounding and name not in substitutes:
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, found), None)
        if spec is not None:
            spec.loader = self if name in substitutes else Patching(spec)
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        substitute = __import__(substitutes[module.__name__], fromlist=["*"])
        vars(module).update({name: value for name, value in vars(substitute).items() if not name.startswith("_")})


def install() -> None:
    sys.meta_path.insert(0, Finder())
