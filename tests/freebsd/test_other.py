"""The build for a Unix whose counters misstop cannot read."""

import pytest

import support


@pytest.fixture
def run(other_program):
    return lambda *args, **options: support.run(*args, program=other_program, **options)


def test_the_demo_is_recorded_and_replayed(run, tmp_path):
    recording = tmp_path / "recording"
    live = run("--demo", "-f", "csv", "-d", "0.1", "-n", 2, "--record", recording).stdout
    assert any(row["l3_miss_pct"] for row in support.parse_csv(live))
    assert run("--replay", recording, "-f", "csv").stdout == live


def test_the_demo_on_the_screen(other_program):
    with support.Screen("--demo", program=other_program) as screen:
        screen.wait_for("IPC")
        screen.keys("q")
        assert screen.wait_exit() == 0


@pytest.mark.parametrize("args", [[], ["-g", "os"], ["-p", "1"], ["--by", "process"], ["--", "true"], ["--selftest"]])
def test_counting_is_refused_with_the_reason(args, run):
    result = run(*(args if args == ["--selftest"] else ["-b", "-n", 1, *args]), status=3)
    assert "Linux" in result.stdout + result.stderr


def test_the_doctor(run):
    report = run("--doctor", status=3).stdout
    assert report.splitlines()[-1] == "verdict: unsupported-os" and "--replay" in report
