"""Replaces a file, and gives it the attributes that the task asks for."""

import os

from ansible.module_utils.basic import AnsibleModule


def main():
    module = AnsibleModule({"path": {"type": "path"}}, add_file_common_args=True)
    temporary = os.path.join(module.tmpdir, "new")
    with open(temporary, "w") as file:
        file.write("new\n")
    module.atomic_move(temporary, module.params["path"])
    module.set_fs_attributes_if_different(module.load_file_common_arguments(module.params), True)
    module.exit_json(changed=True, path=module.params["path"])


if __name__ == "__main__":
    main()
