"""misstop -- COMMAND."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import tape
from faulting import FAULTER, require_own_tasks
from support import Screen, parse_csv, run, running, truth, wait_until

QUIET = ("-g", "os", "-o", os.devnull)


@pytest.fixture(autouse=True)
def permission():
    require_own_tasks()


def figures(stderr, label):
    line = re.search(rf"^  {label} +(.*)$", stderr, re.MULTILINE)
    assert line, stderr
    return [float(word.replace(",", "")) for word in re.findall(r"[\d,.]+", line[1])]


@pytest.mark.threaded
def test_children_and_their_threads_are_counted():
    script = f"{FAULTER} 20000 0.5 2 & {FAULTER} 20000 0.5; wait"
    stderr = run(*QUIET, "-d", 0.2, "--", "sh", "-c", script).stderr
    assert 30000 <= figures(stderr, "page_faults")[0] < 31500 + 3 * startup_faults()
    assert figures(stderr, "elapsed")[0] >= 0.5


def startup_faults():
    return figures(run(*QUIET, "--", FAULTER, 1, 0).stderr, "page_faults")[0]


def test_counting_starts_at_exec():
    """What the command itself sees of its faults includes those before exec, so ours are no more."""
    stderr = run(*QUIET, "--", "sh", "-c", "read -r line </proc/$$/stat; echo \"$line\" >&2").stderr
    own = int(re.search(r"\(sh\)(?: \S+){7} (\d+)", stderr)[1])
    assert own / 2 < figures(stderr, "page_faults")[0] < own + 10


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -KILL $$", 137)])
def test_the_exit_status_is_the_commands(script, status):
    assert "summary of sh" in run(*QUIET, "--", "sh", "-c", script, status=status).stderr


@pytest.mark.parametrize("name, status, words", [("no-such-command", 127, "not found"), ("/etc", 126, "cannot run")])
def test_a_command_that_cannot_run(name, status, words):
    stderr = run(*QUIET, "--", name, status=status).stderr
    assert words in stderr and "summary" not in stderr


@pytest.mark.parametrize("args", [["-c", "nonsense"], ["-g", "os", "-o", "/no/such/folder/file"],
                                  ["-g", "os", "--record", "/etc/passwd"]])
def test_the_command_does_not_run_after_a_failure_to_start(args, tmp_path):
    assert run(*args, "--", "touch", tmp_path / "ran", status=None).returncode in (1, 2)
    assert not (tmp_path / "ran").exists()


def test_its_output_stays_out_of_csv_and_that_is_said():
    result = run("-g", "os", "-f", "csv", "--", "echo", "hello,world")
    assert [row["command"] for row in parse_csv(result.stdout)] == ["echo"]
    assert "hello,world\n" in result.stderr and "goes to standard error" in result.stderr


def test_its_streams_are_its_own_when_the_table_goes_elsewhere():
    assert run(*QUIET, "-f", "csv", "--", "cat", input="a\0b").stdout == "a\0b"


@pytest.mark.parametrize("probe", [
    ["ls", "/proc/self/fd"],
    ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"],
    ["sh", "-c", "ulimit -Sn; env | grep -v '^_=' | sort | cksum"],
])
def test_it_inherits_nothing_of_ours(probe):
    assert run(*QUIET, "--", *probe).stdout == run(*probe[1:], program=probe[0]).stdout


@pytest.mark.threaded
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_it(number):
    script = f"trap 'exit 7' {number.name[3:]}; echo ready; while :; do sleep 0.05; done"
    with running(*QUIET, "--", "sh", "-c", script) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert "summary of" in process.communicate(timeout=60)[1]
    assert process.returncode == 7


@pytest.mark.threaded
def test_only_the_reading_thread_takes_signals():
    with running("-g", "os", "-f", "csv", "-d", "50ms", "--", "cat", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() and process.stdout.readline()
        masks = [int(re.search(r"SigBlk:\s*(\w+)", (thread / "status").read_text())[1], 16)
                 for thread in Path(f"/proc/{process.pid}/task").iterdir() if thread.name != str(process.pid)]
        process.communicate(timeout=60)
    assert len(masks) >= 2
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGWINCH:
        assert all(mask >> (number - 1) & 1 for mask in masks), number.name


@pytest.mark.threaded
def test_the_last_iteration_ends_it():
    result = run("-g", "os", "-f", "csv", "-d", "50ms", "-n", 2, "--", "sleep", 600, status=128 + signal.SIGTERM)
    assert len(parse_csv(result.stdout)) == 2 and "ending sleep with SIGTERM" in result.stderr


def test_its_output_waits_for_the_screen_to_go(tmp_path):
    script = f"echo o$((1))ut; echo e$((2))rr >&2; touch {tmp_path}/said; while :; do sleep 0.05; done"
    with Screen("-g", "os", "--", "sh", "-c", script, size=(200, 30)) as screen:
        wait_until((tmp_path / "said").exists)
        assert "o1ut" not in screen.wait_for("flt/s")
        screen.keys("C-c")
        assert "o1ut\ne2rr\n" in screen.wait_for("summary of")
        assert screen.wait_exit() == 128 + signal.SIGINT
        screen.assert_restored()


def test_the_summary_has_true_totals():
    """On the rig a command counts what CPU 0 does: 0.3 loads and 0.1 stores an instruction."""
    rig = "skylakex --workload chase"
    stderr = run("-o", os.devnull, "--", "sleep", 2, rig=rig).stderr
    true = {name: float(value or 0) for name, value in truth(rig)["0"].items() if name not in ("pmu", "workload")}
    (seconds,) = figures(stderr, "elapsed")
    for level in ("l1d", "l2", "l3"):
        accesses, misses = true[f"{level}_access"], true[f"{level}_miss"]
        mpki = misses / (true["l1d_access"] / 0.3) * 1000
        assert figures(stderr, level.upper()) == pytest.approx(
            [accesses * seconds, misses * seconds, misses / accesses * 100, mpki], rel=0.03)
    assert figures(stderr, "stall_l3_pct") == [80]
    sentence = re.search(r"^([\d.]+) of every 100 loads and stores went to RAM", stderr, re.MULTILINE)
    assert float(sentence[1]) == pytest.approx(true["l3_miss"] * 2.3 / (true["l1d_access"] * 4 / 3) * 100, rel=0.01)
    assert "too short" not in stderr


def test_the_summary_marks_totals_that_cannot_be():
    """With more misses than accesses, hits are no measured 0, and no sentence is made of the share."""
    rig = "skylakex --workload chase --miscount l3_miss:50"
    stderr = run("-o", os.devnull, "-c", "l3_hit,ram_pct", "--", "sleep", 0.3, rig=rig).stderr
    assert re.search(r"^  l3_hit +!0$", stderr, re.MULTILINE)
    assert "contradict" in stderr and "went to RAM" not in stderr


@pytest.mark.parametrize("as_child", [False, True])
def test_a_program_that_gains_privileges_has_no_totals_and_not_zeros(as_child, tmp_path):
    """The kernel takes a task's events away at such an exec, and they go on reading 0."""
    if os.geteuid() or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, and a temporary folder that honours setuid, to make a setuid program")
    awk = shutil.copy(shutil.which("awk"), tmp_path / "awk")
    os.chown(awk, 65534, -1)
    os.chmod(awk, 0o4700)
    busy = [awk, "BEGIN { for (i = 0; i < 2e7; i++) n += i }"]
    stderr = run(*QUIET, "-d", "1h", "--", *(["sh", "-c", '"$@"; true', "sh"] if as_child else []), *busy).stderr
    assert re.search(r"^  page_faults +\?$", stderr, re.MULTILINE) and "gains privileges" in stderr


