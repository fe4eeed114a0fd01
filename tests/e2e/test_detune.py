"""The kernel's turns must not stay in step with periodic work."""

import statistics

import pytest
from support import run_csv, ticks, truth

RATES = ["l1d_access", "l1d_miss", "l2_miss", "l3_miss"]
FIVE_GROUPS = ",".join([*RATES, "coverage_pct,l1d_miss_pct,l2_miss_pct,l3_miss_pct,ram_pct,stall_l2_pct"])


def test_a_round_that_divides_the_works_period_is_lengthened():
    """Five turns of 4 ms go five times into the metronome's period, which leaves an error of about 16%."""
    rig = "ivybridge --workload metronome"
    rows = [tick["0"] for tick in ticks(run_csv("-n", 6, "-C", 0, "-c", FIVE_GROUPS, rig=rig))]
    true = truth(rig)["0"]
    assert statistics.median(float(row["coverage_pct"]) for row in rows) == pytest.approx(100 / 6, abs=1)
    errors = [statistics.fmean(abs(float(row[rate]) / float(true[rate]) - 1) for rate in RATES) for row in rows]
    assert statistics.median(errors) < 0.05


def test_steady_work_keeps_its_coverage():
    rows = run_csv("-n", 3, "-C", 0, "-c", FIVE_GROUPS, rig="ivybridge --workload chase")
    assert float(rows[-1]["coverage_pct"]) == pytest.approx(100 / 5, abs=1)
