"""The Code view in a real terminal: under --simulate, in a replay, and by sampling page faults on the real kernel."""

import re
import signal
import subprocess

import pytest

import tape
from support import SOURCE, Screen, require, run
from test_code import TICK, sampled, site
from test_symbols import in_container


def build(tmp_path_factory, name):
    require("cc")
    program = tmp_path_factory.mktemp("programs") / name
    subprocess.run(["cc", "-D_GNU_SOURCE", "-O1", "-g", "-pthread", "-o", program, SOURCE / f"tests/e2e/{name}.c"],
                   check=True)
    return program


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    require("valgrind")
    return build(tmp_path_factory, "three_loops")


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    trial = run("-g", "os", "--by", "function", "-f", "csv", "--", "true", status=None)
    if trial.returncode == 3:
        pytest.skip(f"page faults cannot be sampled here: {trial.stderr}")
    return build(tmp_path_factory, "shares")


def has_shares(wanted, within):
    def test(text):
        found = {name: float(share) for share, name in re.findall(rf"([\d.]+)% .* ({'|'.join(wanted)})  ", text)}
        return all(abs(found.get(name, -100) - share) <= within for name, share in wanted.items())
    return test


def test_a_simulated_command_stays_on_the_screen_with_its_whole_run_and_source(loops, tmp_path):
    recording = tmp_path / "run.jsonl"
    with Screen("--simulate", "-d", "0.1", "--record", recording, "--by", "function", "--", loops) as screen:
        screen.wait_for(" END ", "for the whole run (", has_shares(dict(first=60, second=30, third=10), 0.5),
                        re.compile(r"590k .* first +three_loops.c:16"), "(void)lines[i % LINES][1];")
        screen.keys("Down", "Enter")
        screen.wait_for("▸ second has", re.compile(r"100.0% +10 ▸ .*/\* inlined load \*/"), "void load(int line)")
        screen.keys("Escape", "g")
        screen.wait_for("▸ lines by L1D misses", re.compile(r"(39\.9|40\.0)% .* three_loops.c:10 +second"))
        screen.keys("q")
        assert screen.wait_exit() == 0
        screen.wait_for("Most L1D misses")
    with Screen("--replay", recording, "--by", "function") as screen:
        screen.wait_for(" END ", re.compile(r"590k .* first"))
        screen.keys(*"j0%", "Enter")
        screen.wait_for("PAUSED", lambda text: "590k" not in text)
        screen.keys(*"j100%", "Enter")
        screen.wait_for("for the whole run", re.compile(r"590k .* first"))
    with Screen("--replay", recording, "--from", "50%", "--by", "function") as screen:
        screen.wait_for(" END ", re.compile(r"for the last \S+ only"))


def test_a_signal_that_ends_the_command_closes_the_view_too(shares):
    with Screen("-g", "os", "-d", "0.1", "--by", "function", "--", "sleep", "1000") as screen:
        screen.wait_for("coverage", "▸ functions by page faults/s")
        screen.signal(signal.SIGTERM)
        screen.assert_restored()
        assert screen.status() == 128 + signal.SIGTERM


def test_page_faults_lead_from_a_process_to_its_functions_lines_and_data(shares):
    with subprocess.Popen([shares, "1000000"]) as process:
        try:
            with Screen("-g", "os", "-d", "0.2", "-p", process.pid, "--by", "process", size=(100, 30)) as screen:
                screen.wait_for(re.compile(rf"{process.pid} shares"))
                screen.keys("Enter")
                screen.wait_for(f"perf record -p {process.pid} -e page-faults -- sleep 10")
                screen.keys("C")
                screen.wait_for(f"shares, pid {process.pid} ▸ functions by page faults/s", "samples of",
                                has_shares(dict(sixty=60, thirty=30, ten=10), 5))
                screen.type("/sixty")
                screen.keys("Enter", "Enter")
                screen.wait_for("▸ sixty has", "▸     TOUCH(memory, 6);", re.compile(r"Data .*% \[heap/anon\]"))
                screen.keys("Escape", "Escape", "Escape")
                screen.wait_for("[Tasks]", "Its threads")
        finally:
            process.kill()


def test_a_containers_source_is_shown_and_not_the_file_at_that_path_outside(shares, tmp_path):
    inside, source = tmp_path / "inside.c", SOURCE / "tests/e2e/shares.c"
    inside.write_text(source.read_text().replace("TOUCH(memory, 6);", "TOUCH(memory, 6); /* contained */"))
    script = f'mount --bind {inside} {source} && echo ready && exec "$0" 1000000'
    with subprocess.Popen([*in_container(script), shares], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            with Screen("-g", "os", "-d", "0.2", "-p", process.pid, "--by", "line", size=(100, 30)) as screen:
                screen.wait_for("▸     TOUCH(memory, 6); /* contained */")
        finally:
            process.kill()


def test_a_replay_ranks_what_was_sampled_and_says_where_nothing_was(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text(tape.text(tape.header(), tape.frame(0, tape.cpu(0, 4000, 1000, seconds=2), seconds=2), TICK,
                              sampled(4, site("hash", 12, 100, file="/src/hash.h"))))
    with Screen("--replay", path, "--by", "function", env={"LC_ALL": "C"}) as screen:
        screen.keys("+", "+", "+", "+")
        screen.wait_for(" END ", "whole machine > functions by L3 miss/s", "Last 2 ticks (4.0s): 200 precise samples",
                        has_shares(dict(hash=60, visit=35), 0))
        screen.keys("[")
        screen.wait_for("Last 1 tick ", has_shares(dict(hash=20, visit=70), 0))
        screen.keys("[")
        screen.wait_for("were not counted at this time")
