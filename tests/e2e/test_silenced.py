"""Counters that a hypervisor lets run and count nothing: their values are absent, and true zeros stay 0."""

import json

import pytest
from support import Screen, run, running, trigger, truth, wait_until

QUANTITIES = "cycles ref_cycles instructions loads stores l1_hit fb_hit l1_miss l2_hit l2_miss l3_hit l3_miss".split()


def rows_of(rig, *args, count=2):
    result = run("-f", "json", "-d", 0.3, "-n", count, *args, rig=rig)
    return [json.loads(line) for line in result.stdout.splitlines()]


def dead(row):
    return {column for column, why in row["absent"].items() if why["status"] == "dead"}


def assert_right_or_absent(rig, rows):
    true = truth(rig)
    for row in rows:
        for column, value in true[str(row["id"])].items():
            if column not in ("id", "pmu", "workload") and value and row.get(column) is not None:
                assert row[column] == pytest.approx(float(value), rel=0.02), (column, row)


L3 = {"l3_miss", "l3_miss_pct", "l3_mpki"}
FILTERED = [
    ("emeraldrapids --guest ec2 --without MEM_LOAD_RETIRED.L3_MISS", L3 | {"ram_pct"}),
    ("emeraldrapids --without MEM_LOAD_RETIRED.L3_MISS", L3 | {"ram_pct"}),
    ("emeraldrapids --guest ec2 --without MEMORY_ACTIVITY.STALLS_L3_MISS", {"stall_l3_pct"}),
    ("skylakex --guest gce --without MEM_LOAD_RETIRED.L2_MISS", {"l2_miss", "l2_miss_pct", "l3_access", "l3_miss_pct"}),
    ("skylakex --without MEM_LOAD_RETIRED.L1_MISS", {"l1d_miss", "l1d_miss_pct", "l2_access", "l2_miss_pct"}),
    ("neoverse-n1 --guest ec2 --miscount llc_request_miss:0 --miscount l3_miss:0", L3),
    ("zen4 --guest kvm --miscount stall_mem:0", {"stall_mem_pct"}),
]


@pytest.mark.parametrize("rig, columns", FILTERED)
def test_a_filtered_event_is_absent_from_the_first_tick_with_all_that_is_made_of_it(rig, columns):
    rig += " --workload chase"
    rows = rows_of(rig, "-C", "0-3")
    assert_right_or_absent(rig, rows)
    for row in rows:
        assert columns <= dead(row) and row["ipc"] and row["l1d_access"]
        assert all("hypervisor" in row["absent"][column]["reason"] for column in columns)


@pytest.mark.parametrize("args", [("-c", "l3_miss", "-C", "0-3"), ("--by", "all"), ("--", "sleep", 0.5)])
def test_a_filtered_event_is_absent_alone_in_a_total_and_for_a_command(args):
    rows = rows_of("skylakex --guest ec2 --workload chase --without MEM_LOAD_RETIRED.L3_MISS", *args, count=1)
    assert rows and all("l3_miss" in dead(row) for row in rows)


def test_no_zero_beside_a_filtered_event_is_believed():
    rig = "skylakex --guest ec2 --workload chase --without MEM_LOAD_RETIRED.L3_MISS --miscount hitm:0"
    assert all(dead(row) == {"l3_miss", "hitm"} for row in rows_of(rig, "-C", 0, "-c", "l2_miss,l3_miss,hitm"))


@pytest.mark.parametrize("rig", ["skylakex --guest ec2", "zen4 --guest kvm", "neoverse-n1 --guest gce"])
def test_a_healthy_guest_has_no_dead_values_and_its_idle_cpu_reads_zero(rig):
    rows = rows_of(rig, "-C", "0-5")
    assert_right_or_absent(rig, rows)
    assert not any(map(dead, rows))
    assert [row["l3_miss"] for row in rows if row["id"] == 5] == [0, 0]


def test_work_that_never_misses_reads_zero_on_bare_metal():
    rows = rows_of("skylakex --workload l1-chain", "-C", "0-3", count=4)
    assert all(row["l1d_miss"] == row["l3_miss"] == 0 < row["l1d_access"] for row in rows)


@pytest.mark.parametrize("args, column", [
    (("-C", "0-7", "-g", "l3"), "l3_miss"),
    (("-C", "0-7", "-g", "traffic"), "l1d_fill"),
    (("--user", "-g", "stall", "--", "sleep", 1), "stall_l3_pct"),
])
def test_it_reads_zero_there_when_the_l1ds_misses_are_not_counted_too(args, column):
    rows = rows_of("skylakex --workload l1-chain", *args, count=3)
    assert rows and all(row[column] == 0 for row in rows)


