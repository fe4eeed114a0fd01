"""Text, CSV and JSON, and baselines, from recordings whose values are known."""

import json
import os
import signal
import subprocess

import pytest

import tape
from support import parse_csv, run, running, wait_until
from tape import cpu, frame, header, offline, task, task_frame


@pytest.fixture
def replay(tmp_path):
    def print_lines(lines, *args, **options):
        return run("--replay", tape.save(tmp_path / "run.jsonl", *lines), *args, **options)
    return print_lines


def values(text, *columns):
    return [[float(row[column]) if row[column] else None for column in columns] for row in parse_csv(text)]


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_csv_has_the_columns_in_the_order_asked_for(replay):
    out = replay([header(), *tape.steady(1)], "-f", "csv", "-c", "l3_miss_pct,ipc,l3_miss").stdout
    assert out.splitlines()[0] == "time,scope,id,l3_miss_pct,ipc,l3_miss"
    assert out.splitlines()[1].startswith("2023-11-14T22:13:21.000Z,cpu,0,")
    assert values(out, "id", "l3_miss_pct", "ipc", "l3_miss") == [[0, 25, 2, 1000], [1, 50, 2, 3000]]


def test_rows_are_rolled_up_and_sorted_anew(replay):
    lines = [header(), *tape.steady(1)]
    assert values(replay(lines, "-f", "csv", "--by", "all").stdout, "id", "l3_miss_pct") == [[0, 40]]
    assert values(replay(lines, "-f", "csv", "-c", "ipc", "-s", "l3_miss").stdout, "id") == [[1], [0]]


def test_missing_is_empty_and_explained_once_and_idle_is_zero(replay):
    frames = [frame(second, cpu(0, 0, 0), offline(1)) for second in (1, 2)]
    result = replay([header(l2_miss=dict(absent="paper has no L2")), *frames], "-f", "csv", "-c",
                    "l3_miss,l3_miss_pct,l2_miss")
    assert values(result.stdout, "l3_miss", "l3_miss_pct", "l2_miss") == [[0, None, None], [None] * 3] * 2
    assert result.stderr.count("paper has no L2") == 1
    assert result.stderr.count("offline") == 1
    assert len(result.stderr.splitlines()) == 2


def test_starving_notices_and_lost_records_are_said_once(replay):
    frames = [frame(second, cpu(0, 9, 1), cpu(1, 9, 1, coverage=0), notice="mind the gap", lost_records=21)
              for second in (1, 2)]
    result = replay([header(), *frames], "-f", "csv", "-c", "l3_miss")
    assert values(result.stdout, "l3_miss") == [[1], [None]] * 2
    assert result.stderr.count("no value for l3_miss, first on cpu 1") == 1
    assert result.stderr.count("mind the gap") == 1
    assert "42 records" in result.stderr


def test_marks_reach_every_format(replay):
    marked = header(l3_miss=dict(formula="misses", estimate="guessed"), l3_access=dict(formula="accesses", proxy="L2"))
    lines, columns = [marked, *tape.steady(2)], ("-c", "l3_miss,l3_access")
    notes = replay(lines, "-f", "csv", *columns).stderr.splitlines()
    assert len(notes) == 2
    assert "l3_miss: some or all values are estimates" in notes[0]
    assert "l3_access: this CPU offers only a proxy" in notes[1]
    assert objects(replay(lines, "-f", "json", *columns).stdout)[0]["marks"] == dict(l3_miss=["estimate"],
                                                                                     l3_access=["proxy"])
    text = replay(lines, "-f", "text", *columns).stdout
    assert "~1.00k" in text and "l3_access*" in text
    assert 'misstop_quantity_info{quantity="l3_miss",mark="estimate"} 1' in replay(lines, "-f", "prometheus").stdout


def test_hits_that_were_clamped_are_marked_in_every_format(replay):
    lines, columns = [header(), frame(1, cpu(0, 4000, 6000), cpu(1, 4000, 4001))], ("-c", "l3_hit,l3_hit_pct")
    result = replay(lines, "-f", "csv", *columns)
    assert values(result.stdout, "l3_hit", "l3_hit_pct") == [[0, 0], [0, 0]]
    assert "l3_hit, l3_hit_pct: some values are impossible" in result.stderr
    assert [row["marks"] for row in objects(replay(lines, "-f", "json", *columns).stdout)] == [
        dict(l3_hit=["impossible"], l3_hit_pct=["impossible"]), {}]
    rows = replay(lines, "-b", *columns).stdout.splitlines()[-2:]
    assert [row.split() for row in rows] == [["0", "!0", "!0.0"], ["1", "0", "0.0"]]


