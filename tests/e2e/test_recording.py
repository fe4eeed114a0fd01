"""--record and --replay: a replay equals its run, and no file can make the reader misbehave."""

import gzip
import json
import os
import resource
import signal
import subprocess

import pytest

import tape
from support import RIG, SOURCE, parse_csv, run, running, sanitized, ticks, trigger, wait_until
from tape import cpu, frame, header

MACHINES = sorted(path.stem for path in (RIG / "machines").glob("*.json"))
FIXTURES = SOURCE / "tests/e2e/recordings"
QUICK = ("-d", "100ms", "-n", 3)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.mark.parametrize("machine", MACHINES)
def test_a_replay_of_each_machine_equals_its_live_csv(machine, path):
    live = run("-f", "csv", "-g", "all", *QUICK, "--record", path, rig=machine).stdout
    assert len(ticks(parse_csv(live))) == 3
    assert any(row["ipc"] for row in parse_csv(live))
    assert run("-f", "csv", "--replay", path).stdout == live


@pytest.mark.parametrize("form, options", [
    ("text", ()),
    ("json", ("-c", "l2_miss,ipc", "-s", "l3_miss_pct", "--by", "core", "--user")),
    ("prometheus", ("--by", "l3", "-C", "0-3")),
    ("csv", ("-e", "mine=r81d0")),
    ("text", ("-e", "mine=r81d0", "-c", "ipc", "--mux", "sampler")),
])
def test_a_bare_replay_prints_what_the_run_did(form, options, path):
    live = run("-f", form, *options, *QUICK, "--record", path, rig="ivybridge")
    assert run("-f", form, "--replay", path).stdout == live.stdout


def test_a_replay_knows_which_misses_include_prefetches(path):
    live = run("-f", "json", "-g", "l3", *QUICK, "--record", path, rig="cobalt-100").stdout
    assert "prefetches" in json.loads(live.splitlines()[0])["marks"]["l3_mpki"]
    assert run("-f", "json", "--replay", path).stdout == live


def test_hotplug_and_new_plans_are_recorded(path, tmp_path):
    online, taken = tmp_path / "online", tmp_path / "taken"
    out = tmp_path / "live.csv"

    def last_tick():
        return (ticks(parse_csv(out.read_text())) or [{}])[-1].get("3", {}) if out.exists() else {}

    with running("-f", "csv", "-o", out, "-d", "100ms", "--record", path,
                 rig=f"skylakex --offline 3:0:@{online} --hidden 2:@{taken}") as process:
        assert wait_until(last_tick)["ipc"] == ""
        trigger(online)
        wait_until(lambda: last_tick().get("ipc"))
        plans = path.read_text().count('{"plan"')
        trigger(taken)
        wait_until(lambda: path.read_text().count('{"plan"') > plans)
        process.terminate()
        assert process.wait(60) == 0
    assert any("machine" in line for line in lines_of(path)[1:])
    replayed, printed = run("-f", "csv", "--replay", path).stdout, out.read_text()
    assert replayed.startswith(printed), "the signal may come between recording a tick and printing it"


def test_a_replay_needs_no_profile(path, tmp_path):
    profile = tmp_path / "mine.ini"
    profile.write_text("[profile]\nextends = ivybridge\n[column odd]\nvalue = l3_miss\nper = cycles\nfactor = 0.1\n")
    live = run("-f", "csv", "-c", "odd", "--profile", profile, *QUICK, "--record", path, rig="ivybridge").stdout
    profile.unlink()
    assert any(row["odd"] for row in parse_csv(live))
    assert run("-f", "csv", "--replay", path).stdout == live


def test_a_copy_keeps_every_byte_of_task_names(path, tmp_path):
    names = [[0x61, 0xFF], "\x1b\n", "日本", '"\\']
    tasks = [tape.task(9 + i, name, 5, cgroup=name) for i, name in enumerate(names)]
    tape.save(path, header(), tape.task_frame(1, *tasks, lost_records=3, notice="a\nb"))
    run("-b", "--replay", path, "--record", tmp_path / "copy.jsonl")
    assert lines_of(tmp_path / "copy.jsonl")[1] == lines_of(path)[1]


@pytest.mark.threaded
def test_a_pipe_carries_a_live_run():
    with running("--demo", "-d", "50ms", "--record", "-") as writer:
        result = run("--replay", "-", "-f", "csv", "-n", 3, stdin=writer.stdout)
        writer.stdout.close()
        assert writer.wait(60) == 0
    assert len(ticks(parse_csv(result.stdout))) == 3
    assert "demo" in result.stderr


