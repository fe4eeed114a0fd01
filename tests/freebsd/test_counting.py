"""The real program, with the real hwpmc source, on modelled FreeBSD machines."""

import platform
import statistics

import pytest

import model
import names
import support
from machines import UCP, Machine

FUNNEL = "ipc,l1d_access,l1d_miss,l2_miss,l3_miss,l3_miss_pct"
SHARED = ["shared_l3_access", "shared_l3_miss"]
on_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "i686"), reason="only the x86 build asks CPUID")


@pytest.fixture
def count(run):
    """Gives the median of each cell over three ticks, or None if it is always empty, and standard error."""
    def medians(machine, columns, *args, tick="0.5"):
        result = run(machine, "-f", "csv", "-d", tick, "-n", 3, "-c", columns, *args)
        ticks = support.ticks(support.parse_csv(result.stdout))
        assert len(ticks) == 3

        def median(row, column):
            values = [float(tick[row][column]) for tick in ticks if tick[row][column]]
            return statistics.median(values) if values else None

        return {row: {column: median(row, column) for column in columns.split(",")} for row in ticks[0]}, result.stderr

    return medians


def assert_true(shown, machine, scope="cpu", absent=()):
    truth = machine.truth(scope)
    estimated = [f"{role}_pct" for pmu in machine.silicon["pmus"] for role in pmu["estimated"]]
    expected = {(row, column): None if column in absent else truth[row][column]
                for row in truth for column in shown[row] if column in truth[row] and column not in estimated}
    assert any(expected.values()) and set(shown) == set(truth)
    assert {(row, column): shown[row][column] for row, column in expected} == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", ["zen2", "zen4", "istanbul", "ivybridge", "skylakex", "emeraldrapids", "neoverse-n1",
                                  pytest.param("alderlake", marks=on_x86)])
def test_every_metric_is_true(name, count):
    machine = Machine(name)
    assert_true(count(machine, ",".join(model.METRICS))[0], machine)


@pytest.mark.parametrize("name", ["zen2", "zen4"])
def test_each_l3_is_counted_once(name, count):
    machine = Machine(name)
    assert_true(count(machine, ",".join([*SHARED, "l3_miss"]), "--by", "l3", tick="0.2")[0], machine, "l3")


def test_busy_time(count):
    machine = Machine("zen4")
    shown, _ = count(machine, "busy_pct,steal_pct,ipc")
    true = [100 * cpu["busy"] for cpu in machine.cpus]
    assert [row["busy_pct"] for row in shown.values()] == pytest.approx(true, abs=5)
    assert {row["steal_pct"] for row in shown.values()} == {None}, "FreeBSD keeps none, and that is not 0"


def test_counters_that_are_never_stopped(count):
    machine = Machine("zen4")
    shown, _ = count(machine, "ipc,l2_miss,coverage_pct", "--mux", "none", tick="0.1")
    assert_true(shown, machine)
    assert shown["0"]["coverage_pct"] > 95


def test_a_long_tick_may_count_more_than_a_counter_holds(count):
    """Arm's counters have 32 bits, which instructions fill in about a second."""
    machine = Machine("neoverse-n1")
    machine.state["counts_overflows"] = True
    assert_true(count(machine, "ipc,l1d_access", tick="2")[0], machine)


def on_a_core_counter(event):
    event.update(of_l3=0, rows=0x3F, signal="0x76")


def with_no_slice_selected(event):
    event.update(config=hex(int(event["config"], 16) & 0xFFFF), signal="nothing")


@pytest.mark.parametrize("mistake", [on_a_core_counter, with_no_slice_selected])
def test_l3_events_that_libpmc_gets_wrong_are_absent(mistake, count):
    machine = Machine("zen4")
    for name, event in machine.state["table"].items():
        if name.startswith("l3_"):
            mistake(event)
    shown, said = count(machine, ",".join([*SHARED, "l3_miss"]), "--by", "l3", tick="0.2")
    assert_true(shown, machine, "l3", absent=SHARED)
    assert "shared_l3_miss" in said


def test_a_guest_leaves_the_l3_counters_alone(count):
    machine = Machine("zen4")
    machine.state["sysctl"]["kern.vm_guest"] = "bhyve"
    shown, _ = count(machine, ",".join([*SHARED, "l3_miss"]), "--by", "l3", tick="0.2")
    assert_true(shown, machine, "l3", absent=SHARED)