def test_text_shows_nothing_as_zero_that_is_not(replay):
    brief = frame(1, cpu(0, 10**6, 1)) | dict(duration_ns=10**6)
    text = replay([header(), brief], "-b", "-c", "l3_miss_pct,l3_mpki").stdout
    assert "Z  <0.01 s" in text and text.split()[-2:] == ["<0.1", "<.01"]


@pytest.mark.parametrize("origin", ["demo", "simulated"])
@pytest.mark.parametrize("form", ["text", "csv", "json", "prometheus"])
def test_modelled_data_is_labelled(replay, origin, form):
    result = replay([header(origin), *tape.steady(2)], "-f", form, "-c", "ipc")
    assert result.stderr.count(origin) == 1
    assert form == "csv" or origin in result.stdout


def test_text_has_a_total_and_leaves_out_what_the_cpu_lacks_unless_it_is_named(replay):
    lines = [header(), *tape.steady(1)]
    text = replay(lines, "-b", "-g", "l2,l3").stdout
    assert "Paper CPU" in text and " L3 " in text and "L2" not in text and "n/a" not in text
    table = replay(lines, "-b", "-c", "l2_miss,l3_miss,l3_miss_pct").stdout.splitlines()[-4:]
    assert [line.split() for line in table] == [["cpu", "l2_miss", "l3_miss", "l3_miss_pct"],
                                                ["all", "n/a", "4.00k", "40.0"],
                                                ["0", "n/a", "1.00k", "25.0"],
                                                ["1", "n/a", "3.00k", "50.0"]]
    assert len(set(map(len, table))) == 1


def test_json_has_null_with_a_reason_and_always_coverage(replay):
    lines = [header(l2_miss=dict(absent='no "L2"\nhere')), frame(1, cpu(0, 4000, 1000, coverage=0.25), offline(1))]
    online, gone = objects(replay(lines, "-f", "json", "-c", "l3_miss,l2_miss").stdout)
    assert online == dict(time="2023-11-14T22:13:21.000Z", scope="cpu", id=0, origin="measured", duration_s=1,
                          host=None, l3_miss=1000, l2_miss=None, coverage_pct=25, marks={},
                          absent=dict(l2_miss=dict(status="unsupported", reason='no "L2" here')))
    assert gone["l3_miss"] is None and gone["absent"]["l3_miss"]["status"] == "offline"


NAMES = {"=SUM(A1)": "'=SUM(A1)", " +1": "' +1", "-x": "'-x", "@x": "'@x", 'a,"b"\\': 'a,"b"\\',
         "x\n\x1b[2Jy": "x??[2Jy", "日本語": "日本語", (0x61, 0xFF): "a?"}


def test_commands_stay_text(replay):
    lines = [header(), task_frame(1, *(task(10 + i, name, 5) for i, name in enumerate(NAMES)))]
    options = ("--by", "process", "-c", "l3_miss")
    out = replay(lines, "-f", "csv", *options).stdout
    assert out.startswith("time,scope,id,l3_miss,command\n")
    assert [row["command"] for row in parse_csv(out)] == list(NAMES.values())
    clean = [name.lstrip("'") for name in NAMES.values()]
    assert [row["command"] for row in objects(replay(lines, "-f", "json", *options).stdout)] == clean
    rows = replay(lines, "-b", *options).stdout.splitlines()[-len(NAMES):]
    assert all(row.endswith(name) for row, name in zip(rows, clean))


def test_cgroups_go_by_path_and_the_unattributed_rest_has_a_row(replay):
    rest = task(0, "", 7)
    for key in ("thread", "process", "cgroup"):
        del rest[key]
    lines = [header(), task_frame(1, rest, task(5, "a", 10, cgroup="/web"), task(6, "b", 20, cgroup="/web"),
                                  task(7, "c", 1, cgroup="/db"))]
    rows = parse_csv(replay(lines, "-f", "csv", "--by", "cgroup", "-c", "l3_miss").stdout)
    assert [(row["id"], float(row["l3_miss"])) for row in rows] == [("[unattributed]", 7), ("/db", 1), ("/web", 30)]
    first = parse_csv(replay(lines, "-f", "csv", "--by", "thread").stdout)[0]
    assert (first["id"], first["command"]) == ("0", "[unattributed]")


def test_a_cpu_without_an_l3_has_an_empty_id(replay):
    start = header()
    del start["machine"]["cpus"][1]["l3"]
    lines = [start, *tape.steady(1)]
    rows = parse_csv(replay(lines, "-f", "csv", "--by", "l3").stdout)
    assert {row["id"]: float(row["l3_miss"]) for row in rows} == {"0": 1000, "": 3000}
    assert {row["id"] for row in objects(replay(lines, "-f", "json", "--by", "l3").stdout)} == {0, None}


