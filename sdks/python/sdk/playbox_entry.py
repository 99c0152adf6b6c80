"""The component's exports, which call what main.py has registered."""

import json
import random
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import main  # noqa: F401
import playbox
import wit_world
from componentize_py_types import Err
from wit_world.imports import task as wit


def _served(functions: Mapping[str, Callable[..., Any]], name: str) -> Callable[..., Any]:
    # Every instance starts from the same snapshot of the interpreter.
    random.seed()
    if name not in functions:
        raise playbox.Failure(f"`{name}` is in module.yml, but main.py does not serve it")
    return functions[name]


def _explain(error: BaseException) -> wit.Failure:
    if isinstance(error, playbox.Failure):
        return wit.Failure(playbox.to_wit(str(error)), error.parameter)
    return wit.Failure(playbox.to_wit("".join(traceback.format_exception(error)).strip()), None)


def _load(text: str) -> Any:
    return json.loads(playbox.from_wit(text))


def _dump(value: object) -> str:
    return playbox.to_wit(json.dumps(value, ensure_ascii=False))


def _apply(functions: Mapping[str, Callable[..., Any]], name: str, arguments: str, keywords: str) -> str:
    try:
        return _dump(_served(functions, name)(*_load(arguments), **_load(keywords)))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        raise Err(_explain(error).message) from None


class WitWorld(wit_world.WitWorld):
    def run(self, arguments: str, context: wit.Context) -> wit.Outcome:
        task = playbox.Task(context)
        outcome = wit.Outcome(False, False, None, "{}", None, task.diffs, task.warnings, task.secrets)
        try:
            try:
                _served(playbox.MODULES, context.module)(task, _load(arguments))
            finally:
                outcome.changed = task.changed
                outcome.data = _dump(task.result)
                outcome.facts = _dump(task.facts) if task.facts else None
                for texts in task.warnings, task.secrets:
                    texts[:] = map(playbox.to_wit, texts)
                sys.stdout.flush()
                sys.stderr.flush()
        except (Exception, SystemExit) as error:  # noqa: BLE001
            outcome.failure = _explain(error)
        return outcome

    def filter(self, name: str, arguments: str, keywords: str) -> str:
        return _apply(playbox.FILTERS, name, arguments, keywords)

    def test(self, name: str, arguments: str, keywords: str) -> bool:
        return bool(json.loads(_apply(playbox.TESTS, name, arguments, keywords)))
