"""Groups that take turns, beside periodic work: values are close to the truth, or marked `unsteady`."""

import collections
import json
import re

import pytest
from support import MISSTOP, RIG, descriptor_limit, parse_csv, require_rig, run, run_csv, truth


def rows_of(rig, *args):
    return [json.loads(line) for line in run("-f", "json", *args, rig=rig).stdout.splitlines()]


def unsteady(row):
    return {column for column, marks in row["marks"].items() if "unsteady" in marks}


def sweep(*rigs):
    require_rig()
    total = collections.Counter()
    for rig in rigs:
        total.update(json.loads(run("--ticks", 4, *rig.split(), "--", MISSTOP, program=RIG / "sweep").stdout))
    return total


@pytest.mark.parametrize("hz", [100, 250, 300, 1000])
def test_timer_driven_work_is_right_or_marked(hz):
    """The share of values that are far off grows with late wake-ups, so the benchmark holds that to its target."""
    seen = sweep(*(f"--seed {hz} {machine} --hz {hz}" for machine in ("zen4", "skylakex")))
    assert seen["values"] > 2000 and seen["unmarked"] <= 0.015 * seen["values"]


@pytest.mark.parametrize("machine, hz, period", [("alderlake", 100, 20), ("zen4", 250, 8), ("skylakex", 1000, 10)])
def test_work_in_step_with_the_rotation_is_seen_by_every_group(machine, hz, period):
    """Left to the kernel, one group would see every burst, and the other only the interrupts, in every tick."""
    rig = f"{machine} --hz {hz} --workload compute:1:{period}"
    true = {column: float(truth(rig)["0"][column]) for column in ("ipc", "l1d_miss_pct", "stall_mem_pct")}
    rows = run_csv("-n", 5, "-C", 0, rig=rig)
    assert any(all(float(row[column]) == pytest.approx(true[column], rel=0.15) for column in true) for row in rows)


@pytest.mark.parametrize("rig", ["alderlake", "zen4 --guest kvm", "ivybridge --hz 100"])
def test_steady_work_is_never_marked(rig):
    true = truth(rig)
    rows = [row for row in rows_of(rig, "-n", 3, "-d", 0.3) if true[str(row["id"])]["workload"] != "bursty"]
    assert rows and not any(map(unsteady, rows))


def test_a_burst_that_one_group_sees_marks_its_cpu_and_not_a_busy_total(tmp_path):
    """Each tick holds one burst, which is shorter than a turn."""
    rig = "skylakex --hz 100 --workload server --on 1:compute:1:500:3"
    cpus = rows_of(rig, "-n", 3, "-d", 0.5, "-C", "0-3", "--record", tmp_path / "run")
    marked = [row for row in cpus if unsteady(row)]
    assert {row["id"] for row in marked} == {1}
    assert all({"l1d_miss_pct", "stall_mem_pct"} <= unsteady(row) for row in marked)
    assert any("ipc" not in unsteady(row) for row in marked)  # every group counts it
    assert not any(map(unsteady, rows_of(None, "--replay", tmp_path / "run", "--by", "all")))
    assert any(map(unsteady, rows_of(rig, "-n", 3, "-d", 0.5, "-C", 1, "--by", "all")))


def test_phases_are_marked_where_no_counter_is_free_for_instructions():
    """Zen 4's first group has no room for them. Each phase lasts a slice or longer, and a tick has only two slices."""
    rows = rows_of("zen4 --workload chase:75:150/compute", "--mux", "sampler", "-d", 0.1, "-n", 10, "-C", 0)
    assert any("l1d_miss_pct" in unsteady(row) for row in rows)


def mux_of(rig, *args):
    return re.search(r'mux="(\w+)"', run("-f", "prometheus", "-n", 1, "-d", 0.1, *args, rig=rig).stdout)[1]


@pytest.mark.parametrize("machine", ["skylakex", "zen4", "neoverse-n1"])
def test_the_sampler_turns_the_groups_in_a_guest_unless_told_otherwise(machine):
    assert mux_of(machine) == mux_of(f"{machine} --guest ec2-metal") == "kernel"
    assert mux_of(f"{machine} --guest ec2") == "sampler"
    assert mux_of(f"{machine} --guest ec2", "--mux", "kernel") == "kernel"


@pytest.mark.parametrize("machine", ["zen4", "ivybridge"])
def test_a_guest_takes_at_most_25_turns_a_second(tmp_path, machine):
    def turns(ticks):
        run("-b", "-n", ticks, "-C", 0, rig=f"{machine} --guest kvm --log {tmp_path}/{ticks}")
        return int(re.search(r"^enables (\d+)", (tmp_path / str(ticks)).read_text(), re.MULTILINE)[1])

    assert 0 < turns(3) - turns(1) <= 2 * 25


@pytest.mark.parametrize("extra, lacking", [(0, True), (32 * 6, False)])  # each CPU's largest group has six events
def test_spares_take_only_the_descriptors_that_are_left_and_say_when_they_lack_some(extra, lacking):
    rig = "skylakex --sockets 1 --workload server"
    refusal = run("-b", rig=rig, status=3, preexec_fn=descriptor_limit(64, 64)).stderr
    most = int(re.search(r"ulimit -n (\d+)", refusal)[1]) + extra
    result = run("-f", "csv", "-n", 1, "-d", 0.2, rig=rig, preexec_fn=descriptor_limit(most, most))
    assert [bool(row["l3_miss"] and row["stall_mem_pct"]) for row in parse_csv(result.stdout)] == [True] * 32
    assert result.stderr.count("ulimit") == lacking
