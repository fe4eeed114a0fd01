"""Functions ranked by sampled page faults on the real kernel, and what is said where nothing can be sampled."""

import collections
import json
import os
import re
import signal
from pathlib import Path

import pytest
from faulting import about, cgroup, require_whole_machine
from sampled_program import (FAULTS, PROGRAM, RANK, ROUNDS, assert_shares, build, counts, rank,
                             rank_while_it_works, require_sampling, waiting)
from support import MISSTOP, parse_csv, require, run, run_csv, running, wait_until


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require_sampling()
    return build(tmp_path_factory.mktemp("sampling") / "shares")


def line_of(text):
    return 1 + PROGRAM.read_text().split(text)[0].count("\n")


@pytest.mark.threaded
def test_the_functions_of_a_command_have_their_shares_and_lines(program):
    rows = rank("--", "sh", "-c", f"{program} {ROUNDS}; true")
    assert_shares(rows)
    assert sum(counts(rows).values()) == about(FAULTS)
    assert {(row["id"], row["file"], row["line"], row["command"]) for row in rows if row["id"] in ("sixty", "ten")} == {
        ("sixty", str(PROGRAM), line_of("TOUCH(memory, 6)"), "shares"),
        ("ten", str(PROGRAM), line_of("TOUCH(memory, 1)"), "shares")}
    for row in rows:
        assert "estimate" in row["marks"]["page_faults"] and row["sampling"]["event"] == "page-faults"
        assert 0 < row["samples"] <= row["sampling"]["samples"]


def test_a_commands_summary_ends_with_its_functions(program):
    summary = run(*RANK, "--", program, ROUNDS).stderr
    title, first, *_ = summary[summary.index("Most page_faults"):].splitlines()
    assert re.search(r"from \d+ samples", title)
    assert re.fullmatch(rf" +~(5|6)\d\.\d% +~[\d,]+  sixty +shares.c:{line_of('TOUCH(memory, 6)')}", first)


@pytest.mark.threaded
def test_a_process_that_was_already_running(program):
    with waiting(program) as process:
        rows = rank_while_it_works(process, "-p", process.pid)
    assert_shares(rows)
    assert sum(counts(rows).values()) == about(FAULTS)


def test_the_whole_machine(program):
    require_whole_machine()
    with waiting(program) as process:
        assert_shares(rank_while_it_works(process), object_path=str(program))


def test_one_cpu_has_only_its_own_code_and_knows_what_was_mapped_on_others(program):
    require_whole_machine()
    first, *_, last = sorted(os.sched_getaffinity(0)) * 2
    if first == last:
        pytest.skip("needs two CPUs")
    other = build(program.with_name("elsewhere"))
    script = f"taskset -c {first} {other} 2; taskset -c {last} {program} {ROUNDS}"
    rows = rank("-C", last, "--", "taskset", "-c", first, "sh", "-c", script)
    assert_shares(rows, object="shares")
    assert not counts(rows, object="elsewhere") and "sh" not in {row["command"] for row in rows}


def test_a_cgroup_has_only_its_own_code(program):
    require_whole_machine()
    with cgroup() as folder, waiting(program) as process:
        with running(10**6, program=build(program.with_name("outsider"))):
            (folder / "cgroup.procs").write_text(str(process.pid))
            rows = rank_while_it_works(process, "-G", folder)
    assert_shares(rows)
    assert not counts(rows, object="outsider")


def test_the_samples_of_many_short_processes_add_up_to_their_count(program):
    result = run(*RANK, "-f", "csv", "--", "sh", "-c", "for i in $(seq 200); do /bin/true; done")
    counted = int(re.search(r"page_faults +([\d,]+)", result.stderr)[1].replace(",", ""))
    rows = parse_csv(result.stdout)
    assert sum(int(row["count"]) for row in rows) == pytest.approx(counted, rel=0.1)
    assert sum(int(row["count"]) for row in rows if row["id"] == "[unknown]") < counted / 10


@pytest.mark.parametrize("already_running", [False, True])
def test_samples_name_the_data_that_they_touch(program, tmp_path, already_running):
    if already_running:
        with waiting(program, rounds=4) as process:
            rank_while_it_works(process, "-p", process.pid, keep_in=tmp_path / "run")
    else:
        run(*RANK, "-f", "csv", "--record", tmp_path / "run", "--", program, 4)
    touched = collections.defaultdict(set)
    for line in (tmp_path / "run").read_text().splitlines()[1:]:
        code = json.loads(line).get("code", {})
        for function, _, _, _, data, *_ in code.get("sites", []):
            if function >= 0 and data >= 0:
                touched[code["names"][function]].add(code["names"][data])
    assert "[heap/anon]" in touched["sixty"] and "lookup_table (shares)" in touched["thirty"]
    assert touched["ten"] - {"[stack]", "ten (shares)"} == {"memfd:pages (deleted)"}


