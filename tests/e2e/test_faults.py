"""Every known way for counters to lie: each value is right, or empty with a reason."""

import contextlib
import csv
import datetime
import itertools
import math
import os
import re
import signal
import time

import pytest
from support import PATIENCE, descriptor_limit, parse_csv, run, run_csv, running, ticks, trigger, truth, unavailable

COLUMNS = "ipc l1d_access l1d_miss l1d_miss_pct l2_miss l2_miss_pct l3_miss l3_miss_pct stall_mem_pct".split()
ASKED = ["-c", ",".join([*COLUMNS, "coverage_pct"])]
LAPTOP = "ivybridge --workload server"
MUXES = pytest.mark.parametrize("mux", ["kernel", "sampler"])


def assert_right_or_empty(tick, true):
    for cpu, row in tick.items():
        for column in COLUMNS:
            if row[column]:
                assert float(row[column]) == pytest.approx(float(true[cpu][column]), rel=0.02), (cpu, column, row)


def full(row):
    return all(row[column] for column in COLUMNS)


def empty(row):
    return not any(row[column] for column in COLUMNS)


def all_full(tick):
    return all(map(full, tick.values()))


class Monitor:
    """Reads a run tick by tick, and fails on any value that is neither right nor empty."""

    def __init__(self, process, true, cpus):
        self.process, self.true, self.cpus = process, true, cpus
        self.rows = csv.DictReader(process.stdout)

    def tick(self):
        tick = {row["id"]: row for row in itertools.islice(self.rows, len(self.cpus))}
        assert list(tick) == self.cpus, self.process.stderr.read() if self.process.poll() is not None else tick
        assert_right_or_empty(tick, self.true)
        return tick

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(tick := self.tick()):
            assert time.monotonic() < deadline, tick
        return tick

    def stop(self):
        """Returns what it said on standard error."""
        self.process.stdout.close()
        self.process.wait(PATIENCE)
        return self.process.stderr.read()


@contextlib.contextmanager
def monitor(rig, *args, cpus=None):
    true = truth(rig)
    chosen = ["-C", ",".join(cpus)] if cpus else []
    with running("-f", "csv", "-d", "0.2", *ASKED, *chosen, *args, rig=rig) as process:
        yield Monitor(process, true, cpus or list(true))


def short_run(rig, *args, status=0, count=3, **options):
    """The ticks of a run whose values are right or empty, and its standard error."""
    result = run("-f", "csv", "-d", "0.2", "-n", count, *ASKED, *args, rig=rig, status=status, **options)
    seen, true = ticks(parse_csv(result.stdout)), truth(rig)
    for tick in seen:
        assert_right_or_empty(tick, true)
    return seen, result.stderr


def coverage(tick):
    return min(float(row["coverage_pct"] or 0) for row in tick.values())


@MUXES
@pytest.mark.parametrize("rig", ["skylakex --hidden 2", "zen4 --hidden 3", "ivybridge --watchdog --hidden 1"])
def test_counters_held_from_the_start(rig, mux):
    with monitor(f"{rig} --workload server", "--mux", mux, cpus=["0", "3"]) as watched:
        watched.until(all_full)


@MUXES
def test_counters_held_for_a_while(tmp_path, mux):
    def in_two_groups(tick):
        """With room to spare, so that a tick which a pause has spoilt does not become the yardstick."""
        return all_full(tick) and coverage(tick) > 40

    rig = f"skylakex --workload server --hidden 2:@{tmp_path}/taken:@{tmp_path}/freed"
    with monitor(rig, "--mux", mux, cpus=["0", "3"]) as watched:
        before = coverage(watched.until(in_two_groups))
        trigger(tmp_path / "taken")
        watched.until(lambda tick: all_full(tick) and coverage(tick) < 0.7 * before)
        trigger(tmp_path / "freed")
        watched.until(lambda tick: all_full(tick) and coverage(tick) > 0.85 * before)


def test_every_counter_held_for_a_while(tmp_path):
    with monitor(f"{LAPTOP} --hidden 4:@{tmp_path}/taken:@{tmp_path}/freed") as watched:
        watched.until(all_full)
        trigger(tmp_path / "taken")
        watched.until(lambda tick: not any(row["l3_miss"] for row in tick.values()))
        trigger(tmp_path / "freed")
        watched.until(all_full)


@pytest.mark.parametrize("delay", ["0.05", "0.5"])
def test_counters_that_stay_at_zero_are_empty(delay):
    result = run("-f", "csv", "-d", delay, "-n", 3, *ASKED, rig=f"{LAPTOP} --fault zero", status=None)
    assert result.returncode in (0, 3) and all(map(empty, parse_csv(result.stdout)))
    assert re.search(r"counts? nothing|stay at 0", result.stderr)


