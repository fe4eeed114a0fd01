"""--explain, --list-columns and --list-events."""

import re
import shlex
import sys

import pytest
from support import RIG, require, run

sys.path.insert(0, str(RIG))
from workloads import WORKLOADS  # noqa: E402


def explain(profile, name):
    """The explanation, on one line."""
    return " ".join(run("--profile", profile, "--explain", name).stdout.split())


def verdicts(text):
    return dict(re.findall(r"^  (\w+) +((?:yes|no|some)[~*]*) ", text, re.M))


@pytest.mark.parametrize("profile, name, parts", [
    ("ivybridge", "l1d_miss_pct", [
        "share of L1D accesses that miss", "100 * l1d_miss / l1d_access", "MEM_LOAD_UOPS_RETIRED.L1_MISS: code 0x8d1",
        "stores, prefetches", "Fill-buffer hits", "perf stat -a -A -e '{r81d0,r8d1}'"]),
    ("ivybridge", "STALL_L2_PCT", ["CYCLE_ACTIVITY.STALLS_L2_PENDING: code 0x50005a3", "not CYCLES_ events"]),
    ("ivybridge", "bound_dram_pct", [
        "* (7 * MEM_LOAD_UOPS_RETIRED.LLC_MISS / (MEM_LOAD_UOPS_RETIRED.LLC_HIT + 7 * MEM_LOAD_UOPS_RETIRED.LLC_MISS))",
        "Estimate", "costs 7 L3 hits"]),
    ("ivybridge", "stall_l1d", ["code 0xc000ca3, counter 2"]),
    ("haswell", "l3_miss", ["Errata", "HSD25"]),
    ("nehalem", "l1d_hit", ["LOADS - (MEM_LOAD_RETIRED.L2_HIT + "]),
    ("sandybridge-ep", "l3_miss", ["Proxy *", "cpu/config=0x1b7,config1=0x3fffc20001/"]),
    ("zen4", "stall_l2_pct", ["Absent no AMD event ties stall cycles to a cache level"]),
    ("zen4", "l3_miss", ["code 0xdc43", "near_cache + dram_io_near"]),
    ("fam10h-revd", "l3_miss", ["erratum 437"]),
    ("zen4", "busy_pct", ["needs no counter"]),
    ("ivybridge", "cycle_activity:stalls_l2_pending", ["stall_l2_pct", "not CYCLES_ events", "-e r50005a3"]),
    ("ivybridge", "r8d1", ["MEM_LOAD_UOPS_RETIRED.L1_MISS", "Fill-buffer hits"]),
    ("skylake", "BR_MISP_RETIRED.ALL_BRANCHES", ["code 0xc5", "ispredicted", "no column"]),
    ("zen2", "cache-misses", ["L2 misses"]),
])
def test_an_explanation_shows_the_working(profile, name, parts):
    text = explain(profile, name)
    assert [part for part in parts if part not in text] == []


def test_a_note_that_both_terms_share_stands_once():
    assert explain("skylake", "l2_miss_pct").count("Retired loads only") == 1


def test_each_kind_of_core_is_explained():
    text = run("--explain", "l3_miss", rig="alderlake").stdout
    assert re.search(r"P-core.*cpu_core/config=0x20d1/.*E-core.*cpu_atom/config=0x80d1/", text, re.S)


@pytest.mark.parametrize("rig, column, quantities", [
    ("ivybridge", "l3_miss_pct", ["l2_miss", "l3_miss"]),
    ("zen4", "l2_miss_pct", ["l1_miss", "l2_miss"]),
])
def test_the_perf_command_counts_the_same_events(rig, column, quantities):
    require("perf", "linux-perf")
    command = re.search(r"perf (stat .*?sleep) 1", run("--explain", column, rig=rig).stdout.replace("\\\n", ""))[1]
    verb, *options = shlex.split(command)
    lines = run(verb, "-x,", *options, "0.3", program="perf", rig=f"{rig} --workload server").stderr.splitlines()
    counts = [float(line.split(",")[1]) for line in lines if line.startswith("CPU0,")]
    rates = [WORKLOADS["server"].mean(quantity) for quantity in quantities]
    assert len(counts) == 2
    assert counts[1] / counts[0] == pytest.approx(rates[1] / rates[0], rel=0.02)


