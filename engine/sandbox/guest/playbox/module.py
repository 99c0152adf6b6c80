"""Runs a module that was written for Ansible, as its host would."""

import io
import json
import marshal
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType

from playbox import importing, machine
from playbox.boot import Head, Reply, send
from playbox.host import call, log, refuse

BASIC = "ansible.module_utils.basic"

# Modules that report on the interpreter that runs them, which here is not the host's.
SELF_EXAMINING = ("python_requirements_info", "python_requirements_facts")


class Shipped:
    """Finds the files of Ansible and of collections that a host would have been sent. No others can be imported."""

    def __init__(self) -> None:
        self.files: dict[str, dict[str, str]] = {}
        # Where the packages that have no file seem to be. Ansible tells its own code by that.
        self.root = ""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if (file := self.files.get(name)) is None:
            return None
        if "source" in file:
            origin = f"{self.root}/{name.replace('.', '/')}/__init__.py"
            spec = ModuleSpec(name, self, origin=origin, is_package=True)  # type: ignore[arg-type]
            spec.has_location = True
            return spec
        spec = importing.spec_of(name, file["path"])
        if spec.submodule_search_locations:
            spec.submodule_search_locations = []
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if source := self.files[module.__name__]["source"]:
            exec(source, vars(module))


class Printed(io.BytesIO):
    """What a module prints is still wanted after it has closed the stream."""

    def close(self) -> None:
        pass

    def fileno(self) -> int:
        return 1 if self is stdout else 2


shipped = Shipped()
stdout, stderr = Printed(), Printed()
# The module's code after its imports, or if those have ended it, its exit status.
rest: CodeType | int = 0


def prepare(head: Head, _body: bytes) -> Reply:
    """The stage that all modules share."""
    sys.path[:] = head["path"]
    shipped.files.update(head["files"])
    shipped.root = shipped.files[BASIC]["path"].rpartition("/ansible/module_utils/")[0]
    sys.meta_path.insert(sys.meta_path.index(PathFinder), shipped)
    sys.stdout = vars(sys)["__stdout__"] = io.TextIOWrapper(stdout, "utf-8", "surrogateescape", write_through=True)
    sys.stderr = vars(sys)["__stderr__"] = io.TextIOWrapper(stderr, "utf-8", "backslashreplace", write_through=True)
    # The codecs of arguments and results would otherwise be imported in each task.
    for name in ("sysconfig", BASIC, *filter(lambda name: "._json._profiles._module_legacy_" in name, shipped.files)):
        __import__(name)
    sys.executable = "/usr/bin/python3"
    return None


def load(head: Head, _body: bytes) -> Reply:
    """The stage of one module: its imports."""
    global rest
    shipped.files.update(head["files"])
    name = head["main"]
    if name.endswith(SELF_EXAMINING):
        refuse("it reports on the host's own Python, which the sandbox does not use. To run it, use `--allow-python`")
    spec = importing.spec_of(name, shipped.files[name]["path"])
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(
        __file__=spec.origin, __spec__=spec, __loader__=spec.loader, __package__=spec.parent, _module_fqn=name
    )
    sys.argv[:] = [str(spec.origin)]

    def start() -> None:
        global rest
        __import__(name.rpartition(".")[0])
        _, code = send("code.compile", {"path": spec.origin, "split": True})
        first, rest = marshal.loads(code) if code else [importing.compiled(str(spec.origin))] * 2
        exec(first, vars(main))

    if (status := status_of(start)) is not None:
        rest = status
    return None


def run(head: Head, arguments: bytes) -> Reply:
    """Gives the exit status, and what was printed: first the output, and then the errors."""
    vars(sys.modules[BASIC]).update(_ANSIBLE_ARGS=arguments, _ANSIBLE_PROFILE="legacy")
    sys.executable = head["interpreter"] or sys.executable
    code = rest
    status = code if isinstance(code, int) else status_of(lambda: exec(code, vars(sys.modules["__main__"])))
    machine.leave()
    printed = stdout.getvalue()
    if b'"ansible_facts"' in printed:
        call("task.facts", names=fact_names(printed))
    return {"status": status or 0, "stdout": len(printed)}, printed + stderr.getvalue()


def status_of(work: Callable[[], object]) -> int | None:
    """The exit status, if the work ends the module."""
    try:
        work()
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException as error:
        for frame, line in traceback.walk_tb(error.__traceback__):
            log(f"at {frame.f_code.co_filename.removeprefix(importing.CODE)}:{line}")
        log(f"raised {type(error).__name__}")
        print(json.dumps({"failed": True, "msg": masked(str(error) or repr(error), error)}))
        return 1
    return None


def masked(message: str, error: BaseException) -> str:
    """Takes out the values of the `no_log` parameters of any module on the stack."""
    module_class = vars(sys.modules[BASIC])["AnsibleModule"]
    values = [value for frame, _ in traceback.walk_tb(error.__traceback__) for value in frame.f_locals.values()]
    for module in filter(lambda value: isinstance(value, module_class), values):
        for secret in getattr(module, "no_log_values", ()):
            message = message.replace(secret, "********")
    return message


def fact_names(printed: bytes) -> list[str]:
    text = printed.decode(errors="surrogateescape")
    before = 0
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("{"):
            break
        before += len(line)
    try:
        return list(json.JSONDecoder().raw_decode(text[before:].lstrip())[0]["ansible_facts"].keys())
    except ValueError, KeyError, AttributeError:
        return []
