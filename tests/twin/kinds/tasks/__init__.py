"""Tasks for the built-in modules, with random arguments, against random prior states. Each has a place of its own."""

import json
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from engines import GENERATED_LOOP

from kinds import Request

from . import arguments, recipes

HERE = Path(__file__).resolve().parent
PLACES = "/srv/twin"
PLAY = "- hosts: all\n  gather_facts: false\n  ignore_errors: true\n  vars: {word: wörd}\n  tasks:\n"
# What an item costs Ansible grows with the length of its loop.
LONGEST_LOOP = 12
# How often a task that can runs as a user who is not root.
AS_OTHER = 0.08


def filled(value: Any, words: dict[str, str]) -> Any:
    text = json.dumps(value)
    for word, meaning in words.items():
        text = text.replace(f"<{word}>", meaning)
    return json.loads(text)


def task_and_place(request: Request, recipe: recipes.Recipe, number: int) -> tuple[dict[str, Any], dict[str, Any]]:
    random, name = request.random, f"t{number}"
    state, prior = random.choice(recipe.states), random.choice(list(recipe.priors))
    given = arguments.choose(random, recipe)
    as_other = recipe.unprivileged and random.random() < AS_OTHER
    title = " ".join(filter(None, [recipe.module, "as other" if as_other else "", "on", prior, state, "in <here>"]))
    task = {"twin_task": title, "arguments": given}
    place = {
        "folder": "<here>",
        "state": state,
        "text": random.choice(recipe.texts),
        "script": recipe.priors[prior],
        "mentions": json.dumps(given),
        "of_other": as_other,
        "package": recipe.package,
    }
    words = {"here": f"{PLACES}/{name}", "name": name, "id": str(10000 + number), "port": str(request.port)}
    words["url"] = f"http://127.0.0.1:{request.port}"
    return filled(task, words), filled(place, words)


def loop(action: str, as_other: bool, items: list[dict[str, Any]]) -> str:
    lines = [f"- name: '{GENERATED_LOOP} {action}'", f"  {action}:", "  args: '{{ item.arguments }}'"]
    lines += ["  become: true", "  become_user: other"] if as_other else []
    lines += ["  loop:", *(f"    - {json.dumps(item, ensure_ascii=False)}" for item in items)]
    return "".join(f"    {line}\n" for line in lines)


def generate(request: Request) -> list[str]:
    chosen = [recipe for recipe in recipes.load() if not request.only or recipe.module in request.only]
    drawn = request.random.choices(chosen, [recipe.weight for recipe in chosen], k=request.count)
    tasks, places = zip(*(task_and_place(request, recipe, number) for number, recipe in enumerate(drawn, 1)))
    loops = defaultdict(list)
    for recipe, task, place in zip(drawn, tasks, places):
        loops[recipe.action, place["of_other"]].append(task)
    written = [
        loop(*key, items[start : start + LONGEST_LOOP])
        for key, items in sorted(loops.items())
        for start in range(0, len(items), LONGEST_LOOP)
    ]
    (request.folder / "site.yml").write_text(PLAY + "".join(written))
    (request.folder / "places.json").write_text(json.dumps(places, indent=1))
    shutil.copytree(HERE / "host", request.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    (request.folder / "port").write_text(str(request.port))
    systemd = ["--systemd"] if any(recipe.systemd for recipe in drawn) else []
    return ["--setup", str(request.folder / "setup"), *systemd]
