"""--simulate, on the real Valgrind."""

import collections
import json
import os
import re
import shutil
import signal
import subprocess

import pytest
import tape
from support import BUILD, MISSTOP, parse_csv, require, run, running, wait_until

WORKLOAD = BUILD / "tests/bench/workload"
FOR_EVER = 10**13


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
    recording = tmp_path / "recording"
    result = run("--simulate", "-b", "-o", "/dev/null", "-d", "0.3", "-g", "l1d,l3,traffic", "--record", recording,
                 "--", *command, **options)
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
        assert "no final totals" in misstop.communicate(timeout=60)[1]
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
