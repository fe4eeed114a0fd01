"""The rules by which the kernel's drivers put events on counters."""

import json
import re

import pytest
from support import RIG, run, run_csv, truth

RATIOS = ["ipc", "l1d_miss_pct", "l2_miss_pct", "l3_miss_pct", "stall_mem_pct", "stall_l1d_pct", "stall_l2_pct"]


def assert_true_values(rig, rows, columns, cpu=None):
    true = truth(rig)
    assert rows
    for row in rows:
        for column in columns:
            assert float(row[column] or "nan") == pytest.approx(float(true[cpu or row["id"]][column]), rel=0.03), column


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
def test_no_group_starves_beside_a_sibling_that_halves_the_counters(mux):
    rig = "ivybridge --workload server"
    assert_true_values(rig, run_csv("-n", 1, "-d", 0.5, "--mux", mux, rig=rig), RATIOS)


@pytest.mark.parametrize("cpu", ["0", "4", "8"])
def test_a_task_is_counted_once_where_two_kinds_of_core_share_a_pmu(cpu):
    """CPU 0 is a P-core, 4 an E-core and 8 a low-power E-core."""
    rig = f"meteorlake --workload in-l2 --task-cpu {cpu}"
    rows = run_csv("-d", 0.4, "-c", "l1d_access,l1d_miss,ipc", "--", "sleep", 1, rig=rig)
    assert_true_values(rig, rows[1:2], ["l1d_access", "l1d_miss", "ipc"], cpu)


@pytest.mark.parametrize("cpu, group", [("0", "os"), ("8", "l1d")])
def test_a_task_has_its_busy_time_where_two_kinds_of_core_share_a_pmu(cpu, group):
    rows = run_csv("-d", 0.3, "-g", group, "--", "sleep", 0.7, rig=f"meteorlake --workload compute --task-cpu {cpu}")
    assert float(rows[1]["busy_pct"] or "nan") == pytest.approx(100, rel=0.1)


def test_an_event_that_only_one_of_those_kinds_has_is_absent_for_a_task():
    rig = "meteorlake --task-cpu 8"
    result = run("-f", "json", "-d", 0.4, "-c", "l1d_miss,stall_l3_pct", "--", "sleep", 0.5, rig=rig)
    row = json.loads(result.stdout.splitlines()[0])
    assert row["l1d_miss"] > 0 and "share a PMU" in row["absent"]["stall_l3_pct"]["reason"]


@pytest.mark.parametrize("columns", [RATIOS, ["l1d_miss_pct", "stall_mem_pct", "l3_miss_pct", "l2_miss_pct"]])
@pytest.mark.parametrize("more", ["", ",stall_backend_pct,l3_all_miss_pct,l2_all_miss_pct"])
def test_a_kernel_that_does_not_know_the_cpu_gets_restricted_events_first(columns, more):
    rig = "emeraldrapids --old-kernel --workload server"
    rows = run_csv("-n", 1, "-d", 0.5, "-C", "0-1", "-c", ",".join(columns) + more, rig=rig)
    assert_true_values(rig, rows, columns)


@pytest.mark.parametrize("args", [("-n", 2), ("--", "sleep", 0.2)])
def test_intels_buffers_are_reserved_once_however_many_groups_are_tried(tmp_path, args):
    run("-b", "-d", 0.1, *args, rig=f"ivybridge --hidden 1 --log {tmp_path}/log")
    assert re.findall(r"^reservations (\d+)", (tmp_path / "log").read_text(), re.MULTILINE) == ["1"]


def shared_l3(rig, *args):
    result = run("-f", "json", "-n", 1, "-d", 0.2, "-c", "shared_l3_miss", *args, rig=rig)
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_an_l3_is_not_counted_on_an_isolated_cpu_unless_that_is_named(tmp_path):
    """The kernel moves the first L3's events to CPU 0, on whichever of its CPUs they are opened."""
    rig = f"zen4 --workload chase --isolated 0 --log {tmp_path}/log"
    first, second = shared_l3(rig, "--by", "l3")
    total, = shared_l3(rig, "--by", "all")
    assert "watching cpu=0\n" not in (tmp_path / "log").read_text()
    assert first["absent"]["shared_l3_miss"]["status"] == "isolated" and not second["marks"]
    assert total["shared_l3_miss"] == pytest.approx(second["shared_l3_miss"], rel=0.01)
    assert total["marks"]["shared_l3_miss"] == ["partial"]
    assert all(row["shared_l3_miss"] > 0 for row in shared_l3(rig, "--by", "l3", "-C", "0-31"))


def test_an_arm_pmu_with_fewer_counters_than_its_profile_is_not_probed_again_and_again(tmp_path):
    """Arm's driver leaves a disabled leader out when it validates a group, so one event too many opens, and starves.
    That looks like another tool's counters, for whose return misstop keeps looking."""
    machine = json.loads((RIG / "machines/neoverse-n1.json").read_text())
    machine["pmus"][0]["counters"] = hex(int(machine["pmus"][0]["counters"], 16) & ~0x30)
    (tmp_path / "small.json").write_text(json.dumps(machine))
    for ticks in (1, 4):
        rig = f"{tmp_path}/small.json --workload chase --log {tmp_path}/log"
        assert_true_values(rig, run_csv("-n", ticks, "-d", 0.25, "-C", 0, rig=rig), ["ipc", "l1d_miss_pct"])
    short, long = re.findall(r"^attempts (\d+)", (tmp_path / "log").read_text(), re.MULTILINE)
    assert short == long
