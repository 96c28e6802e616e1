"""The shape of hmbridge.toml. `config_file` reads it."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from hmbridge.relay import Mode

FILE_NAME = "hmbridge.toml"
FORMAT = 1
DAY_S = 86_400

Text = Annotated[str, Meta(min_length=1)]
Seconds = Annotated[float, Meta(gt=0, le=DAY_S)]
Patience = Annotated[float, Meta(ge=0, le=DAY_S)]
Milliseconds = Annotated[float, Meta(ge=0, le=DAY_S * 1000)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
PhoneCount = Annotated[int, Meta(ge=1, le=64)]
# One command as its words, or several such commands. No shell is involved.
Commands = list[Text | Annotated[list[Text], Meta(min_length=1)]]
Budgets = dict[str, dict[str, Milliseconds]]  # metric -> "p95" -> milliseconds
Guard = Literal["heat", "battery", "power-saving", "locked"]


class _Table(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class AppSettings(_Table):
    packages: list[Text] = field(default_factory=lambda: ["*/build/**/*-signed.hap", "*/build/**/*-signed.hsp"])
    build: Commands = []
    setup: Commands = []
    agent: Text | None = None
    mode: Mode = "hosted"
    dialect: Literal["xiaoyi", "message-stream", "MessageStream", "tasks-send"] = "xiaoyi"


class Scenario(_Table):
    name: Text
    say: Annotated[list[str], Meta(min_length=1)]
    expect: list[str] = []
    repeatable: bool = False
    agent: Text | None = None
    samples: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None  # fewer, for a slow or costly one
    budgets: Budgets = {}

    @property
    def safe_to_repeat(self) -> list[str]:
        """Later messages confirm things, so only the first is sent again and again."""
        return self.say if self.repeatable else self.say[:1]

    def __repr__(self) -> str:
        # Allure derives a test's history from its parameters, and that should outlive an edit of the prompts.
        return self.name


class Latency(_Table):
    warmup: Count = 3
    samples: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    cold_samples: Count = 1


class Timeouts(_Table):
    first_frame_s: Seconds = 10
    idle_s: Seconds = 100
    turn_s: Seconds = 600
    settle_ms: Milliseconds = 50
    blocked_s: Seconds = 6
    relay_s: Seconds = 30
    command_s: Seconds = 1800


class Explore(_Table):
    enabled: bool = False
    seconds: Seconds = 60
    seed: int | None = None


class Waiver(_Table):
    rule: Text
    reason: Annotated[str, Meta(pattern=r"\S")]


class HdcSettings(_Table):
    program: Text | None = None
    host: Text | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    start_server: bool = True


class Lab(_Table):
    devices: list[Text] = []
    models: list[Text] = []
    min_api: Count = 0
    phones: PhoneCount = 1
    each_model: bool = False
    wait_s: Patience = 600
    leases: Text | None = None
    max_temperature_c: float = 42
    min_battery_percent: Annotated[int, Meta(ge=0, le=100)] = 20
    cool_down_s: Patience = 300
    waive_guards: list[Guard] = []
    reconnect_s: Seconds = 60
    reboot: bool = False
    power_cycle: Commands = []
    screenshots: bool = False
    consoles: dict[str, Text] = {}
    console_baud: Annotated[int, Meta(ge=1)] = 115_200


class Virtual(_Table):
    phones: PhoneCount = 1
    link_delay_ms: tuple[Milliseconds, Milliseconds] = (0, 0)
    standins: Text | None = None
    allow_net: list[Text] = []
    allow_read: list[Text] = []


class Report(_Table):
    language: Literal["en", "zh"] = "en"


class Settings(_Table):
    """All that the file can hold."""

    format: Annotated[int, Meta(ge=1, le=FORMAT)] = FORMAT
    app: AppSettings = field(default_factory=AppSettings)
    scenarios: list[Scenario] = field(default_factory=list, name="scenario")
    latency: Latency = field(default_factory=Latency)
    budgets: Budgets = {}
    timeouts: Timeouts = field(default_factory=Timeouts)
    explore: Explore = field(default_factory=Explore)
    waiver: list[Waiver] = []
    hdc: HdcSettings = field(default_factory=HdcSettings)
    lab: Lab = field(default_factory=Lab)
    virtual: Virtual = field(default_factory=Virtual)
    report: Report = field(default_factory=Report)


class Config(Settings, kw_only=True):
    """The settings, and what only the caller can say."""

    root: Path  # relative paths start here
    reinstall: bool = False  # loses the app's data, so no file may turn it on
    on_virtual: bool = False  # nor this: a run must never switch to the virtual phone unseen
    out: Path | None = None
    baseline: list[Path] = []

    @property
    def waivers(self) -> dict[str, str]:
        return {waiver.rule: waiver.reason for waiver in self.waiver}
