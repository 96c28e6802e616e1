import pytest

from hdc_wrappers import CommandFailed, Description

SECTIONS = [
    "ALN-AL00 \n",
    "ALN-AL00 7.0.0.100(SP8) \n",
    "24 \n",
    "----BatteryService----\ncapacity: 80 \nvoltage: 4000000 \ntemperature: -35 \n",
    " * deviceLocked  \t\ttrue\t\t100\n * screenLocked  \t\ttrue\t\t100\n * screenLocked  \t\tfalse\t\t101\n",
    "Set Mode: 0\nSet Mode Failed, current mode is: 601\n",
]


def test_all_facts(server):
    server.on_shell("param", "@@\n".join(SECTIONS))
    assert server.phone.describe() == Description("ALN-AL00", "ALN-AL00 7.0.0.100(SP8)", 24, 80, -3.5, True, False)


@pytest.mark.parametrize("said", ["", 'Get parameter "x" fail! errNum is:106!\n', "sh: x: inaccessible or not found\n"])
def test_what_is_not_reported_is_none(server, said):
    server.on_shell("param", "@@\n".join([said] * 6), status=127)
    assert server.phone.describe() == Description(*[None] * 7)


def test_the_phones_clock(server):
    server.on_shell("date", "1800000000.250000000\n")
    assert server.phone.now() == 1800000000.25
    server.on_shell("date", "date: bad format\n")
    with pytest.raises(CommandFailed):
        server.phone.now()
