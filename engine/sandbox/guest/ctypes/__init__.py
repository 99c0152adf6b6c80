"""Libraries import this more often than they call native code."""

from playbox.machine.system import impossible


def __getattr__(name: str) -> type:
    if name.startswith("__") or name in ("util", "wintypes", "windll", "WinDLL"):
        raise AttributeError(name)
    end = impossible(f"ctypes.{name}")
    meta = type("Native", (type,), {"__call__": end, "__mul__": end, "LoadLibrary": end})
    made: type = globals().setdefault(name, meta(name, (), {}))
    return made
