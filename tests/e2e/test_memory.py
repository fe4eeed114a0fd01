"""The group `memory`, the RAM meters and the finding, against the rig's truth."""

import json
import re

import pytest
from support import Screen, compare, parse_csv, run, run_csv, running, ticks, trigger, truth

SERVER = " --workload server"
TICK = ("-n", 1, "-d", "300ms")
DRAM = ("-c", "dram_read_bytes,dram_write_bytes,dram_bytes", "--by", "socket")


def true_bytes(rig):
    return {name: float(row["dram_bytes"]) for name, row in truth(rig + " --by socket --columns memory").items()}


@pytest.mark.parametrize("machine", [
    "skylakex", "icelakex", "emeraldrapids --sockets 2", "graniterapids", "graniterapids --old-uncore", "ivybridge",
    "alderlake", "meteorlake", "zen2 --sockets 2", "zen4 --sockets 2"])
def test_each_socket_shows_the_truth(machine):
    compare(machine + SERVER + " --by socket --columns memory")


@pytest.mark.parametrize("machine", ["ivybridge", "alderlake", "zen4"])
def test_each_cpu_shows_the_truth(machine):
    compare(machine + " --on 0:ram-chase --on 1:stream --columns memory")


@pytest.mark.parametrize("mode", [(), ("--user",)])
def test_a_chase_through_ram_has_one_miss_in_flight_for_its_true_time(mode):
    rig = "skylakex --workload ram-chase"
    true = truth(rig + " --columns memory")["0"]
    row = ticks(run_csv(*TICK, *mode, "-C", 0, "-c", "miss_latency_ns,misses_in_flight", rig=rig))[0]["0"]
    assert float(row["miss_latency_ns"]) == pytest.approx(float(true["miss_latency_ns"]), rel=0.02)
    assert float(row["misses_in_flight"]) == pytest.approx(1, abs=0.05)


def test_an_idle_cpu_has_no_latency():
    row = ticks(run_csv(*TICK, "-C", 5, "-g", "memory", rig="ivybridge"))[0]["5"]
    assert (row["miss_latency_cycles"], row["miss_latency_ns"], row["ram_fill_bytes"]) == ("", "", "0")


@pytest.mark.parametrize("fault", ["--refuse uncore_imc_3/1", "--starve uncore_imc_3/1"])
def test_a_socket_that_lacks_a_channel_has_no_sum(fault):
    rig = "skylakex" + SERVER
    rows = ticks(run_csv("-n", 1, "-d", "200ms", *DRAM, rig=f"{rig} {fault}"))[0]
    assert rows["1"]["dram_bytes"] == ""
    assert float(rows["0"]["dram_bytes"]) == pytest.approx(true_bytes(rig)["0"], rel=0.02)


@pytest.mark.parametrize("rig, options", [("", ("-C", "0-3")), (" --isolated 16", ())])
def test_a_machine_that_lacks_a_socket_has_no_sum(rig, options):
    rows = run_csv(*TICK, "-c", "busy_pct,dram_bytes", "--by", "all", *options, rig="skylakex" + SERVER + rig)
    assert [row["dram_bytes"] for row in rows] == [""]


def test_the_machine_has_no_sum_once_a_whole_socket_is_offline(tmp_path):
    rig = "skylakex" + SERVER + "".join(f" --offline {cpu}:@{tmp_path}/go" for cpu in [*range(16, 32), *range(48, 64)])
    with running("-f", "csv", "--by", "all", "-c", "busy_pct,dram_bytes", "-d", "100ms", rig=rig) as process:
        header = process.stdout.readline()
        trigger(tmp_path / "go")
        last = [process.stdout.readline() for _ in range(30)][-1]
    assert parse_csv(header + last)[0]["dram_bytes"] == ""


@pytest.mark.parametrize("machine", ["skylakex", "zen4"])
def test_no_tick_is_wrong_when_the_cpu_that_counts_goes_offline(machine):
    rig = machine + SERVER
    rows = run_csv("-n", 8, "-d", "200ms", *DRAM, rig=rig + " --offline 0:0.9")
    values = [float(row["dram_bytes"]) for row in rows if row["id"] == "0" and row["dram_bytes"]]
    assert len(values) >= 5 and values == pytest.approx([true_bytes(rig)["0"]] * len(values), rel=0.02)


