"""Runs an action plugin. It is on the controller, and whatever it does to the task's host is a call to the engine."""

from __future__ import annotations

import base64
import os
import re
from typing import Any

from playbox.host import exchange, refuse
from playbox.plugins import shared
from playbox.plugins.described import Become, Described, PlayContext, Role, Task
from playbox.plugins.shared import Message, ansible

# Built-in modules that Ansible puts an action plugin in front of, to find `src` on the controller.
SOURCE_ON_HOST = ("copy", "unarchive", "assemble", "patch")


class Run:
    # Whatever the plugin makes of its task's `check_mode`.
    is_check = False


def on_host(call: str, body: bytes = b"", /, **arguments: Any) -> Any:
    return shared.value_of(exchange(call, body, arguments=shared.encode(arguments))[0])


class Connection(Described):
    def put_file(self, in_path: str, out_path: str) -> None:
        self.require_unchanged()
        with open(in_path, "rb") as file:
            on_host("host.write", file.read(), path=os.fsdecode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        self.require_unchanged()
        content = read(os.fsdecode(in_path))
        with open(out_path, "wb") as file:
            file.write(content)

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        self.require_unchanged()
        result = shell(cmd, in_data, become=sudoable, no_log=bool(self._task.no_log))
        return result["rc"], os.fsencode(result["stdout"]), os.fsencode(result["stderr"])


def read(path: str) -> bytes:
    return base64.b64decode(on_host("host.read", path=path)["content"])


def stat(path: str, follow: bool = True, checksum: bool = False) -> Message:
    found: Message = on_host("host.stat", path=path, follow=follow, checksum=checksum)["stat"]
    return found


def shell(cmd: str, in_data: bytes | None, **options: Any) -> Message:
    result = on_host("host.shell", cmd=cmd, stdin=None if in_data is None else os.fsdecode(in_data), **options)
    return {key: result[key] for key in ("rc", "stdout", "stdout_lines", "stderr", "stderr_lines")}


def require_unchanged(action: Any) -> None:
    for described in (action._task, action._connection, action._play_context):
        # A plugin may give another action an object of its own making.
        if isinstance(described, Described):
            described.require_unchanged()


def short_name(name: str) -> str:
    return re.sub(r"^ansible\.(legacy|builtin|posix)\.", "", name)


def as_for_built_in(name: str, arguments: Message) -> Message:
    """Ansible's actions call its file modules in ways that no task does, and playbox has only the tasks' ways."""
    short = short_name(name)
    if short not in (*SOURCE_ON_HOST, "file"):
        return arguments
    basename = arguments.pop("_original_basename", None)
    arguments = {key: value for key, value in arguments.items() if value is not None}
    if short == "file":
        arguments.pop("get_checksum", None)
    elif "src" in arguments:
        arguments["remote_src"] = True
    key = "dest" if "dest" in arguments else "path"
    is_for_a_file = basename and short in ("copy", "file") and arguments.get("state") != "directory"
    if is_for_a_file and (arguments[key].endswith("/") or stat(arguments[key]).get("isdir")):
        arguments[key] = os.path.join(arguments[key], basename)
    return arguments


class Action:
    """The methods of `ActionBase` that would reach for a connection."""

    def _execute_module(
        self: Any,
        module_name: str | None = None,
        module_args: Message | None = None,
        tmp: str | None = None,
        task_vars: Message | None = None,
        persist_files: bool = False,
        delete_remote_tmp: bool | None = None,
        wrap_async: bool = False,
        ignore_unknown_opts: bool = False,
    ) -> Any:
        if wrap_async:
            raise NotImplementedError("playbox does not let an action plugin start an `async` job")
        name = module_name or self._task.action
        arguments = dict(self._task.args if module_args is None else module_args)
        if short_name(name) in ("command", "shell") and arguments.pop("_uses_shell", False):
            name = "ansible.builtin.shell"
        require_unchanged(self)
        result = on_host(
            "host.module",
            name=name,
            arguments=as_for_built_in(name, arguments),
            check=bool(self._task.check_mode),
            diff=bool(self._task.diff),
            no_log=bool(self._task.no_log),
            lenient=ignore_unknown_opts,
        )
        if Run.is_check and not self._task.check_mode and (result.get("skipped") or result.get("changed")):
            refuse(f"it ran `{name}` for real in check mode: to allow that, give its task `check_mode: false`")
        return result

    def _low_level_execute_command(
        self: Any,
        cmd: str,
        sudoable: bool = True,
        in_data: bytes | None = None,
        executable: str | None = None,
        encoding_errors: str = "surrogate_then_replace",
        chdir: str | None = None,
    ) -> Message:
        require_unchanged(self)
        return shell(cmd, in_data, executable=executable, chdir=chdir, become=sudoable, no_log=bool(self._task.no_log))

    def _make_tmp_path(self: Any, remote_user: str | None = None) -> Any:
        self._connection._shell.tmpdir = on_host("host.scratch") + "/"
        return self._connection._shell.tmpdir

    def _remove_tmp_path(self: Any, tmp_path: str | None, force: bool = False) -> None:
        """The engine removes every such folder when the task ends, however it ends."""
        self._connection._shell.tmpdir = None

    def _transfer_file(self: Any, local_path: str, remote_path: str) -> str:
        self._connection.put_file(local_path, remote_path)
        return remote_path

    def _transfer_data(self: Any, remote_path: str, data: str | bytes | Message) -> str:
        text = ansible("module_utils.common.text.converters").jsonify(data) if isinstance(data, dict) else data
        require_unchanged(self)
        on_host("host.write", os.fsencode(text), path=os.fsdecode(remote_path))
        return remote_path

    def _fixup_perms2(self: Any, remote_paths: list[str], remote_user: str | None = None, execute: bool = True) -> Any:
        """What is sent already belongs to the user that the task becomes."""
        folder = (self._connection._shell.tmpdir or "").rstrip("/")
        for path in remote_paths:
            if execute and path.rstrip("/") != folder:
                on_host("host.executable", path=path)
        return remote_paths

    def _execute_remote_stat(
        self: Any, path: str, all_vars: Message, follow: bool, tmp: str | None = None, checksum: bool = True
    ) -> Message:
        found = stat(path, follow, checksum)
        # Ansible's actions tell a missing file by this checksum.
        return {"checksum": "" if found["exists"] else "1"} | found

    def _remote_file_exists(self: Any, path: str) -> bool:
        return bool(stat(path)["exists"])

    def _remote_expand_user(self: Any, path: str, sudoable: bool = True, pathsep: str | None = None) -> Any:
        return on_host("host.expand", path=path, become=sudoable) if path.startswith("~") else path

    def _get_remote_user(self: Any) -> Any:
        return self._play_context.remote_user

    def _early_needs_tmp_path(self: Any) -> bool:
        return bool(self.TRANSFERS_FILES)

    def _get_diff_data(
        self: Any, destination: str, source: str, task_vars: Message, content: Any = None, source_file: bool = True
    ) -> Message:
        before = read(destination) if stat(destination).get("isreg") else b""
        if source_file:
            with open(source, "rb") as file:
                after = file.read()
        else:
            after = os.fsencode(source)
        if b"\0" in before + after:
            return {"prepared": "diff skipped: the file appears to be binary\n"}
        sides = {"before": os.fsdecode(before), "after": os.fsdecode(after)}
        return sides | {
            "before_header": destination,
            "after_header": source if source_file else "dynamically generated",
        }


def refusing(name: str) -> Any:
    def refuse(*_: Any, **__: Any) -> None:
        raise NotImplementedError(f"playbox does not give an action plugin `{name}`")

    return refuse


def prepare() -> None:
    base = ansible("plugins.action").ActionBase
    for name, method in vars(Action).items():
        if callable(method):
            setattr(base, name, method)
    for name in ("add_host", "add_group", "register_host_variables", "_configure_module"):
        setattr(base, name, refusing(name))
    shared.plugins("shell").get("sh")


def keywords_of(written: Message) -> Message:
    """Leaves out those that Ansible would have rendered or converted."""
    keywords = {name: value for name, value in written.items() if not isinstance(value, str) or name == "loop_with"}
    if (names := keywords["collections"]) and {"ansible.builtin", "ansible.legacy"}.isdisjoint(names):
        names.append("ansible.legacy")
    return keywords


def perform(request: Message) -> Any:
    given, files, variables = shared.decode(request["keywords"]), shared.files_of(request), shared.variables_of(request)
    role = Role(_role_path=given["role_path"], _role_name=given["role"], name=given["role"]) if given["role"] else None
    common = {name: given[name] for name in ("check_mode", "diff", "no_log", "become", "become_user", "remote_user")}
    own = {name: given[name] for name in ("name", "action", "resolved_action", "args", "delegate_to", "search_path")}
    own |= keywords_of(given["keywords"])
    task = Task(**common, **own, _role=role, async_val=0, poll=0, environment=[given["environment"]])
    context = PlayContext(
        **common, connection=given["transport"], verbosity=given["verbosity"], timeout=given["timeout"]
    )
    connection = Connection(
        _shell=shared.plugins("shell").get("sh"),
        _play_context=context,
        _task=task,
        _load_name=given["transport"],
        transport=given["transport"],
        become=Become() if given["become"] else None,
        has_native_async=False,
        socket_path=None,
    )
    plugin = shared.plugins("action").get(
        request["name"],
        task=task,
        connection=connection,
        play_context=context,
        loader=files,
        templar=ansible("template").Templar(files, variables),
        shared_loader_obj=ansible("plugins.loader"),
    )
    if plugin.BYPASS_HOST_LOOP:
        raise NotImplementedError("playbox does not run an action plugin that sets `BYPASS_HOST_LOOP`")
    errors, Run.is_check = ansible("errors"), given["check_mode"]
    try:
        result = plugin.run(task_vars=variables)
    except errors.AnsibleAction as error:
        verdict = "skipped" if isinstance(error, getattr(errors, "AnsibleActionSkip", ())) else "failed"
        result = {"msg": str(error), verdict: True} | dict(error.result)
    except Exception as error:
        if not task.no_log:
            raise
        result = {"msg": str(error), "failed": True}
    if not isinstance(result, dict):
        raise TypeError(f"it returned a {type(result).__name__}, and not a dictionary")
    require_unchanged(plugin)
    return result | {"_ansible_no_log": True} if task.no_log and not given["no_log"] else result
