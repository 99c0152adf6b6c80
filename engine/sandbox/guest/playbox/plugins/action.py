"""Runs an action plugin. It is on the controller, and whatever it does to the task's host is a call to the engine."""

from __future__ import annotations

import base64
import copy
import os
import re
import types
from typing import Any

from playbox.host import exchange
from playbox.plugins import shared
from playbox.plugins.shared import Message, ansible

# Built-in modules that Ansible puts an action plugin in front of, to find `src` on the controller.
SOURCE_ON_HOST = ("copy", "unarchive", "assemble", "patch")


def on_host(call: str, body: bytes = b"", /, **arguments: Any) -> Any:
    return shared.value_of(exchange(call, body, arguments=shared.encode(arguments))[0])


class Described(types.SimpleNamespace):
    """Stands in for one of Ansible's own objects, as far as plugins read it."""

    def __getattr__(self, name: str) -> Any:
        given = ", ".join(sorted(key for key in vars(self) if not key.startswith("_")))
        raise AttributeError(
            f"playbox gives an action plugin no `{name}` of its {type(self).__name__}, only {given}: "
            "pass the value as an argument of the task"
        )


class Role(Described):
    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name)


class Task(Described):
    def copy(self, *_: Any, **__: Any) -> Task:
        return Task(**vars(self) | {"args": copy.deepcopy(self.args)})

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name)

    def get_search_path(self) -> list[str]:
        return list(self.search_path)


class PlayContext(Described):
    pass


class Connection(Described):
    def put_file(self, in_path: str, out_path: str) -> None:
        with open(in_path, "rb") as file:
            on_host("host.write", file.read(), path=os.fsdecode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        content = read(os.fsdecode(in_path))
        with open(out_path, "wb") as file:
            file.write(content)

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        result = Action._low_level_execute_command(self, cmd, sudoable=sudoable, in_data=in_data)
        return result["rc"], os.fsencode(result["stdout"]), os.fsencode(result["stderr"])


def read(path: str) -> bytes:
    return base64.b64decode(on_host("host.read", path=path)["content"])


def stat(path: str, follow: bool = True, checksum: bool = False) -> Message:
    found: Message = on_host("host.stat", path=path, follow=follow, checksum=checksum)["stat"]
    return found


def as_for_built_in(name: str, arguments: Message) -> Message:
    """Ansible's actions call its file modules in ways that no task does, and playbox has only the tasks' ways."""
    short = re.sub(r"^ansible\.(legacy|builtin|posix)\.", "", name)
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
        return on_host(
            "host.module",
            name=name,
            arguments=as_for_built_in(name, arguments),
            check=bool(self._task.check_mode),
            lenient=ignore_unknown_opts,
        )

    def _low_level_execute_command(
        self: Any,
        cmd: str,
        sudoable: bool = True,
        in_data: bytes | None = None,
        executable: str | None = None,
        encoding_errors: str = "surrogate_then_replace",
        chdir: str | None = None,
    ) -> Message:
        given = None if in_data is None else os.fsdecode(in_data)
        result = on_host("host.shell", cmd=cmd, stdin=given, executable=executable, chdir=chdir, become=sudoable)
        return {key: result[key] for key in ("rc", "stdout", "stdout_lines", "stderr", "stderr_lines")}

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
        _load_name=given["transport"],
        transport=given["transport"],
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
    errors = ansible("errors")
    try:
        result = plugin.run(task_vars=variables)
    except errors.AnsibleAction as error:
        verdict = "skipped" if isinstance(error, getattr(errors, "AnsibleActionSkip", ())) else "failed"
        result = {"msg": str(error), verdict: True} | dict(error.result)
    if not isinstance(result, dict):
        raise TypeError(f"it returned a {type(result).__name__}, and not a dictionary")
    return result
