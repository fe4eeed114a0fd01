"""Functions ranked by cycles, from a real driver's overflow interrupts."""

import collections
import json
import statistics

import pytest
from guest import kept


def rows_of(name):
    return [json.loads(line) for line in kept(name).out.splitlines()]


@pytest.mark.parametrize("name", ["sampled-command", "sampled-machine"])
def test_three_functions_have_their_shares_of_the_cycles(name):
    """An emulated interrupt is slow, so the kernel may throttle sampling and leave few samples to judge by."""
    counts, samples = collections.Counter[str](), 0
    for row in rows_of(name):
        if row["object"] == "spinners":
            counts[row["id"]] += row["count"]
            samples += row["samples"]
    shares = [100 * counts[function] / sum(counts.values()) for function in ("sixty", "thirty", "ten")]
    four_deviations = 4 * 50 / samples**0.5
    assert samples > 100 and shares == pytest.approx([60, 30, 10], abs=max(3, four_deviations))


def test_samples_without_the_kernels_flag_are_imprecise():
    rows = rows_of("sampled-command")
    assert sum(row["samples"] for row in rows) > 100
    assert all(row["imprecise"] == row["samples"] for row in rows)


def test_the_groups_still_count_beside_the_sampled_event():
    """Each column counts cycles, which QEMU makes at 1 GHz. Its counters can jump as sampling starts."""
    busy = [row for row in kept("sampled-counts").rows(cpu=1) if row["busy_pct"] and float(row["busy_pct"]) > 50]
    assert busy
    for column in ("first", "second", "third"):
        assert statistics.median(float(row[column]) for row in busy) == pytest.approx(1e9, rel=0.25)
