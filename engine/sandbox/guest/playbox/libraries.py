"""What happens when code that was written for Ansible imports a library that the sandbox lacks.

A compiled library can never be loaded. A module or a plugin that asks for one is refused at once. A shared file, such
as a `module_utils`, may try one that this module has no use for, so `playbox.watching` refuses only when the outcome is
looked at. Libraries and ansible-core itself try what they like: their failure counts once it reaches other code.
"""

import builtins
import sys

from playbox.boot import send
from playbox.compiled import BUILT_ON, COMPILED, OF_OTHER_SYSTEMS, SPEED_UPS
from playbox.host import refuse
from playbox.importing import read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any

CODE = "/playbox-code/"
# A file in one of these holds one plugin. One of filters or tests holds several.
OF_ONE_PLUGIN = ("action", "inventory", "lookup", "vars")
# A message that has one of these may be about a library.
SIGNS = ("found", "import", "install", "librar", "missing", "need", "requir")


class Lack:
    """`library` was asked for, and `cause`, which is it or something that it imports, cannot be had."""

    def __init__(self, library: str, cause: str, is_compiled: bool) -> None:
        self.library, self.cause, self.is_compiled = library, cause, is_compiled

    def __str__(self) -> str:
        named = f"the Python library `{self.library}`"
        if self.cause != self.library:
            named += f", and so `{self.cause}`"
        if self.is_compiled:
            return f"{named}, which is compiled and cannot be loaded in the sandbox"
        return f"{named}, which was not found"

    def described(self) -> dict[str, object]:
        return {"cause": self.cause, "reason": str(self), "advice": self.advice()}

    def advice(self) -> str:
        if self.is_compiled and "playbox.plugins.action" in sys.modules:
            return "an action plugin runs only in the sandbox, so use a module or a command in its place"
        if self.is_compiled:
            return "run it outside the sandbox with `--allow-python`, or add its name to `python` in playbox.lock"
        if self.cause in DROPPED:
            return "the sandbox has Python 3.14, which no longer has it: run the module with `--allow-python`"
        return (
            "the sandbox takes libraries from the controller, not from the host: "
            f"add it with `playbox install --type python {PACKAGES.get(self.cause, self.cause)}`"
        )


# It can be imported, for the sake of libraries that never call it. A module has no other use for it.
CTYPES = Lack("ctypes", "ctypes", True)

# What older Pythons had in their standard library.
DROPPED = {"asyncore", "cgi", "crypt", "distutils", "imp", "nis", "pipes", "smtpd", "spwd", "telnetlib", "uu", "xdrlib"}

# Libraries that are not installed under the name that they are imported by.
PACKAGES = {
    "bs4": "beautifulsoup4",
    "consul": "py-consul",
    "dateutil": "python-dateutil",
    "debian": "python-debian",
    "dns": "dnspython",
    "github": "PyGithub",
    "github3": "github3.py",
    "gitlab": "python-gitlab",
    "jenkins": "python-jenkins",
    "jwt": "PyJWT",
    "memcache": "python-memcached",
    "paho": "paho-mqtt",
    "pkg_resources": "'setuptools<81'",
    "websocket": "websocket-client",
    "yaml": "PyYAML",
}

# All that code for Ansible has asked for in vain, by the file that asked.
lacks: dict[str, list[Lack]] = {}
# `playbox check` has this take each missing library that the code depends on.
noted: list[Lack] | None = None

import_plainly = builtins.__import__
compiled_in: dict[str, set[str]] = {}


class CompiledError(ModuleNotFoundError):
    def __init__(self, module: str) -> None:
        # Python passes over a submodule that is missing under its own name, and its error then says less.
        super().__init__(f"No module named {module!r}", name=None if "." in module else module)
        self.module = module


class Last:
    """Is asked for what no other finder has."""

    def find_spec(self, name: str, path: Any = None, _target: object = None) -> None:
        is_compiled = name in COMPILED or has_extension(name, sys.path if path is None else path)
        frame, is_asking, is_by_name = sys._getframe(1), False, False
        while frame.f_back and "importlib" in frame.f_code.co_filename:
            is_asking |= frame.f_code.co_name == "find_spec"
            is_by_name |= frame.f_code.co_name == "import_module"
            frame = frame.f_back
        error = CompiledError(name) if is_compiled else ModuleNotFoundError(name=name)
        if is_asking or is_by_name:
            judge(error, name, frame)
        if is_compiled and not is_asking:
            raise error


def has_extension(name: str, folders: list[str]) -> bool:
    for folder in folders:
        if folder not in compiled_in:
            files = send("code.list", {"path": folder})[0].get("files", ()) if folder.startswith(CODE) else ()
            compiled_in[folder] = {file.partition(".")[0] for file in files if file.endswith(".so")}
        if name.rpartition(".")[2] in compiled_in[folder]:
            return True
    return False


