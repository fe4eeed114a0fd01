"""--simulate, on the real Valgrind."""

import collections
import contextlib
import functools
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import tape
from support import BUILD, MISSTOP, SOURCE, parse_csv, require, run, running, unavailable, wait_until

WORKLOAD = BUILD / "tests/bench/workload"
FOR_EVER = 10**13
UNIT = 100000  # the misses of one unit of spawner.c's work


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Nothing may be left in TMPDIR, whose name has what Valgrind would take for a format."""
    require("valgrind")
    folder = tmp_path / "100%p tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


def rows_in(path):
    text = path.read_text() if path.exists() else ""
    return parse_csv(text[:text.rfind("\n") + 1])


def live_rows(tmp_path, command, enough):
    """The rows that appear while the command runs, once they are `enough`."""
    table = tmp_path / "table.csv"
    with running("--simulate", "-f", "csv", "-o", table, "-d", "0.3", "-c", "l1d_access,l1d_miss_pct", "--",
                 *command) as misstop:
        try:
            wait_until(lambda: enough(rows_in(table)), lambda: str(rows_in(table)))
            return rows_in(table)
        finally:
            misstop.terminate()
            assert misstop.wait(60) == 128 + signal.SIGTERM


def steady(rows, test):
    """The ids that have had three busy ticks whose L1D miss rates pass the test."""
    passed = collections.Counter(row["id"] for row in rows
                                 if row["l1d_miss_pct"] and float(row["l1d_access"]) > 1e5
                                 and test(float(row["l1d_miss_pct"])))
    return [tid for tid, ticks in passed.items() if ticks >= 3]


def totals(recording):
    """Each thread's raw counts over a whole recording."""
    threads = collections.defaultdict(collections.Counter)
    for line in map(json.loads, recording.read_text().splitlines()):
        if "plan" in line:
            groups = line["plan"]["kinds"][0]["groups"]
        for row in line.get("rows", []):
            for group, reading in zip(groups, row["groups"]):
                threads[row["tid"]].update(dict(zip(group["events"], reading[2:])))
    return list(threads.values())


def simulate(tmp_path, *command, **options):
    """Also checks that, however the processes fork and end, their lines have all of their work and no more."""
    recording = tmp_path / "recording"
    result = run("--simulate", "-b", "-o", "/dev/null", "-d", "0.3", "-g", "l1d,l3,traffic", "--record", recording,
                 "--", *command, **options)
    by_line = sum(row[2] for line in recording.read_text().splitlines()
                  for row in json.loads(line).get("code", {}).get("rows", []))
    assert by_line == pytest.approx(sum(thread["Ir"] for thread in totals(recording)), rel=0.001)
    return result, totals(recording)


@pytest.mark.parametrize("kib, test", [(8, lambda percent: percent < 2), (32768, lambda percent: percent > 90)])
def test_a_pointer_chase_shows_its_miss_rate_live(tmp_path, kib, test):
    rows = live_rows(tmp_path, [WORKLOAD, "chase", kib, FOR_EVER], lambda rows: steady(rows, test))
    assert {(row["scope"], row["command"]) for row in rows} == {("thread", "workload")}


@pytest.mark.threaded
def test_totals_are_those_of_callgrinds_own_files(tmp_path):
    command = [WORKLOAD, "threads", "256", "4000000"]
    result, threads = simulate(tmp_path, *command)
    assert "simulated" in result.stderr.lower() and not re.search(r"==\d+==|--\d+", result.stderr)
    assert len(result.stdout.split()) == 2

    l1d = json.loads((tmp_path / "recording").read_text().splitlines()[0])["machine"]["kinds"][0]["l1d_bytes"]
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", "--separate-threads=yes",
                    f"--D1={l1d},{l1d // 4096},64", f"--callgrind-out-file={tmp_path}/own", *command], check=True)
    expected = []
    for path in sorted(tmp_path.glob("own-*")):
        names, counts = (re.search(rf"^{key}: (.*)", path.read_text(), re.M)[1].split() for key in ("events", "totals"))
        expected.append(dict(zip(names, map(int, counts))))
    assert len(threads) == len(expected) == 2
    for ours, theirs in zip(*(sorted(each, key=lambda thread: thread["D1mr"]) for each in (threads, expected))):
        for event in ("Ir", "Dr", "D1mr"):  # the two runs' environments differ a little
            assert ours[event] == pytest.approx(theirs[event], rel=0.001, abs=1000)


def test_a_program_behind_a_shell_is_counted(tmp_path):
    _, threads = simulate(tmp_path, "sh", "-c", '"$0" chase 1024 300000; exec "$0" chase 1024 700000', WORKLOAD)
    misses = sorted(thread["D1mr"] for thread in threads)
    assert misses == [pytest.approx(300000, abs=40000), pytest.approx(700000, abs=40000)]


