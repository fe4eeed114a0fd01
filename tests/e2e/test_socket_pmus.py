"""A user's profile that names a PMU of each socket, on machines with two sockets."""

import json
import re

import pytest
from support import RIG, parse_csv, run, run_csv, running, ticks, trigger, truth

TICK = ("-n", 1, "-d", "300ms")
PROFILE = """
[events]
reads = {code} pmu={pmu}

[column reads]
value = reads

[column reads_per_access]
value = reads
per = l1d_access
"""
FABRIC = dict(name="fabric", type=30, instances=2, events=[dict(config="0x10a", counts=["llc_request_miss"])])


@pytest.fixture
def add_on(config_home):
    def write(pmu="uncore_imc", code="0x304"):
        folder = config_home / "misstop" / "profiles"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "reads.ini").write_text(PROFILE.format(pmu=pmu, code=code))
    write()
    return write


def with_pmus(tmp_path, name, *pmus):
    machine = json.loads((RIG / "machines" / f"{name}.json").read_text())
    machine["uncore"] += pmus
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    return f"{tmp_path}/machine.json"


def true_lines(rig, column="dram_read_bytes", by="socket"):
    return {name: float(row[column]) / 64 for name, row in truth(f"{rig} --by {by} --columns {column}").items()}


def reads_of(rows):
    return {name: row["reads"] and float(row["reads"]) for name, row in ticks(rows)[-1].items()}


STEADY = " --workload in-l3 --on 17:chase --on 18:chase"


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
def test_the_instances_add_up_on_each_socket(add_on, mux):
    rig = "skylakex" + STEADY
    rows = run_csv("--by", "socket", "-c", "reads,reads_per_access,l1d_access", "--mux", mux, *TICK, rig=rig)
    assert reads_of(rows) == pytest.approx(true_lines(rig), rel=0.01)
    for row in rows:
        assert float(row["reads_per_access"]) == pytest.approx(float(row["reads"]) / float(row["l1d_access"]), rel=0.01)


def test_instances_that_are_numbered_across_sockets_count_beside_the_l3s(add_on):
    add_on("amd_umc", "0x10a")
    rig = "zen4 --sockets 2" + STEADY
    rows = run_csv("--by", "socket", "-c", "reads,shared_l3_miss", *TICK, rig=rig)
    assert reads_of(rows) == pytest.approx(true_lines(rig), rel=0.01)
    misses = {row["id"]: float(row["shared_l3_miss"]) for row in rows}
    assert misses == pytest.approx(true_lines(rig, "ram_fill_bytes"), rel=0.01)


def test_a_cpumask_with_a_cpu_of_each_l3_makes_the_l3_the_owner(add_on, tmp_path):
    add_on("fabric", "0x10a")
    rig = with_pmus(tmp_path, "zen4", FABRIC) + STEADY
    rows = run_csv("--by", "l3", "-c", "reads", *TICK, rig=rig)
    assert reads_of(rows) == pytest.approx(true_lines(rig, "ram_fill_bytes", by="l3"), rel=0.01)


@pytest.mark.parametrize("by", ["cpu", "l3", "node"])
def test_smaller_rows_have_a_reason(add_on, by):
    rig = "skylakex" + STEADY
    reads = reads_of(run_csv("--by", by, "-c", "reads", *TICK, rig=rig))
    assert set(reads.values()) == {""}
    result = run("-b", "--by", by, "-c", "reads", *TICK, rig=rig)
    assert "it belongs to a whole socket; see it with --by socket" in result.stdout + result.stderr


def test_the_sockets_add_up_to_the_whole_machine(add_on):
    rig = "skylakex" + STEADY
    (row,) = run_csv("--by", "all", "-c", "reads", *TICK, rig=rig)
    assert float(row["reads"]) == pytest.approx(sum(true_lines(rig).values()), rel=0.01)


