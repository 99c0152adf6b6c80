"""Keeps a greeting in a file."""

from arguments import ExampleModule
from playbox import Failure, Task, module


@module
def example_module(task: Task, arguments: ExampleModule) -> None:
    if not arguments["name"]:
        raise Failure("The name is empty", parameter="name")
    greeting = f"Hello, {arguments['name']}!"
    print("greeting", arguments["name"])

    # Writing takes care of check mode, `changed` and the diff.
    task.write(arguments["path"], greeting + "\n")
    task.result["greeting"] = greeting
