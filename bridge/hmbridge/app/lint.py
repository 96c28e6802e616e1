"""Finding out, without a phone, why a phone would not register an agent or let Xiaoyi reach it."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from hdc_wrappers.packages import PROFILE_FOLDER, Module, Package, read_package
from hmbridge.app.agents import by_bundle, profile_name, register
from hmbridge.app.cards import Fault, Profile, parse_profile
from hmbridge.app.documents import Document, objects, read_document
from hmbridge.app.install.layout import INTERNET, MAIN, MANIFEST, RELAY_FOLDER, TEST, packaged_modules
from hmbridge.app.lint_manifest import abilities, card_references, manifest_faults, source_faults
from hmbridge.app.lint_rules import LINT_RULES
from hmbridge.app.project import (
    DEFAULT,
    PROFILES,
    Project,
    ProjectModule,
    profile_files,
    project_around,
    read_project,
    with_profiles,
)
from hmbridge.files import MAX_SETTINGS_CHARS
from hmbridge.protocol.findings import Finding
from hmbridge.relay import MARKER, SYSTEM_BUNDLE
from hmbridge.text import excerpt

PACKAGE_SUFFIXES = (".hap", ".hsp", ".app")


@dataclass(frozen=True)
class _Located:
    """A module, and the files that its findings point at."""

    module: Module
    manifest_file: str
    profile_files: dict[str, str]
    manifest: Document | None = None  # a package's manifest is generated, so its lines would help nobody
    target: str = DEFAULT

    def finding(self, fault: Fault) -> Finding:
        line = self.manifest.line(("module", *fault.where)) if self.manifest else None
        return _finding(fault, self.manifest_file, line)


def lint_path(path: Path) -> list[Finding]:
    """Lint a DevEco project (its folder or one of its module.json5 files), a package, or a file of cards."""
    return lint_paths([path])


def lint_paths(paths: Sequence[Path]) -> list[Finding]:
    """The packages among them are judged together, as they would be installed."""
    packages = [path for path in paths if _is_package(path)]
    findings = lint_packages([read_package(path) for path in packages])
    for path in (path for path in paths if path not in packages):
        if path.is_dir() or path.name == MANIFEST:
            findings += lint_project(read_project(path if path.is_dir() else project_around(path) or path.parent))
        else:
            findings += _lint_card_file(path)
    return findings


def lint_packages(packages: Sequence[Package]) -> list[Finding]:
    ours = [package for package in packages if package.bundle != SYSTEM_BUNDLE]
    findings = [finding for package in ours for finding in _relay_in_release(package)]
    for modules in _installations(ours):
        located = [_in_package(module) for module in modules]
        findings += _lint_bundle(located)
        if any(package.contains(MARKER.encode()) for package in ours if _is_test_of(package, modules)):
            findings += _internet_from_relay(located, [module.manifest for module in modules if not module.is_test])
    return findings


def lint_project(project: Project) -> list[Finding]:
    located = [_in_project(each, each.target) for each in project.modules]
    findings = list(_lint_bundle(located, {each.name: each.products for each in project.modules}))
    for each, place in zip(project.modules, located, strict=True):
        for target in _other_targets(each):
            findings += [finding for finding in _lint_bundle([_in_project(each, target)]) if finding not in findings]
        findings += map(place.finding, source_faults(each.module, each.folder / MAIN))
        findings += _misplaced_profiles(each)
    if any((each.folder / part / RELAY_FOLDER).is_dir() for each in project.modules for part in (MAIN, TEST)):
        manifests = [
            found for each in packaged_modules(project) for found in (each.module.manifest, *each.hars.values())
        ]
        findings += _internet_from_relay(located, manifests)
    return findings


def waive(findings: Iterable[Finding], waivers: Mapping[str, str]) -> list[Finding]:
    """The findings with the team's reasons. No reason lets the relay into a release."""
    reasons = {**waivers, "relay-in-release": ""}
    return [msgspec.structs.replace(finding, waived=reasons.get(finding.rule, "")) for finding in findings]


def _is_package(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() in PACKAGE_SUFFIXES or zipfile.is_zipfile(path))


def _installations(packages: Sequence[Package]) -> Iterator[Sequence[Module]]:
    """The modules of each bundle. Two builds of one module are never on a phone together, so those go one by one."""
    for modules in by_bundle(module for package in packages for module in package.modules):
        if len({module.name for module in modules}) == len(modules):
            yield modules
        else:
            yield from (package.modules for package in packages if package.bundle == modules[0].bundle)


def _is_test_of(package: Package, modules: Sequence[Module]) -> bool:
    return any(module.is_test and module in modules for module in package.modules)


