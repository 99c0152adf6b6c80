"""The warm interpreter of a managed host: keeps modules' code in memory, and forks to run each task.

A request is a line of JSON, a line for each file, and an empty line. An answer is JSON and a NUL.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import importlib.machinery
import json
import marshal
import os
import pwd
import runpy
import shutil
import signal
import site
import sys
import tempfile
import threading
import time
import traceback
from types import CodeType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, NoReturn

BASIC = "ansible.module_utils.basic"
RESPAWN = "ansible.module_utils.common.respawn"
# Slow to import, and known to start no thread and open no connection by it, so forks can share them.
SHARED = {*getattr(sys, "stdlib_module_names", ()), "cryptography", "yaml"}


class File:
    """A Python source, with its compiled form once some task has needed it."""

    def __init__(self, digest: str, name: str, is_package: bool, source: str) -> None:
        self.digest, self.name, self.is_package, self.source = digest, name, is_package, source
        self.path = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
        self.code: CodeType | None = None

    def compile(self, cache: str | None) -> CodeType:
        """Compiling is most of what a first task costs, so the result is kept for later runs where it can be."""
        kept = cache and f"{cache}/{self.digest}.{sys.implementation.cache_tag}.{sys.hexversion:x}.{sys.flags.optimize}"
        with contextlib.suppress(OSError, EOFError, ValueError), open(kept or "", "rb") as stream:
            code: CodeType = marshal.loads(stream.read())
            return code
        code = compile(self.source, "<playbox>/" + self.path, "exec", dont_inherit=True)
        if kept:
            with contextlib.suppress(OSError):
                with open(f"{kept}.{os.getpid()}", "wb") as written:
                    marshal.dump(code, written)
                os.replace(written.name, kept)
        return code


def private_cache() -> str | None:
    """A folder for compiled code, if it is sure that no other user can write there."""
    with contextlib.suppress(OSError, KeyError):
        # After `become`, HOME may still be the login's.
        path = pwd.getpwuid(os.geteuid()).pw_dir
        if os.environ.get("HOME") != path:
            return None
        for name in "", ".cache", "playbox-python":
            path = os.path.join(path, name)
            if name == "playbox-python" and not os.path.isdir(path):
                os.mkdir(path, 0o700)
            status = os.stat(path)
            if status.st_uid != os.geteuid() or status.st_mode & 0o022:
                return None
        return path
    return None


class Importer:
    """Imports the current task's files, ahead of any Ansible that the host has installed."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.compiled: dict[str, CodeType] = {}
        self.cache = private_cache()

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        file = self.files.get(name)
        if file is None:
            return None
        loader: Any = self
        spec = importlib.machinery.ModuleSpec(name, loader, origin="<playbox>/" + file.path, is_package=file.is_package)
        spec.has_location = True
        return spec

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))  # noqa: S102 (this is the importer)

    def get_source(self, name: str) -> str:
        return self.files[name].source

    def get_code(self, name: str) -> CodeType:
        file = self.files[name]
        if file.code is None:
            file.code = self.compiled[name] = file.compile(self.cache)
        return file.code


def unnamed_file() -> IO[bytes]:
    """Unlike a pipe, it does not make us wait for a daemon that inherits it."""
    with contextlib.suppress(AttributeError, OSError):
        return os.fdopen(os.memfd_create("playbox"), "w+b")
    return tempfile.TemporaryFile()