def test_loads_from_ram_are_absent_if_no_source_of_an_l3_miss_counts():
    rig = "skylakex --guest ec2 --workload chase --miscount dram_local:0"
    others = "".join(f" --miscount {source}:0" for source in ("dram_remote", "cache_near", "cache_far", "hitm"))
    args = ("-C", "0-3", "-g", "sharing")
    assert all({"dram_local", "dram_remote"} <= dead(row) for row in rows_of(rig + others, *args))
    assert all(row["dram_local"] == 0 < row["dram_remote"] for row in rows_of(rig, *args))


def test_a_dead_pmu_gives_no_values_where_a_container_hides_the_busy_time():
    rows = rows_of("skylakex --cpuset 2-5 --lxcfs renumbered --fault zero", "-C", "2-3")
    assert rows and all({"l1d_access", "l3_miss"} <= dead(row) for row in rows)


@pytest.mark.parametrize("delay", [0.05, 0.5])
def test_a_pmu_that_barely_counts_gives_no_values(delay):
    """About 1,400 instructions a second on a busy CPU."""
    rig = "skylakex --workload compute " + " ".join(f"--miscount {quantity}:0.0000002" for quantity in QUANTITIES)
    rows = rows_of(rig, "-d", delay, "-C", "0-3", "-c", "ipc,l1d_access,l3_miss", count=3)
    assert all(dead(row) == {"ipc", "l1d_access", "l3_miss"} for row in rows[4:])


def test_instructions_that_barely_count_take_only_their_own_columns():
    rows = rows_of("skylakex --workload chase --miscount instructions:0.000001", "-C", 0)
    assert dead(rows[-1]) == {"ipc", "l3_mpki"} and rows[-1]["l3_miss"] > 0


@pytest.mark.parametrize("rig", ["skylakex --host-holds 1", "zen4 --host-holds 1", "neoverse-n1 --host-holds 2"])
def test_counters_that_the_host_holds_are_left_out_of_the_plan(rig):
    rig += " --guest kvm --workload server"
    rows = rows_of(rig, "-C", "0-1")
    assert_right_or_absent(rig, rows)
    assert all(row["l3_miss"] and row["l1d_miss_pct"] and not dead(row) for row in rows)


@pytest.mark.parametrize("machine, held", [("skylakex", 1), ("skylakex", 3), ("zen4", 2)])
def test_a_counter_that_the_host_takes_later_never_reads_zero(tmp_path, machine, held):
    rig = f"{machine} --guest kvm --workload chase --host-holds {held}:@{tmp_path}/taken"
    with running("-f", "json", "-d", 0.3, "-C", 0, rig=rig) as process:
        assert not dead(json.loads(process.stdout.readline()))
        trigger(tmp_path / "taken")
        wait_until(lambda: dead(json.loads(process.stdout.readline())))
        row = json.loads(process.stdout.readline())
    assert dead(row)
    assert_right_or_absent(rig, [row])


@pytest.mark.parametrize("filtered, column, expected", [
    ("", "dtlb_walk", 0), ("--without MEM_LOAD_RETIRED.L3_MISS", "l3_miss", None),
])
def test_a_group_that_is_switched_on_is_not_judged_by_earlier_work(tmp_path, filtered, column, expected):
    """The CPUs are idle when the TLB's group is switched on. What the chase showed to be silenced stays absent."""
    rig = f"skylakex --guest ec2 --workload chase:1500:8000/idle {filtered}"
    path = tmp_path / "run.jsonl"

    def rows():
        return [json.loads(line) for line in run("--replay", path, "-f", "json", "-g", "l3,tlb").stdout.splitlines()]

    def idle_with_tlb():
        return [row for row in rows()
                if row["l3_access"] == 0 and row["absent"].get("dtlb_walk", {}).get("status") != "off"]

    with Screen("-d", 0.2, "-g", "l3", "-C", "0-1", "--record", path, rig=rig) as screen:
        screen.wait_for("miss/s")
        wait_until(lambda: path.exists() and path.read_text().count("\n") > 3)
        wait_until(lambda: any(row["l3_access"] for row in rows()) and rows()[-1]["l3_access"] == 0)
        screen.keys("6")
        wait_until(idle_with_tlb)
    assert idle_with_tlb()[0][column] == expected