def _in_package(module: Module) -> _Located:
    files = {name: f"{module.origin}!{PROFILE_FOLDER}/{name}.json" for name in module.profiles}
    return _Located(module, f"{module.origin}!module.json", files)


def _in_project(each: ProjectModule, target: str) -> _Located:
    paths = profile_files(each.targets[target])
    module = each.module if target == each.target else with_profiles(each.module, paths)
    files = {name: str(path) for name, path in paths.items()}
    return _Located(module, module.origin, files, read_document(Path(module.origin)), target)


def _other_targets(each: ProjectModule) -> list[str]:
    """Those whose cards are not the first target's."""
    meant = _meant_profiles(each.module)
    by_cards: dict[tuple[Path | None, ...], str] = {}
    for target, resources in each.targets.items():
        by_cards.setdefault(tuple(map(profile_files(resources).get, meant)), target)
    return list(by_cards.values())[1:]


def _lint_bundle(
    located: Sequence[_Located], products: Mapping[str, frozenset[str]] | None = None
) -> Iterator[Finding]:
    registered = register([place.module for place in located], products).profiles
    for place in located:
        module = place.module
        yield from map(place.finding, manifest_faults(module, place.target))
        # Also the profiles that the phone would never get to, so that one run shows every mistake.
        for name in _meant_profiles(module):
            if name in module.profiles:
                profile = registered.get((module.name, name)) or parse_profile(module.profiles[name])
                yield from _profile_findings(profile, place.profile_files[name])
    if not any(meant == "agent" for place in located for _, _, meant in abilities(place.module)):
        yield located[0].finding(Fault("no-agent", f"{located[0].module.bundle} declares no agent."))


def _meant_profiles(module: Module) -> list[str]:
    agents = (ability for _, ability, meant in abilities(module) if meant == "agent")
    return list(dict.fromkeys(profile_name(entry) for ability in agents for _, entry in card_references(ability)))


def _misplaced_profiles(each: ProjectModule) -> Iterator[Finding]:
    """Looks through the module's resources for each profile that is missing."""
    meant = _meant_profiles(each.module)
    missing = {name.lower() for name in meant if name not in each.module.profiles}
    for path in sorted((each.folder / MAIN / "resources").rglob("*")) if missing else []:
        if path.parent == each.folder / MAIN / PROFILE_FOLDER and path.suffix == ".json" and path.stem in meant:
            continue  # in its place, but in resources that the target leaves out
        if path.stem.lower() in missing and path.suffix.lower() in (".json", ".json5") and path.is_file():
            yield _wrong_folder(path)
            yield from _profile_findings(_read_profile(path), str(path))


def _lint_card_file(path: Path) -> list[Finding]:
    read_document(path)  # what is not JSON5 at all is bad input, not a bad card
    findings = list(_profile_findings(_read_profile(path), str(path)))
    if f"/{MAIN}/resources/" in path.resolve().as_posix() and not path.resolve().parent.match(PROFILES):
        findings.insert(0, _wrong_folder(path))
    return findings


def _read_profile(path: Path) -> Profile:
    with path.open("rb") as file:
        return parse_profile(file.read(MAX_SETTINGS_CHARS + 1))


def _wrong_folder(path: Path) -> Finding:
    place = "resources/" + path.resolve().as_posix().rpartition("/resources/")[2]
    return _finding(Fault("profile-folder", f"The cards are in {excerpt(place)}."), str(path))


def _relay_in_release(package: Package) -> Iterator[Finding]:
    release = any(not module.debug or module.app.get("buildMode") == "release" for module in package.modules)
    if release and package.contains(MARKER.encode()):
        yield _finding(Fault("relay-in-release", "This release package holds hmbridge's relay."), str(package.path))


def _internet_from_relay(located: Sequence[_Located], released: Sequence[dict[str, Any]]) -> Iterator[Finding]:
    """`released` are the manifests of the app without its tests."""
    requested = (entry.get("name") for manifest in released for _, entry in objects(manifest, "requestPermissions"))
    with_agents = [place for place in located if place.module.extensions("agent") and not place.module.is_test]
    if with_agents and INTERNET not in requested:
        seen = f"Only hmbridge's relay requests {INTERNET}, which the whole app then has while it is tested."
        yield with_agents[0].finding(Fault("internet-from-relay", seen, ("requestPermissions",)))


def _profile_findings(profile: Profile, file: str) -> Iterable[Finding]:
    document = profile.document
    findings = (
        _finding(fault, file, document.line(fault.where) if document else fault.line) for fault in profile.faults
    )
    return sorted(findings, key=lambda finding: finding.line or 0)


def _finding(fault: Fault, file: str, line: int | None = None) -> Finding:
    finding = LINT_RULES[fault.rule].finding(f"{fault.message}\n", agent=fault.agent)
    return msgspec.structs.replace(finding, file=file, line=line)