@pytest.fixture(scope="module")
def spawner(tmp_path_factory):
    """Builds spawner.c with the given flags, and returns its path."""
    folder = tmp_path_factory.mktemp("spawner")

    @functools.cache
    def build(*flags):
        path = folder / "".join(("spawner", *flags))
        result = run("-D_GNU_SOURCE", "-O2", "-pthread", *flags, "-o", path, SOURCE / "tests/e2e/spawner.c",
                     program="cc", status=None if flags else 0)
        if result.returncode:
            unavailable(f"needs a static C library: {result.stderr}")
        return path
    return build


@functools.cache
def by_cachegrind(program, *args):
    """What another of Valgrind's tools counts in one process on its own, with an L1D that the work misses too."""
    path = program.with_name("cachegrind.out")
    run("-q", "--tool=cachegrind", "--cache-sim=yes", "--max-threads=1000", "--D1=32768,8,64",
        f"--cachegrind-out-file={path}", program, *args, program="valgrind")
    names, counts = (re.search(rf"^{key}: (.*)", path.read_text(), re.M)[1].split() for key in ("events", "summary"))
    return collections.Counter(dict(zip(names, map(int, counts))))


def summary_misses(stderr):
    """The sign and the number of the L1D's misses."""
    sign, digits = re.search(r"^  L1D +\S+ +(\^?)([\d,]+) ", stderr, re.MULTILINE).groups()
    return sign, int(digits.replace(",", ""))


def misses_of_work(program, *units):
    """Of programs that each do so many units and nothing else."""
    with_one_unit = by_cachegrind(program, "work", 1)["D1mr"]
    return sum(with_one_unit + (count - 1) * UNIT for count in units)


# The units of the first program and its forks, and those of the second. See spawner.c.
@pytest.mark.parametrize("how, flags, units", [
    ("fork", (), (11, 4)), ("fork-only", (), (11,)), ("vfork", (), (9, 4)), ("posix_spawn", (), (9, 4)),
    ("posix_spawnp", (), (9, 4)), ("fexecve", (), (11, 4)), ("execveat", (), (11, 4)), ("fork", ("-static",), (11, 4)),
    ("thread-only", (), (27,)), ("fork-only threaded", (), (27,))])
def test_work_around_a_fork_or_an_exec_is_counted_once(tmp_path, spawner, how, flags, units):
    result, threads = simulate(tmp_path, spawner(*flags), *how.split())
    expected = misses_of_work(spawner(*flags), *units)
    assert summary_misses(result.stderr) == ("", pytest.approx(expected, rel=0.001))
    assert sum(thread["D1mr"] for thread in threads) == pytest.approx(expected, rel=0.001)


@pytest.mark.parametrize("how, flags, units, reason", [
    ("raw-fork-only", (), (11,), "a fork could not be seen"), ("raw-exec", (), (11, 4), "an exec could not be seen"),
    ("fork", ("-static", "-s"), (11, 4), "could not be seen"), ("thread", (), (27, 4), "threads ran another program"),
    ("thread-only threaded", (), (43,), "threads forked")])
def test_work_that_callgrind_cannot_give_is_partial_and_never_too_much(tmp_path, spawner, how, flags, units, reason):
    result, _ = simulate(tmp_path, spawner(*flags), *how.split())
    sign, misses = summary_misses(result.stderr)
    assert sign == "^" and 9 * UNIT < misses < 1.001 * misses_of_work(spawner(*flags), *units)
    assert re.search(rf"^  \^ partial: .*{reason}", result.stderr, re.MULTILINE)
    replayed = run("--replay", tmp_path / "recording", "-f", "json", "--by", "process", "-c", "l1d_miss").stdout
    assert any(reason in row["partial"]["reason"] and row["marks"]["l1d_miss"] == ["partial"]
               for row in map(json.loads, replayed.splitlines()) if "partial" in row)


def test_work_in_a_signal_handler_is_counted(tmp_path, spawner):
    result, _ = simulate(tmp_path, spawner(), "handler")
    assert summary_misses(result.stderr) == ("", pytest.approx(misses_of_work(spawner(), 32), rel=0.001))


def test_hundreds_of_threads_are_counted(tmp_path, spawner):
    result, threads = simulate(tmp_path, spawner(), "threads", 600)
    assert len(threads) >= 601 and summary_misses(result.stderr)[0] == ""
    expected = by_cachegrind(spawner(), "threads", 600)["Ir"]
    assert sum(thread["Ir"] for thread in threads) == pytest.approx(expected, rel=0.02)  # their waits differ


def test_a_child_that_is_killed_makes_the_totals_partial(spawner):
    with running("--simulate", "--", spawner(), "killed") as misstop:
        os.kill(int(misstop.stdout.readline()), signal.SIGKILL)
        stderr = misstop.communicate(timeout=60)[1]
    assert misstop.returncode == 0 and summary_misses(stderr)[0] == "^" and "^ partial: a process left no" in stderr


