"""The choices that the commands take as `--NAME` and pytest as `--hm-NAME`. Both load this, so it imports nothing."""


class Option:
    def __init__(self, name: str, value: str, setting: str, help: str, *, many: bool = False) -> None:
        self.name = name
        self.key = name.replace("-", "_")
        self.value = value  # its placeholder; empty for a flag
        self.setting = setting  # the field of Config that it sets
        self.help = help
        self.many = many
        self.is_path = value in ("DIR", "FILE")


OPTIONS = (
    Option("config", "FILE", "", "The hmbridge.toml to use, or its folder. Default: the nearest one."),
    Option("virtual", "", "on_virtual", "Use the virtual phone, with the project's sources."),
    Option("device", "SERIAL", "lab.devices", "Use this phone. Repeat to spread the tests over several.", many=True),
    Option("model", "MODEL", "lab.models", "Use only phones of this model. May be repeated.", many=True),
    Option("min-api", "N", "lab.min_api", "Use only phones of at least this API level."),
    Option("phones", "N", "lab.phones", "Spread the tests over this many phones."),
    Option("each-model", "", "lab.each_model", "Run every test on each model."),
    Option("package", "FILE", "app.packages", "Install this package. May be repeated.", many=True),
    Option("reinstall", "", "reinstall", "Remove the app and its data before installing."),
    Option("agent", "ID", "app.agent", "Use only this agent."),
    Option("mode", "MODE", "app.mode", "Where the relay runs: hosted, extension or system."),
    Option("dialect", "NAME", "app.dialect", "xiaoyi, message-stream, MessageStream or tasks-send."),
    Option("samples", "N", "latency.samples", "Measure this many turns of each scenario."),
    Option("explore", "", "explore.enabled", "Also search for state-machine bugs."),
    Option("out", "DIR", "out", "The run's folder, new or empty. Default: a new one in hmbridge-results."),
    Option("baseline", "DIR", "baseline", "Fail if slower than this run. May be repeated.", many=True),
    Option("language", "LANG", "report.language", "The report's language: en or zh."),
)