@pytest.mark.parametrize("rig, options, reason", [
    ("skylakex --no-uncore", (), "load it with 'sudo modprobe intel-uncore'"),
    ("zen4 --no-uncore", (), "load it with 'sudo modprobe amd-uncore'"),
    ("emeraldrapids --guest ec2", (), "hypervisors do not offer it to guests"),
    ("neoverse-n1", (), "cannot count this machine's memory controllers"),
    ("skylakex", ("--user",), "cannot be counted in user mode alone"),
    ("skylakex", ("--", "true"), "cannot follow tasks"),
])
def test_bandwidth_that_cannot_be_counted_has_a_reason(rig, options, reason):
    assert reason in run("-b", *TICK, *DRAM, *options, rig=rig, status=3).stderr


@pytest.mark.parametrize("rig, line", [
    ("skylakex", r" counted busy_pct [^:]*dram_bytes ram_fill_bytes"),
    ("skylakex --no-uncore", r"not counted [^:]*dram_bytes: the uncore_imc PMU is missing")])
def test_the_doctor_tries_the_memory_controllers(rig, line):
    assert re.search(line, " ".join(run("--doctor", rig=rig).stdout.split()))


def test_a_recording_replays_with_the_same_values(tmp_path):
    options = ("-f", "json", "--by", "socket", "-g", "memory")
    live = run(*options, *TICK, "--record", tmp_path / "run", rig="zen4 --sockets 2" + SERVER).stdout
    assert run(*options, "--replay", tmp_path / "run").stdout == live
    assert all(row["dram_bytes"] > 0 and row["miss_latency_ns"] > 0 for row in map(json.loads, live.splitlines()))


def test_a_stored_profile_keeps_its_own_column_of_a_new_name(config_home):
    folder = config_home / "misstop/profiles"
    folder.mkdir(parents=True)
    (folder / "mine.ini").write_text("[column dram_bytes]\nvalue = cycles * 2\n")
    row = ticks(run_csv(*TICK, "-C", 0, "-c", "dram_bytes", rig="ivybridge"))[0]["0"]
    assert float(row["dram_bytes"]) == pytest.approx(2 * 2.5e9, rel=0.02)


def test_prometheus_keeps_cycles_and_seconds_apart():
    rig = "skylakex --workload ram-chase"
    true = truth(rig + " --columns memory")["0"]
    for column, unit, factor in [("miss_latency_cycles", "cycles", 1), ("miss_latency_ns", "seconds", 1e9)]:
        text = run("-f", "prometheus", *TICK, "-C", 0, "-c", column, rig=rig).stdout
        totals = {name: float(value) for name, value in re.findall(r"^misstop_miss_(\w+)_total\S+ (\S+)", text, re.M)}
        assert set(totals) == {f"wait_{unit}", "requests"}
        assert factor * totals[f"wait_{unit}"] / totals["requests"] == pytest.approx(float(true[column]), rel=0.02)


@pytest.mark.parametrize("machine", ["zen4", "emeraldrapids"])
def test_the_first_screen_names_the_stream(machine):
    with Screen("-d", 60, rig=f"{machine}{SERVER} --on 11:stream") as screen:
        found = re.search(r"CPU 11 streams ~([\d.]+) GB/s, \d+% of what L3#\d draws", screen.wait_for("\nall "))
        assert float(found[1]) == pytest.approx(9.6, rel=0.03)
        screen.keys("f")
        screen.wait_for("── CPU 11 ", "~streaming", "Who ran here")


def test_the_group_alone_tells_a_stream():
    with Screen("-g", "memory", rig="ivybridge --on 3:stream") as screen:
        screen.wait_for("CPU 3 streams")
        screen.keys("f")
        screen.wait_for("~streaming")


@pytest.mark.parametrize("machine", ["zen4", "emeraldrapids"])
def test_an_even_load_names_no_one(machine):
    with Screen("-d", 60, rig=machine + SERVER) as screen:
        text = screen.wait_for("\nall ")
        assert not re.search(r"CPU \d+[ ,](?!·)|streaming", text)
        screen.keys("f")
        screen.wait_for("No CPU stands out")


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_each_socket_has_a_meter(size):
    rig = "skylakex" + SERVER + " --on 1:stream"
    with Screen("-d", 60, rig=rig, size=size) as screen:
        text = screen.wait_for("\nall ", "highest seen")
    shown = {name: float(value) * 1e9 for name, value in re.findall(r"socket (\d) \S+ +([\d.]+) GB/s", text)}
    assert shown == pytest.approx(true_bytes(rig), rel=0.02)
    assert float(re.search(r"highest seen +([\d.]+)", text)[1]) * 1e9 == shown["0"]


def test_a_guest_has_no_meter_and_the_group_says_why():
    with Screen(rig="zen4 --guest kvm") as screen:
        assert " RAM " not in screen.wait_for("\nall ").splitlines()[2][:5]
        screen.keys("0")
        screen.wait_for("RAM  the amd_umc PMU is missing; hypervisors do not offer it to guests", "fill B/s")
