"""How `subprocess` starts a program."""

from playbox.machine.programs import fork_exec

__all__ = ["fork_exec"]
