"""The built-in profiles, held against modelled machines whose true figures are known."""

import subprocess
import sys

import pytest
from support import BUILD, RIG, SOURCE, compare, run, run_csv, ticks, unavailable

sys.path.insert(0, str(RIG))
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
    ("zen4 --hidden 4", ["loads", "stores"], ["l3_miss", "l2_prefetch_from_dram"]),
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
