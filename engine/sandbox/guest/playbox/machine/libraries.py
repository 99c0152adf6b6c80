"""What is changed in the standard library and in Ansible's own, as each part is imported."""

import _locale
import _thread
import sys

from playbox.host import call, refuse
from playbox.machine import looking, pools, programs, system, temporary, threads, variables, widths
from playbox.machine.calls import Chosen
from playbox.machine.patches import after_import, substitutes, surrounding
from playbox.net import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

set_locale = _locale.setlocale


def setlocale(category: int, locale: str | None = None, /) -> str:
    """The C library here takes any name, and formats as in English whatever it is."""
    names = [part.rpartition("=")[2] for part in (locale or "").split(";")]
    if not all(name in ("", "C", "POSIX") or name.startswith(("C.", "en_US")) for name in names):
        refuse(f"it set the locale {locale}, which sandboxed Python does not have")
    return set_locale(category, locale)


def import_distro(execute: Callable[[Any], None], distro: Any) -> None:
    """It looks for `os-release` as it is imported, which would cost every task a round trip. So that waits for a use."""

    class Unread:
        def __getattr__(self, name: str) -> Any:
            distro._distro = distro.LinuxDistribution()
            return getattr(distro._distro, name)

    looking.foreseen.update(dict.fromkeys(("/etc/os-release", "/usr/lib/os-release")))
    try:
        execute(distro)
    finally:
        looking.foreseen.clear()
    distro._distro = Unread()


def import_sysconfig(execute: Callable[[Any], None], sysconfig: Any) -> None:
    """It looks for a build of Python beside the interpreter or in the current folder, in three round trips."""
    executable, sys.executable = sys.executable, "/python-stdlib/python"
    try:
        execute(sysconfig)
    finally:
        sys.executable = executable


def patch_basic(basic: Any) -> None:
    """Each module checks that it can read its folder. That is a round trip, and matters only to relative paths."""
    enter = basic.AnsibleModule._set_cwd
    basic.AnsibleModule._set_cwd = lambda module: setattr(Chosen, "postponed", lambda: enter(module))
    temporary.patch_module_class(basic)
    start = basic.AnsibleModule.__init__

    def start_and_tell_secrets(module: Any, *given: Any, **named: Any) -> None:
        start(module, *given, **named)
        if module.no_log_values:
            call("task.secrets", values=list(map(str, module.no_log_values)))

    basic.AnsibleModule.__init__ = start_and_tell_secrets


def patch_tarfile(tarfile: Any) -> None:
    """Python 3.14 drops owners and modes unless told not to. Most hosts' Pythons keep them, and the grant bounds the paths."""
    tarfile.TarFile.extraction_filter = staticmethod(tarfile.fully_trusted_filter)


def patch_sqlite(sqlite: Any) -> None:
    """SQLite opens files in C, where there are none. Its own error would pass for a fault of the database."""
    connect = sqlite.connect

    def connect_in_memory(database: Any, *rest: Any, **named: Any) -> Any:
        if ":memory:" not in str(database) and "mode=memory" not in str(database):
            refuse(f"it opened the SQLite database {database}, which sandboxed Python cannot do. Use `--allow-python`")
        return connect(database, *rest, **named)

    sqlite.connect = connect_in_memory


def patch_uuid(uuid: Any) -> None:
    """It would run `ip link` to find a hardware address, where the standard allows a random one."""
    make = uuid.uuid1
    uuid.uuid1 = lambda node=None, clock_seq=None: make(uuid._random_getnode() if node is None else node, clock_seq)


def patch_process(process: Any) -> None:
    process.BaseProcess.start = system.impossible("multiprocessing.Process.start")


def install() -> None:
    vars(_thread).update(
        dict.fromkeys(("start_new", "start_new_thread"), system.impossible("_thread.start_new_thread"))
    )
    vars(_locale).update(setlocale=setlocale)
    widths.install()
    substitutes["ansible.module_utils.compat.selinux"] = "playbox.machine.selinux"
    substitutes["multiprocessing.pool"] = "playbox.machine.pools"
    surrounding.update(dict.fromkeys(("ansible.module_utils.distro._distro", "distro.distro"), import_distro))
    surrounding["sysconfig"] = import_sysconfig
    patches: dict[str, Any] = {
        "ansible.module_utils.basic": patch_basic,
        "ansible.module_utils.common.process": programs.patch_get_bin_path,
        "concurrent.futures.thread": pools.patch_executor,
        "hashlib": keys.patch_hashlib,
        "kubernetes.dynamic.client": temporary.patch_kubernetes,
        "multiprocessing.process": patch_process,
        "platform": system.patch_platform,
        "queue": lambda queue: setattr(queue, "SimpleQueue", queue._PySimpleQueue),
        "s3transfer.utils": temporary.patch_s3transfer,
        "shutil": programs.patch_which,
        "sqlite3.dbapi2": patch_sqlite,
        "struct": widths.patch_struct,
        "subprocess": lambda subprocess: setattr(subprocess, "_USE_POSIX_SPAWN", False),
        "sysconfig": lambda it: setattr(it, "_get_sysconfigdata_name", lambda: "_sysconfigdata__wasi_wasm32-wasi"),
        "tarfile": patch_tarfile,
        "tempfile": temporary.patch_tempfile,
        "threading": threads.patch_threading,
        "urllib.request": variables.patch_proxies,
        "uuid": patch_uuid,
    }
    for name, patch in patches.items():
        after_import(name, patch)
