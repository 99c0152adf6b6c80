"""Libraries import this more often than they use it."""

from playbox.machine.system import impossible

error = OSError
ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE, MAP_SHARED, MAP_PRIVATE = 1, 2, 1, 2
PAGESIZE = ALLOCATIONGRANULARITY = 4096


class mmap:
    __init__ = impossible("mmap.mmap")