def test_a_group_that_was_off_for_a_while_is_said_to_have_no_total(tmp_path):
    with Screen("-g", "os", "-d", 0.1, "--record", tmp_path / "run", "--", "sleep", 600, size=(200, 30)) as screen:
        screen.wait_for("flt/s")
        screen.keys("8")
        screen.wait_gone("flt/s")
        switched_at = tape.ticks_in(tmp_path / "run")
        wait_until(lambda: tape.ticks_in(tmp_path / "run") >= switched_at + 5)
        screen.keys("q")
        screen.wait_for("switched off for part of the run", "context_switches")


def test_a_run_too_short_to_multiplex_is_warned_of():
    stderr = run("-o", os.devnull, "-g", "all", "--mux", "sampler", "--", "true", rig="ivybridge").stderr
    assert "too short to multiplex" in stderr


def test_a_baseline_compares_totals_and_elapsed_time(tmp_path):
    run(*QUIET, "--record", tmp_path / "before", "--", FAULTER, 20000, 1)
    stderr = run(*QUIET, "--baseline", tmp_path / "before", "--", FAULTER, 100000, 0.1).stderr
    change = re.search(r"^  page_faults +[\d,]+ +(-[\d.]+)%", stderr, re.MULTILINE)
    expected = -10000 / (20000 + startup_faults()) * 100
    assert float(change[1]) == pytest.approx(expected, abs=3), "half the faults, at five times the rate"
    assert re.search(r"^  elapsed +[\d.]+ s +[-+][\d.]+%", stderr, re.MULTILINE)