@pytest.mark.parametrize("rig, command", [
    ("istanbul", "perf stat -C 0,6 -A -e r40000f7e1 sleep 1"),
    ("zen4", "perf stat -a -A -e amd_l3/config=0x104/ sleep 1"),  # perf goes by that PMU's cpumask
])
def test_the_perf_command_opens_a_shared_event_once_for_each_l3(rig, command):
    assert command in run("--explain", "shared_l3_miss", rig=rig).stdout


def test_a_profile_cannot_put_shell_syntax_or_escapes_in_an_explanation(tmp_path):
    path = tmp_path / "odd.ini"
    path.write_text("[profile]\ntitle = a\x1b[2Jb\nmatch = sparc variant=none\n"
                    "[events]\nA = 1 pmu=$(id)\n[quantities]\nshared_l3_miss = A\n")
    result = run("--profile", path, "--explain", "shared_l3_miss")
    assert "\x1b" not in result.stdout
    assert "-e __id_/config=0x1/" in result.stdout


@pytest.mark.parametrize("name, message", [
    ("l3_mis_pct", "did you mean 'l3_miss_pct'"),
    ("L1D.REPLACMENT", "did you mean 'L1D.REPLACEMENT'"),
])
def test_a_wrong_name_gets_the_nearest_column_or_event(name, message):
    assert message in run("--profile", "ivybridge", "--explain", name, status=2).stderr


def test_the_list_of_columns_says_what_is_missing_and_why():
    text = run("--profile", "zen2", "--list-columns").stdout
    expected = dict(ipc="yes", l2_miss="yes", l3_miss="yes*", stall_l2_pct="no", l3_all="yes~", page_faults="yes")
    assert expected.items() <= verdicts(text).items()
    assert re.search(r"stall_l2_pct +no +no AMD event", text)
    assert max(map(len, text.splitlines())) <= 80


def test_the_list_of_columns_names_the_kind_of_core_that_lacks_one():
    text = run("--list-columns", rig="alderlake").stdout
    assert verdicts(text)["l1d_fill"] == "some"
    assert "not on E cores: no Atom core counts L1D fills" in " ".join(text.split())


def test_events_are_searched_by_name_and_description():
    def listed(*word):
        return set(re.findall(r"^  (\S+)$", run("--profile", "ivybridge", "--list-events", *word).stdout, re.M))

    assert "CYCLE_ACTIVITY.STALLS_L2_PENDING" in listed("cycle_activity:stalls")
    assert listed("mispredicted") >= {"BR_MISP_RETIRED.ALL_BRANCHES", "branch-misses"}
    assert "L1D.REPLACEMENT" in listed() - listed("mispredicted")
    assert "no event" in run("--profile", "ivybridge", "--list-events", "xyzzy", status=2).stderr


@pytest.mark.parametrize("mode, column, verdict", [
    ("--user", "context_switches", "no"), ("--user", "migrations", "no"), ("--user", "page_faults", "yes"),
    ("--kernel", "context_switches", "yes"), ("--kernel", "shared_l3_miss", "no")])
def test_the_reports_know_what_one_mode_alone_cannot_count(mode, column, verdict):
    """Else they would offer a perf command that counts 0, or both modes."""
    assert verdicts(run(mode, "--list-columns", rig="zen4").stdout)[column] == verdict
    explanation = " ".join(run(mode, "--explain", column, rig="zen4").stdout.split())
    assert ("perf stat" in explanation, "mode alone" in explanation) == (verdict == "yes", verdict == "no")