def test_each_frame_of_a_pipe_is_printed_as_it_comes():
    with running("--replay", "-", "-f", "csv", "--by", "all", stdin=subprocess.PIPE) as process:
        text = tape.text(header(), *tape.steady(2))
        for part, rows in ((text[:-20], 2), (text[-20:], 1)):
            process.stdin.write(part)
            process.stdin.flush()
            assert all(process.stdout.readline() for _ in range(rows))
        process.terminate()
        assert process.wait(60) == 0


def test_an_existing_file_is_overwritten_only_when_asked(path):
    path.write_text("precious")
    assert "--overwrite" in run("--demo", "-b", *QUICK, "--record", path, status=2).stderr
    assert path.read_text() == "precious"
    run("--demo", "-b", *QUICK, "--record", path, "--overwrite")
    assert lines_of(path)[0]["misstop_recording"] == 1


def test_a_run_that_fails_before_its_first_tick_leaves_no_file_in_the_way(path, tmp_path):
    run("--demo", *QUICK, "--record", path, "-o", tmp_path / "no/out.txt", status=2)
    assert not path.exists()


def test_a_recording_is_not_overwritten_by_its_own_replay(path):
    text = tape.save(path, header(), *tape.steady(1)).read_text()
    run("-b", "--replay", path, "--record", path, "--overwrite", status=2)
    assert path.read_text() == text


def test_every_printed_frame_survives_sigkill(path):
    with running("--demo", "-f", "csv", "-d", "50ms", "--record", path) as process:
        wait_until(lambda: line_count(path) > 3)
        process.send_signal(signal.SIGKILL)
        live = process.stdout.read()
    assert len(ticks(parse_csv(live))) >= 2
    assert run("-f", "csv", "--replay", path).stdout.startswith(live)


def test_a_full_disk_leaves_whole_frames(path, tmp_path):
    source = tape.save(tmp_path / "source.jsonl", header(), *tape.steady(100))
    live = run("-f", "csv", "--replay", source, "--record", path, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))
    assert f"cannot write to {path}" in live.stderr
    replayed = run("-f", "csv", "--replay", path)
    assert parse_csv(live.stdout) and replayed.stdout == live.stdout
    assert "cut short" not in replayed.stderr


@pytest.mark.parametrize("lost, padding, frames", [(1, "", 3), (2, "", 2), (100, "", 2), (100, "\0" * 4096, 2)],
                         ids=["newline", "brace", "half", "zeros"])
def test_a_cut_file_gives_every_complete_frame(lost, padding, frames):
    result = run("-f", "csv", "--replay", "-", input=tape.text(header(), *tape.steady(3))[:-lost] + padding)
    assert len(ticks(parse_csv(result.stdout))) == frames
    assert ("cut short in line 4" in result.stderr) == (frames == 2)


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n" + text.replace("\n", "\n \n"),
    lambda text: "".join(json.dumps(json.loads(line) | dict(later=1), sort_keys=True) + "\n"
                         for line in text.splitlines()),
    lambda text: text.replace('"wanted":[', '"wanted":["a_later_column",'),
], ids=["windows", "blank-lines", "reordered-with-new-keys", "new-column"])
def test_harmless_changes_do_no_harm(change, path):
    text = tape.text(header(), *tape.steady(2))
    path.write_bytes(change(text).encode())
    assert run("-f", "csv", "--replay", path).stdout == run("-f", "csv", "--replay", "-", input=text).stdout


GOOD = tape.text(header(), *tape.steady(2))


