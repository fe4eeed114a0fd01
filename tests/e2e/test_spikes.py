"""The timeline and the key p: they follow the rows that are shown, and find a row that leaves its own usual level."""

import random
import re

import pytest

import tape
from support import Screen, run, run_csv

UTC = {"TZ": "UTC"}
HOURS_8 = 8 * 3600
RISE = range(18000, 18030)  # from 03:13:20


def header(cpus):
    made = tape.header()
    made["machine"]["cpus"] = [dict(id=cpu, kind=0, core=cpu // 2, l3=0, node=0, socket=0) for cpu in range(cpus)]
    made["selection"]["sort"] = "l3_miss"
    return made


def busy(cpu, misses):
    return tape.cpu(cpu, 10**8, round(misses))


def idle(cpu, misses):
    return busy(cpu, misses) | dict(times=[tape.SECOND // 100, 0, tape.SECOND])


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """CPU 0 is a hog, CPUs 2 and 3 rise eightfold and stay far below it, and idle CPU 1 swings a thousandfold."""
    chance = random.Random(1)

    def tick(second):
        factor = 8 if second in RISE else 1
        return tape.frame(second, busy(0, 5e7 * chance.uniform(0.9, 1.1)), idle(1, 2e6 if second % 997 == 0 else 2e3),
                          busy(2, 1e6 * factor * chance.uniform(0.9, 1.1)), busy(3, 5e5 * factor))

    return tape.save(tmp_path_factory.mktemp("spikes") / "night", header(4), *map(tick, range(1, HOURS_8 + 1)))


def test_a_spike_behind_a_hog_is_reached_with_one_key_and_cut_out(night, tmp_path):
    with Screen("--replay", night, env=UTC) as screen:
        screen.wait_for("REPLAY")
        screen.keys("p")
        text = screen.wait_for(re.compile(r"PAUSED  2023-11-15 03:13:[234]\d"), "Spike 1 of 1: CPU 2,", "1 more row",
                               "--record FILE")
    run("--replay", night, *re.search(r"--from \S+ --to \S+", text)[0].split(), "--record", tmp_path / "cut", env=UTC)
    levels = [float(row["l3_miss"]) for row in run_csv("--replay", tmp_path / "cut") if row["id"] == "3"]
    assert levels.count(4e6) == len(RISE) and levels[0] == levels[-1] == 5e5 and len(levels) < 120


@pytest.fixture
def hour(tmp_path):
    """CPU 0 is steady. CPU 2 rises a little at 22:18:20, and CPU 3 a lot at 22:28:20."""
    return tape.save(tmp_path / "hour", header(4), *(
        tape.frame(second, busy(0, 9e6), busy(1, 1e5), busy(2, 5e5 if second == 300 else 1e5),
                   busy(3, 2e6 if second == 900 else 1e5)) for second in range(1, 1201)))


def press(screen, keys, *expected):
    screen.keys(*keys.split())
    screen.wait_for(*expected)


def test_the_highest_spike_comes_first_and_the_key_goes_round(hour):
    with Screen("--replay", hour, env=UTC) as screen:
        screen.wait_for("↑ 9.00M", re.compile("─●─+●─"))
        for number, cpu, when in ((1, 3, "22:28:20"), (2, 2, "22:18:20"), (1, 3, "22:28:20")):
            press(screen, "p", f"Spike {number} of 2: CPU {cpu},", "usually up to 100k", f"PAUSED  2023-11-14 {when}",
                  f"── CPU {cpu} ·")


def test_the_filter_the_selection_and_the_roll_up_choose_the_rows(hour):
    with Screen("--replay", hour, env=UTC) as screen:
        screen.wait_for("↑ 9.00M")
        press(screen, "Space / 1 - 2 Enter", "↑ 500k")
        press(screen, "p", "Spike 1 of 1: CPU 2,", "22:18:20")
        press(screen, "Down", "CPU 1 only", "↑ 100k")
        press(screen, "p", "no spike on the selected row")
        press(screen, "Escape", lambda text: "filter:" not in text)
        press(screen, "Escape", "↑ 9.00M")
        press(screen, "g", "↑ 9.10M")
        press(screen, "p", "Spike 1 of 2: core 1,", "22:28:20")
        press(screen, "C p", "Spike 1 of 2: CPU 3,")


@pytest.mark.parametrize("by, name", [("cpu", "CPU 1"), ("process", "small (8)")])
def test_a_hog_a_thousand_times_as_high_does_not_hide_the_only_spike(tmp_path, by, name):
    def tick(second):
        small = 8e4 if second == 50 else 1e4
        return tape.frame(second, busy(0, 1e7), busy(1, small), tape.task(7, "hog", 10**7),
                          tape.task(8, "small", small), tape.task(1000 + second, "cron", 9e4), attributed=True)

    path = tape.save(tmp_path / "hog", header(2), *map(tick, range(1, 101)))
    with Screen("--replay", path, "--by", by, env=UTC) as screen:
        screen.wait_for("REPLAY")
        press(screen, "p", f"Spike 1 of 1: {name},", "22:14:10")


def test_rows_that_always_swing_or_count_little_have_no_spike(tmp_path):
    chance = random.Random(2)
    path = tape.save(tmp_path / "noise", header(2), *(
        tape.frame(second, busy(0, chance.uniform(1e3, 5e3)), busy(1, 900 if second % 100 == 0 else 3))
        for second in range(1, 601)))
    with Screen("--replay", path) as screen:
        screen.wait_for("REPLAY")
        press(screen, "p", "no spike in the ticks that are replayed")


def test_a_part_without_a_spike_says_nothing_of_the_rest(hour):
    with Screen("--replay", hour, "--to", "22:17", env=UTC) as screen:
        screen.wait_for("REPLAY")
        press(screen, "p", "no spike in the ticks that are replayed")


def test_a_brief_task_is_found_among_thousands(tmp_path):
    def tick(second):
        passing = [tape.task(1000 + 10 * second + i, "cron", 100 + i) for i in range(10)]
        wild = [tape.task(8, "wild\033[2J", 80000)] if second == 50 else []
        return tape.task_frame(second, tape.task(7, "hog", 10**6), *wild, *passing)

    path = tape.save(tmp_path / "tasks", header(2), *map(tick, range(1, 301)))
    with Screen("--replay", path, "--by", "process", env=UTC) as screen:
        screen.wait_for("hog")
        press(screen, "p", "Spike 1 of 1: wild?[2J (8),", "22:14:10")
