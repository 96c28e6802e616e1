"""The commands that build what each mode needs."""

import re
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from hmbridge.app.documents import objects
from hmbridge.app.install.layout import (
    HOOK_FLAG,
    SYSTEM_FOLDER,
    TEST_TARGET,
    is_shared,
    packaged_modules,
    section,
)
from hmbridge.app.project import BUILD_PROFILE, Project, ProjectModule, read_json5
from hmbridge.relay import Mode


def build_commands(project: Project, mode: Mode, *, windows: bool = sys.platform == "win32") -> list[str]:
    """Lines to type in the project's root: for cmd and PowerShell alike, or else for a POSIX shell."""
    product = default_product(project)["name"]
    targets = _targets(project, product)
    modules = [module for module in packaged_modules(project) if module.name in targets]
    hsps = [module for module in modules if is_shared(module.module.manifest)]
    haps = [module for module in modules if module not in hsps]
    debug = ["buildMode=debug", *([f"{HOOK_FLAG}=true"] if mode == "extension" else [])]
    commands = [["ohpm", "install", "--all"]]
    for task, group in (("assembleHsp", hsps), ("assembleHap", haps)):
        if names := [f"{module.name}@{targets[module.name]}" for module in group]:
            commands.append(_hvigorw(task, names, product, debug))
    if mode == "hosted":
        commands += [_test_build(module, product) for module in modules if module.module.extensions("agent")]
    if mode == "system":
        commands += [["cd", SYSTEM_FOLDER], commands[0], _hvigorw("assembleHap", ["entry@default"], "default", debug)]
        commands.append(["cd", ".."])
    return [" ".join(map(_windows_word, words)) if windows else shlex.join(words) for words in commands]


def default_product(project: Project) -> dict[str, Any]:
    """The one named "default", or else the first."""
    listed = objects(section(read_json5(project.root / BUILD_PROFILE), "app"), "products")
    products = {product["name"]: product for _, product in listed if isinstance(product.get("name"), str)}
    return products.get("default") or next(iter(products.values()), {"name": "default"})


def _targets(project: Project, product: str) -> dict[str, str]:
    """The target of each module that goes into the product. One that names no products goes into the default one."""
    targets = {}
    for _, module in objects(read_json5(project.root / BUILD_PROFILE), "modules"):
        listed = [target for _, target in objects(module, "targets") if target.get("name") != TEST_TARGET]
        applied = [target for target in listed if product in _products(target.get("applyToProducts"))]
        if applied or not listed:
            targets[str(module.get("name"))] = str(applied[0].get("name")) if applied else "default"
    return targets


def _products(listed: object) -> list[object]:
    return listed if isinstance(listed, list) and listed else ["default"]


def _test_build(module: ProjectModule, product: str) -> list[str]:
    task = "genOnDeviceTestHap" if is_shared(module.module.manifest) else "assembleHap"
    return _hvigorw(task, [f"{module.name}@{TEST_TARGET}"], product, ["buildMode=test", "isOhosTest=true"])


def _hvigorw(task: str, modules: Iterable[str], product: str, more: Iterable[str]) -> list[str]:
    parameters = [f"module={','.join(modules)}", f"product={product}", *more]
    return ["hvigorw", task, "--mode", "module", *(word for each in parameters for word in ("-p", each)), "--no-daemon"]


def _windows_word(word: str) -> str:
    """PowerShell would read a bare word with commas as a list."""
    if word in ("ohpm", "hvigorw"):
        return f"{word}.bat"
    return word if re.fullmatch(r"[\w@=.-]+", word) else '"' + word.replace('"', "") + '"'
