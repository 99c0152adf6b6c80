"""The system log. What `AnsibleModule` writes to it goes to the task's own log."""

import sys

from playbox.host import log, refuse

LOG_EMERG, LOG_ALERT, LOG_CRIT, LOG_ERR, LOG_WARNING, LOG_NOTICE, LOG_INFO, LOG_DEBUG = range(8)
LOG_KERN, LOG_USER, LOG_MAIL, LOG_DAEMON, LOG_AUTH, LOG_SYSLOG, LOG_LPR, LOG_NEWS = range(0, 64, 8)
LOG_UUCP, LOG_CRON, LOG_AUTHPRIV, LOG_FTP = range(64, 96, 8)
LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2, LOG_LOCAL3, LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7 = range(128, 192, 8)
LOG_PID, LOG_CONS, LOG_ODELAY, LOG_NDELAY, LOG_NOWAIT, LOG_PERROR = 1, 2, 4, 8, 16, 32


def openlog(ident: str = "", logoption: int = 0, facility: int = LOG_USER) -> None:
    pass


def closelog() -> None:
    pass


def syslog(*priority_and_message: object) -> None:
    # A module that calls this itself, as `syslogger` does, means the host's log.
    if sys._getframe(1).f_globals.get("__name__") != "ansible.module_utils.basic":
        refuse("it wrote to the host's syslog, which sandboxed Python cannot do. To run it, use `--allow-python`")
    # Every module reports its arguments, which the audit log is for here.
    if not (message := str(priority_and_message[-1])).startswith("Invoked with"):
        log(message)