def test_a_sum_that_lacks_an_instance_is_absent(add_on):
    add_on("amd_umc", "0x10a")
    rig = "zen4 --sockets 2 --refuse amd_umc_1 --refuse amd_umc_6"
    result = run("-f", "csv", "--by", "socket", "-c", "reads,ipc", *TICK, rig=rig)
    assert reads_of(parse_csv(result.stdout)) == {"0": "", "1": ""}
    assert "cannot open reads on CPU" in result.stderr


def test_one_failed_read_takes_away_that_socket_for_one_tick(add_on):
    rig = "skylakex" + STEADY
    rows = run_csv("--by", "socket", "-c", "reads", "-n", 2, "-d", "300ms", rig=rig + " --fail-read 4")
    first = {name: bool(row["reads"]) for name, row in ticks(rows)[0].items()}
    assert first == {"0": False, "1": True}
    assert reads_of(rows) == pytest.approx(true_lines(rig), rel=0.01)


def test_another_cpu_takes_over_when_the_one_that_counts_goes_offline(add_on, tmp_path):
    rig = f"skylakex --offline 16:@{tmp_path}/unplug" + STEADY
    with running("-f", "csv", "--by", "socket", "-c", "reads", "-d", "200ms", rig=rig) as process:
        header = process.stdout.readline()
        trigger(tmp_path / "unplug")
        values = []
        for line in process.stdout:
            row = parse_csv(header + line)[0]
            values += [row["reads"]] * (row["id"] == "1")
            if ("" in values and values[-1]) or len(values) > 100:
                break
    assert "" in values and float(values[-1]) == pytest.approx(true_lines("skylakex" + STEADY)["1"], rel=0.05)


@pytest.mark.parametrize("pmu, options, reason", [
    ("uncore_im", (), "the uncore_im PMU is missing"),
    ("amd_umc_0", (), "does not name one CPU of each L3 or of each socket"),
    ("uncore_imc", ("--user",), "cannot be counted in user mode alone"),
    ("uncore_imc", ("--", "true"), "a whole socket, whose counters cannot follow tasks"),
])
def test_what_cannot_be_counted_has_a_reason(add_on, pmu, options, reason):
    add_on(pmu)
    rig = "zen4 --sockets 2" if "amd" in pmu else "skylakex"
    result = run("-b", "-c", "reads,ipc", *TICK, *options, rig=rig)
    assert reason in " ".join((result.stdout + result.stderr).split())


def test_a_recording_replays_without_the_profile(add_on, config_home, tmp_path):
    options = ("--by", "socket", "-c", "reads,reads_per_access")
    live = run_csv(*options, *TICK, "--record", tmp_path / "tape", rig="skylakex" + STEADY)
    (config_home / "misstop" / "profiles" / "reads.ini").unlink()
    assert run_csv(*options, "--replay", tmp_path / "tape") == live
    assert reads_of(live) == pytest.approx(true_lines("skylakex" + STEADY), rel=0.01)


def test_prometheus_has_one_series_for_each_socket(add_on):
    add_on("amd_umc", "0x10a")
    rig = "zen4 --sockets 2"
    out = run("-f", "prometheus", "-c", "reads,shared_l3_miss,ipc", *TICK, rig=rig).stdout
    assert re.findall(r"(?m)^misstop_custom_total{(.*)}", out) == [f'quantity="reads",socket="{n}"' for n in (0, 1)]
    assert re.findall(r'(?m)^misstop_shared_l3_miss_total{l3="(.)"', out) == list("0123")


def test_the_doctor_sums_up_hundreds_of_pmus(tmp_path):
    many = [dict(name="uncore_cha", type=100, per="socket", instances=120, events=[])]
    many += [dict(name=f"vendor_box{n}", type=300 + n, per="socket", events=[]) for n in range(200)]
    report = run("--doctor", rig=with_pmus(tmp_path, "skylakex", *many), status=None).stdout
    entry = " ".join(re.search(r"(?ms)^ *PMUs +(.*?)^ {0,4}\S", report)[1].split())
    assert entry.count("uncore_cha") == entry.count("uncore_imc") == 1 and len(entry) < 400