def test_the_kernels_functions_are_named_where_their_addresses_can_be_read(program):
    require_whole_machine()
    rows = rank("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1", "status=none")
    symbols = {line.split()[2]: int(line.split()[0], 16) for line in Path("/proc/kallsyms").read_text().splitlines()}
    (name, _), = counts(rows, object="[kernel]").most_common(1)
    assert symbols[name] if any(symbols.values()) else name == "[no symbol]"


def test_a_plain_user_samples_a_command_of_their_own(program):
    if os.geteuid() or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("needs root, to become a plain user, and a kernel that lets one count")
    require("setpriv", "util-linux")
    with open(MISSTOP) as misstop, open(program) as own:
        nobody = ["--reuid=65534", "--regid=65534", "--clear-groups", f"/proc/self/fd/{misstop.fileno()}"]
        result = run(*nobody, *RANK, "-f", "json", "--", f"/proc/self/fd/{own.fileno()}", ROUNDS, program="setpriv",
                     pass_fds=[misstop.fileno(), own.fileno()])
    assert_shares([json.loads(line) for line in result.stdout.splitlines()])


def test_samples_that_the_kernel_could_not_deliver_are_reported(program, tmp_path):
    with running(10**6, program=program) as process, open(tmp_path / "out", "w") as output:
        with running(*RANK, "-f", "json", "-d", "100ms", "-p", process.pid, stdout=output) as misstop:
            def busy_s():
                return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / 100

            def losses():
                rows = map(json.loads, (tmp_path / "out").read_text().split("\n")[:-1])
                return [row for row in rows if row["sampling"]["lost"]]

            os.sched_setaffinity(process.pid, {min(os.sched_getaffinity(0))})
            wait_until(lambda: (tmp_path / "out").stat().st_size)
            misstop.send_signal(signal.SIGSTOP)
            full_at = busy_s() + 2.5  # a ring buffer holds 4,700 samples
            wait_until(lambda: busy_s() > full_at)
            misstop.send_signal(signal.SIGCONT)
            assert all("partial" in row["marks"]["page_faults"] for row in wait_until(losses))


def test_elfutils_is_loaded_only_when_code_is_wanted(program):
    def mapped(*args):
        with running(*args, "-f", "csv", "-d", "50ms", "--", program, 10**6) as misstop:
            misstop.stdout.readline()
            maps = Path(f"/proc/{misstop.pid}/maps").read_text()
            misstop.terminate()
            misstop.communicate()
            return maps

    assert "libdw" in mapped(*RANK) and "libdw" not in mapped("-g", "os")


@pytest.mark.parametrize("rig, column, reason", [
    ("skylakex", "l3_miss_pct", "cannot sample MEM_LOAD_RETIRED.L3_MISS: the kernel refuses"),
    ("skylakex", "l2_hit", "l2_hit cannot be sampled: on this CPU it is a difference"),
    ("zen4", "shared_l3_miss", "belong to a whole L3 or socket")])
def test_what_cannot_be_sampled_gives_the_reason_and_no_table(program, rig, column, reason):
    result = run("--by", "function", "-c", column, "-s", column, "-f", "csv", "-n", 1, "-d", "50ms", rig=rig, status=3)
    assert reason in result.stderr and "--simulate" in result.stderr and not result.stdout


def test_a_command_is_not_started_if_it_cannot_be_sampled(program, tmp_path):
    result = run("--by", "function", "--", "touch", tmp_path / "ran", rig="skylakex", status=3)
    assert "cannot sample" in result.stderr and not (tmp_path / "ran").exists()


def test_the_demos_functions_share_out_what_its_cpus_count(tmp_path):
    rows = run_csv("--demo", "--by", "function", "-c", "l3_miss", "-n", 1, "-d", "200ms", "--record", tmp_path / "run")
    (whole,) = run_csv("--replay", tmp_path / "run", "--by", "all", "-c", "l3_miss")
    assert (rows[0]["id"], rows[0]["line"], rows[0]["command"]) == ("graph::visit(node const*)", "88", "graphwalk")
    assert sum(float(row["l3_miss"]) for row in rows) == pytest.approx(float(whole["l3_miss"]), rel=0.1)
