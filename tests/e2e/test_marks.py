"""The marks `partial` and `unsteady` in each format, in recordings, in the command's summary and on the screen."""

import json
import os
import re

import pytest

import tape
from support import Screen, parse_csv, run, truth
from tape import cpu, frame, header, task, task_frame

WHY = "some records were lost"


@pytest.fixture
def lossy(tmp_path):
    """A recording in which one of the two threads of process 10 is partial in the first of two ticks."""
    tasks = [task(10, "server", 1000), task(11, "server", 2000, pid=10), task(20, "shell", 4000)]
    first = [tasks[0], tasks[1] | dict(partial=WHY), tasks[2]]
    return tape.save(tmp_path / "lossy.jsonl", header(), task_frame(1, *first), task_frame(2, *tasks))


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def samples(text):
    """The last tick of Prometheus output, as {name and labels: value}."""
    lines = text.strip().split("\n\n")[-1].splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}


def test_json_marks_a_partial_row_and_says_why(lossy):
    rows = objects(run("--replay", lossy, "-f", "json", "--by", "process", "-c", "l3_miss,ipc").stdout)
    assert (rows[0]["id"], rows[0]["l3_miss"]) == (10, 3000)
    assert rows[0]["marks"] == dict(l3_miss=["partial"], ipc=["partial"]) and rows[0]["partial"] == dict(reason=WHY)
    assert [(row["marks"], "partial" in row) for row in rows[1:]] == [({}, False)] * 3


def test_csv_keeps_plain_numbers_and_says_once_why_they_are_partial(lossy):
    result = run("--replay", lossy, "-f", "csv", "--by", "thread", "-c", "l3_miss")
    assert [float(row["l3_miss"]) for row in parse_csv(result.stdout)] == [1000, 2000, 4000] * 2
    assert result.stderr == f"misstop: some values are partial, first on thread 11: {WHY}\n"


def test_text_has_the_sign_and_its_legend_only_in_the_tick_that_is_partial(lossy):
    result = run("--replay", lossy, "-b", "--by", "process", "-c", "l3_miss")
    _, first, second = result.stdout.split("\n\n")
    assert re.search(r" 10 +\^3.00k  server\n +20 +4.00k  shell\n\^ partial", first) and "^" not in second
    assert WHY in result.stderr


def test_prometheus_counts_the_partial_rows(lossy):
    out = run("--replay", lossy, "-f", "prometheus", "--by", "thread", "-c", "l3_miss").stdout
    assert samples(out.split("\n\n")[0])['misstop_marked_rows{column="l3_miss",mark="partial"}'] == 1
    assert not any("partial" in name for name in samples(out))


def test_a_change_from_a_partial_baseline_is_partial(lossy, tmp_path):
    whole = tape.save(tmp_path / "whole.jsonl", header(), task_frame(1, task(10, "server", 4500), task(20, "shell", 1)))
    args = "--replay", whole, "--baseline", lossy, "--by", "process", "-c", "l3_miss"
    server, shell = objects(run(*args, "-f", "json").stdout)
    assert (server["change"], server["marks"]) == (dict(l3_miss=50), {})
    assert (server["change_marks"], shell["change_marks"]) == (dict(l3_miss=["partial"]), {})
    assert re.search(r" 4.50k \^\+50.0%  server", run(*args, "-b").stdout)
    assert "l3_miss: some values of the baseline are partial" in run(*args, "-f", "csv").stderr


def test_a_recorded_reason_cannot_steer_the_terminal(tmp_path):
    row = cpu(0, 10, 5) | dict(partial="a\x1b[2J\nb")
    path = tape.save(tmp_path / "run.jsonl", header(), frame(1, row, cpu(1, 0, 0)))
    stderr = run("--replay", path, "-f", "csv", "-c", "l3_miss").stderr
    assert re.fullmatch(r"misstop: some values are partial, first on cpu 0: a[? ]\[2J[? ]b\n", stderr)