def test_a_program_that_becomes_another_user_runs_on_and_is_partial(spawner):
    if os.geteuid():
        unavailable("only root can change its user: run `sudo make check`")
    # Valgrind ends the program if a query was under way at the change. Such a run must end too, and is repeated.
    runs = (run("--simulate", "-d", 0.1, "--", spawner(), "setuid", status=None) for _ in range(10))
    result = next(result for result in runs if "vgdb FIFO cannot be opened" not in result.stderr)
    assert result.stdout == "done\n" and "left no final totals" in result.stderr


def test_a_child_that_outlives_the_command_goes_on_and_makes_the_totals_partial(tmp_path, temporary):
    for name in "started", "go":
        os.mkfifo(tmp_path / name)
    script = '(echo >started; read line <go; /bin/true && echo >done) >/dev/null 2>&1 & echo $!; read line <started'
    result = run("--simulate", "--", "sh", "-c", script, cwd=tmp_path)
    stat = Path(f"/proc/{int(result.stdout)}/stat").open()
    (tmp_path / "go").write_text("\n")
    with stat, contextlib.suppress(ProcessLookupError):
        wait_until(lambda: b") Z " in os.pread(stat.fileno(), 100, 0))
    assert (tmp_path / "done").exists()
    assert summary_misses(result.stderr)[0] == "^" and "^ partial: a process was still running" in result.stderr
    (folder,) = temporary.iterdir()
    assert str(folder) in result.stderr
    shutil.rmtree(folder)


def test_work_that_is_only_late_marks_its_ticks_but_not_the_totals_or_a_baseline(tmp_path):
    recording = tmp_path / "recording"
    script = 'while read line; do i=0; while [ $i -lt 1000 ]; do i=$((i + 1)); done; echo; done'
    with running("--simulate", "-b", "-o", os.devnull, "-d", 0.3, "--record", recording, "--", "sh", "-c", script,
                 stdin=subprocess.PIPE) as misstop:
        def late_after_another_burst():
            """A burst that happens to be asked about just before its end is not late."""
            print(file=misstop.stdin, flush=True)
            misstop.stdout.readline()
            ticks = tape.ticks_in(recording) if recording.exists() else 0
            wait_until(lambda: recording.exists() and tape.ticks_in(recording) > ticks + 1)
            return "reported it late" in recording.read_text()

        wait_until(late_after_another_burst)
        stderr = misstop.communicate(timeout=60)[1]
    assert summary_misses(stderr)[0] == ""
    assert "^" not in run("--simulate", "--baseline", recording, "--", "sh", "-c", ":").stderr


def test_a_forked_child_has_a_row_of_its_own(tmp_path):
    script = 'trap "kill -9 \\$child; wait; trap - TERM; kill $$" TERM; while :; do :; done & child=$!; wait'
    rows = live_rows(tmp_path, ["sh", "-c", script], lambda rows: steady(rows, lambda percent: True))
    assert {row["command"] for row in rows} == {"sh"}


def test_a_sleeping_command_is_neither_woken_nor_waited_for(tmp_path):
    simulate(tmp_path, WORKLOAD, "sleep", "3000")
    assert tape.ticks_in(tmp_path / "recording") > 2


def test_the_commands_status_is_passed_on(tmp_path):
    simulate(tmp_path, "sh", "-c", "exit 7", status=7)
    result = run("--simulate", "-b", "--", "no-such-command", status=127)
    assert "no-such-command" in result.stderr


def test_a_killed_command_is_reported(tmp_path):
    with running("--simulate", "-b", "-o", "/dev/null", "--", "sh", "-c", "echo $$; while :; do :; done") as misstop:
        os.kill(int(misstop.stdout.readline()), signal.SIGKILL)
        assert "^ partial: a process left no final totals" in misstop.communicate(timeout=60)[1]
        assert misstop.returncode == 128 + signal.SIGKILL


def test_what_is_not_simulated_is_empty_with_the_reason(tmp_path):
    result = run("--simulate", "-f", "csv", "-c", "l1d_miss,l2_miss,stall_mem_pct,ipc", "-o", tmp_path / "table.csv",
                 "--", "true", env={"VALGRIND_OPTS": "--tool=memcheck --leak-check=full -q"})
    row = rows_in(tmp_path / "table.csv")[-1]
    assert float(row["l1d_miss"]) > 0 and row["l2_miss"] == row["stall_mem_pct"] == row["ipc"] == ""
    assert "no L2" in result.stderr and "no timing" in result.stderr


def test_without_valgrind_it_says_what_to_install(tmp_path):
    assert "install valgrind" in run("--simulate", "--", MISSTOP, env={"PATH": tmp_path}, status=3).stderr
    os.symlink(shutil.which("valgrind"), tmp_path / "valgrind")
    assert "vgdb" in run("--simulate", "--", MISSTOP, env={"PATH": tmp_path}, status=3).stderr


def test_a_bad_tmpdir_is_named(tmp_path):
    assert "TMPDIR" in run("--simulate", "--", "true", env={"TMPDIR": tmp_path / "missing"}, status=1).stderr
