"""Makes the interpreter see the task's machine: its files, programs, variables, accounts and clock."""

import sys


def install() -> None:
    """Runs once, before `os` is imported."""
    from playbox.machine import errors

    errors.install()
    # These name the folder in which the interpreter was built, and Python would look for that on the machine.
    for module in sys.modules.values():
        if file := vars(module).get("__file__"):
            module.__file__ = file.replace(vars(sys)["_stdlib_dir"], "/python-stdlib")
    folders = ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix", "_stdlib_dir")
    vars(sys).update(dict.fromkeys(folders, "/python-stdlib"), platform="linux")
    # These are loaded with the interpreter, and have stand-ins.
    for name in ("_signal", "_datetime", "_stat"):
        sys.modules.pop(name, None)

    from playbox.machine import clock, exports, libraries, patches, streams, variables

    patches.install()
    exports.install()
    streams.install()
    variables.install()
    clock.install()
    libraries.install()


def begin() -> None:
    """Runs before each request. What an earlier one learnt of its machine is forgotten."""
    from playbox.machine import system, temporary

    system.forget()
    temporary.forget()


def end() -> None:
    """Runs after each request, and writes what is still held back."""
    from playbox.machine import files, streams

    streams.flush_all()
    files.settle()


def leave() -> None:
    """Does what the end of a process would."""
    import atexit

    from playbox.machine import children, threads

    threads.finish()
    atexit._run_exitfuncs()
    end()
    children.release_all()
