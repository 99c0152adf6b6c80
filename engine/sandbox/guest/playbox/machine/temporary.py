"""`tempfile`. The engine chooses each name, and so can grant it. `module.tmpdir` is the task's scratch folder."""

import os
import sys

from playbox.machine import variables
from playbox.machine.calls import ask, like, locate, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Known:
    scratch: str | None = None


def forget() -> None:
    Known.scratch = None


def scratch() -> str:
    Known.scratch = Known.scratch or ask("files.scratch")
    return Known.scratch


def new_name(folder: Any, prefix: Any, suffix: Any) -> Any:
    """A path that nothing has yet, and that the module may write. As in Python, `prefix` may hold folders."""
    above, stem = os.path.split(os.path.join(text(folder), text(prefix)))
    return like(folder, ask("files.temporary", folder, folder=locate(above or "."), prefix=stem, suffix=text(suffix)))


def usual_folder() -> str:
    """A plugin leaves nothing behind on the controller."""
    return scratch() if "playbox.plugins.core" in sys.modules else locate(variables.get("TMPDIR") or "/tmp")


def patch_tempfile(tempfile: Any) -> None:
    def make_file(folder: Any, prefix: Any, suffix: Any, flags: int, _kind: type) -> tuple[int, Any]:
        path = new_name(folder, prefix, suffix)
        return os.open(path, flags, 0o600), path

    def mkdtemp(suffix: Any = None, prefix: Any = None, dir: Any = None) -> Any:
        prefix, suffix, folder, _ = tempfile._sanitize_params(prefix, suffix, dir)
        os.mkdir(path := new_name(folder, prefix, suffix), 0o700)
        return path

    def mktemp(suffix: str = "", prefix: str = "tmp", dir: Any = None) -> Any:
        return new_name(tempfile.gettempdir() if dir is None else dir, prefix, suffix)

    vars(tempfile).update(
        _mkstemp_inner=make_file, mkdtemp=mkdtemp, mktemp=mktemp, _get_default_tempdir=usual_folder, _O_TMPFILE_WORKS=False
    )


def patch_s3transfer(utils: Any) -> None:
    """boto3 downloads to a name of its own making, beside the file."""
    utils.OSUtils.get_temp_filename = lambda _, filename: new_name(os.path.dirname(filename), ".download-", "")


def patch_kubernetes(dynamic: Any) -> None:
    """The client would keep a cluster's kinds in `/tmp` for later tasks, under a name of its own making."""
    start = dynamic.DynamicClient.__init__

    def start_afresh(self: Any, client: Any, cache_file: Any = None, *rest: Any, **named: Any) -> None:
        start(self, client, cache_file or new_name(scratch(), "kinds-", ".json"), *rest, **named)

    dynamic.DynamicClient.__init__ = start_afresh


def patch_module_class(basic: Any) -> None:
    def tmpdir(module: Any) -> str:
        """Ansible would make the folder below the home, and remove it file by file."""
        if module._tmpdir is None:
            module._tmpdir = __import__("tempfile").mkdtemp(prefix="ansible-moduletmp-", dir=scratch())
        return str(module._tmpdir)

    basic.AnsibleModule.tmpdir = property(tmpdir)