def import_watched(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if name.startswith("ctypes") and name.partition(".")[0] == "ctypes" and is_main(sys._getframe(1)):
        meet(CTYPES)
    try:
        return import_plainly(name, globals, locals, fromlist, level)
    except ImportError as error:
        judge(error, "" if level else name, sys._getframe(1))
        raise


def lack_of(error: BaseException, asked: str) -> Lack | None:
    """A library may raise an error of its own for one that it has met."""
    causes: list[tuple[str, bool]] = []
    link: BaseException | None = error
    while isinstance(link, ImportError) and len(causes) < 8:
        module = getattr(link, "module", None) if isinstance(link, CompiledError) else link.name
        if module and isinstance(link, ModuleNotFoundError) and module not in SPEED_UPS:
            causes.append((module, isinstance(link, CompiledError)))
        link = link.__cause__ or link.__context__
    if not causes:
        return None
    library = asked.partition(".")[0]
    for module, is_compiled in reversed(causes):
        # A compiled library that was only tried in the place of a pure one is not what is wanted.
        if causes[0][1] and not is_compiled and is_third_party(module):
            return Lack(module, module, False)
    module, is_compiled = causes[0]
    cause = module.partition(".")[0]
    if cause in BUILT_ON:
        return Lack(cause, BUILT_ON[cause], True)
    if not is_compiled and not is_third_party(module):
        return None
    cause = cause.removeprefix("_") if cause.removeprefix("_") in sys.stdlib_module_names else cause
    return Lack(cause if not library or library.startswith("ansible") else library, cause, is_compiled)


def is_third_party(module: str) -> bool:
    """Whether installing something could bring it. A part of what is there is missing for other reasons."""
    top = module.partition(".")[0]
    is_known = top in sys.stdlib_module_names or top in OF_OTHER_SYSTEMS or top.startswith(("ansible", "psycopg"))
    return not is_known and not getattr(sys.modules.get(top), "__file__", None)


def is_for_ansible(file: str) -> bool:
    """Whether a file is of a project, a role or a collection."""
    is_installed = any(file.startswith(f"{site}/") for site in sys.path)
    return file.startswith(CODE) and (not is_installed or "/ansible_collections/" in file)


def is_main(frame: FrameType) -> bool:
    """Whether it runs the module or the plugin itself."""
    file = frame.f_code.co_filename
    is_plugin = is_for_ansible(file) and file.split("/")[-2].removesuffix("_plugins") in OF_ONE_PLUGIN
    return is_plugin or (file.startswith(CODE) and frame.f_globals.get("__name__") == "__main__")


def importing_frame(frame: FrameType | None) -> FrameType | None:
    """The shared file that is being imported, if that is why `frame` runs."""
    while frame and not is_main(frame):
        if frame.f_code.co_name == "<module>" and is_for_ansible(frame.f_code.co_filename):
            return frame
        frame = frame.f_back
    return None


def judge(error: ImportError, asked: str, frame: FrameType) -> None:
    file = frame.f_code.co_filename
    if not (is_main(frame) or is_for_ansible(file)) or not (lack := lack_of(error, asked)):
        return
    lacks.setdefault(file, []).append(lack)
    error.msg = f"it needs {lack}" if lack.is_compiled else f"No module named {lack.cause!r}"
    error.msg += f": {lack.advice()}"
    shared = importing_frame(frame)
    if lack.is_compiled and not shared:
        meet(lack)
    elif lack.is_compiled or noted is not None:
        from playbox import watching

        watching.failed(shared or frame, lack)


def meet(lack: Lack) -> None:
    """The code depends on what it lacks."""
    if noted is not None:
        noted.append(lack)
        if lack.is_compiled:
            send("check.needs", lack.described())
    if lack.is_compiled:
        refuse(f"it needs {lack}: {lack.advice()}")


def named_in(message: str) -> Lack | None:
    """What is lacking, if a message names it."""
    words = set("".join(letter if letter.isalnum() or letter == "_" else " " for letter in message.lower()).split())
    for lack in (lack for of_file in lacks.values() for lack in of_file):
        if not words.isdisjoint(name.lower() for name in (lack.library, PACKAGES.get(lack.library, lack.library))):
            return lack
    return None


def explained(message: str, plugin: str | None = None) -> str:
    """A failure's message, with advice if it is about a library that is lacking."""
    text = message.lower()
    if not lacks or "the sandbox" in text or not any(sign in text for sign in SIGNS):
        return message
    lack = named_in(message)
    if plugin is None and ("python" in text or "librar" in text):
        lack = lack or lacks.get(getattr(sys.modules["__main__"], "__file__", ""), [None])[0]
    elif plugin and f"named {plugin!r}" in message:
        # Ansible has passed over its file, which could not be imported.
        name = plugin.rpartition(".")[2].encode()
        lack = lack or next((found[-1] for file, found in lacks.items() if name in read(file)), None)
    return f"{message} (It tried {lack}: {lack.advice()})" if lack else message


def explain_failures(basic: ModuleType) -> None:
    """Ansible's own messages would have the user install the library on the host."""
    fail_json = basic.AnsibleModule.fail_json

    def missing_required_lib(library: str, reason: str | None = None, url: str | None = None) -> str:
        lack = named_in(str(library)) or Lack(library, library, library in COMPILED)
        # A file may only be getting the message ready.
        if lack.is_compiled and sys._getframe(1).f_code.co_name != "<module>" and not importing_frame(sys._getframe(1)):
            meet(lack)
        parts = [f"This is required {reason}." if reason else "", f"See {url} for more info." if url else ""]
        advice = f"It needs {lack}: {lack.advice()}"
        return " ".join(filter(None, [f"Failed to import the required Python library ({library}).", *parts, advice]))

    def fail_with_advice(self: Any, /, msg: Any, **result: Any) -> Any:
        return fail_json(self, explained(msg) if isinstance(msg, str) else msg, **result)

    vars(basic)["missing_required_lib"] = missing_required_lib
    basic.AnsibleModule.fail_json = fail_with_advice


def install() -> None:
    from playbox.machine.patches import after_import

    sys.meta_path.append(Last())
    builtins.__import__ = import_watched
    after_import("ansible.module_utils.basic", explain_failures)