def content(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def installed() -> list[int]:
    """Changes when a task installs or removes a Python package."""
    paths = [sys.executable, site.USER_SITE or "", *sys.path, *getattr(site, "getsitepackages", list)()]
    return [os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in paths]


def answer(message: dict[str, Any]) -> None:
    sys.stdout.write("\n" + json.dumps(message) + "\0")
    sys.stdout.flush()


class Server:
    def __init__(self) -> None:
        self.held: dict[str, File] = {}
        self.bundles: dict[str, dict[str, File]] = {}
        self.wanted: list[str] = []
        self.preloaded: list[File] = []
        self.importer = Importer()
        self.installed = installed()
        self.child = 0

    def serve(self) -> None:
        sys.meta_path.insert(0, self.importer)
        signal.signal(signal.SIGTERM, self.stop)
        for line in sys.stdin.buffer:
            request = json.loads(line)
            files = [self.receive(entry) for entry in iter(lambda: sys.stdin.buffer.readline().strip(), b"")]
            if installed() != self.installed:
                # What is imported may be stale. The request will come again, to a new interpreter.
                sys.exit(os.EX_TEMPFAIL)
            if files and all(files):
                self.bundles[request["digest"]] = {file.name: file for file in files if file}
            if request["digest"] in self.bundles:
                answer(self.run(request))
            else:
                answer({"held": list(self.held)})

    def receive(self, entry: bytes) -> File | None:
        digest, _, file = entry.decode().partition(" ")
        if file and digest not in self.held:
            self.held[digest] = File(digest, *json.loads(file))
        return self.held.get(digest)

    def stop(self, *_: object) -> NoReturn:
        if self.child:
            with contextlib.suppress(OSError):
                os.killpg(self.child, signal.SIGTERM)
                time.sleep(0.3)
                os.killpg(self.child, signal.SIGKILL)
        os._exit(1)

    def warm_up(self, digest: str) -> None:
        """Imports here, once, what would otherwise be imported in every fork."""
        files = self.importer.files = self.bundles[digest]
        if any(files.get(file.name) is not file for file in self.preloaded):
            for file in self.preloaded:
                sys.modules.pop(file.name, None)
        known = len(sys.modules)
        for name in [BASIC, *self.wanted]:
            # What fails here fails again in the task, which reports it.
            with contextlib.suppress(Exception, SystemExit):
                importlib.import_module(name)
        self.wanted = []
        self.preloaded = [file for file in files.values() if file.name in sys.modules]
        self.importer.compiled.clear()
        if len(sys.modules) != known:
            gc.freeze()

    def run(self, request: dict[str, str]) -> dict[str, Any]:
        # Tells the agent that the request has been read.
        print(flush=True)
        self.warm_up(request["digest"])
        with unnamed_file() as stdout, unnamed_file() as stderr, unnamed_file() as lessons:
            self.child = os.fork()
            if not self.child:
                Task(self.importer, request["main"]).run(request["input"], stdout, stderr, lessons)
            status = os.waitpid(self.child, 0)[1]
            self.child = 0
            with contextlib.suppress(EOFError):
                compiled, self.wanted = marshal.loads(content(lessons))
                for name, code in compiled.items():
                    self.importer.files[name].code = code
            return {
                "status": os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status),
                "stdout": content(stdout).decode(errors="surrogateescape"),
                "stderr": content(stderr).decode(errors="surrogateescape"),
            }


class Task:
    """One run of a module, in a fork."""

    def __init__(self, importer: Importer, main: str) -> None:
        self.importer, self.main = importer, main

    def run(self, arguments: str, stdout: IO[bytes], stderr: IO[bytes], lessons: IO[bytes]) -> NoReturn:
        status, process, known = 1, os.getpid(), set(sys.modules)
        try:
            # Its own group, so that stopping it spares what earlier tasks left running.
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), stdout.fileno(), stderr.fileno()]):
                os.dup2(descriptor, number)
            status = self.call(arguments)
            self.finish()
            if os.getpid() == process:
                shared = [name for name in sys.modules if name not in known and name.partition(".")[0] in SHARED]
                lessons.write(marshal.dumps((self.importer.compiled, shared)))
                lessons.flush()
        finally:
            os._exit(status)

    def call(self, arguments: str) -> int:
        try:
            basic = vars(importlib.import_module(BASIC))
            basic.update(_ANSIBLE_ARGS=arguments.encode(), _ANSIBLE_PROFILE="legacy")
            if RESPAWN in self.importer.files:
                self.allow_respawning()
            runpy.run_module(self.main, {"_module_fqn": self.main}, "__main__", alter_sys=True)
        except SystemExit as ending:
            if ending.code is None or isinstance(ending.code, int):
                return ending.code or 0
            print(ending.code, file=sys.stderr)
            return 1
        except BaseException as error:  # noqa: BLE001 (it becomes the task's failure)
            print(json.dumps({"failed": True, "msg": self.masked(str(error) or repr(error), error)}))
            return 1
        return 0

    @staticmethod
    def masked(message: str, error: BaseException) -> str:
        """Takes out the values of the `no_log` parameters of any module on the stack."""
        module_class = getattr(sys.modules.get(BASIC), "AnsibleModule", ())
        for frame, _ in traceback.walk_tb(error.__traceback__):
            for value in list(frame.f_locals.values()):
                for secret in getattr(value, "no_log_values", ()) if isinstance(value, module_class) else ():
                    message = message.replace(secret, "********")
        return message

    def allow_respawning(self) -> None:
        """A module that moves to the system's own interpreter needs its code as files."""
        respawn = vars(importlib.import_module(RESPAWN))
        original = respawn["respawn_module"]

        def respawn_module(interpreter_path: str) -> None:
            folder = tempfile.mkdtemp(prefix="playbox-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            for file in self.importer.files.values():
                path = os.path.join(folder, file.path)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "w", encoding="utf-8") as stream:
                    stream.write(file.source)
            vars(sys.modules["__main__"])["_modlib_path"] = folder
            original(interpreter_path)

        respawn["respawn_module"] = respawn_module

    @staticmethod
    def finish() -> None:
        """What Python does at its exit, without the slow freeing of all that was imported."""
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and not thread.daemon:
                # An idle pool's workers wait for a word that only the real exit gives.
                thread.join(0 if thread.name.startswith("ThreadPoolExecutor") else None)
        atexit._run_exitfuncs()
        gc.collect()
        for stream in sys.stdout, sys.stderr:
            with contextlib.suppress(ValueError):
                stream.flush()


Server().serve()
