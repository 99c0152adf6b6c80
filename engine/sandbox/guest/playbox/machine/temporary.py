"""`tempfile`, in the task's scratch folder. That also stands in for a folder where the module may not make any file."""

from playbox.machine.calls import ask, like, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Known:
    scratch: str | None = None


def forget() -> None:
    Known.scratch = None


def scratch() -> str:
    Known.scratch = Known.scratch or ask("files.scratch")
    return Known.scratch


def folder_for(asked: Any) -> Any:
    place = locate(asked) or locate(".")
    if Known.scratch and f"{place}/".startswith(f"{Known.scratch}/"):
        return asked
    folder = ask("files.folder_for_temporary", asked, path=place)
    if folder == place:
        return asked
    Known.scratch = folder
    return like(asked, folder)


def patch_tempfile(tempfile: Any) -> None:
    sanitize: Callable[..., Any] = tempfile._sanitize_params

    def sanitize_params(prefix: Any, suffix: Any, dir: Any) -> Any:
        prefix, suffix, folder, kind = sanitize(prefix, suffix, dir)
        return prefix, suffix, folder_for(folder), kind

    tempfile._sanitize_params = sanitize_params
    tempfile._get_default_tempdir = scratch


def patch_module_class(basic: Any) -> None:
    """Ansible would make the folder below the home, and remove it file by file."""

    def tmpdir(module: Any) -> str:
        if module._tmpdir is None:
            module._tmpdir = __import__("tempfile").mkdtemp(prefix="ansible-moduletmp-", dir=scratch())
        return str(module._tmpdir)

    basic.AnsibleModule.tmpdir = property(tmpdir)
