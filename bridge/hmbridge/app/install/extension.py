"""Extension mode: a subclass of each agent that runs the relay, and the build hook that switches it in."""

import re

from hmbridge.app.install.compiled import runtime_only_sources
from hmbridge.app.install.generate import import_path, relay_files, render
from hmbridge.app.install.layout import (
    BUILD_SCRIPT,
    HOOK_CALL,
    HOOK_FILE,
    HOOK_FLAG,
    INTERNET,
    MAIN,
    RELAY_FOLDER,
    AgentModule,
    is_shared,
)
from hmbridge.app.install.parts import Installation
from hmbridge.app.install.tree import Tree
from hmbridge.errors import UsageError

_HOOK_LINE = f"import {{ {HOOK_CALL} }} from './{HOOK_FILE.removesuffix('.ts')}'; {HOOK_CALL}(__filename);"


def add_extension_mode(installation: Installation, module: AgentModule) -> None:
    _check(installation.tree, module)
    folder = module.folder / MAIN / RELAY_FOLDER
    with installation.part(f"the extension relay of {module.name}") as part:
        for path, text in relay_files("extension", folder).items():
            part.put(path, text)
        swaps = []
        for ability, name in zip(module.abilities, _subclass_names(module), strict=True):
            agent = import_path(ability.source, folder)
            part.put(folder / f"{name}.ets", render("TappedAgent.ets", name=name, agent=agent))
            swaps.append((ability, f"./{RELAY_FOLDER}/{name}.ets"))
        hook = render(HOOK_FILE, swaps=swaps, call=HOOK_CALL, flag=HOOK_FLAG, permission=INTERNET)
        part.put(module.folder / HOOK_FILE, hook)
        part.add_line(module.folder / BUILD_SCRIPT, _HOOK_LINE, recognised_by=HOOK_CALL)


def _check(tree: Tree, module: AgentModule) -> None:
    """The relay stays out of a release only for as long as the build compiles nothing that is not imported."""
    refusal = f"Extension mode would put the relay into every build of {module.name}, releases too"
    if is_shared(module.manifest):
        raise UsageError(f"{refusal}: an HSP is compiled whole. Use hosted mode, or move the agent to a HAP.")
    for source in runtime_only_sources(tree, module.folder):
        if (module.folder / MAIN / RELAY_FOLDER).is_relative_to(source):
            raise UsageError(
                f"{refusal}: runtimeOnly.sources in its build-profile.json5 takes in all of {tree.name(source)}. "
                "List the folders below that one instead."
            )
    if not tree.has(module.folder / BUILD_SCRIPT):
        raise UsageError(
            f"Module {module.name} has no {BUILD_SCRIPT} for the build hook. Restore it, or rename hvigorfile.js."
        )


def _subclass_names(module: AgentModule) -> list[str]:
    """Identifiers that also differ as file names on Windows and macOS."""
    names: dict[str, str] = {}
    for ability in module.abilities:
        name = "Tapped" + re.sub(r"[^A-Za-z0-9]", "_", ability.name)
        while name.lower() in names:
            name += "_"
        names[name.lower()] = name
    return list(names.values())
