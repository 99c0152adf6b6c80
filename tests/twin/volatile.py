"""What differs between any two runs, even of one engine: clocks, process numbers, random names and scratch files."""

import re
import time
from typing import Any

# Paths that are never compared.
SCRATCH = re.compile(
    r"""^/(twin|run|proc|sys|dev|\.old|var/log/(journal|wtmp|btmp|lastlog|faillog|apt|dpkg\.log|alternatives\.log))$
    | ^/var/(cache/(apt/.*\.bin|ldconfig|man)|lib/(systemd|sudo))$
    | /(\.ansible|\.ansible_async|\.cache|\.rpmdb|__pycache__|playbox-agents-\d+|systemd-private-[^/]*|\.ansible-\w+)$
    | ^/(etc/(passwd|shadow|group|gshadow|subuid|subgid)-|var/(lib/dpkg|cache/debconf)/.*(-old|[lL]ock.*|templates\.dat))$
    | /(\.git/(.*/)?(index|logs|objects|ORIG_HEAD)|FETCH_HEAD|\.svn|\.subversion|\.gnupg)$""",
    re.VERBOSE,
)

# Fields of a result that are never compared.
FIELDS = re.compile(
    r"""(^|\.)(start|end|delta|elapsed|inode|dev|ctime|date|ansible_job_id|results_file|pid|deprecations)$
    | ^(invocation|exception|warnings|ansible_facts\._ansible_facts_gathered)$
    | ^ansible_facts\.(ansible_)?(date_time|uptime_seconds|memfree_mb|memory_mb|swapfree_mb|loadavg|mounts)$
    | ^ansible_facts\.(ansible_)?env\.(SSH_CLIENT|SSH_CONNECTION|SUDO_COMMAND|_|PWD|SHLVL|LC_CTYPE|ANSIBLE_\w+|PLAYBOX_\w+)$
    | ^status\.\w*(Timestamp|Monotonic|PID|ID|NSec|Current|Peak|Available|Id|Exec\w+|USecRealtime)$""",
    re.VERBOSE,
)

# Lists that Ansible makes from a set, or in a folder's own order.
UNORDERED = re.compile(
    r"""^ansible_facts\.(ansible_)?(interfaces|virtualization_tech_\w+|all_ipv[46]_addresses)$
    | ^(files|archived|missing|expanded_paths|expanded_exclude_paths)$""",
    re.VERBOSE,
)

TEXTS = [
    (re.compile(r"\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~"), ".BACKUP~"),
    (re.compile(r"\bansible\.[a-z0-9_]{8}(?<!module_u)([a-z2-7]{4})?"), "ansible.RANDOM"),
    (re.compile(r"(?<=/tmp/crontab)\w{8,}"), "RANDOM"),
    (re.compile(r"(?<=\n# \()\S+ installed on .*"), "INSTALLED)"),
    (re.compile(r"(?<=/tmp)[a-z0-9_]{8}$"), "RANDOM"),
    (re.compile(r"(?s)(?<=BEGIN OPENSSH PRIVATE KEY-----).*(?=-----END)"), "KEY"),
    (re.compile(r"(?<=Reading database \.\.\. )\d+(?= files)"), "COUNT"),
    (re.compile(r"(?<=B in )\d+s \([\d.]+ [kM]?B/s\)"), "SPEED"),
    (re.compile(r"(?<=:)\$[156y]\$[^:\n]+"), "HASH"),
]
# The modules that make a random key, and its parts in their results and files.
KEY_MAKERS = {"openssh_keypair"}
KEY = re.compile(r"(?<=SHA256:)[\w+/]{43}|AAAA[\w+/=]{40,}")
MOMENT = re.compile(r"\b20\d\d-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")
# How many random characters Ansible's `tempfile` and playbox's put between the prefix and the suffix.
RANDOM_LENGTHS = (8, 12)


def temporary_name(theirs: str, ours: str) -> str | None:
    """What two names from `tempfile` have in common, if they differ only in their random part."""
    for start in range(len(theirs) - RANDOM_LENGTHS[0] + 1):
        names = zip((theirs, ours), RANDOM_LENGTHS)
        forms = {f"{name[:start]}RANDOM{name[start + length :]}" for name, length in names}
        if len(forms) == 1:
            return forms.pop()
    return None


class Steadier:
    """Replaces what belongs to one side's run with a placeholder."""

    def __init__(self, began: float, ended: float, random_names: dict[str, str]) -> None:
        self.began, self.ended, self.random_names = began, ended, random_names

    def text(self, text: str) -> str:
        for name, placeholder in self.random_names.items():
            text = text.replace(name, placeholder)
        for pattern, placeholder in TEXTS:
            text = pattern.sub(placeholder, text)
        return MOMENT.sub(self.moment, text)

    def moment(self, found: re.Match[str]) -> str:
        first, last = (time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at)) for at in (self.began, self.ended))
        return "NOW" if first <= found[0].replace("T", " ")[:19] <= last else found[0]

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, (int, float)) and self.began <= value <= self.ended:
            return "NOW"
        return value
