"""Verdicts on the rig's machines, and the column `verdict` in every format."""

import json
import re

import pytest
from support import Screen, parse_csv, run

ONE_TICK = ["-n", "1", "-d", "0.3"]
FOUR = {"compute": "compute", "in-l2": "L2-bound", "in-l3": "L3-bound", "chase": "DRAM-bound"}


def rig_running(machine, workloads):
    return " ".join([machine, *(f"--on {cpu}:{name}" for cpu, name in enumerate(workloads))])


def verdicts(machine, workloads):
    rows = csv_rows(*ONE_TICK, "-c", "verdict", "-C", f"0-{len(workloads) - 1}", rig=rig_running(machine, workloads))
    return {name: row["verdict"] for name, row in zip(workloads, rows)}


def csv_rows(*args, **options):
    return parse_csv(run("-f", "csv", *args, **options).stdout)


@pytest.mark.parametrize("machine", ["ivybridge", "skylakex", "alderlake", "zen2", "zen4", "neoverse-n1", "neoverse-v3",
                                     "cobalt-100", "biglittle"])
def test_each_working_set_is_named_by_its_level(machine):
    assert {name: word.lstrip("~") for name, word in verdicts(machine, FOUR).items()} == FOUR


@pytest.mark.parametrize("machine, expected", [
    ("alderlake", {"random-stores": "store-bound", "stream": "~streaming", "full-buffers": "~DRAM-bound"}),
    ("zen4", {"random-stores": "store-bound", "l1-chain": "~L1-bound", "chase": "~DRAM-bound"}),
    ("zen2", {"random-stores": "~store-bound", "l1-chain": "~compute", "stream": "~streaming"}),
    ("neoverse-n1", {"stream": "~streaming", "full-buffers": "~DRAM-bound"}),
    ("cortex-a72", {"compute": "~compute", "in-l2": "~L2-bound", "in-l3": "~DRAM-bound"}),
    ("apple-m1", {"ram-chase": "~memory-bound", "l1-chain": "~compute"}),
    ("istanbul", {"in-l2": "~L2-bound", "chase": "~memory-bound"}),
])
def test_other_work_and_cores_with_fewer_levels(machine, expected):
    assert verdicts(machine, expected) == expected


def test_every_format_and_the_screen_give_the_same_words(tmp_path):
    recording = tmp_path / "run"
    run(*ONE_TICK, "-b", "-C", "0-3", "--record", recording, rig=rig_running("zen4", FOUR))
    replay = ["--replay", recording, "-c", "verdict", "-s", "verdict"]
    expected = [(3, "~DRAM-bound"), (2, "~L3-bound"), (1, "~L2-bound"), (0, "compute")]
    assert [(int(row["id"]), row["verdict"]) for row in csv_rows(*replay)] == expected
    rows = [json.loads(line) for line in run(*replay, "-f", "json", "--baseline", recording).stdout.splitlines()]
    assert [(row["id"], row["verdict"]) for row in rows] == expected
    assert rows[0]["marks"]["verdict"] == ["estimate"] and rows[0]["change"]["verdict"] is None
    assert [(int(cpu), word) for cpu, word in re.findall(r"(?m)^ +(\d) +(\S+)$", run(*replay, "-b").stdout)] == expected
    exported = re.findall(r'misstop_verdict\{cpu="(\d)".*verdict="(.*)"\} 1', run(*replay, "-f", "prometheus").stdout)
    assert [(int(cpu), word) for cpu, word in exported] == expected[::-1]
    with Screen("--replay", recording, "-s", "verdict") as screen:
        screen.wait_for("▼verdict", re.compile("".join(rf"\n +{cpu} .* {word}\b.*" for cpu, word in expected)))


@pytest.mark.parametrize("by", ["l3", "all", "process", "cgroup"])
def test_roll_ups_and_tasks_have_verdicts(by):
    words = {row["verdict"].lstrip("~") for row in csv_rows("--demo", *ONE_TICK, "-c", "verdict", "--by", by)}
    assert words & {"mixed", "streaming", "L3-bound", "DRAM-bound"}


def test_with_no_counters_a_verdict_cannot_be_asked_for():
    assert "No PMU" in run(*ONE_TICK, "-b", "-c", "verdict", rig="zen4 --fault no-pmu", status=3).stderr


def test_the_column_is_listed_and_explained():
    assert re.search(r"verdict +yes", run("--list-columns", rig="zen2").stdout)
    assert "store-bound" in run("--explain", "verdict", rig="zen2").stdout


def test_a_lower_bound_for_load_stalls_is_kept_for_scripts_and_not_shown_to_people():
    rig = "zen2 --workload chase"
    row = json.loads(run(*ONE_TICK, "-C", "0", "-f", "json", rig=rig).stdout)
    assert row["stall_mem_pct"] == pytest.approx(4.6, abs=0.3) and "lower_bound" in row["marks"]["stall_mem_pct"]
    table = run(*ONE_TICK, "-C", "0", "-b", rig=rig).stdout
    assert "back%" in table and "mem%" not in table
    with Screen(rig=rig, size=(160, 30)) as screen:
        assert "mem%" not in screen.wait_for("back%", "~DRAM-bound")


@pytest.mark.parametrize("machine, workload, sentence", [
    ("zen2", "in-l3", r"CPU 1 stalls in \S*6[45]\.\d% of its cycles, and is ~L3-bound\."),
    ("neoverse-n1", "in-l3", r"CPU 1 stalls in \S*6[45]\.\d% of its cycles, and is ~L3-bound\."),
    ("alderlake", "random-stores", r"CPU 1 fetches "),
])
def test_the_finding_says_what_was_measured(machine, workload, sentence):
    with Screen("-d", "0.3", rig=f"{machine} --workload compute --on 1:{workload}") as screen:
        screen.wait_for(re.compile(sentence))
