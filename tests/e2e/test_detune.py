"""The kernel's turns must not stay in step with periodic work."""

import re
import statistics

import pytest
from support import descriptor_limit, parse_csv, run, run_csv, truth

METRONOME = "ivybridge --workload metronome"
RATES = ["l1d_access", "l1d_miss", "l2_miss", "l3_miss"]
FIVE_GROUPS = ",".join([*RATES, "coverage_pct,l1d_miss_pct,l2_miss_pct,l3_miss_pct,ram_pct,stall_l2_pct"])


def turns_in_round(row):
    return round(100 / float(row["coverage_pct"]))


def error(row):
    true = truth(METRONOME)[row["id"]]
    return statistics.fmean(abs(float(row[rate]) / float(true[rate]) - 1) for rate in RATES)


def test_a_round_that_divides_the_works_period_is_lengthened_from_the_first_tick():
    """Five turns of 4 ms go five times into the metronome's period, which leaves an error of about 16%."""
    rows = run_csv("-n", 6, "-C", 0, "-c", FIVE_GROUPS, rig=METRONOME)
    assert turns_in_round(rows[0]) == 6
    assert statistics.median(map(error, rows)) < 0.05


def test_groups_that_disagree_get_a_spare():
    """Eight turns are 32 ms, and a tick does not hold a whole number of their patterns."""
    columns = FIVE_GROUPS + ",fb_hit_pct,hitm_pct,dram_local,l1d_fill_pct,dtlb_walk"
    first, second = map(turns_in_round, run_csv("-n", 2, "-C", 0, "-c", columns, rig=METRONOME))
    assert (first, second) == (8, 9)


@pytest.mark.parametrize("workload", ["chase", "idle"])
def test_steady_work_gets_its_coverage_back(workload):
    rows = run_csv("-n", 3, "-C", 0, "-c", FIVE_GROUPS, rig=f"ivybridge --workload {workload}")
    assert turns_in_round(rows[-1]) == 5


@pytest.mark.parametrize("extra, lengthened", [(0, 0), (5, 1), (8 * 5, 8)])  # the largest group has five events
def test_spares_take_only_the_descriptors_that_are_left_and_say_when_they_lack_some(extra, lengthened):
    refusal = run("-b", "-c", FIVE_GROUPS, rig=METRONOME, status=3, preexec_fn=descriptor_limit(64, 64)).stderr
    most = int(re.search(r"ulimit -n (\d+)", refusal)[1]) + extra
    result = run("-f", "csv", "-n", 1, "-c", FIVE_GROUPS, rig=METRONOME, preexec_fn=descriptor_limit(most, most))
    assert sorted(map(turns_in_round, parse_csv(result.stdout))) == [5] * (8 - lengthened) + [6] * lengthened
    assert result.stderr.count("ulimit") == (lengthened < 8)
