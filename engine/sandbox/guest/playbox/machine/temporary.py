"""`tempfile`, in the task's scratch folder. That also stands in for a folder where the module may not make any file."""

from playbox.machine import looking, variables
from playbox.machine.calls import ask, like, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Known:
    scratch: str | None = None
    usual: str | None = None


def forget() -> None:
    Known.scratch = Known.usual = None


def scratch() -> str:
    Known.scratch = Known.scratch or ask("files.scratch")
    return Known.scratch


def is_scratch(place: str) -> bool:
    return Known.scratch is not None and f"{place}/".startswith(f"{Known.scratch}/")


def folder_for(asked: Any) -> Any:
    place = locate(asked) or locate(".")
    if is_scratch(place) or place == Known.usual:
        return asked
    folder = ask("files.folder_for_temporary", asked, path=place)
    if folder == place:
        return asked
    Known.scratch = folder
    return like(asked, folder)


def usual_folder() -> str:
    """The machine's own, if the grant has all of it. What is left there stays after the task, as under Ansible."""
    try:
        Known.usual = folder_for(variables.get("TMPDIR") or "/tmp")
    except OSError:
        return scratch()
    return str(Known.usual)


def patch_tempfile(tempfile: Any) -> None:
    sanitize: Callable[..., Any] = tempfile._sanitize_params

    def sanitize_params(prefix: Any, suffix: Any, dir: Any) -> Any:
        prefix, suffix, folder, kind = sanitize(prefix, suffix, dir)
        return prefix, suffix, folder_for(folder), kind

    tempfile._sanitize_params = sanitize_params
    tempfile._get_default_tempdir = usual_folder


def warn_of_losses(module: Any, result: dict[str, Any]) -> None:
    """Under Ansible, only what is in `module.tmpdir` goes with the task."""
    for name, value in result.items():
        if not isinstance(value, str) or not is_scratch(value) or "\0" in value:
            continue
        if not (module._tmpdir and value.startswith(module._tmpdir)) and looking.lexists(value):
            module.warn(
                f"`{name}` in the result is a temporary file that is removed with the task. To keep such files, "
                "grant the module their folder, as in `write: [/tmp/**]`"
            )


def patch_s3transfer(utils: Any) -> None:
    """boto3 downloads to a name of its own making, beside the file."""
    name_beside = utils.OSUtils.get_temp_filename

    def get_temp_filename(self: Any, filename: str) -> Any:
        folder, name = utils.os.path.split(name_beside(self, filename))
        return utils.os.path.join(folder_for(folder), name)

    utils.OSUtils.get_temp_filename = get_temp_filename


def patch_module_class(basic: Any) -> None:
    finish = basic.AnsibleModule._return_formatted

    def tmpdir(module: Any) -> str:
        """Ansible would make the folder below the home, and remove it file by file."""
        if module._tmpdir is None:
            module._tmpdir = __import__("tempfile").mkdtemp(prefix="ansible-moduletmp-", dir=scratch())
        return str(module._tmpdir)

    def return_formatted(module: Any, result: dict[str, Any]) -> Any:
        warn_of_losses(module, result)
        return finish(module, result)

    basic.AnsibleModule.tmpdir = property(tmpdir)
    basic.AnsibleModule._return_formatted = return_formatted
