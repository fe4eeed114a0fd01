"""--by function and --by line: in each format from recordings whose values are known, and live under --simulate."""

import collections
import json
import re
import shutil
import signal
import subprocess

import pytest

import tape
from support import BUILD, SOURCE, parse_csv, require, run, running, wait_until

PROGRAM = SOURCE / "tests/e2e/three_loops.c"
PASS = 1 << 14  # the misses of one of its passes over its array


def site(function, line, samples, file="/src/walk.c", object="/bin/app", process="app", imprecise=0, **more):
    """A row whose samples each stand for 1,000 events."""
    names = [function, more.get("function_file"), object, file if line else None, None, process, None]
    return names, [line, samples, imprecise, 1000 * samples]


def sampled(second, *sites, **more):
    names = list({name: None for own, _ in sites for name in own if name is not None})
    code = dict(measures=["l3_miss"], sampled="LOADS.L3_MISS", **more, names=names,
                sites=[[names.index(name) if name is not None else -1 for name in own] + [42, 0] for own, _ in sites],
                rows=[[index, *values] for index, (_, values) in enumerate(sites)])
    return tape.frame(second, tape.cpu(0, 4000, 1000, seconds=2), seconds=2, code=code)


TICK = sampled(2, site("visit", 88, 50), site("visit", 93, 10), site("hash", 12, 20, file="/src/hash.h"),
               site("visit", 12, 10, file="/src/hash.h"), site(None, 0, 10, object="/lib/libfoo.so", process="db"))


def replay(lines, *args, **options):
    return run("--replay", "-", *args, input=tape.text(tape.header(), *lines), **options)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_csv_ranks_functions_with_their_worst_lines():
    result = replay([TICK], "-f", "csv", "--by", "function")
    assert [line.split(",", 1)[1] for line in result.stdout.splitlines()] == [
        "scope,id,l3_miss,object,share_pct,count,samples,imprecise,command,file,line",
        'function,"visit",35000.0,"app",70.0000,70000,70,0,"app","/src/walk.c",88',
        'function,"hash",10000.0,"app",20.0000,20000,20,0,"app","/src/hash.h",12',
        'function,"[no symbol]",5000.00,"libfoo.so",10.0000,10000,10,0,"db",,']
    assert "estimates from samples of LOADS.L3_MISS" in result.stderr


def test_an_inlined_line_is_one_row_and_code_without_lines_is_kept():
    rows = parse_csv(replay([TICK], "-f", "csv", "--by", "line").stdout)
    assert [(row["id"], row["function"], float(row["share_pct"])) for row in rows] == [
        ("walk.c:88", "visit", 50), ("hash.h:12", "hash", 30), ("walk.c:93", "visit", 10), ("[no symbol]", "", 10)]


def test_functions_of_one_name_stay_apart():
    tick = sampled(2, site("init", 1, 5, function_file="a.c"), site("init", 1, 3, function_file="b.c"),
                   site("init", 1, 2, object="/lib/libfoo.so", function_file="a.c"))
    assert [row["samples"] for row in parse_csv(replay([tick], "-f", "csv", "--by", "function").stdout)] == list("532")


def test_json_marks_estimates_and_reports_lost_and_throttled_samples():
    tick = sampled(2, site("visit", 88, 50, imprecise=50), lost=7, throttled=2)
    result = replay([tick, tick], "-f", "json", "--by", "function", "-c", "l3_miss_pct,l3_miss")
    row = objects(result.stdout)[0]
    assert (row["l3_miss"], row["l3_miss_pct"], row["samples"], row["imprecise"]) == (25000, None, 50, 50)
    assert row["marks"] == {"share_pct": ["estimate", "partial"], "l3_miss": ["estimate", "partial"]}
    assert "sampled" in row["absent"]["l3_miss_pct"]["reason"] and "lost" in row["partial"]["reason"]
    assert row["sampling"] == dict(event="LOADS.L3_MISS", samples=50, lost=7, throttled=2)
    for note in "14 samples were lost", "throttled sampling 4 times", "imprecise":
        assert result.stderr.count(note) == 1


def test_text_lists_the_top_and_sums_up_the_rest():
    tick = sampled(2, site("top", 1, 975, imprecise=5), *(site(f"small{i}", 1, 1) for i in range(25)))
    text = replay([tick], "-b", "--by", "function").stdout
    assert re.search(r"^ ~97\.5 +~488k +975  top +walk\.c:1 +app +app$", text, re.MULTILINE)
    assert text.endswith("and 0.6% in 6 more; -f csv and -f json list them all\n"
                         "1000 samples of LOADS.L3_MISS, 5 imprecise\n")


