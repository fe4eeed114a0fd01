"""Counts charged to tasks while hardware groups take turns on a real driver."""

import json
import statistics

import pytest
from guest import kept


def values(pid, column):
    return [float(row[column]) for row in kept("attribution").rows() if row["id"] == pid]


def test_the_page_faults_are_counted_only_inside_four_hardware_groups():
    lines = [json.loads(line) for line in kept("attribution-plan").out.splitlines()]
    (plan,) = (line["plan"] for line in lines if "plan" in line)
    groups = plan["kinds"][0]["groups"]
    assert plan["mux"] == "sampler"
    assert [(len(group["events"]), "page-faults" in group["events"]) for group in groups] == [(5, True)] * 4


def test_a_spinner_is_not_charged_with_its_neighbours_page_faults():
    spinner, faulter = kept("neighbours").out.split()
    charged, own = values(spinner, "page_faults"), values(faulter, "page_faults")
    assert len(charged) == len(own) == 4
    assert 50 < statistics.fmean(own) < 3000, "it aims at 2,000 a second, which emulation may not allow"
    assert sum(charged) < sum(own) / 100
    assert min(values(spinner, "busy_pct")) > 20


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
def test_short_lived_children_have_a_row_while_groups_take_turns(mux):
    """Each column counts cycles, which QEMU makes at 1 GHz. So each should be 10^7 for every percent of a CPU."""
    rows = kept(f"children-{mux}").rows()
    for unattributed in (False, True):
        own = [row for row in rows if (row["id"] == "0") == unattributed]
        busy = sum(float(row["busy_pct"]) for row in own)
        assert len(own) == 3 and busy > 30
        for column in ("first", "second", "third"):
            assert sum(float(row[column]) for row in own) == pytest.approx(busy * 1e7, rel=0.25)
