"""Parts of a recording: --from and --to, cutting with --record, and merging ticks with -d."""

import json
import os
import socket
from datetime import datetime

import pytest

import tape
from support import Screen, run, run_csv

UTC = {"TZ": "UTC"}


def frames(seconds):
    """CPU 0's misses tell the tick's number."""
    return [tape.frame(second, tape.cpu(0, 10**6, second), tape.cpu(1, 10**6, 0)) for second in seconds]


@pytest.fixture
def night(tmp_path):
    """From 23:58:21 UTC on the 14th to 00:01:40 on the 15th."""
    return tape.save(tmp_path / "night", tape.header(), *frames(range(6301, 6501)))


def misses(*args, **options):
    rows = run_csv("--by", "all", "-c", "l3_miss", *args, **{"env": UTC} | options)
    return [float(row["l3_miss"]) for row in rows]


def objects(*args, **options):
    return [json.loads(line) for line in run("-f", "json", *args, **options).stdout.splitlines()]


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("zone, bounds, first, last", [
    ("UTC", ["--from", "23:59:50", "--to", "00:00:10"], 6390, 6410),
    ("UTC", ["--from", "00:01"], 6460, 6500),
    ("UTC", ["--from", "23:30", "--to", "23:59"], 6301, 6340),
    ("UTC", ["--to", "2023-11-15 00:00:00"], 6301, 6400),
    ("EST5", ["--from", "18:59:50", "--to", "2023-11-14T19:00:10"], 6390, 6410),
    ("EST5", ["--from", "2023-11-14T23:59:50.001Z", "--to", "2023-11-15T05:30:10+05:30"], 6391, 6410),
    ("EST5", ["--from", "23:59:50 UTC", "--to", "00:00:10Z"], 6390, 6410),
])
def test_a_range_holds_the_ticks_at_both_of_its_ends(night, piped, zone, bounds, first, last):
    source = dict(input=night.read_text()) if piped else {}
    assert misses("--replay", "-" if piped else night, *bounds, env={"TZ": zone}, **source) == [*range(first, last + 1)]


def test_shares_need_a_file(night):
    assert misses("--replay", night, "--from", "50%", "--to", "52.5%") == [*range(6401, 6406)]
    assert "as times" in run("--replay", "-", "--from", "50%", input=night.read_text(), status=2).stderr


def test_an_hour_that_comes_twice_is_the_one_in_the_recording(tmp_path):
    second = int(datetime.fromisoformat("2024-10-27T01:30:00+00:00").timestamp()) - tape.START_MS // 1000
    berlin = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
    for start in (second - 3600, second):
        path = tape.save(tmp_path / "autumn", tape.header(), *(
            tape.frame(start + i, tape.cpu(0, 10**6, i), tape.cpu(1, 0, 0)) for i in range(5)))
        assert misses("--replay", path, "--from", "02:30:02", "--to", "02:30:03", env=berlin) == [2, 3]


@pytest.mark.parametrize("bounds, words", [
    (["--from", "03:00"], "runs from 2023-11-14 23:58:21 UTC to 2023-11-15 00:01:40 UTC"),
    (["--to", "23:00"], "no tick lies within"),
    (["--from", "00:01", "--to", "23:59"], "--to is before --from"),
    (["--from", "23:59:00.1", "--to", "23:59:00.9"], "no tick lies within"),
    *((["--from", time], "is neither a time")
      for time in ("soon", "24:00", "101%", "2023-02-30 01:00", "14-11-23 23:59", "3:15pm")),
])
def test_an_empty_or_bad_range_writes_nothing(night, tmp_path, bounds, words):
    result = run("--replay", night, *bounds, "--record", tmp_path / "cut", env=UTC, status=2)
    assert words in result.stderr and result.stdout == "" and not (tmp_path / "cut").exists()


def test_a_cut_does_not_replace_its_source(night, tmp_path):
    before = night.read_text()
    (tmp_path / "link").symlink_to(night)
    result = run("--replay", night, "--from", "50%", "--record", tmp_path / "link", "--overwrite", status=2)
    assert "that this run reads" in result.stderr and night.read_text() == before


def swapped(second):
    """A tick for the plan that counts the misses before the accesses."""
    return tape.frame(second, tape.cpu(0, second, 10**6), tape.cpu(1, 0, 10**6))


@pytest.fixture
def replanned(tmp_path):
    header = tape.header()
    header["machine"]["host"] = "db7"
    plan = dict(plan=tape.plan(["cycles", "instructions", "misses", "accesses"]))
    return tape.save(tmp_path / "replanned", header, *frames(range(1, 6)), plan, *map(swapped, range(6, 13)))


