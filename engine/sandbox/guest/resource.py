"""Limits and usage are those of a process, and a module here is none. Libraries import this more often than they use it."""

from playbox.machine.system import impossible

error = OSError
RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CORE = range(5)
RLIMIT_RSS, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_AS = range(5, 10)
RLIM_INFINITY, RUSAGE_SELF, RUSAGE_CHILDREN = -1, 0, -1

getrlimit, setrlimit = impossible("resource.getrlimit"), impossible("resource.setrlimit")
getrusage, getpagesize = impossible("resource.getrusage"), impossible("resource.getpagesize")
