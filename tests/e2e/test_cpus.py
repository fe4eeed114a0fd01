"""The built-in profiles, held against modelled machines whose true figures are known."""

import json
import subprocess
import sys

import pytest
from support import BUILD, RIG, SOURCE, Screen, compare, run, run_csv, ticks, unavailable

sys.path.insert(0, str(RIG))
import model  # noqa: E402
from workloads import WORKLOADS  # noqa: E402

QUICK = ("-d", "0.5", "-n", "2")


def last_tick(rig, columns, *args):
    return ticks(run_csv(*QUICK, "-c", columns, *args, rig=rig))[-1]


def assert_values(row, expected):
    shown = {name: float(row[name]) if row[name] else None for name in expected}
    assert shown == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("rig", sorted(path.stem for path in (RIG / "machines").glob("*.json")) + [
    *(f"{name} --workload server --by {scope}" for name in ("istanbul", "zen2", "zen4") for scope in ("l3", "all")),
    "alderlake --by core",
    "skylakex --by core",
    "istanbul --no-l3",
])
def test_values_match_the_model(rig):
    compare(f"{rig} --ticks 2")


def test_ivy_bridge_splits_stalls_by_intels_formulas():
    rate = WORKLOADS["chase"].mean  # on CPU 3
    share = 100 / rate("cycles")
    in_l3 = rate("l3_hit") / (rate("l3_hit") + 7 * rate("l3_miss"))
    expected = {
        "bound_l1_pct": (rate("stall_mem") - rate("stall_l1d")) * share,
        "bound_l2_pct": (rate("stall_l1d") - rate("stall_l2")) * share,
        "bound_l3_pct": in_l3 * rate("stall_l2") * share,
        "bound_dram_pct": (1 - in_l3) * rate("stall_l2") * share,
        "bound_store_pct": rate("stall_store") * share,
    }
    assert_values(last_tick("ivybridge", ",".join(expected))["3"], expected)


@pytest.mark.parametrize("rig, accesses, all_misses", [
    ("skylakex --hidden 2", ["loads"], ["llc_request_miss"]),
    ("zen4 --hidden 4", ["loads", "stores"], ["llc_request_miss"]),
])
def test_two_counters_answer_how_often_ram_is_reached(rig, accesses, all_misses):
    rate = WORKLOADS["server"].mean
    expected = {
        "ram_pct": 100 * rate("l3_miss") / sum(map(rate, accesses)),
        "ram_all_pct": 100 * sum(map(rate, all_misses)) / (rate("loads") + rate("stores")),
    }
    rows = last_tick(f"{rig} --workload server", "ram_pct,ram_all_pct,l2_miss_pct,stall_mem_pct", "-C", "0")
    assert_values(rows["0"], expected)


@pytest.mark.parametrize("machine", ["ivybridge", "zen4"])
def test_group_5_reveals_the_noisy_neighbour(machine):
    rows = last_tick(f"{machine} --workload server --on 2:stream", "l3_miss,l3_all_miss")
    neighbour, victims = rows.pop("2"), rows.values()
    assert float(neighbour["l3_miss"]) < min(float(row["l3_miss"]) for row in victims)
    assert float(neighbour["l3_all_miss"]) > 10 * max(float(row["l3_all_miss"]) for row in victims)


def test_family_10h_has_ram_traffic_only_for_a_whole_l3():
    rate = WORKLOADS["server"].mean
    expected = {"ram_all_pct": 100 * rate("llc_request_miss") / (rate("loads") + rate("stores")), "l3_miss": None}
    assert_values(last_tick("istanbul --workload server", "ram_all_pct,l3_miss", "--by", "l3")["1"], expected)
    assert "erratum 437" in run("-n", "1", "-d", "0.1", "-c", "ipc,l3_miss", rig="istanbul").stderr


def test_a_missing_l3_pmu_names_its_module():
    result = run("-n", "1", "-d", "0.1", "--by", "l3", "-c", "ipc,shared_l3_miss", rig="zen2 --no-uncore")
    assert "amd-uncore" in result.stderr


def test_an_event_that_arm_does_not_list_is_absent_and_not_zero():
    rows = run_csv("-n", "1", "-d", "0.1", "-c", "l2_miss,l3_access", rig="neoverse-n1 --without LL_CACHE_RD")
    assert float(rows[0]["l2_miss"]) > 0
    assert rows[0]["l3_access"] == ""


def changed_machine(folder, name, change):
    """The path of a copy of one of the rig's machines, which `change` has altered."""
    machine = model.load_machine(name)
    change(machine)
    (folder / "machine.json").write_text(json.dumps(machine))
    return str(folder / "machine.json")