def test_the_screen_marks_a_partial_task_and_its_detail_says_why(lossy):
    with Screen("--replay", lossy, "--by", "process", "-c", "l3_miss", size=(80, 24)) as screen:
        screen.wait_for("server")
        screen.keys("j")
        screen.type("0%\r")
        screen.wait_for(re.compile(r"server .* \^3\.00?k"), re.compile(r"shell [^^\n]* 4\.00k"), "^ partial")
        screen.keys("Enter")
        screen.wait_for(re.compile(rf"^ \^ partial: {WHY}$", re.MULTILINE))


# Isolated CPUs

LAPTOP = "ivybridge --isolated 0,7"
SHORT = "-d", 0.3, "-n", 1


def true_sum(rig, column, cpus):
    rows = truth(rig)
    return sum(float(rows[str(number)][column]) for number in cpus)


@pytest.fixture(scope="module")
def isolated_run(tmp_path_factory):
    """The JSON of one tick on the laptop, and its recording."""
    path = tmp_path_factory.mktemp("isolated") / "run.jsonl"
    out = run(*SHORT, "-f", "json", "--by", "all", "-c", "busy_pct,l1d_miss", "--record", path, rig=LAPTOP).stdout
    return out, path


def test_a_roll_up_covers_the_watched_cpus_and_says_how_many(isolated_run):
    [row] = objects(isolated_run[0])
    assert row["l1d_miss"] == pytest.approx(true_sum("ivybridge", "l1d_miss", range(1, 7)), rel=0.02)
    assert row["marks"] == dict(l1d_miss=["partial"])  # the OS has the times of every CPU
    assert (row["partial"]["watched_cpus"], row["partial"]["cpus"]) == (6, 8) and "isolated" in row["partial"]["reason"]


def test_a_replay_has_the_same_roll_up(isolated_run):
    out, path = isolated_run
    assert run("--replay", path, "-f", "json", "--by", "all", "-c", "busy_pct,l1d_miss").stdout == out


def test_text_and_csv_say_how_many_cpus_each_roll_up_covers(isolated_run):
    args = "--replay", isolated_run[1], "--by", "core", "-c", "l1d_miss"
    text, csv = run(*args, "-b"), run(*args, "-f", "csv")
    rows = re.findall(r"^ *(\w+) +(\^?)[\d.]+[kMG]? *(.*)$", text.stdout, re.MULTILINE)
    assert rows == [("all", "^", "(6 of 8 CPUs)"), ("0", "^", "(1 of 2 CPUs)"), ("1", "", ""), ("2", "", ""),
                    ("3", "^", "(1 of 2 CPUs)")]
    assert "partial, first on core 0: isolated CPUs" in text.stderr
    assert "core 0 covers 1 of 2 CPUs, core 3 covers 1 of 2 CPUs\n" in csv.stderr
    assert all(row["l1d_miss"] for row in parse_csv(csv.stdout))


def test_prometheus_says_how_many_cpus_a_roll_up_covers(isolated_run):
    tick = samples(run("--replay", isolated_run[1], "-f", "prometheus", "--by", "all", "-c", "l1d_miss").stdout)
    [row] = objects(isolated_run[0])
    assert tick["misstop_l1d_miss_total"] == pytest.approx(row["l1d_miss"] * row["duration_s"], rel=1e-4)
    assert (tick["misstop_watched_cpus"], tick["misstop_cpus"]) == (6, 8)
    assert tick['misstop_marked_rows{column="l1d_miss",mark="partial"}'] == 1


def test_the_screen_says_how_many_cpus_a_roll_up_covers(isolated_run):
    with Screen("--replay", isolated_run[1], "--by", "socket", "-c", "l1d_miss", size=(80, 24)) as screen:
        screen.wait_for("^ partial, 6 of 8 CPUs", "socket 0 · 6 of 8 CPUs",
                        re.compile(r"^ *all +[\d.]+ .* \^[\d.]+M", re.MULTILINE))


def test_the_summary_has_partial_totals_where_a_cpu_is_isolated():
    stderr = run("-o", os.devnull, "--by", "cpu", "--", "sleep", 0.2, rig="ivybridge --isolated 0").stderr
    assert re.search(r"^  L1D +\^[\d,]+ +\^[\d,]+ +\^[\d.]+% +\^[\d.]+$", stderr, re.MULTILINE), stderr
    assert "^ partial: these totals cover 7 of 8 CPUs" in stderr and "no totals" not in stderr