@pytest.mark.parametrize("start, first", [("22:13:24", 4), ("22:13:28", 8)])
def test_a_cut_has_the_plans_and_the_host(replanned, tmp_path, start, first):
    with Screen("--replay", replanned, "--from", start, "--to", "22:13:30", "--record", "cut", env=UTC,
                cwd=tmp_path) as terminal:
        terminal.wait_for(f"wrote {11 - first} ticks to cut")
        assert terminal.wait_exit() == 0
    assert [(row["l3_miss"], row["host"]) for row in objects("--replay", tmp_path / "cut", "--by", "all")] == [
        (second, "db7") for second in range(first, 11)]


def merged(path, *args, keys=("duration_s", "l3_miss"), **options):
    return [tuple(row[key] for key in keys) for row in objects("--replay", path, *args, **options)]


def test_a_merged_value_is_the_true_one_whatever_each_tick_covered(tmp_path):
    path = tape.save(tmp_path / "uneven", tape.header(),
                     tape.frame(1, tape.cpu(0, 40000, 1000), tape.cpu(1, 0, 0)),
                     tape.frame(3, tape.cpu(0, 20000, 18000, seconds=2, coverage=0.25), tape.cpu(1, 0, 0, seconds=2),
                                seconds=2),
                     tape.frame(4, tape.cpu(0, 20000, 1000, coverage=0.5), tape.cpu(1, 0, 0)))
    keys = ("duration_s", "l3_miss", "l3_miss_pct", "busy_pct")
    assert merged(path, "-d", 4, "--record", tmp_path / "coarse", keys=keys)[0] == (4, 5000, 25, 50)
    assert merged(tmp_path / "coarse", keys=keys)[0] == (4, 5000, 25, 50)


def test_merged_ticks_of_groups_that_take_turns_are_the_means_of_the_recorded_ones(tmp_path):
    columns = ("l1d_miss", "l2_miss", "l3_miss")
    run("-b", "-d", 0.2, "-n", 4, "--record", tmp_path / "fine", rig="ivybridge")
    fine = merged(tmp_path / "fine", "--by", "all", keys=("duration_s", *columns))
    seconds = sum(row[0] for row in fine)
    means = [sum(row[0] * row[i] for row in fine) / seconds for i in (1, 2, 3)]
    assert merged(tmp_path / "fine", "--by", "all", "-d", "1h", keys=columns) == [pytest.approx(means, rel=1e-3)]


