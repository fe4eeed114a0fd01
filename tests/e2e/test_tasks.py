"""-p, -G and rows of tasks, on the real kernel with software events."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from faulting import faulter, rate_of, require_own_tasks, require_whole_machine
from support import descriptor_limit, parse_csv, run, run_csv, running, ticks, truth, wait_until

BRIEFLY = ("-d", 0.3, "-n", 5, "-c", "page_faults,busy_pct")


def near(rate):
    return pytest.approx(rate, rel=0.05)


@contextlib.contextmanager
def cgroup_of(process):
    """Moves the process into a new cgroup, and yields that cgroup's folder and its path in the hierarchy."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    own = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots = own or [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    folder = Path(roots[0] if roots else "/nonexistent", f"misstop-test-{process.pid}")
    try:
        folder.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup here: {error}")
    try:
        (folder / "cgroup.procs").write_text(str(process.pid))
        yield folder, f"/{folder.name}"
    finally:
        process.kill()
        process.wait()
        folder.rmdir()


@pytest.mark.alone
def test_a_pinned_process_shows_its_page_faults_on_its_cpu():
    require_whole_machine()
    cpu = max(os.sched_getaffinity(0))
    with faulter(30000, cpu=cpu):
        rows = run_csv(*BRIEFLY)
    assert rate_of(rows, cpu) == near(30000)
    assert all(rate_of(rows, other) < 3000 for other in os.sched_getaffinity(0) - {cpu})


@pytest.mark.alone
@pytest.mark.parametrize("how", ["-p", "--by process", "--by thread"])
def test_two_processes_each_show_their_own_rate(how):
    require_own_tasks() if how == "-p" else require_whole_machine()
    with faulter(30000) as busy, faulter(3000) as calm:
        rows = run_csv(*BRIEFLY, *(["-p", f"{busy.pid},{calm.pid}"] if how == "-p" else how.split()))
    assert rate_of(rows, busy.pid) == near(30000)
    assert rate_of(rows, calm.pid) == near(3000)
    assert {row["command"] for row in rows if row["id"] == str(busy.pid)} == {"faulter"}


@pytest.mark.alone
def test_a_cgroup_is_counted_and_ranked():
    require_whole_machine()
    with faulter(30000) as inside, faulter(3000), cgroup_of(inside) as (folder, path):
        assert rate_of(run_csv(*BRIEFLY, "-G", path, "--by", "all"), 0) == near(30000)
        assert rate_of(run_csv(*BRIEFLY, "-G", folder, "--by", "all"), 0) == near(30000)
        ranked = run_csv(*BRIEFLY, "--by", "cgroup", "-s", "page_faults")
    assert ranked[0]["id"] == path
    assert rate_of(ranked, path) == near(30000)


@pytest.mark.alone
def test_time_on_another_cpu_is_not_scaled_up():
    require_own_tasks()
    cpu = max(os.sched_getaffinity(0))
    with faulter(3000, cpu=cpu) as process:
        rows = run_csv(*BRIEFLY, "-p", process.pid, "--by", "cpu")
    assert rate_of(rows, cpu) == near(3000)
    assert all(rate_of(rows, other) == 0 for other in os.sched_getaffinity(0) - {cpu})


@pytest.mark.alone
@pytest.mark.parametrize("scope", ["process", "thread"])
def test_threads_are_included_whenever_they_start(scope):
    require_own_tasks()
    with faulter(3000, threads=3, stdin=subprocess.PIPE) as process:
        with running("-f", "csv", "-d", 0.3, "-n", 7, "-c", "page_faults", "-p", process.pid, "--by", scope) as watch:
            header = watch.stdout.readline() + watch.stdout.readline()
            print(file=process.stdin, flush=True)
            frames = ticks(parse_csv(header + watch.stdout.read()))
    totals = [sum(float(row["page_faults"]) for row in frame.values()) for frame in frames]
    assert totals[0] == near(6000)
    assert sorted(totals[-3:])[1] == near(9000)
    assert len(frames[-1]) == (4 if scope == "thread" else 1)


@pytest.mark.alone
def test_a_task_that_never_yields_is_charged_on_every_tick():
    require_whole_machine()
    with running("-c", "while :; do :; done", program="sh") as spinner:
        os.sched_setaffinity(spinner.pid, {max(os.sched_getaffinity(0))})
        frames = ticks(run_csv("-d", "50ms", "-n", 20, "-c", "busy_pct,page_faults", "--by", "thread"))
    assert all(float(frame[str(spinner.pid)]["busy_pct"]) > 0 and frame["0"]["command"] == "[unattributed]"
               for frame in frames)
    assert rate_of([frame[str(spinner.pid)] for frame in frames], spinner.pid, "busy_pct") > 50


@pytest.mark.threaded
def test_tasks_that_exit_within_a_tick_are_charged_and_named():
    require_whole_machine()
    with running("-c", "while :; do /bin/true; sleep 0.02; done", program="sh"):
        frames = ticks(run_csv("-d", 0.5, "-n", 3, "-c", "page_faults", "--by", "process"))
    gone = [row for frame in frames for row in frame.values() if row["command"] == "true"]
    assert gone and sum(float(row["page_faults"]) for row in gone) > 0


