"""Runs a callback plugin for a whole run, fetching each event from playbox.

The bridge runs this file too, so it imports nothing of playbox's but `shared` and `records`.
"""

from __future__ import annotations

import contextlib
import io
import re
import sys
import time
import types
from typing import Any

from playbox.plugins import records, shared
from playbox.plugins.shared import Message, ansible

# playbox would spell these out, as it does all that could drive the terminal.
COLOURS = re.compile(r"\x1b\[[0-9;]*m")
EXITS = {"exit", "_exit", "quit", "SystemExit"}


class Lines(io.TextIOBase):
    """Passes on each whole line, for playbox to mask and print."""

    encoding = "utf-8"

    def __init__(self, is_error: bool) -> None:
        self.is_error, self.begun = is_error, ""

    def write(self, text: str, color: str | None = None) -> int:
        whole, newline, self.begun = (self.begun + COLOURS.sub("", text)).rpartition("\n")
        if newline:
            tell(text=whole + newline, color=color, stderr=self.is_error)
        return len(text)

    def end(self) -> None:
        self.write("\n" if self.begun else "")


class Clock:
    """Stands at the time of the event, so that what a callback times is the run, and not its own queue."""

    def __init__(self) -> None:
        self.now, self.pause = time.time(), time.sleep
        time.time, time.sleep = lambda: self.now, self.sleep  # type: ignore[assignment]

    def sleep(self, seconds: float, /) -> None:
        self.pause(seconds)
        self.now += seconds


def tell(**line: object) -> None:
    shared.converse({"feed": "print", "line": shared.encode(line)})


def take_over_display(output: Lines, errors: Lines, verbosity: int) -> None:
    screen, base = ansible("utils.display").Display(), ansible("plugins.callback").CallbackBase

    def display(
        msg: str, color: str | None = None, stderr: bool = False, screen_only: bool = False, log_only: bool = False,
        newline: bool = True, **_: Any,
    ) -> None:  # fmt: skip
        if not log_only:
            (errors if stderr else output).write(msg + "\n" * (newline and not msg.endswith("\n")), color)

    def banner(msg: str, color: str | None = None, cows: bool = True) -> None:
        tell(text=msg.strip(), color=color, banner=True)

    def show_exception(self: Any, result: Message, use_stderr: bool = False) -> None:
        current = getattr(self, "_current_task_result", None)
        if result.pop("exception", None) and current and current.exception:
            display(f"[ERROR]: {current.exception.event.msg}", "red", use_stderr)

    def drop_warnings(_: Any, result: Message) -> None:
        """playbox has shown them."""
        result.pop("warnings", None)
        result.pop("deprecations", None)

    screen.display, screen.banner, screen.verbosity = display, banner, verbosity
    base._handle_exception, base._handle_warnings = show_exception, drop_warnings


def load(name: str, role: str) -> Any:
    """`None` if it does not take part in this role."""
    imported = set(sys.modules)
    kind = shared.plugins("callback").get(name, class_only=True)
    if kind is None:
        raise ImportError("it has no class `CallbackModule`")
    # The sandbox imports it ahead, for its libraries' sake. What it took from the command line then was empty.
    if kind.__module__ in imported:
        module: Any = sys.modules[kind.__module__]
        module.__spec__.loader.exec_module(module)
    is_stdout = getattr(kind, "CALLBACK_TYPE", "") == "stdout"
    if role == "stdout" and not is_stdout:
        raise TypeError("it is not a stdout callback: list it in `callbacks_enabled`")
    must_be_enabled = any(getattr(kind, f"CALLBACK_NEEDS_{word}", False) for word in ("ENABLED", "WHITELIST"))
    if role != "stdout" and (is_stdout or role == "found" and must_be_enabled):
        return None
    plugin = shared.plugins("callback").get(name)
    plugin.set_options()
    return plugin


def wanted_by(plugin: Any) -> list[str]:
    """The events for which it has a method of its own, in the first version of the interface or in the second."""
    base = ansible("plugins.callback").CallbackBase

    def is_own(name: str) -> bool:
        methods = [(getattr(plugin, it, None), getattr(base, it, None)) for it in (name, f"v2_{name}")]
        return any(getattr(own, "__func__", own) is not inherited for own, inherited in methods)

    events = [name.removeprefix("v2_") for name in dir(base) if name.startswith("v2_")]
    return events if is_own("on_any") else list(filter(is_own, events))


def may_exit(plugin: Any, event: str) -> bool:
    """Whether its method names a way to exit, itself or through the plugin's other methods and functions."""
    pending = [getattr(plugin, f"{version}{name}", None) for version in ("", "v2_") for name in (event, "on_any")]
    seen = set()
    while pending:
        function = pending.pop()
        code, scope = getattr(function, "__code__", None), getattr(function, "__globals__", {})
        if code is None or code in seen or scope.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
            continue
        seen.add(code)
        inner = [it for it in code.co_consts if isinstance(it, types.CodeType)]
        names = {name for it in (code, *inner) for name in it.co_names}
        if names & EXITS:
            return True
        pending += [it for name in names for it in (getattr(type(plugin), name, None), scope.get(name))]
    return False


def deliver(plugin: Any, name: str, positional: list[Any], keywords: Message) -> records.LackingError | None:
    """As in Ansible, a method that fails only causes a warning."""
    plugin._current_task_result = next((it for it in positional if type(it) is records.Result), None)
    try:
        getattr(plugin, name)(*positional, **keywords)
    except Exception as error:
        shared.pending_warnings.append(f"the callback `{plugin.ansible_name}` failed in `{name}`: {error!r}")
        return error if isinstance(error, records.LackingError) else None
    return None


def listen(plugin: Any, arguments: Message, clock: Clock) -> None:
    run, wanted, lack = records.Run(), wanted_by(plugin), None
    shared.converse({"feed": "begin", "wanted": wanted, "guards": [it for it in wanted if may_exit(plugin, it)]})
    while told := shared.ask(feed="next"):
        positional, keywords = run.arguments(told)
        clock.now = told["time"]
        calls = [(f"v2_{name}", positional, keywords) for name in (told["name"], "on_any") if name in wanted]
        if told["name"] == "playbook_on_play_start":
            given = {name: arguments[name] for name in ("diff", "become", "become_user", "remote_user", "verbosity")}
            calls.insert(0, ("set_play_context", [records.Record(check_mode=arguments["check"], **given)], {}))
        for call in calls:
            if not plugin.disabled:
                lack = deliver(plugin, *call) or lack
    if lack:
        raise lack


def perform(request: Message) -> None:
    opening = shared.decode(request["keywords"])
    given = opening["arguments"]
    arguments: Message = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    ansible("context").CLIARGS = ansible("utils.context_objects").CLIArgs(arguments)
    output, errors = Lines(is_error=False), Lines(is_error=True)
    take_over_display(output, errors, arguments["verbosity"])
    clock = Clock()
    try:
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):  # type: ignore[type-var]
            if (plugin := load(request["name"], opening["role"])) and not plugin.disabled:
                listen(plugin, arguments, clock)
    except SystemExit as error:
        shared.converse({"feed": "veto"})
        raise RuntimeError(f"it called `exit({error.code!r})`") from None
    finally:
        output.end()
        errors.end()