@pytest.mark.parametrize("owner", [dict(cpu=0), dict(tid=7, pid=7, follows_tasks=True)], ids=["cpu", "thread"])
@pytest.mark.parametrize("missed", [tape.SECOND // 2, 0], ids=["saw no work", "had no turn"])
def test_a_burst_that_only_one_group_saw_is_not_thinned_out_by_a_merge(tmp_path, owner, missed):
    """Every cycle has one miss. The second group sees the quiet ticks and nothing of the burst."""
    header = tape.header()
    header["plan"]["kinds"][0]["groups"] = [dict(events=["cycles", event], pace="cycles")
                                            for event in ("misses", "accesses")]
    half, whole = tape.SECOND // 2, tape.SECOND
    quiet, burst = [[half, whole, 500, 500]] * 2, [[half, whole, 10**7, 10**7], [missed, whole, 0, 0]]
    path = tape.save(tmp_path / "burst", header, *(
        tape.frame(second, owner | dict(times=[half, 0, whole], groups=burst if second == 3 else quiet))
        for second in range(1, 11)))
    by = ("--by", "cpu" if "cpu" in owner else "thread")
    mean = sum(row["l3_miss"] for row in objects("--replay", path, *by)) / 10
    for args in ([path, "-d", 10, "--record", tmp_path / "cut"], [tmp_path / "cut"]):
        (row,) = objects("--replay", *args, *by)
        assert (row["l3_miss"], row["l3_access"]) == pytest.approx((mean, mean), rel=1e-3)
        assert "unsteady" in row["marks"]["l3_access"]
    assert objects("--replay", path, "--totals", *by)[-1]["l3_miss"] == pytest.approx(10 * mean, rel=1e-3)


def test_a_merged_tick_ends_early_at_a_new_plan_and_the_next_keeps_its_place(replanned):
    expected = [(4, 2.5), (1, 5), (3, 7), (4, 10.5)]
    assert merged(replanned, "--by", "all", "-d", 4) == expected
    assert merged("-", "--by", "all", "-d", 4, input=replanned.read_text()) == expected


def test_a_merged_tick_spans_no_gap_and_no_cpu_that_goes_offline(tmp_path):
    gone = [tape.frame(second, tape.cpu(0, 10**6, second), tape.offline(1)) for second in (9, 10)]
    path = tape.save(tmp_path / "gaps", tape.header(), *frames([1, 2, 7, 8]), *gone)
    assert merged(path, "--by", "all", "-d", 10) == [(2, 1.5), (2, 7.5), (2, 9.5)]


def test_a_task_that_ran_in_one_tick_is_spread_over_the_merged_one(tmp_path):
    brief = tape.task(8, "brief", 4000) | dict(partial="records were lost")
    path = tape.save(tmp_path / "tasks", tape.header(), tape.task_frame(1, tape.task(7, "old", 1000)),
                     tape.task_frame(2, tape.task(7, "new", 3000), brief))
    assert merged(path, "-d", 2, "--by", "process", keys=("command", "l3_miss", "busy_pct")) == [
        ("new", 2000, 50), ("brief", 2000, 25)]
    assert [row["marks"].get("l3_miss") for row in objects("--replay", path, "-d", 2, "--by", "process")] == [
        None, ["partial"]]


def test_an_unsteady_value_keeps_its_mark_through_a_merge_and_a_cut(tmp_path):
    header = tape.header()
    header["plan"]["kinds"][0]["groups"] = [dict(events=["cycles", event], pace="cycles")
                                            for event in ("instructions", "misses")]
    half, whole = tape.SECOND // 2, tape.SECOND
    ticks = [tape.frame(second, dict(cpu=0, times=[half, 0, whole],
                                     groups=[[half, whole, 10**6, 10**6], [half, whole, cycles, 5000]]))
             for second, cycles in ((1, 10**5), (2, 10**7))]
    path = tape.save(tmp_path / "unsteady", header, *ticks)
    for args in ([path, "-d", 2, "--record", tmp_path / "cut"], [tmp_path / "cut"]):
        (row,) = objects("--replay", *args)
        assert "unsteady" in row["marks"]["l3_miss"]


def test_functions_are_added_up(tmp_path):
    run("--demo", "--by", "function", "-b", "-d", 0.1, "-n", 3, "--record", tmp_path / "code")
    counts = {}
    for row in objects("--replay", tmp_path / "code"):
        counts[row["id"], row["object"]] = counts.get((row["id"], row["object"]), 0) + row["count"]
    rows = objects("--replay", tmp_path / "code", "-d", "1h")
    assert counts and {(row["id"], row["object"]): row["count"] for row in rows} == counts


def test_only_the_option_merges_and_it_cannot_split(night, tmp_path):
    (tmp_path / "config").write_text("delay = 10\n")
    assert len(misses("--replay", night, "--config", tmp_path / "config")) == 200
    result = run("--replay", night, "-d", 0.5, "-f", "json", "--by", "all")
    assert "cannot split the recording's ticks of 1 s" in result.stderr and len(result.stdout.splitlines()) == 200


def test_the_screen_stays_within_a_merged_part(night):
    with Screen("--replay", night, "--from", "23:59:01", "--to", "00:01", "-d", 10, env=UTC) as screen:
        screen.wait_for("tick 10", "2023-11-14 23:59:10", " 00:01:00")
        screen.keys("Space", *"j00:00:05", "Enter")
        screen.wait_for("PAUSED  2023-11-15 00:00:10")
        screen.keys(*"j100%", "Enter", "]")
        screen.wait_for("END  2023-11-15 00:01:00")


def test_the_host_is_this_machine_but_not_in_the_demo_or_an_old_recording(night, tmp_path):
    def hosts(*args):
        return {row["host"] for row in objects(*args, "-n", 1)}

    name = socket.gethostname()
    assert hosts("-g", "os", "-d", 0.05, "-p", os.getpid(), "--record", tmp_path / "here") == {name}
    assert hosts("--replay", tmp_path / "here") == {name}
    assert hosts("--replay", night) == hosts("--demo", "-d", 0.05, "--record", tmp_path / "demo") == {None}
    assert "host" not in json.loads((tmp_path / "demo").read_text().splitlines()[0])["machine"]


def test_the_screen_has_the_recorded_host_as_harmless_text(tmp_path):
    header = tape.header()
    header["machine"]["host"] = "db\033[2J7.rack12.example.org"
    with Screen("--replay", tape.save(tmp_path / "named", header, *frames([1]))) as screen:
        screen.wait_for("db?[2J7 · Paper")
