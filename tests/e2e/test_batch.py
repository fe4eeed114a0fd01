"""Batch mode on modelled machines: what each option does to the rows, the columns and the numbers."""

import datetime
import json
import re

import pytest
from support import compare, parse_csv, run, run_csv, ticks, truth

ONCE = ("-d", "0.1", "-n", "1")
LAPTOP = "ivybridge"
STEADY = "ivybridge --workload server"
ALWAYS = ["busy_pct", "steal_pct", "ipc", "coverage_pct"]
MACHINES = ["ivybridge", "skylakex", "emeraldrapids", "zen4"]


def columns_of(rows):
    assert list(rows[0])[:3] == ["time", "scope", "id"]
    return list(rows[0])[3:]


def ids_of(rows):
    return [int(row["id"]) for row in rows]


# test_cpus.py has every machine with the default, --mux kernel, and no watchdog.
@pytest.mark.parametrize("mux, watchdog", [("sampler", ""), ("sampler", "--watchdog"), ("kernel", "--watchdog")])
@pytest.mark.parametrize("machine", MACHINES)
def test_values_match_the_model(machine, mux, watchdog):
    compare(f"{machine} {watchdog} --ticks 2", "--mux", mux)


@pytest.mark.threaded
def test_each_tick_has_every_cpu_and_no_tick_comes_early():
    started = datetime.datetime.now(datetime.timezone.utc)
    seen = ticks(run_csv("-n", 4, "-d", "250ms", "-c", "ipc", rig=LAPTOP, env={"TZ": "XYZ-5"}))
    ended = datetime.datetime.now(datetime.timezone.utc)
    assert [list(tick) for tick in seen] == [list("01234567")] * 4
    for number, tick in enumerate(seen, 1):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", tick["0"]["time"])
        at = datetime.datetime.fromisoformat(tick["0"]["time"].replace("Z", "+00:00"))
        assert started + number * datetime.timedelta(milliseconds=249) <= at <= ended


def test_a_tick_lasts_a_second_unless_told_otherwise():
    assert float(re.search(r"Z +([\d.]+) s", run("--demo", "-n", 1, "-c", "ipc").stdout)[1]) >= 1


def test_an_idle_cpu_has_rates_of_0_and_no_ratios():
    (row,) = run_csv(*ONCE, "-C", 5, "-c", "l3_miss,l3_miss_pct,ipc", rig=LAPTOP)
    assert (row["l3_miss"], row["l3_miss_pct"], row["ipc"]) == ("0", "", "")


def test_named_columns_come_in_their_order_once_and_switch_their_groups_on():
    rows = run_csv(*ONCE, "-c", "Page_Faults,dtlb_walk,IPC,dtlb_walk", rig=STEADY)
    assert columns_of(rows) == ["page_faults", "dtlb_walk", "ipc"]
    assert all(float(row[column]) > 0 for row in rows for column in columns_of(rows))


@pytest.mark.parametrize("groups, prefixes", [
    (None, {"l1d", "l2", "l3", "ram", "stall"}),
    ("L2,tlb", {"l2", "dtlb"}),
    ("8", {"context", "migrations", "page"}),
    ("none", set()),
])
def test_groups_choose_the_columns(groups, prefixes):
    columns = columns_of(run_csv(*ONCE, "-C", 0, *(["-g", groups] if groups else []), rig=STEADY))
    assert columns[:4] == ALWAYS
    assert {column.split("_")[0] for column in columns[4:]} == prefixes


def test_fewer_groups_have_more_coverage():
    (few,), (many,) = (run_csv(*ONCE, "-C", 0, "-g", groups, rig=STEADY) for groups in ("l1d", "1,2,3,4"))
    assert float(few["coverage_pct"]) == 100 and float(many["coverage_pct"]) < 60


def test_a_sort_puts_the_highest_first_and_no_value_last_though_its_column_is_not_printed():
    true = {int(cpu): row["l3_miss_pct"] for cpu, row in truth(LAPTOP).items() if int(cpu) < 6}
    expected = sorted(true, key=lambda cpu: -float(true[cpu] or -1))
    assert (expected[0], expected[-1]) == (3, 5)
    assert ids_of(run_csv(*ONCE, "-C", "0-5", "-s", "L3_miss_pct", "-c", "ipc", rig=LAPTOP)) == expected