def test_altra_counts_the_walks_and_remote_reads_that_it_does_not_list(tmp_path):
    def as_altra(machine):
        pmu = machine["pmus"][0]
        pmu["advertised"] = {event["name"].lower(): f"event={event['config']}" for event in pmu["events"]
                             if "type" not in event and int(event["config"], 16) < 0x30}

    rate = WORKLOADS["server"].mean
    expected = {"dtlb_walk": rate("dtlb_walk"), "dram_remote": rate("dram_remote"), "l3_access": None, "l3_miss": None}
    rig = f"{changed_machine(tmp_path, 'neoverse-n1', as_altra)} --workload server"
    assert_values(last_tick(rig, ",".join(expected), "-C", "0")["0"], expected)


@pytest.mark.parametrize("machine, with_prefetches", [("cobalt-100", True), ("unknown", True), ("neoverse-v3", False)])
def test_l3_misses_that_include_prefetches_say_so(machine, with_prefetches):
    line = run("-f", "json", "-n", "1", "-d", "0.1", "-C", "0", "-c", "l3_mpki", rig=machine).stdout
    assert '"proxy"' in line
    assert ('"prefetches"' in line) == with_prefetches


def test_neoverse_shows_its_reads_of_the_system_cache_as_all_traffic():
    rate = WORKLOADS["stream"].mean
    expected = {"l3_all": rate("llc_request"), "l3_all_miss": rate("llc_request_miss")}
    assert_values(last_tick("cobalt-100 --workload stream", ",".join(expected), "-C", "0")["0"], expected)


def test_neoverse_v3_tells_stalls_on_the_l2_from_those_beyond_it():
    rate = WORKLOADS["in-l2"].mean
    expected = {"bound_l2_pct": 100 * rate("stall_at_l2") / rate("cycles"), "bound_l3_pct": None,
                "bound_store_pct": 100 * rate("stall_store") / rate("cycles"), "bound_dram_pct": None}
    assert_values(last_tick("neoverse-v3 --workload in-l2", ",".join(expected), "-C", "0")["0"], expected)


def test_zen_4_shows_amds_share_of_back_end_stalls():
    row = last_tick("zen4 --workload compute", "stall_backend_pct", "-C", "0")["0"]
    assert_values(row, {"stall_backend_pct": 10})


def test_zen_4_does_not_call_a_chain_of_l1_hits_memory_bound():
    with Screen("-d", "0.2", "-C", "0", rig="zen4 --workload l1-chain", size=(160, 24)) as screen:
        screen.wait_for("~L1-bound")


def test_zen_2_has_no_hitm_since_it_takes_another_ccx_for_its_own_l3():
    rate = WORKLOADS["server"].mean
    expected = {"hitm": None, "hitm_remote": rate("cache_far")}
    assert_values(last_tick("zen2 --workload server", "hitm,hitm_remote", "-C", "0")["0"], expected)


def test_a_zen_with_one_ccx_has_no_hitm(tmp_path):
    def as_ryzen_7700x(machine):
        machine["pmus"][0]["cores"] = machine["cores_per_l3"]

    options = "-f", "csv", "-n", "1", "-d", "0.1", "-C", "0", "-c", "ipc,hitm"
    assert "all cores share one L3" in run(*options, rig=changed_machine(tmp_path, "zen4", as_ryzen_7700x)).stderr
    assert float(run_csv(*options, rig="zen4")[0]["hitm"]) > 0


def test_golden_cove_servers_count_every_line_that_is_handed_over():
    row = last_tick("emeraldrapids --workload in-l3", "hitm", "-C", "0")["0"]
    assert_values(row, {"hitm": WORKLOADS["in-l3"].mean("hitm")})


def test_skylake_puts_stalls_on_full_fill_buffers_down_to_dram():
    """By L2_Bound and DRAM_Bound in Intel's TMA sheet."""
    rate = WORKLOADS["full-buffers"].mean
    l2_hits = rate("l2_hit") * (1 + rate("fb_hit") / rate("l1_miss"))
    between = 100 * (rate("stall_l1d") - rate("stall_l2")) / rate("cycles")
    in_l2 = l2_hits / (l2_hits + rate("fb_full")) * between
    expected = {"bound_l2_pct": in_l2, "bound_dram_pct": 100 * rate("stall_l3") / rate("cycles") + between - in_l2}
    assert_values(last_tick("skylakex --workload full-buffers", ",".join(expected), "-C", "0")["0"], expected)


def test_an_unknown_cpu_says_so_and_how_to_add_a_profile():
    stderr = run("-n", "1", "-d", "0.1", rig="unknown").stderr
    assert "no profile" in stderr
    assert "misstop/profiles" in stderr


def test_the_table_of_cpus_is_current():
    tool, page = BUILD / "tests/tools/cpu_table", (SOURCE / "doc/cpus.md").read_text()
    if not tool.exists():
        unavailable("`make check` builds the tool that makes the table")
    fresh = subprocess.run([tool], input=page, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert page == fresh, "run `make update-cpus`"
