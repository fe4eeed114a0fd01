"""Recordings on the screen: from a file, with its controls, and through a pipe."""

import re
import shlex

import pytest

import tape
from support import MISSTOP, Screen, run

UTC = {"TZ": "UTC"}
SPIKES = (700, 1500)


@pytest.fixture
def night(tmp_path):
    """2,000 ticks from 22:13:21 on, in which CPU 1 misses 10% of the time, but for two ticks at 90%."""
    frames = [tape.frame(second, tape.cpu(0, 10**5, 5000), tape.cpu(1, 10**5, 90000 if second in SPIKES else 10000))
              for second in range(1, 2001)]
    return tape.save(tmp_path / "night", tape.header(), *frames)


def piped(producer):
    return Screen("-c", f"{producer} | {shlex.quote(str(MISSTOP))} --replay -", program="sh", env=UTC)


def follow(screen, steps):
    for keys, expected in steps:
        screen.keys(*keys.split())
        screen.wait_for(expected)


def test_step_seek_and_speed(night):
    with Screen("--replay", night, env=UTC) as screen:
        screen.wait_for("REPLAY", "2023-11-14 22:13:2")
        follow(screen, [
            ("Space j 0 % Enter", "PAUSED  2023-11-14 22:13:21"),
            ("]", "22:13:22 UTC"), ("[ [", "22:13:21 UTC"),
            ("}", "22:15:01 UTC"),
            ("j 2 2 : 3 0 : 0 5 Enter", "22:30:05 UTC"),
            ("[ " * 150, "22:27:35 UTC"),
            ("{", "22:25:56 UTC"),
            ("j 0 9 : 0 0 Enter", "09:00 is not in this recording"),
            ("j s o o n Enter", "'soon' is neither"),
            ("-", "speed 1/2×"), ("+ " * 12, "speed 1024×"),
            ("Space", "END  2023-11-14 22:46:40"),
            ("[", "PAUSED  2023-11-14 22:46:39"),
            ("o", "cannot be changed"), ("1", "cannot be shown"),
            ("Tab", "█ 75+"), ("Tab", "└ node 0"), ("Enter", "Its CPUs"), ("Tab", "not being followed"),
        ])
        screen.keys("q")
        assert screen.wait_exit() == 0


def test_the_timeline_shows_the_spikes_and_p_lands_on_them(night):
    with Screen("--replay", night, env=UTC) as screen:
        timeline = screen.wait_for("↑ 90.0").splitlines()[-3]
        assert [x for x, sign in enumerate(timeline[11:70]) if sign == "█"] == [20, 44]  # of 59 cells
        for when in ["22:25:00", "22:38:20", "22:25:00"]:
            screen.keys("p")
            screen.wait_for(f"PAUSED  2023-11-14 {when}", re.compile(r"\n  1 .* 90\.0"))
        screen.type("\033[<0;41;23M")  # 29/59 of the way
        screen.wait_for(re.compile("22:29:4[2-4] UTC"))


def test_a_column_that_was_not_recorded_has_no_peak_and_no_scale(tmp_path):
    run("--demo", "-g", "os", "-d", "0.05", "-n", "2", "--record", tmp_path / "os")
    with Screen("--replay", tmp_path / "os", size=(80, 40)) as screen:
        screen.wait_for(re.compile(r"↑ \d"))
        follow(screen, [("1", "↑ n/a")])
        screen.keys("M")
        assert "├ 1.00" not in screen.wait_for("▼miss/s", "L1D miss/s, last", "·│", "↑ n/a")
        screen.keys("Tab")
        assert "<0" not in screen.wait_for("? no value")


def test_stepping_back_crosses_a_long_gap(tmp_path):
    frames = [tape.frame(second, tape.cpu(0, 4000, 1000), tape.cpu(1, 0, 0)) for second in (1, 2, 7200, 7201)]
    with Screen("--replay", tape.save(tmp_path / "slept", tape.header(), *frames), env=UTC) as screen:
        screen.wait_for("REPLAY")
        follow(screen, [("Space j 0 0 : 1 3 Enter", "2023-11-15 00:13:20"), ("[", "2023-11-14 22:13:22")])


def test_a_baseline_given_at_the_start(tmp_path):
    before = tape.save(tmp_path / "before", tape.header(), *tape.steady(3))
    after = tape.save(tmp_path / "after", tape.header(), tape.frame(1, tape.cpu(0, 4000, 500), tape.cpu(1, 6000, 3000)))
    with Screen("--replay", after, "--baseline", before) as screen:
        changed = re.compile(r"\n  0 .* -50\.0% +-12\.5pt")
        assert "recorded baseline of 3.0s" in screen.wait_for(changed)
        follow(screen, [("b", re.compile(r"\n  0 .* 500 +12\.5")), ("B", changed)])


def test_a_replay_saves_nothing_that_this_machine_may_lack(night, config_home):
    with Screen("--replay", night) as screen:
        screen.wait_for("coverage")
        screen.keys("m", "T", "W")
        screen.wait_for("Saved the theme and mouse")
    assert (config_home / "misstop/misstop.ini").read_text() == "[misstop]\ntheme = light\nmouse = yes\n"


def test_damage_stops_the_replay_and_is_told(tmp_path):
    path = tmp_path / "damaged"
    lines = tape.text(tape.header(), *tape.steady(4)).splitlines(keepends=True)
    path.write_text("".join([*lines[:3], lines[3].replace("[[", "[{"), lines[4]]))
    with Screen("--replay", path, size=(160, 24)) as screen:
        screen.wait_for(re.compile(r"damaged:4"))
        screen.keys("q")
        screen.assert_restored()
        assert screen.status() != 0


def test_a_simulation_of_tasks_is_labelled_and_listed(tmp_path):
    frames = [tape.frame(1, tape.task(41, "calm", 100), tape.task(42, "wild\033[2J", 9000))]
    with Screen("--replay", tape.save(tmp_path / "tasks", tape.header(origin="simulated"), *frames)) as screen:
        screen.wait_for("calm")
        follow(screen, [("M", re.compile(r"42 wild\?\[2J .* 9\.00k.*\n +41 calm")), ("h", "by miss rate")])
        assert "SIMULATED" in screen.lines()[0]


def test_a_pipe_is_live_and_takes_keys_from_the_terminal():
    with piped(f"{shlex.quote(str(MISSTOP))} --demo -d 0.1 --record - 2>/dev/null") as screen:
        text = screen.wait_for("DRAM-bound")
        assert "DEMO" in text and "speed" not in text
        follow(screen, [("m", "▼miss%"), ("[", "PAUSED"), ("+", "cannot be changed")])
        screen.keys("q")
        screen.assert_restored()


def test_a_piped_file_stays_to_be_looked_at(night):
    with piped(f"head -n 101 {shlex.quote(str(night))}") as screen:
        screen.wait_for("END  2023-11-14 22:15:00")
        follow(screen, [("[", "22:14:59")])
        screen.keys("q")
        assert screen.wait_exit() == 0