@pytest.mark.parametrize("content, message", [
    (b"", "it is empty"),
    (b"time,scope,id\n", "not a misstop recording"),
    (b'{"time":"2024","scope":"cpu"}\n', "make one with --record"),
    (gzip.compress(GOOD.encode(), mtime=0), "zcat"),
    (GOOD.encode("utf-16"), "iconv"),
    (b'{"misstop_recording":2}\n', "use a newer misstop"),
    (GOOD[:500].encode(), "cut short within its header"),
    (tape.text(header()).encode(), "no complete tick"),
    ((GOOD * 2).encode(), ":4: damaged recording: another recording starts here"),
    (GOOD.encode() + b"[" * 100_000 + b"\n", ":4: damaged"),
    (GOOD.encode() + b"[" + b"{}," * 3_000_000 + b"{}]\n", "more than any tick could"),
    (GOOD.encode() + b"\n" * 100_000, "hold no tick"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_file_is_refused(content, message, path):
    path.write_bytes(content)
    assert message in run("-f", "csv", "--replay", path, status=2).stderr


def test_what_is_no_file_or_has_no_end_is_refused(tmp_path):
    assert "No such file" in run("-b", "--replay", tmp_path / "none", status=2).stderr
    assert "directory" in run("-b", "--replay", tmp_path, status=2).stderr
    assert "not a misstop recording" in run("-b", "--replay", "/dev/zero", status=2).stderr
    assert "longer than 64 MiB" in run("-b", "--replay", "-", input="{" + " " * (65 << 20), status=2).stderr


@pytest.mark.parametrize("old, new, message", [
    ('"cpu":1', '"cpu":7', ":2: damaged recording: the machine has no CPU 7"),
    ('"cpu":1', '"cpu":0', "cpu 0 has two rows"),
    ('"cpu":1', '"l3":1', "'l3' is 1"),
    ('"cpu":1', '"cpu":1,"kind":1', "'kind' is 1"),
    ('"cpu":1', '"cpu":1,"kind":-1', "'status' cannot be 'ok'"),
    ('"cpu":1', '"cpu":1,"cpu":1', "duplicate"),
    ("4000,1000]", "4000]", "'groups' has 5 items, and must have 6"),
    ("4000,1000]", "4000,-1]", "'groups' is -1"),
    ("4000,1000]", "4000,1e3]", "whole number"),
    ("4000,1000]", "4000,99999999999999999999]", "too big"),
    ("4000,1000]", "4000,1x00]", "not JSON at column"),
    ('"duration_ns":1000000000', '"duration_ns":0', "'duration_ns' is 0"),
    ('"time_ms":17', '"time_ms":99917', "'time_ms' is"),
    ('"id":1', '"id":2000000000', ":1: damaged recording: 'id' is 2000000000"),
    ('"id":1', '"id":0', "'id' is 0"),
    ('"core":1', '"core":5000', "'core' is 5000"),
    ('"Paper CPU"', '"' + "x" * 500 + '"', "'model' is longer"),
    ('"formula":"misses"', '"formula":"l3_miss"', "in terms of itself"),
    ('"events":["cycles"', '"events":["nothing"', "no event 'nothing'"),
    ('"events":["cycles"', '"events":["misses"', "cannot be in that group"),
    ('"origin":"measured"', '"origin":"\\u001b[2J"', "'origin' cannot be '?[2J'"),
], ids=lambda value: value[:24])
def test_damage_is_refused_with_its_line(old, new, message):
    assert old in GOOD
    result = run("-f", "csv", "--replay", "-", input=GOOD.replace(old, new, 1), status=2)
    assert message in result.stderr and not parse_csv(result.stdout)


def test_frames_before_a_damaged_line_are_printed():
    result = run("-f", "csv", "--replay", "-", input=GOOD + "junk\n" + tape.text(frame(3, cpu(0, 1, 1))), status=2)
    assert len(ticks(parse_csv(result.stdout))) == 2
    assert "standard input:4:" in result.stderr


def test_memory_does_not_grow_with_the_recording():
    if sanitized() or not os.path.exists("/proc/self/status"):
        pytest.skip("needs Linux's VmHWM, and an allocator that reuses memory")
    batch = tape.text(dict(plan=tape.plan()), *tape.steady(50))
    with running("--replay", "-", "-f", "csv", "--by", "all", "-c", "ipc", stdin=subprocess.PIPE) as process:
        def peak_kib_after(batches):
            for _ in range(batches):
                process.stdin.write(batch)
                process.stdin.flush()
                assert all(process.stdout.readline() for _ in range(50))
            with open(f"/proc/{process.pid}/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

        process.stdin.write(tape.text(header()))
        early = peak_kib_after(10)
        assert peak_kib_after(600) - early < 512


@pytest.mark.parametrize("name", ["version1-hybrid", "version1-shared", "version1-tasks"])
def test_version_1_can_still_be_read(name):
    """Each CSV is the live output of the run that made its recording. Never make either again."""
    expected = (FIXTURES / f"{name}.csv").read_text()
    columns = [column for column in expected.split("\n")[0].split(",")[3:] if column != "command"]
    assert run("-f", "csv", "-c", ",".join(columns), "--replay", FIXTURES / f"{name}.jsonl").stdout == expected


@pytest.mark.parametrize("name", ["version1-hybrid", "version1-shared", "version1-tasks"])
def test_other_spacing_gives_the_same_ticks(name, tmp_path):
    """Rows in the form that misstop writes are read by a quicker path, which must agree with the general one."""
    compact, spaced = FIXTURES / f"{name}.jsonl", tmp_path / "spaced"
    spaced.write_text("".join(json.dumps(line) + "\n" for line in lines_of(compact)))
    copies = [run("--replay", source, "--record", "-").stdout for source in (compact, spaced)]
    assert '"rows"' in copies[0] and copies[0] == copies[1]
