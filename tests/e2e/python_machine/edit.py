"""Adds a line to a file in the ways that modules do, or runs a statement of the test's."""

import os
import subprocess
import tempfile

from ansible.module_utils.basic import AnsibleModule


def add_line(module, path, line, way):
    with open(path) as file:
        text = f"{file.read()}{line}\n"
    if way == "in_place":
        with open(path, "w") as file:
            file.write(text)
        return None
    fd, temporary = tempfile.mkstemp(dir=os.path.dirname(path) if way == "beside" else module.tmpdir)
    with os.fdopen(fd, "w") as file:
        file.write(text)
    if way == "beside":
        return os.rename(temporary, path)
    backup = module.backup_local(path)
    module.atomic_move(temporary, path)
    return backup


def main():
    module = AnsibleModule({"path": {"type": "path"}, "line": {}, "way": {}, "statement": {}}, supports_check_mode=True)
    path, line, way, statement = (module.params[name] for name in ("path", "line", "way", "statement"))
    if statement:
        exec(statement, {"module": module, "os": os, "path": path, "subprocess": subprocess})  # noqa: S102
    module.exit_json(changed=True, backup=way and add_line(module, path, line, way))


if __name__ == "__main__":
    main()