def test_loads_that_stay_at_zero_empty_only_their_own_columns():
    seen, said = short_run(f"{LAPTOP} --without MEM_UOPS_RETIRED.ALL_LOADS")
    assert all(row["l3_miss"] and not row["l1d_access"] and not row["l1d_miss_pct"] for row in seen[-1].values())
    assert "l1d_access" in said


def test_a_rare_event_at_zero_is_zero():
    rows = run_csv("-d", "0.2", "-n", 1, "-c", "hitm,l3_miss", rig=f"{LAPTOP} --miscount hitm:0")
    assert rows and all(float(row["hitm"]) == 0 < float(row["l3_miss"]) for row in rows)


def test_an_idle_cpu_is_not_taken_for_dead():
    idle = ticks(run_csv("-d", "0.2", "-n", 2, *ASKED, rig="ivybridge"))[-1]["5"]
    assert float(idle["l1d_access"]) == 0 and idle["l1d_miss_pct"] == ""


def logged(log, word):
    return set(re.findall(rf"^{word} cpu=(\d+)", log.read_text(), re.MULTILINE))


def test_isolated_cpus_are_left_alone(tmp_path):
    seen, said = short_run(f"{LAPTOP} --isolated 0,7 --nohz-full 5 --log {tmp_path}/log")
    assert {cpu for cpu, row in seen[-1].items() if empty(row)} == {"0", "5", "7"}
    assert "isolated" in said and "-C" in said
    assert logged(tmp_path / "log", "watching") == logged(tmp_path / "log", "bound") == set("12346")


def test_an_isolated_cpu_is_counted_when_named(tmp_path):
    seen, _ = short_run(f"{LAPTOP} --isolated 6-7 --log {tmp_path}/log", "-C", "1,7")
    assert list(seen[-1]) == ["1", "7"] and all_full(seen[-1])
    assert logged(tmp_path / "log", "watching") == {"1", "7"} and not logged(tmp_path / "log", "bound") & {"6", "7"}


def test_an_arm_event_that_is_not_advertised_is_empty():
    result = run("-f", "csv", "-d", "0.2", "-n", 1, "-C", "0", "-c", "l1d_miss,l3_miss",
                 rig="neoverse-n1 --workload server --without LL_CACHE_MISS_RD")
    (row,) = parse_csv(result.stdout)
    assert row["l3_miss"] == "" and float(row["l1d_miss"]) > 0 and "l3_miss" in result.stderr


@MUXES
def test_a_cpu_goes_offline_and_returns(tmp_path, mux):
    with monitor(f"{LAPTOP} --offline 3:@{tmp_path}/away:@{tmp_path}/back", "--mux", mux) as watched:
        watched.until(all_full)
        trigger(tmp_path / "away")
        watched.until(lambda tick: empty(tick["3"]))
        tick = watched.until(lambda tick: all(full(row) for cpu, row in tick.items() if cpu != "3"))
        assert empty(tick["3"])
        trigger(tmp_path / "back")
        watched.until(all_full)


def test_a_cpu_that_starts_offline_is_counted_once_it_comes(tmp_path):
    with monitor(f"{LAPTOP} --offline 0:0:@{tmp_path}/back") as watched:
        assert empty(watched.until(lambda tick: full(tick["1"]))["0"])
        trigger(tmp_path / "back")
        watched.until(all_full)


def seconds(tick):
    return datetime.datetime.fromisoformat(tick["0"]["time"].replace("Z", "+00:00")).timestamp()


def after(watched, moment):
    """The first tick that began after this time."""
    watched.until(lambda tick: seconds(tick) > moment)
    return watched.tick()


@MUXES
@pytest.mark.parametrize("fault", ["suspend", "fall", "leap"])
def test_totals_that_freeze_fall_or_near_the_top_give_no_spike(tmp_path, fault, mux):
    with monitor(f"{LAPTOP} --{fault} @{tmp_path}/now", "--mux", mux) as watched:
        watched.until(all_full)
        for _ in range(9 if fault == "fall" else 0):  # until half of a total is far more than it gains in a tick
            watched.tick()
        trigger(tmp_path / "now")
        after(watched, time.time())
        watched.until(all_full)


@MUXES
def test_sigstop_gives_no_burst_of_ticks(mux):
    with monitor(LAPTOP, "--mux", mux) as watched:
        watched.until(all_full)
        watched.process.send_signal(signal.SIGSTOP)
        os.waitpid(watched.process.pid, os.WUNTRACED)
        time.sleep(1.2)  # the fault itself: six ticks' worth
        resumed = time.time()
        watched.process.send_signal(signal.SIGCONT)
        first = watched.until(lambda tick: seconds(tick) >= resumed - 0.001)
        later = [watched.tick() for _ in range(3)]
        assert seconds(later[-1]) - seconds(first) > 0.35
        watched.until(all_full)