@pytest.mark.parametrize("replacement", [None, "mem_load_retired.l2_miss"], ids=["missing", "another code"])
def test_a_name_that_this_libpmc_lacks_or_miscodes(replacement, count):
    machine = Machine("skylakex")
    table = machine.state["table"]
    del table["mem_load_retired.l3_miss"]
    if replacement:
        table["mem_load_retired.l3_miss"] = table[replacement]
    shown, said = count(machine, FUNNEL, tick="0.2")
    assert_true(shown, machine, absent=["l3_miss", "l3_miss_pct"])
    assert "MEM_LOAD_RETIRED.L3_MISS" in said and ("something else" if replacement else "has no event") in said


def test_a_quantity_without_a_name_gives_its_reason(count):
    shown, said = count(Machine("istanbul"), "ipc,l2_all,context_switches", tick="0.1")
    assert (shown["0"]["l2_all"], shown["0"]["context_switches"]) == (None, None)
    assert "lack some of its unit masks" in said and "context_switches" in said


@pytest.mark.parametrize("name, held, cpus", [
    ("zen4", range(2), None), ("istanbul", range(2), [0, 1, 2, 3, 4, 5]), ("emeraldrapids", range(3), None)])
def test_works_with_the_counters_that_are_left(name, held, cpus, count):
    machine = Machine(name)
    machine.hold(held, cpus)
    assert_true(count(machine, "ipc,l1d_access,l1d_miss,l2_miss")[0], machine)


def test_a_cpu_whose_counters_are_all_held_is_empty(count):
    machine = Machine("zen4")
    machine.hold(range(6), [3])
    shown, _ = count(machine, FUNNEL, tick="0.2")
    assert set(shown["3"].values()) == {None}
    assert shown["2"]["l3_miss"] == pytest.approx(machine.truth()["2"]["l3_miss"], rel=0.01)


def test_a_driver_that_ignores_the_k8_names_shows_no_zeros(run):
    machine = Machine("istanbul")
    for event in machine.state["legacy"].values():
        event["signal"] = "nothing"
    result = run(machine, "-f", "csv", "-n", 2, "-c", "ipc,l1d_access,l2_miss", "-C", "0", status=None)
    assert result.returncode in (0, 3) and "count" in result.stderr
    assert not [row for row in support.parse_csv(result.stdout) if row["l1d_access"] or row["l2_miss"]]


@on_x86
def test_a_hybrid_core_that_cannot_be_asked_gets_only_architectural_events(count):
    machine = Machine("alderlake")
    machine.cpus[3]["forbidden"] = 1
    shown, _ = count(machine, "ipc,l1d_miss", tick="0.2")
    truth = machine.truth()
    assert shown["3"] == pytest.approx(dict(ipc=truth["3"]["ipc"], l1d_miss=None), rel=0.01)
    assert shown["2"]["l1d_miss"] == pytest.approx(truth["2"]["l1d_miss"], rel=0.01)


def test_the_users_own_events(count):
    machine = Machine("emeraldrapids")
    machine.state["table"]["unc_clock.socket"] = {"class": UCP, "config": "0xff", "signal": "0x3c", "rows": 1}
    shown, said = count(machine, "ipc,own,uncore,unknown", "-e", "own=mem_load_retired.l1_miss",
                        "-e", "uncore=unc_clock.socket", "-e", "unknown=no_such.event", tick="0.2")
    true = machine.truth()["1"]
    assert shown["1"] == pytest.approx(
        dict(ipc=true["ipc"], own=true["l1d_miss"], uncore=None, unknown=None), rel=0.01)
    assert "no_such.event" in said


@pytest.mark.parametrize("args, named", [
    (["--user"], "--user"), (["--kernel"], "--kernel"), (["-p", "1"], "--pid"), (["-G", "/"], "cgroup"),
    (["--by", "process"], "process"), (["--by", "thread"], "thread"), (["--by", "cgroup"], "cgroup"),
    (["--", "touch", "ran"], "command")])
def test_what_hwpmc_cannot_do_is_refused_by_name(args, named, run, tmp_path):
    result = run(Machine("zen4"), "-b", "-n", 1, *args, status=3, cwd=tmp_path)
    assert named in result.stderr and not result.stdout
    assert not (tmp_path / "ran").exists()


def test_the_screen(freebsd_program, tmp_path):
    machine = Machine("zen4")
    with support.Screen(program=freebsd_program, env=machine.environment(tmp_path), size=(120, 30)) as screen:
        screen.wait_for(lambda text: "7950X" in text and "2.80" in text)  # the model, and the IPC of CPU 0
        screen.keys("4", "5", "q")
        assert screen.wait_exit() == 0


def test_every_profile_loads_with_its_names(run):
    machine = Machine("istanbul")
    for profile in names.TABLES:
        result = run(machine, "--profile", profile, "-b", "-n", 1, "-c", "page_faults", status=3)
        assert "libpmc has no name for page-faults" in result.stderr, profile
