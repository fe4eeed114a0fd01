"""Functions ranked by cycles, from a real driver's overflow interrupts."""

import collections
import json

import pytest
from guest import kept


def rows_of(name):
    return [json.loads(line) for line in kept(name).out.splitlines()]


@pytest.mark.parametrize("name", ["sampled-command", "sampled-machine"])
def test_three_functions_have_their_shares_of_the_cycles(name):
    counts = collections.Counter()
    for row in rows_of(name):
        if row["object"] == "spinners":
            counts[row["id"]] += row["count"]
    shares = [100 * counts[function] / sum(counts.values()) for function in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=5), "emulation runs unevenly"


def test_samples_without_the_kernels_flag_are_imprecise():
    rows = rows_of("sampled-command")
    assert sum(row["samples"] for row in rows) > 100
    assert all(row["imprecise"] == row["samples"] for row in rows)


def test_the_groups_still_count_beside_the_sampled_event():
    """Each column counts cycles, which QEMU makes at 1 GHz."""
    busy = [row for row in kept("sampled-counts").rows(cpu=1) if row["busy_pct"] and float(row["busy_pct"]) > 90]
    assert busy
    for column in ("first", "second", "third"):
        assert sum(float(row[column]) for row in busy) / len(busy) == pytest.approx(1e9, rel=0.25)
