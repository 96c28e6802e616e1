"""Telling that a package was built before the last change to its sources.

Bytecode does not say what it was compiled from, so this goes by those of the files' times that mean something:

- A package counts from when it arrived on this disk, not from the time that a download or an archive gave it.
- A checkout, or a copy of the project, stamps every file within moments. So the oldest run of times with no pause in
  it is taken for the checkout, and the files in that run for unchanged.
- Only files that go into the package count: an edit to a page does not age the test HAP, but one to an agent does.

Where the times cannot tell, as in a fresh checkout beside an old package, it says nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from hmbridge.app.documents import section
from hmbridge.app.install.compiled import app_sources, sources_of_tests
from hmbridge.app.install.imports import Resolver
from hmbridge.app.install.layout import MAIN, MANIFEST, TEST, is_shared, packaged_modules, resources_of_tests
from hmbridge.app.install.tree import Tree, tidy
from hmbridge.app.project import APP_MANIFEST, BUILD_PROFILE, PROFILES, RAW_FILES, Project, read_project
from hmbridge.errors import UsageError
lazy from hdc_wrappers.packages import Module, Package

CHECKOUT_PAUSE_S = 5.0


def stale_sources(root: Path, packages: Sequence[Package]) -> list[str]:
    """A message for each package that is older than its sources. Packages of other projects get none."""
    try:
        return _messages(Tree(root), packages)
    except UsageError:
        return []  # packages can be tested with no readable project beside them


def _messages(tree: Tree, packages: Sequence[Package]) -> list[str]:
    project = read_project(tree.root)
    resolver = Resolver(tree)
    messages = []
    for package in packages:
        inputs = {path for module in package.modules for path in _inputs(resolver, project, module) if tree.has(path)}
        if changed := _changed_since(package.path, inputs, project):
            more = f" and {len(changed) - 1} more file(s)" if len(changed) > 1 else ""
            messages.append(
                f"{package.path.name} is older than {tree.name(changed[0])}{more}, so it lacks what changed there. "
                "Build it again: `hmbridge init --dry-run` prints the commands."
            )
    return messages


def _inputs(resolver: Resolver, project: Project, built: Module) -> Iterator[Path]:
    tree = resolver.tree
    modules = {tidy(module.folder): module for module in packaged_modules(project)}
    for folder, module in modules.items() if built.bundle == project.bundle else ():
        if built.name == module.name:
            base, resources = folder / MAIN, module.resources
            sources = app_sources(resolver, module, built.manifest)
        elif built.name == section(tree.settings(folder / TEST / MANIFEST), "module").get("name"):
            base, resources = folder / TEST, resources_of_tests(tree, folder)
            sources = sources_of_tests(resolver, folder, built.manifest)
        else:
            continue
        # An HSP's code stays in the HSP.
        hsps = [other for other in modules if other != folder and is_shared(modules[other].module.manifest)]
        yield from (path for path in sources.files if not any(map(path.is_relative_to, hsps)))
        yield base / MANIFEST
        yield from (path for kind in (PROFILES, RAW_FILES) for path in tree.resources(resources, kind).values())


def _changed_since(package: Path, inputs: set[Path], project: Project) -> list[Path]:
    """Newest first."""
    # st_ctime is when the file was made on Windows, and when it was last written, moved or stamped elsewhere.
    arrived = max(package.stat().st_mtime, package.stat().st_ctime)
    newer = {path: time for path in inputs if (time := path.stat().st_mtime) > arrived}
    checked_out = _end_of_checkout(project) if newer else arrived
    return sorted((path for path in newer if newer[path] > checked_out), key=lambda path: (-newer[path], path))


def _end_of_checkout(project: Project) -> float:
    paths = [project.root / BUILD_PROFILE, project.root / APP_MANIFEST]
    for module in project.modules:
        paths += [*module.folder.iterdir(), *module.folder.glob("src/**/*")]
    times = sorted(path.stat().st_mtime for path in paths if path.is_file())
    return next((time for time, later in pairwise(times) if later - time > CHECKOUT_PAUSE_S), times[-1])
