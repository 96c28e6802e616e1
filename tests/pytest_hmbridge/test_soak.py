from benchmarks.soak import soak


def test_a_short_night_in_a_bad_lab(tmp_path):
    night = soak(tmp_path, phones=2, turns=600, faults=6, seed=7)
    assert (night.accused, night.missed, night.lost, night.left_behind) == ([], [], 0, []), night.output
    assert night.faults == 6
    assert night.ran_again > 0
