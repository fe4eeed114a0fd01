"""The kernel's turns must not stay in step with periodic work."""

import re
import resource
import statistics

import pytest
from support import run, run_csv, truth

METRONOME = "ivybridge --workload metronome"
RATES = ["l1d_access", "l1d_miss", "l2_miss", "l3_miss"]
FOUR_GROUPS = ",".join([*RATES, "coverage_pct,l1d_miss_pct,l2_miss_pct,l3_miss_pct,stall_l2_pct"])
FIVE_GROUPS = FOUR_GROUPS + ",ram_pct"


def turns_in_round(row):
    return round(100 / float(row["coverage_pct"]))


def error(row):
    true = truth(METRONOME)[row["id"]]
    return statistics.fmean(abs(float(row[rate]) / float(true[rate]) - 1) for rate in RATES)


def test_a_round_that_divides_the_works_period_is_lengthened():
    """Five turns of 4 ms go five times into the metronome's period, which leaves an error of about 16%."""
    rows = run_csv("-n", 6, "-C", 0, "-c", FIVE_GROUPS, rig=METRONOME)
    assert [turns_in_round(row) for row in rows[:2]] == [5, 6]
    assert statistics.median(map(error, rows)) < 0.05


def test_a_round_of_four_does_not_try_five_first():
    """In ticks of two and a half repeats of its pattern it errs by 3%; five turns would be far worse."""
    rows = run_csv("-n", 4, "-C", 0, "-c", FOUR_GROUPS, rig=METRONOME)
    assert list(dict.fromkeys(map(turns_in_round, rows)))[:2] == [4, 6]


def test_steady_work_keeps_its_coverage():
    rows = run_csv("-n", 3, "-C", 0, "-c", FIVE_GROUPS, rig="ivybridge --workload chase")
    assert float(rows[-1]["coverage_pct"]) == pytest.approx(100 / 5, abs=1)


def test_spare_groups_do_not_take_the_last_descriptors():
    def limit(most):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    refusal = run("-b", "-c", FIVE_GROUPS, rig=METRONOME, status=3, preexec_fn=limit(64)).stderr
    needed = int(re.search(r"ulimit -n (\d+)", refusal)[1])
    rows = run_csv("-n", 2, "-c", FIVE_GROUPS, rig=METRONOME, preexec_fn=limit(needed))
    assert {turns_in_round(row) for row in rows} == {5}