def test_rows_that_were_not_recorded_are_explained(replay):
    result = replay([header(), *tape.steady(2)], "-f", "csv", "--by", "process", "-c", "ipc")
    assert not parse_csv(result.stdout)
    assert result.stderr.count("no rows by process") == 1


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_column_cannot_take_the_name_of_a_field(replay, form):
    start = header(columns=[dict(name="id", factor=1)], id=dict(formula="misses"))
    result = replay([start, *tape.steady(1)], "-f", form, "-c", "id", status=2)
    assert "another name" in result.stderr and not result.stdout


def test_a_closed_pipe_is_a_quiet_end():
    with running("--demo", "-f", "csv", "-c", "ipc", "-d", "50ms") as process:
        assert process.stdout.readline().startswith("time,")
        assert process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 0
        assert "pipe" not in process.stderr.read()


def test_a_full_disk_is_an_error(replay):
    with open("/dev/full", "w") as full:
        assert "No space left" in replay([header(), *tape.steady(1)], "-b", stdout=full, status=1).stderr


def test_a_signal_ends_a_run_whose_reader_has_stalled(tmp_path):
    path = tape.save(tmp_path / "long.jsonl", header(), *tape.steady(3000))
    with running("--replay", path, "-f", "json", stderr=subprocess.DEVNULL) as process:
        assert os.read(process.stdout.fileno(), 1)
        wait_until(lambda: subprocess.getoutput(f"ps -o stat= -p {process.pid}").strip().startswith("S"))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


def test_output_goes_to_a_file_but_never_over_a_recording(replay, tmp_path):
    lines = [header(), *tape.steady(1)]
    assert not replay(lines, "-f", "csv", "-o", tmp_path / "out.csv").stdout
    assert len(parse_csv((tmp_path / "out.csv").read_text())) == 2
    assert "recording" in replay(lines, "-f", "csv", "-o", tmp_path / "run.jsonl", status=2).stderr
    assert (tmp_path / "run.jsonl").read_text() == tape.text(*lines)
    assert "No such file" in replay(lines, "-f", "csv", "-o", tmp_path / "no/out.csv", status=2).stderr


@pytest.fixture
def before(tmp_path):
    """CPU 0 averages 500 misses a second and 12.5%, though the mean of its ticks' percentages is 26. 1 is offline."""
    return tape.save(tmp_path / "before.jsonl", header(), frame(1, cpu(0, 1000, 400), offline(1)),
                     frame(4, cpu(0, 15000, 1600, seconds=3), offline(1), seconds=3))


def test_a_baseline_adds_changes_against_true_averages(replay, before):
    lines, options = [header(), *tape.steady(1)], ("-c", "l3_miss,l3_miss_pct,busy_pct", "--baseline", before)
    out = replay(lines, "-f", "csv", *options).stdout
    names = "l3_miss,l3_miss_pct,busy_pct,l3_miss_change,l3_miss_pct_change,busy_pct_change"
    assert out.splitlines()[0] == "time,scope,id," + names
    assert values(out, *names.split(",")) == [[1000, 25, 50, 100, 12.5, 0], [3000, 50, 50, None, None, None]]
    first = objects(replay(lines, "-f", "json", *options).stdout)[0]
    assert (first["l3_miss"], first["change"]) == (1000, dict(l3_miss=100, l3_miss_pct=12.5, busy_pct=0))
    total, row = replay(lines, "-b", *options).stdout.splitlines()[-3:-1]
    assert row.split() == ["0", "1.00k", "+100.0%", "25.0", "+12.5pt", "50.0", "+0.0pt"]
    assert total.split()[:5] == ["all", "4.00k", "+700.0%", "40.0", "+27.5pt"]


def test_a_baseline_knows_tasks_by_command_and_columns_by_name(replay, tmp_path):
    def start(*names):
        return header(columns=[dict(name=name, factor=1) for name in names], mine=dict(formula="misses"),
                      other=dict(formula="cycles"))
    earlier = tape.save(tmp_path / "before.jsonl", start("other", "mine"), task_frame(1, task(7, "db", 200)))
    out = replay([start("mine"), task_frame(1, task(7, "new", 1), task(900, "db", 50))], "-f", "csv", "-c", "mine",
                 "--by", "process", "--baseline", earlier).stdout
    assert out.startswith("time,scope,id,mine,command,mine_change\n")
    assert values(out, "mine_change") == [[None], [-75]]


def test_an_unlike_or_unreadable_baseline_is_pointed_out(replay, before):
    assert "not both measured" in replay([header("demo"), *tape.steady(1)], "-b", "--baseline", before).stderr
    tape.save(before, header())
    assert "no complete tick" in replay([header(), *tape.steady(1)], "-b", "--baseline", before, status=2).stderr
