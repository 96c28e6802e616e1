"""The app under test: its packages, its agents and what may be said to them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from hdc_wrappers import Package, read_package
from hmbridge.app.agents import AgentSpec, find_agents
from hmbridge.app.install.layout import SYSTEM_PACKAGES
from hmbridge.app.project import is_project, read_project
from hmbridge.commands import run_commands
from hmbridge.config import FILE_NAME, Config, Scenario
from hmbridge.errors import UsageError
from hmbridge.relay import MARKER, SYSTEM_BUNDLE
from hmbridge.text import nearest


@dataclass(frozen=True)
class Target:
    packages: list[Package]
    agents: dict[str, AgentSpec]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Target:
        packages = [read_package(path) for path in paths]
        origins: dict[tuple[str, str], Path] = {}
        for package in packages:
            for module in package.modules:
                if (first := origins.setdefault((module.bundle, module.name), package.path)) != package.path:
                    raise UsageError(
                        f"{first} and {package.path} are two builds of the module {module.name}. "
                        f"Delete the old one, or narrow `packages` in {FILE_NAME}."
                    )
        agents: dict[str, AgentSpec] = {}
        for agent in find_agents(module for package in packages for module in package.modules):
            if (other := agents.setdefault(agent.id, agent)) is not agent:
                raise UsageError(
                    f"{other.bundle} and {agent.bundle} both have an agent {agent.id}. Test them in separate runs."
                )
        return cls(packages, agents)

    @property
    def bundles(self) -> dict[str, list[Package]]:
        bundles: dict[str, list[Package]] = {}
        for package in self.packages:
            bundles.setdefault(package.bundle, []).append(package)
        return bundles

    def test_module(self, agent: AgentSpec) -> str:
        """The name of the test module whose runner can construct this agent."""
        modules = {module.name: module for package in self.bundles[agent.bundle] for module in package.modules}
        # A test module may have any name, and hvigor gives it the package name of the module that it tests.
        source = modules[agent.module].manifest.get("packageName", agent.module)
        for name, module in modules.items():
            if name == f"{agent.module}_test" or (
                name != agent.module and module.manifest.get("packageName") == source
            ):
                return name
        raise UsageError(
            f"No package holds the test module {agent.module}_test, where the relay lives. Run `hmbridge init`, "
            f"build the test HAP with the command that it prints, and list it under `packages` in {FILE_NAME}."
        )

    def require_relay(self, config: Config) -> None:
        """Refuse packages that could never start a relay in the chosen mode."""
        mode = config.app.mode
        if not self.agents:
            raise UsageError("The packages hold no agent that a phone would register. Run `hmbridge lint` to see why.")
        for agent in agents_under_test(config, self.agents.values()):
            if mode == "system":
                continue  # the relay app may be installed already
            carrier = self.test_module(agent) if mode == "hosted" else agent.module
            package = next(p for p in self.bundles[agent.bundle] if any(m.name == carrier for m in p.modules))
            if not package.contains(MARKER.encode()):
                raise UsageError(
                    f"{package.path} does not hold the relay for {mode} mode. Run `hmbridge init --mode {mode}`, "
                    "then build with the commands that it prints."
                )

    @property
    def app_packages(self) -> list[Package]:
        """All but our own system relay."""
        return [package for package in self.packages if package.bundle != SYSTEM_BUNDLE]

    @property
    def app_bundles(self) -> list[str]:
        return list(dict.fromkeys(package.bundle for package in self.app_packages))


def build_and_find(config: Config, say: Callable[[str], None]) -> list[Path]:
    """Run the user's build, if any, and list the packages."""
    if config.app.build:
        say("Building the app")
        run_commands(config.app.build, config, setting="build", failure=UsageError)
    patterns = [pattern.replace("\\", "/") for pattern in config.app.packages]
    if config.app.mode == "system":
        patterns.append(SYSTEM_PACKAGES)
    found = {
        config.root / name
        for pattern in patterns
        for name in glob(pattern, root_dir=config.root, recursive=True)  # noqa: PTH207 (patterns may be absolute)
    }
    if not found:
        raise UsageError(
            f"No package in {config.root} matches {', '.join(patterns)}. Build and sign the app and its test HAP "
            f"(`hmbridge init` prints the commands), or set `packages` in {FILE_NAME}. "
            "With no phone, `--virtual` runs from the sources."
        )
    return sorted(found)


def agents_in_sources(config: Config) -> list[AgentSpec]:
    """The project's agents, known without a build. Empty where there is no project."""
    if not is_project(config.root):
        return []
    return find_agents(module.module for module in read_project(config.root).modules)


def agents_under_test(config: Config, agents: Collection[AgentSpec]) -> list[AgentSpec]:
    known = [agent.id for agent in agents]
    for name in (config.app.agent, *(scenario.agent for scenario in config.scenarios)):
        if name is not None and name not in known:
            raise UsageError(f"The app has no agent `{name}`. {nearest(name, known)}")
    return [agent for agent in agents if config.app.agent in (None, agent.id)]


def scenarios_for(config: Config, agent: AgentSpec, *, virtual: bool) -> list[Scenario]:
    """A real phone gets only what the user wrote. A virtual one may fall back on the card's examples."""
    written = [scenario for scenario in config.scenarios if scenario.agent in (None, agent.id)]
    if written or not virtual:
        return written
    return [Scenario(name=f"example-{number}", say=[text]) for number, text in enumerate(agent.examples[:3], 1)]
