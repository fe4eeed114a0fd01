"""What only real counters can show. These skip where there are none."""

import os
import re
import statistics
import sys

import pytest
from support import require, run, run_csv, running

pytestmark = [pytest.mark.hardware, pytest.mark.alone]

PERF_EVENTS = {
    "l1d_access": "mem_inst_retired.all_loads mem_uops_retired.all_loads l1d_cache",
    "l1d_miss": "mem_load_retired.l1_miss mem_load_uops_retired.l1_miss ls_dmnd_fills_from_sys.all l1d_cache_refill",
    "l2_miss": "mem_load_retired.l2_miss mem_load_uops_retired.l2_miss",
    "l3_miss": "mem_load_retired.l3_miss mem_load_uops_retired.l3_miss mem_load_uops_retired.llc_miss",
}

# Steady, and with misses at every level: random bytes of 256 MiB.
WORKLOAD = """
import os, sys
os.sched_setaffinity(0, [int(sys.argv[1])])
data, place = os.urandom(1 << 20) * 256, 1
print(flush=True)
while True:
    place = (place * 1664525 + 1013904223 + data[place]) & 0xFFFFFFF
"""


def test_the_selftest_passes():
    result = run("--selftest", status=None)
    if result.returncode == 3:
        pytest.skip("this CPU counts cycles, but has no cache column")
    assert result.returncode == 0, result.stdout


@pytest.fixture
def busy_cpu():
    cpu = min(os.sched_getaffinity(0))
    with running("-c", WORKLOAD, cpu, program=sys.executable) as workload:
        workload.stdout.readline()
        yield cpu


def perf_rate(cpu, *events):
    """Per second, of the first event that perf's own tables have for this CPU, with nothing multiplexed."""
    require("perf", "linux-perf")
    for event in events:
        result = run("stat", "-x", ";", "-C", cpu, "-e", event, "sleep", 2, program="perf", env=dict(LC_ALL="C"),
                     status=None)
        if found := re.search(r"^(\d+);[^;]*;[^;]*;(\d+);", result.stderr, re.MULTILINE):
            return int(found.group(1)) / int(found.group(2)) * 1e9
    return pytest.skip(f"perf knows none of {events} here")


def our_value(cpu, column, mux):
    """With enough other columns that the groups must take turns."""
    columns = dict.fromkeys([column, "l1d_miss_pct", "l2_miss_pct", "l3_miss_pct", "stall_mem_pct", "l2_all_miss_pct"])
    rows = run_csv("-C", cpu, "-n", 3, "--mux", mux, "-c", ",".join(columns))
    return statistics.fmean(float(row[column]) for row in rows[1:])


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
def test_ipc_agrees_with_perf(busy_cpu, mux):
    expected = perf_rate(busy_cpu, "instructions") / perf_rate(busy_cpu, "cycles")
    assert our_value(busy_cpu, "ipc", mux) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
@pytest.mark.parametrize("column", PERF_EVENTS)
def test_cache_rates_agree_with_perf(busy_cpu, column, mux):
    expected = perf_rate(busy_cpu, *PERF_EVENTS[column].split())
    assert our_value(busy_cpu, column, mux) == pytest.approx(expected, rel=0.15)
