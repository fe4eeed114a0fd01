"""The command line: its help, its spellings, and what it refuses."""

import re
import shlex

import pytest
from support import SOURCE, run, run_csv

# Users' scripts depend on these names.
OPTIONS = """-d/--delay -n/--iterations -b/--batch -f/--format -o/--output --by -c/--columns -g/--groups -s/--sort
    -C/--cpu -e/--event --mux --user --kernel -p/--pid -G/--cgroup --profile --theme --config --record --replay
    --baseline --demo --simulate --doctor --selftest --explain --list-columns --list-events -h/--help -V/--version"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(line):
    """-n comes first, so that a line that is wrongly accepted still ends."""
    result = run("-n", 1, *shlex.split(line), status=2)
    assert result.stdout == "" and result.stderr.startswith("misstop: ")
    return result.stderr


@pytest.mark.parametrize("line", ["-h", "--help", "--doctor --help --demo --simulate"])
def test_the_help_has_every_option_and_fits_80_columns(line):
    result = run(*line.split())
    assert result.stderr == "" and result.stdout.startswith("Usage: misstop")
    listed = {form.replace(", ", "/") for form in re.findall(r"^ +((?:-\w, )?--[\w-]+)", result.stdout, re.M)}
    assert listed >= set(OPTIONS.split())
    assert max(map(len, result.stdout.splitlines())) <= 80


@pytest.mark.parametrize("option", ["-V", "--version"])
def test_the_version_is_that_of_the_package(option):
    version = re.search(r"AC_INIT\(\[misstop\], \[([^]]+)\]", (SOURCE / "configure.ac").read_text())[1]
    assert run(option).stdout == f"misstop {version}\n"


@pytest.mark.parametrize("line", [
    "-bn1 -d.05 -C1 -cipc",
    "--iterations=1 --delay=50ms --cpu=1 --columns=ipc",
    "--ITERATIONS 1 --Delay 0,05 --cpu 1 --columns IPC --mux SAMPLER --format CSV",
    "-n 9 -n 1 -d 0.05 -C 0 -C 1 -c ipc",
])
def test_every_way_to_write_an_option(line):
    (row,) = run_csv("--demo", *line.split())
    assert list(row) == ["time", "scope", "id", "ipc"] and row["id"] == "1"


@pytest.mark.parametrize("line, right", [
    ("--dealy 1", "--delay"),
    ("--iter 1", "--iterations"),
    ("--colums=ipc", "--columns"),
    ("--list_columns", "--list-columns"),
    ("-version", "--version"),
    ("-f cvs", "csv"),
    ("--by sockets", "socket"),
    ("--mux kernal", "kernel"),
    ("-g l1d,stalls", "stall"),
    ("--demo -c ipc,l3-miss-pct", "l3_miss_pct"),
    ("--demo -s l2_mpik", "l2_mpki"),
    ("--profile ivybrige", "ivybridge"),
    ("--list-names colums", "columns"),
])
def test_a_wrong_name_gets_the_nearest_right_one(line, right):
    assert f"did you mean '{right}'?" in refusal(line)


@pytest.mark.parametrize("line, words", [
    ("-x", "unknown option '-x'"),
    ("-d", "--delay needs a value"),
    ("-c ''", "--columns needs a value"),
    ("-o -- true", "--output needs a value"),
    ("--demo=yes", "takes no value"),
    ("-d fast", "0.5 or 250ms"),
    ("-d 49ms", "from 50ms to 1h"),
    ("-d 61m", "from 50ms to 1h"),
    ("-n 0", "from 1 up"),
    ("-n -1", "from 1 up"),
    ("-n 1.5", "from 1 up"),
    ("-n 4294967297", "from 1 up"),
    ("-C 3-1", "0-3,8"),
    ("-C ,", "0-3,8"),
    ("-p 1,x", "no process id"),
    ("-p ,", "give process ids"),
    ("ls", "misstop -- ls"),
    ("--", "a command must follow"),
    ("--user --kernel", "or neither"),
    ("--doctor --list-columns", "one at a time"),
    ("--demo -o no/such/folder", "no/such/folder"),
])
def test_a_bad_value_is_refused_with_the_remedy(line, words):
    assert words in refusal(line)


def test_a_bad_word_is_quoted_as_harmless_text():
    assert "'--?[2J'" in refusal("'--\033[2J'")


@pytest.mark.parametrize("lines, words", [
    (["-p 1 -G /", "-p 1 -- true", "-G / -- true"], "only one of -p, -G and a command"),
    (["--demo --simulate", "--demo --replay r", "--simulate --replay r"], "only one of --demo"),
    (["--simulate"], "needs a command"),
    (["--demo -p 1", "--demo -G /", "--demo -- true"], "models a whole machine"),
    (["--demo --profile zen4", "--simulate --profile zen4 -- true"], "their own profile"),
    ([f"--simulate {more} -- true" for more in ("-e cycles", "-C 0", "--kernel")], "only its own events"),
    ([f"--simulate --by {scope} -- true" for scope in ("cpu", "socket", "cgroup")], "by thread, process or all"),
    ([f"--replay r {more}" for more in ("-C 0", "-p 1", "-G /", "-e cycles", "--profile zen4", "--mux kernel",
                                        "--user", "--kernel", "-- true")], "the run that records"),
    (["--replay r --list-columns"], "combined with a report"),
    (["--doctor -p 1", "--list-columns --record r"], "a report counts no command"),
    (["--demo --selftest"], "checks real counters"),
    (["--replay - --baseline -"], "standard input"),
    (["--record - -o -", "--record - -f csv"], "takes standard output"),
    (["--record r -o r"], "different files"),
    (["--overwrite"], "goes with --record"),
    (["--from 03:15", "--demo --to 50%"], "add --replay FILE"),
    (["-G / --by process", "-G / --by cgroup"], "-G has rows by CPU"),
    (["-p 1 --by cgroup", "--by cgroup -- true"], "ranks the whole machine"),
    (["-p 1 -C 0 --by thread", "-C 0 --by process -- true"], "with -C"),
    (["--by thread -- true"], "counted together"),
    (["--by process --mux kernel"], "use --mux sampler"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_options_that_contradict_each_other_are_refused_before_anything_is_done(lines, words, tmp_path):
    for line in lines:
        assert words in refusal(line), line
    assert not list(tmp_path.iterdir())


BRIEFLY = "--demo -n 1 -d 0.05"


@pytest.mark.parametrize("repeated, joined", [("-c ipc -c l2_miss,ipc", "-c ipc,l2_miss"),
                                              ("-g l3 -g l1d", "-g l1d,l3")])
def test_lists_that_are_repeated_add_up(repeated, joined):
    results = [run(*f"{BRIEFLY} -f csv {line}".split()) for line in (repeated, joined)]
    assert results[0].stdout.splitlines()[0] == results[1].stdout.splitlines()[0]
    assert "more than once" not in results[0].stderr


@pytest.mark.parametrize("line, warning", [
    (f"{BRIEFLY} -d 0.06", "--delay is given more than once; only the last one counts"),
    (f"{BRIEFLY} -C 0 --cpu 1", "--cpu is given more than once; only the last one counts"),
    (f"{BRIEFLY} -bb", "--batch is given more than once; once is enough"),
    ("--demo --explain ipc --explain l2_miss", "--explain is given more than once"),
    (f"{BRIEFLY} --theme light", "--theme has no effect without the screen"),
    (f"{BRIEFLY} --no-mouse", "--no-mouse has no effect without the screen"),
    (f"{BRIEFLY} -c ipc -g l3", "--groups has no effect beside --columns"),
    (f"{BRIEFLY} --by all -s ipc", "--sort has no effect on the one row"),
    (f"{BRIEFLY} -f prometheus -s ipc", "--sort has no effect on Prometheus output"),
    ("-g os --by all -- true", "--by has no effect here, as no table is printed"),
    ("--demo --list-names themes", "--demo has no effect on this list of names"),
    ("--demo --list-events --user", "--user has no effect with --list-events"),
])
def test_an_option_without_effect_is_a_warning(line, warning):
    assert f"misstop: {warning}" in run(*line.split()).stderr


@pytest.mark.parametrize("line", [f"{BRIEFLY} -b -f csv -s ipc --by core --user", f"{BRIEFLY} -c ipc -g l3 --record r",
                                  "--demo --explain ipc --mux none --user"])
def test_options_that_have_their_effect_bring_no_warning(line):
    assert not re.search("no effect|more than once", run(*line.split()).stderr)


def test_a_report_names_every_option_that_it_does_not_use():
    line = "-d 1 -g l3 -c ipc -s ipc --by core --theme x --no-mouse --config x -C 0 -b -f csv -o x -n 1 --baseline x"
    said = run("--demo", "--list-columns", *line.split()).stderr
    assert said.count("has no effect with --list-columns") == line.count(" -") + 1
