"""`tempfile`, in the task's scratch folder. That also stands in for a folder where the module may not make any file."""

from playbox.machine import files, looking, streams, variables
from playbox.machine.calls import ask, like, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


SETGID = 0o2000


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
    return like(asked, with_group_of(place))


def with_group_of(place: str) -> str:
    """A folder in the scratch one, whose new files get the group that they would at `place`."""
    import os

    real = os.stat(place)
    if not real.st_mode & SETGID:
        return scratch()
    folder = f"{scratch()}/group-{real.st_gid}"
    if not looking.lexists(folder):
        os.mkdir(folder, 0o700)
        os.chown(folder, -1, real.st_gid)
        os.chmod(folder, SETGID | 0o700)
    return folder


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


def kept(module: Any, value: Any, moved: dict[str, str]) -> Any:
    """Part of a result, with the temporary files that it names moved to where they outlast the task, as under Ansible."""
    if type(value) is dict:
        return {key: kept(module, item, moved) for key, item in value.items()}
    if type(value) is list:
        return [kept(module, item, moved) for item in value]
    if not isinstance(value, str) or not is_scratch(value) or "\0" in value or module.check_mode:
        return value
    name, slash, rest = value[len(scratch()) + 1 :].partition("/")
    top = f"{scratch()}/{name}"
    if name and top != module._tmpdir and top not in moved and looking.lexists(value):
        files.settle()
        moved[top] = ask("files.keep", name=name)
    return f"{moved[top]}{slash}{rest}" if top in moved else value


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
        if Known.scratch:
            streams.flush_all()
            result.update(kept(module, result, {}))
        return finish(module, result)

    basic.AnsibleModule.tmpdir = property(tmpdir)
    basic.AnsibleModule._return_formatted = return_formatted