def test_prometheus_counts_large_functions_apart_and_the_rest_together():
    tick = sampled(2, site("top", 1, 995), site("small", 1, 3), site("smaller", 1, 2), lost=1)
    last = replay([tick, tick], "-f", "prometheus", "--by", "function").stdout.split("\n\n")[-2]
    labels = 'by="function",quantity="l3_miss"'
    assert [line for line in last.splitlines() if line.startswith("misstop_code_events")] == [
        f'misstop_code_events_total{{{labels},function="[other]"}} 10000',
        f'misstop_code_events_total{{{labels},function="top",object="app"}} 1990000']
    assert f"misstop_code_lost_samples_total{{{labels}}} 2" in last and 'mark="estimate"} 1' in last


@pytest.mark.parametrize("form", ["text", "csv", "json", "prometheus"])
@pytest.mark.parametrize("by", ["function", "line"])
def test_names_stay_text(form, by):
    name = '=a"\x1b[2J\n\\'
    result = replay([sampled(2, site(name, 1, 5, file=name, object=name, process=name))], "-f", form, "--by", by)
    assert "?[2J?" in result.stdout and "\x1b" not in result.stdout and "\\u001b" not in result.stdout.lower()


def test_changes_are_matched_by_name_even_in_a_renamed_program(tmp_path):
    before = sampled(2, site("visit", 80, 35, object="/old/app-1.0"), site(None, 0, 20, object="/usr/lib/libfoo.so"))
    baseline = tape.save(tmp_path / "baseline", tape.header(), before)
    rows = parse_csv(replay([TICK], "-f", "csv", "--by", "function", "--baseline", baseline).stdout)
    assert [(row["id"], row["l3_miss_change"]) for row in rows] == [
        ("visit", "100.000"), ("hash", ""), ("[no symbol]", "-50.0000")]


def test_a_copy_of_a_recording_keeps_its_rows_and_what_it_showed(tmp_path):
    tick = sampled(2, site("visit", 88, 50, imprecise=3), site(None, 0, 1), lost=7, throttled=2, proxy=True)
    first = replay([tick], "-f", "json", "--by", "line", "--record", tmp_path / "copy").stdout
    assert run("--replay", tmp_path / "copy", "-f", "json").stdout == first
    assert objects(run("--replay", tmp_path / "copy", "-f", "json", "--by", "cpu").stdout)[0]["scope"] == "cpu"


def test_a_ranking_from_few_samples_says_so():
    assert "too few to trust" in replay([sampled(2, site("visit", 88, 99))], "-b", "--by", "function").stdout
    assert "too few" not in replay([sampled(2, site("visit", 88, 100))], "-b", "--by", "function").stdout


def test_ticks_without_code_are_passed_over():
    assert len(replay([*tape.steady(1), TICK], "-f", "json", "--by", "function").stdout.splitlines()) == 3


@pytest.mark.parametrize("lines, args, status, message", [
    (tape.steady(2), [], 3, "the recording has no rows by function; record with --by function or --simulate"),
    ([tape.frame(1, code=dict(absent="no sampling here"))], [], 3, "no rows by function: no sampling here"),
    ([TICK], ["--sort", "l3_access"], 3, "the samples are of l3_miss"),
    ([TICK], ["--sort", "busy_pct"], 2, "busy_pct is none"),
    ([TICK], ["-c", "busy_pct"], 3, "none of these columns"),
    ([TICK | dict(code=TICK["code"] | dict(rows=[[5, 1, 1, 0, 1]]))], [], 2, "damaged recording"),
    ([TICK | dict(code=TICK["code"] | dict(names=[]))], [], 2, "damaged recording")])
def test_without_rows_it_says_why(lines, args, status, message):
    result = replay(lines, "-f", "csv", "--by", "function", *args, status=status)
    assert message in result.stderr and result.stdout == ""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require("valgrind")
    path = tmp_path_factory.mktemp("code") / "loops"
    run("-O1", "-gdwarf-4", "-o", path, PROGRAM, program="cc")
    return path


def line_of(comment):
    (number,) = (number for number, text in enumerate(PROGRAM.read_text().splitlines(), 1) if comment in text)
    return f"three_loops.c:{number}"


def counts(rows, *keys):
    total = collections.Counter()
    for row in rows:
        total[tuple(row[key] for key in keys) if keys[1:] else row[keys[0]]] += row["count"]
    return total