@pytest.mark.parametrize("name, shown", [
    ("a) S 1 (b", "a) S 1 (b"),
    ("\x1b[2Jx\ny", "?[2Jx?y"),
    (os.fsdecode(b"caf\xe9"), "caf?"),
    ("\u6f22\u5b57", "\u6f22\u5b57"),
    ('=SUM(1,"2")', "'=SUM(1,\"2\")"),
])
def test_a_process_name_stays_text(name, shown):
    require_own_tasks()
    with faulter(100, name=name) as process:
        (row,) = run_csv("-d", "50ms", "-n", 1, "-g", "os", "-p", process.pid)
        text = run("-d", "50ms", "-n", 1, "-g", "os", "-p", process.pid).stdout
    assert row["command"] == shown
    assert text.splitlines()[-1].endswith(shown.removeprefix("'"))


@pytest.mark.threaded
def test_the_run_ends_with_its_processes():
    require_own_tasks()
    with faulter(1000) as process, running("-f", "csv", "-d", "50ms", "-g", "os", "-p", process.pid) as watch:
        watch.stdout.readline()
        watch.stdout.readline()
        process.kill()
        watch.stdout.read()
        wait_until(lambda: watch.poll() is not None)
    assert watch.returncode == 0


@pytest.mark.parametrize("scope", ["process", "cpu"])
def test_running_out_of_descriptors_gives_no_zeros_and_no_other_reason(scope):
    """At some limit the events take the very last descriptor, and then /proc seems to have no threads or CPUs."""
    require_own_tasks()
    cpu, counted = max(os.sched_getaffinity(0)), 0
    with faulter(3000, threads=8, cpu=cpu, stdin=subprocess.PIPE) as process:
        for limit in range(28, 48):
            result = run("-f", "csv", "-d", "50ms", "-n", 1, "-c", "page_faults,migrations", "-p", process.pid,
                         *(["-C", cpu] if scope == "cpu" else []), status=None,
                         preexec_fn=descriptor_limit(limit, limit))
            rows = parse_csv(result.stdout)
            assert all(row["page_faults"] and row.get("command") != "" for row in rows), (limit, result.stderr)
            assert rows or "ulimit" in result.stderr
            counted += len(rows)
    assert 0 < counted < 20


@pytest.mark.parametrize("args, words", [
    (["-p", 2**31 - 1], "no running process"),
    (["-p", "12x"], "no process id"),
    (["-G", "/no/such/cgroup"], "cannot open the cgroup"),
    (["-G", "/etc"], "cannot open the cgroup"),
])
def test_a_wrong_subject_is_refused(args, words):
    assert words in run("-g", "os", *args, status=2).stderr


@pytest.mark.parametrize("mux", ["kernel", "sampler"])
def test_time_on_the_other_kind_of_core_is_not_scaled_up(mux):
    """On the rig each thread counts all of CPU 0, a P-core."""
    with running(600, program="sleep") as sleeper:
        (row,) = run_csv("-p", sleeper.pid, "-d", 0.5, "-n", 1, "--mux", mux, rig="alderlake")
    for column in ("l1d_access", "l3_miss", "l2_miss_pct", "stall_mem_pct"):
        assert float(row[column]) == pytest.approx(float(truth("alderlake")["0"][column]), rel=0.05)


@pytest.mark.parametrize("rig", [None, "alderlake"])
def test_busy_time_needs_no_other_column(rig):
    require_own_tasks()
    with running("-c", "while :; do :; done", program="sh") as spinner:
        (row,) = run_csv("-p", spinner.pid, "-d", 0.5, "-n", 1, "-c", "busy_pct", rig=rig)
    assert 0 < float(row["busy_pct"]) < 110


def test_a_column_that_one_kind_of_core_lacks_has_a_value_while_the_task_stays_off_it():
    with running(600, program="sleep") as sleeper:
        (row,) = run_csv("-p", sleeper.pid, "-d", 0.5, "-n", 1, "-c", "fb_hit,busy_pct", rig="alderlake")
    assert float(row["fb_hit"]) == pytest.approx(0.4 * float(truth("alderlake")["0"]["l1d_miss"]), rel=0.05)
    assert float(row["busy_pct"]) == near(100)


def test_a_shared_cache_cannot_follow_tasks():
    result = run("-p", os.getpid(), "-n", 1, "-c", "shared_l3_miss", rig="zen4", status=3)
    assert "cannot follow tasks" in result.stderr


def test_rows_of_tasks_are_refused_where_switches_cannot_be_sampled():
    assert "cannot be attributed" in run("--by", "process", "-n", 1, rig="ivybridge", status=3).stderr


def test_a_run_with_rows_of_tasks_replays_byte_for_byte(tmp_path):
    require_whole_machine()
    live = run("-f", "csv", "-d", "100ms", "-n", 3, "-g", "os", "--by", "thread", "--record", tmp_path / "r").stdout
    assert len(parse_csv(live)) > 3
    assert run("-f", "csv", "--replay", tmp_path / "r").stdout == live