def test_only_the_named_cpus_are_opened_shown_and_added_up(tmp_path):
    rig = f"{LAPTOP} --log {tmp_path}/log"
    assert ids_of(run_csv(*ONCE, "-C", "7,0-3:3", "-c", "l2_miss", rig=rig)) == [0, 3, 7]
    assert set(re.findall(r"watching cpu=(\d+)", (tmp_path / "log").read_text())) == {"0", "3", "7"}
    (row,) = run_csv(*ONCE, "-C", "1,3", "-c", "l2_miss", "--by", "all", rig=LAPTOP)
    true = truth(LAPTOP)
    assert float(row["l2_miss"]) == pytest.approx(float(true["1"]["l2_miss"]) + float(true["3"]["l2_miss"]), rel=0.02)


@pytest.mark.parametrize("scope, count", [("CPU", 8), ("core", 4), ("l3", 1), ("node", 1), ("socket", 1), ("all", 1)])
def test_rows_of_any_kind_add_up_to_the_machine(scope, count):
    rows = run_csv(*ONCE, "--by", scope, "-c", "l2_miss", rig=STEADY)
    assert ids_of(rows) == list(range(count)) and {row["scope"] for row in rows} == {scope.lower()}
    whole = sum(float(row["l2_miss"]) for row in truth(STEADY).values())
    assert sum(float(row["l2_miss"]) for row in rows) == pytest.approx(whole, rel=0.02)


@pytest.mark.parametrize("option, share", [("--user", 0.9), ("--kernel", 0.1)])  # as the rig's README has them
def test_one_mode_alone(option, share):
    (row,) = run_csv(*ONCE, "-C", 0, "-c", "l1d_access", option, rig=STEADY)
    assert float(row["l1d_access"]) == pytest.approx(share * float(truth(STEADY)["0"]["l1d_access"]), rel=0.02)


def test_without_turns_coverage_is_full_and_the_rest_is_explained():
    result = run(*ONCE, "-f", "csv", "-C", 0, "--mux", "none", rig=STEADY)
    (row,), true = parse_csv(result.stdout), truth(STEADY)["0"]
    comparable = [column for column in columns_of([row]) if true.get(column)]
    counted = {column: float(row[column]) for column in comparable if row[column]}
    assert float(row["coverage_pct"]) == 100
    assert counted and counted == pytest.approx({column: float(true[column]) for column in counted}, rel=0.02)
    assert len(counted) < len(comparable) and "--mux none" in result.stderr


def test_an_output_file_takes_the_place_of_standard_output(tmp_path):
    (tmp_path / "out").write_text("old\n" * 1000)
    assert run(*ONCE, "-f", "csv", "-c", "ipc", "-o", tmp_path / "out", rig=LAPTOP).stdout == ""
    assert ids_of(parse_csv((tmp_path / "out").read_text())) == list(range(8))


def test_the_demo_says_so_and_a_measurement_does_not():
    demo, measured = run(*ONCE, "--demo"), run(*ONCE, "-c", "ipc", rig=LAPTOP)
    assert "demo" in demo.stdout and "not from a real machine" in demo.stderr
    assert "demo" not in measured.stdout.lower() and measured.stderr == ""


@pytest.mark.parametrize("fault", ["no-pmu", "paranoid"])
def test_without_counters_nothing_is_made_up(fault):
    result = run(*ONCE, rig=f"{LAPTOP} --fault {fault}", status=3)
    assert result.stdout == "" and "--demo" in result.stderr


def test_the_config_file_counts_only_if_it_is_named_and_options_win(config_home):
    config = config_home / "misstop/misstop.ini"
    config.parent.mkdir()
    config.write_text("by = all\ncolumns = l2_miss\n")
    plain = run_csv(*ONCE, "--demo")
    assert plain[0]["scope"] == "cpu" and columns_of(plain)[:4] == ALWAYS
    named = run_csv(*ONCE, "--demo", "--config", config)
    assert named[0]["scope"] == "all" and columns_of(named) == ["l2_miss"]
    overridden = run_csv(*ONCE, "--demo", "--config", config, "-g", "none")
    assert overridden[0]["scope"] == "all" and columns_of(overridden) == ALWAYS

    config.write_text("\ncolumns = l2_mis\n")
    assert "unknown column" not in run(*ONCE, "--demo").stderr
    assert "misstop.ini:2: unknown column" in run(*ONCE, "--demo", "--config", config).stderr


def test_a_hybrid_machines_rows_show_their_kind_of_core():
    args = ("-n", 1, "-d", "50ms", "-C", "0,8", "-c", "ipc")
    assert [line.split()[-1] for line in run(*args, rig="alderlake").stdout.splitlines()[-2:]] == ["P", "E"]
    objects = map(json.loads, run(*args, "-f", "json", rig="alderlake").stdout.splitlines())
    assert [row["kind"] for row in objects] == ["P", "E"]