def listed(stderr):
    """The words of each function's line in a summary."""
    return [line.split() for line in stderr.split("worst line:\n")[1].splitlines() if line.startswith(" ")]


def test_simulated_lines_are_cachegrinds_and_a_replay_needs_no_program(program, tmp_path):
    shutil.copy(program, tmp_path)
    live = run("--simulate", "-f", "json", "--by", "line", "--record", "recording", "--", "./loops", cwd=tmp_path)
    run("-q", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64", "--cachegrind-out-file=theirs", "./loops",
        program="valgrind", cwd=tmp_path)
    (tmp_path / "loops").unlink()
    assert run("--replay", "recording", "-f", "json", cwd=tmp_path).stdout == live.stdout

    theirs = collections.Counter()
    for words in map(str.split, (tmp_path / "theirs").read_text().splitlines()):
        if words[0] == "events:":
            column = words.index("D1mr")
        elif words[0].startswith("fl="):
            file = words[0].split("/")[-1]
        elif words[0].isdigit():
            theirs[f"{file}:{words[0]}"] += int(words[column])
    ours = counts(objects(live.stdout), "id")
    for line, passes in (line_of("own load"), 36), (line_of("inlined load"), 24):
        assert ours[line] == pytest.approx(theirs[line], rel=0.001) == pytest.approx(passes * PASS, rel=0.001)
    assert [words[2:] for words in listed(live.stderr)[:3]] == [
        ["first", line_of("own load")], ["second", line_of("inlined load")], ["third", line_of("inlined load")]]
    assert len(listed(live.stderr)) == 5


def test_every_process_has_rows_and_stripped_code_is_its_objects(program, tmp_path):
    run("-o", tmp_path / "bare", program, program="strip")
    result = run("--simulate", "-f", "json", "--by", "function", "--", "sh", "-c", '"$0" 12; exec "$1"', program,
                 tmp_path / "bare")
    found = counts(objects(result.stdout), "command", "object", "id")
    assert found["loops", "loops", "first"] == pytest.approx(12 * PASS, rel=0.001)
    assert found["loops", "loops", "third"] == pytest.approx(6 * PASS, rel=0.001)
    assert found["bare", "bare", "[no symbol]"] == pytest.approx(60 * PASS, rel=0.001)
    assert f" {sum(found.values()):,} " in result.stderr and "bare lacks symbols" in result.stderr


def test_a_summary_gives_each_functions_change_even_if_it_has_left_the_top(program, tmp_path):
    run("--simulate", "--record", tmp_path / "before", "--", program)
    stderr = run("--simulate", "--baseline", tmp_path / "before", "--", program, 0).stderr
    changes = {words[3]: words[2] for words in listed(stderr)}
    assert (changes["second"], changes["third"], changes["first"]) == ("+0.0%", "+0.0%", "-100.0%")


def test_a_summary_lists_a_large_function_of_the_baseline_that_no_longer_runs(program, tmp_path):
    run("--simulate", "--record", tmp_path / "before", "--", program)
    run("--redefine-sym", "first=renamed", program, tmp_path / "loops", program="objcopy")
    stderr = run("--simulate", "--baseline", tmp_path / "before", "--", tmp_path / "loops").stderr
    figures = {words[3]: words[:3] for words in listed(stderr)}
    assert (figures["first"], figures["renamed"][2]) == (["-", "-", "gone"], "new")


@pytest.mark.threaded
def test_rows_come_live_and_add_up_to_the_threads_rows(program, tmp_path):
    recording = tmp_path / "recording"
    command = [BUILD / "tests/bench/workload", "threads", 256, 10**13]
    with running("--simulate", "-d", 0.3, "--record", recording, "--", *command, stdout=subprocess.DEVNULL) as misstop:
        def busy_ticks():
            lines = recording.read_text().split("\n")[1:-1] if recording.exists() else []
            return sum(len(tick["code"]["rows"]) > 0 and len(tick["rows"]) == 2 for tick in map(json.loads, lines))
        wait_until(lambda: busy_ticks() >= 3)
        misstop.terminate()
        assert misstop.wait(60) == 128 + signal.SIGTERM
    threads, functions = (objects(run("--replay", recording, "-f", "json", "--by", by, "-c", "l1d_miss").stdout)
                          for by in ("thread", "function"))
    assert len({row["id"] for row in threads}) == 2
    assert sum(row["count"] for row in functions) == pytest.approx(
        sum(row["l1d_miss"] * row["duration_s"] for row in threads if row["l1d_miss"]), rel=1e-4)
