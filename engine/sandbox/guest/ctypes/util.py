"""Native libraries cannot be loaded, and a module must not take that for their absence."""

from playbox.machine.system import impossible

find_library = impossible("ctypes.util.find_library")
