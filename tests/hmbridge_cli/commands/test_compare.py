import json

import pytest
from click.testing import CliRunner

from hmbridge_cli.main import main
from tests.hmbridge_reports.examples import bare_run, stored_run


def compare(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("factor", "verdict", "status"), [(1.5, "slower", 1), (1, "same", 0), (0.5, "faster", 0), (1.1, "inconclusive", 0)]
)
def test_only_slower_exits_1(tmp_path, factor, verdict, status):
    samples = [200 + n / 2 for n in range(100)]
    base, new = bare_run(tmp_path / "base", samples), bare_run(tmp_path / "new", [ms * factor for ms in samples])
    result = compare(base, new, "--json")
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["verdict"], printed["series"][0]["verdict"]) == (status, verdict, verdict)


def test_a_baseline_is_several_runs_or_their_folder_which_may_hold_the_new_run(tmp_path):
    *base, new = (
        stored_run(tmp_path / str(day), day=day, seed=day, slowed=2 if day == 4 else 1) for day in range(1, 5)
    )
    one_by_one, as_folder = (json.loads(compare(*paths, new, "--json").stdout) for paths in (base, [tmp_path]))
    assert one_by_one == as_folder
    assert (as_folder["verdict"], as_folder["baseline_runs"], as_folder["virtual"]) == ("slower", 3, True)


def test_the_table_marks_virtual_timings_and_honours_the_tolerance(tmp_path):
    base, new = stored_run(tmp_path / "base"), stored_run(tmp_path / "new", slowed=1.5)
    result = compare(base, new)
    assert result.stdout.startswith("hosted mode, debug build\nVIRTUAL PHONE")
    assert result.stdout.endswith("Verdict: slower\n")
    assert compare(base, new, "--tolerance", 100).exit_code == 0


def test_virtual_against_real_is_bad_usage(tmp_path):
    result = compare(stored_run(tmp_path / "a", count=3), stored_run(tmp_path / "b", count=3, virtual=False))
    assert result.exit_code == 2
    assert "virtual and real" in result.stderr
