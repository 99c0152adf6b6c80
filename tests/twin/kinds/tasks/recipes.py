"""Joins each built-in's manifest with its recipe: the values that make sense for it, and the states to try it on."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[3]
Parameter = dict[str, Any]


@dataclass
class Recipe:
    module: str
    action: str
    parameters: dict[str, Parameter]
    exclusive: list[list[str]]
    # The rest is from recipes/*.yml, and docs/twin.md describes it.
    start: list[str]
    weight: float = 1
    values: dict[str, list[Any] | dict[str, int]] = field(default_factory=dict)
    exact: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=lambda: ["missing"])
    texts: list[str] = field(default_factory=lambda: ["one\ntwo\n"])
    priors: dict[str, str] = field(default_factory=lambda: {"": ""})
    unprivileged: bool = False
    systemd: bool = False
    package: bool = False


def read(path: Path) -> Any:
    return yaml.safe_load(path.read_text())


def manifests() -> dict[str, dict[str, Any]]:
    """Each module by its name, with what it includes among its parameters."""
    attributes = read(REPOSITORY / "wit/manifest/src/file_attributes.yml")
    modules = {}
    for path in sorted(REPOSITORY.glob("plugins/*/module.yml")):
        manifest = read(path)
        shared = {"file_attributes": attributes} | manifest.get("shared", {})
        for module in manifest["modules"]:
            parameters: dict[str, Parameter] = {}
            for group in module.get("include", []):
                parameters |= shared[group]
            modules[module["name"]] = module | {"parameters": parameters | module.get("parameters", {})}
    return modules


def load() -> list[Recipe]:
    """Stops at a built-in that has neither a recipe nor a reason to be left out."""
    modules, left_out = manifests(), read(HERE / "left-out.yml")
    written: dict[str, Any] = {}
    for path in sorted(HERE.glob("recipes/*.yml")):
        written |= {name: recipe for name, recipe in read(path).items() if not name.startswith(".")}
    if forgotten := modules.keys() - written.keys() - left_out.keys():
        sys.exit(f"Add to {HERE}/recipes or to left-out.yml: {', '.join(sorted(forgotten))}")
    common = read(HERE / "common-values.yml")
    recipes = []
    for name, recipe in written.items():
        module = modules[name]
        action = next(alias for alias in module["aliases"] if "." in alias)
        shared = common if "file_attributes" in module.get("include", []) else {}
        recipe = recipe | {"values": shared | recipe.get("values", {})}
        recipes.append(Recipe(name, action, module["parameters"], module.get("exclusive", []), **recipe))
    return recipes