@pytest.mark.parametrize("layout, cpus", [("--numbers 0-3,8-10,70", "0 1 2 3 8 9 10 70"),
                                          ("--cpuset 2-3", "0 1 2 3 4 5 6 7")])
def test_rows_have_the_systems_numbers(layout, cpus):
    seen, _ = short_run(f"{LAPTOP} {layout}", count=2)
    assert list(seen[-1]) == cpus.split() and all_full(seen[-1])


def test_naming_a_missing_cpu_is_an_error():
    said = run("-b", "-C", "3-5", rig="ivybridge --numbers 0-3,8-11", status=2).stderr
    assert re.search(r"\b4\b", said) and "0-3,8-11" in said


def test_a_soft_descriptor_limit_is_raised():
    seen, _ = short_run(LAPTOP, count=2, preexec_fn=descriptor_limit(64, 1024))
    assert all_full(seen[-1])


def test_a_hard_descriptor_limit_says_how_many_would_do():
    _, said = short_run(LAPTOP, status=None, preexec_fn=descriptor_limit(40, 40))
    needed = int(re.search(r"ulimit -\w*n (\d+)", said).group(1))
    seen, _ = short_run(LAPTOP, count=2, preexec_fn=descriptor_limit(40, needed))
    assert all_full(seen[-1]) and needed < 1024


@pytest.mark.parametrize("fault", ["--short-read 150-170", "--fail-read 150-170", "--fail-read 1-3"])
def test_bad_reads_are_empty_and_then_forgotten(fault):
    with monitor(f"{LAPTOP} {fault}") as watched:
        for _ in range(6):
            watched.tick()
        watched.until(all_full)


def test_reads_that_keep_failing_name_the_cpu_event_and_cause():
    seen, said = short_run(f"{LAPTOP} --fail-read 100-", status=None, count=5)
    assert all(map(empty, seen[-1].values()))
    assert re.search(r"CPU \d", said) and re.search(r"[A-Z_]+\.[A-Z_]+", said) and "Input/output error" in said


def test_a_running_time_of_zero_is_empty():
    """Without multiplexing, the groups that do not fit never run."""
    seen, said = short_run(LAPTOP, "--mux", "none", count=2)
    assert not any(full(row) or empty(row) for row in seen[-1].values()) and said


def test_more_misses_than_accesses_is_marked():
    arguments = ["-d", "0.2", "-n", 1, "-c", "l3_miss_pct,l3_hit,l3_hit_pct,l2_miss_pct"]
    rig = "skylakex --workload server --miscount l3_miss:50"
    assert re.search(r"! ?\d", run("-b", "-C", "0", *arguments, rig=rig).stdout)
    (row,) = run_csv("-C", "0", *arguments, rig=rig)
    assert all(0 <= float(row[column] or 0) < math.inf for column in ("l3_miss_pct", "l3_hit", "l3_hit_pct"))


@pytest.mark.parametrize("place, cause", [(0, "EIO"), (0.1, "EBUSY"), (0.3, "ENOMEM"), (0.6, "EINVAL"), (1, "EIO")])
def test_any_one_open_may_fail(tmp_path, place, cause):
    short_run(f"{LAPTOP} --log {tmp_path}/log", "-d", "0.05", count=1)
    attempts = int(re.search(r"attempts (\d+)", (tmp_path / "log").read_text()).group(1))
    with monitor(f"{LAPTOP} --fail-open {1 + round(place * (attempts - 1))}:{cause}") as watched:
        first = watched.tick()
        watched.until(all_full)
        said = watched.stop()
    assert all_full(first) or re.search(r"CPU \d.*[A-Z_]+\.[A-Z_]+|[A-Z_]+\.[A-Z_]+.*CPU \d", said), said


@pytest.fixture(scope="module", params=["fr_FR", "de_DE"])
def comma_locale(request, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("locale"), f"{request.param}.ISO-8859-1"
    if not os.path.exists(f"/usr/share/i18n/locales/{request.param}"):
        unavailable("needs the sources of locales: install locales")
    run("-i", request.param, "-f", "ISO-8859-1", folder / name, program="localedef")
    env = dict(LOCPATH=folder, LC_ALL=name)
    assert run("decimal_point", program="locale", env=env).stdout == ",\n"
    return env


@pytest.mark.parametrize("delay", ["0,25", "0.25"])
def test_a_locale_with_a_decimal_comma_changes_nothing(comma_locale, delay):
    seen, _ = short_run(LAPTOP, "-d", delay, env=comma_locale)
    assert all_full(seen[-1]) and all(None not in row for row in seen[-1].values())
    assert seconds(seen[-1]) - seconds(seen[0]) > 0.2
