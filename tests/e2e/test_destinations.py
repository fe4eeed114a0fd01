"""The files that a run writes: none is harmed by a run that fails, and no printer can hold a recording up."""

import contextlib
import fcntl
import os
import pty
import signal
import stat
import subprocess
import termios
from pathlib import Path

import pytest
import tape
from faulting import require_own_tasks
from support import MISSTOP, Screen, parse_csv, require, run, running, ticks, wait_until

OS = ("-g", "os", "-d", "50ms")
WRITERS = {
    "text": ("-o",),
    "csv": ("-f", "csv", "-o"),
    "prometheus": ("-f", "prometheus", "-o"),
    "recording": ("-b", "--overwrite", "--record"),
}
EACH_WRITER = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS.keys())
FOR_EVER = ("--", "sleep", 600)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    require_own_tasks()
    monkeypatch.chdir(tmp_path)


def contents():
    """All that could change about the files of the folder."""
    return {path.name: (os.readlink(path) if path.is_symlink() else path.read_bytes(), path.lstat().st_mode,
                        path.lstat().st_mtime_ns, path.lstat().st_ino) for path in Path().iterdir()}


def make_files():
    Path("old").write_text("precious")
    Path("link").symlink_to("old")
    Path("dangling").symlink_to("absent")
    return contents()


def ticks_in(name):
    return tape.ticks_in(Path(name)) if Path(name).exists() else 0


def has_handlers(process):
    caught = Path(f"/proc/{process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGTERM - 1) & 1


@EACH_WRITER
@pytest.mark.parametrize("name", ["old", "link", "dangling", "new"])
def test_a_command_that_does_not_start_changes_no_file(writer, name):
    before = make_files()
    run(*OS, *writer, name, "--", "./typo", status=127)
    assert contents() == before


@EACH_WRITER
@pytest.mark.parametrize("program, status", [("./typo", 127), ("/etc/passwd", 126), ("./script", 126)])
def test_a_command_that_valgrind_cannot_start_changes_no_file(writer, program, status):
    require("valgrind")
    Path("script").write_text("#!/no/interpreter\n")
    Path("script").chmod(0o755)
    before = make_files()
    assert program in run("--simulate", *writer, "old", "--", program, status=status).stderr
    assert contents() == before


@pytest.mark.parametrize("name", ["old", "link", "dangling", "new"])
def test_a_bad_output_changes_no_recording(name):
    before = make_files()
    run(*OS, "--record", name, "--overwrite", "-o", "no/folder", "--", "true", status=2)
    assert contents() == before


@EACH_WRITER
def test_a_replay_with_no_tick_changes_no_file(writer):
    before = make_files()
    run("--replay", "-", *writer, "old", input=tape.text(tape.header()), status=2)
    assert contents() == before


@EACH_WRITER
def test_a_signal_before_the_first_tick_changes_no_file(writer):
    before = make_files()
    with running("--demo", "-d", "1h", *writer, "old") as process:
        assert "demo" in process.stderr.readline()
        process.terminate()
        assert process.wait(60) == 0
    assert contents() == before


@EACH_WRITER
@pytest.mark.parametrize("name, target", [("link", "old"), ("dangling", "absent")])
def test_a_link_is_written_through(writer, name, target):
    make_files()
    run(*OS, *writer, name, "--", "true")
    assert os.readlink(name) == target
    assert "true" in Path(target).read_text() and "precious" not in Path(target).read_text()


def test_a_textfile_behind_a_link_comes_back_after_it_was_removed():
    make_files()
    for _ in range(2):
        with running("--demo", "-d", "50ms", "-f", "prometheus", "-o", "dangling") as process:
            wait_until(Path("absent").exists)
            process.terminate()
            assert process.wait(60) == 0
        assert Path("dangling").is_symlink() and not Path("absent").exists()


def test_a_textfile_that_another_has_replaced_is_not_removed():
    with running("--replay", "-", "-f", "prometheus", "-o", "file", stdin=subprocess.PIPE) as process:
        process.stdin.write(tape.text(tape.header(), *tape.steady(1)))
        process.stdin.flush()
        wait_until(Path("file").exists)
        wait_until(lambda: Path(f"/proc/{process.pid}/stat").read_text().split()[2] == "S")
        Path("other").write_text("another's")
        Path("other").replace("file")
        process.terminate()
        assert process.wait(60) == 0
    assert Path("file").read_text() == "another's"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("form", ["csv", "prometheus"])
def test_a_standard_stream_by_name_is_appended_to(stream, form):
    Path("log").write_text("precious\n")
    with open("log", "a") as log:
        run(*OS, "-f", form, "-o", f"/dev/{stream}", "--", "true", **{stream: log})
    assert Path("log").read_text().startswith("precious\n") and "page_faults" in Path("log").read_text()


RECORDING = tape.text(tape.header(), *tape.steady(1))
PROFILE = "[profile]\nextends = generic\n"
INPUTS = {  # the options that read the file `input`, and what it holds
    "config": (("--config", "input", "--", "true"), "delay = 1\n"),
    "profile": (("--profile", "./input", "--", "true"), PROFILE),
    "extended profile": (("--profile", "child.ini", "--", "true"), PROFILE),
    "baseline": (("--baseline", "input", "--", "true"), "\n" * 40 + RECORDING),
    "replay": (("--replay", "input"), "\n" * 40 + RECORDING),
    "replay of standard input": (("--replay", "-"), RECORDING),
    "the command": (("--", "./input"), "#!/bin/sh\n"),
    "its argument": (("--", "cat", "input"), "data\n"),
    "the value of its option": (("--", "dd", "if=input"), "data\n"),
    "its input": (("--", "cat"), "data\n"),
}


@EACH_WRITER
@pytest.mark.parametrize("kind", INPUTS)
def test_a_file_that_the_run_reads_is_not_written_under_any_name(writer, kind):
    options, text = INPUTS[kind]
    Path("input").write_text(text)
    Path("input").chmod(0o755)
    Path("child.ini").write_text("[profile]\nextends = ./input\n")
    os.link("input", "alias")
    before = contents()
    with open("input" if kind.endswith("input") else os.devnull) as stdin:
        assert "write to another file" in run(*OS, *writer, "alias", *options, stdin=stdin, status=2).stderr
    assert contents() == before


@EACH_WRITER
def test_a_command_that_is_found_in_the_path_is_not_written(writer, tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "job"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    said = run(*OS, *writer, program, "--", "job", env=dict(PATH=f"/usr/bin:{program.parent}"), status=2).stderr
    assert "write to another file" in said and program.read_text() == "#!/bin/sh\n"


@EACH_WRITER
def test_an_output_may_be_named_after_the_command_and_if_it_is_new_after_an_argument(writer):
    for _ in "made", "replaced":
        run(*OS, *writer, "true", "--", "true")
    run(*OS, *writer, "target", "--", "true", "target")
    assert all("true" in Path(name).read_text() for name in ("true", "target"))
    assert "remove it first" in run(*OS, *writer, "target", "--", "true", "target", status=2).stderr


def test_the_screens_theme_is_not_recorded_over():
    Path("mine.ini").write_text("[roles]\nhot = red\n")
    before = contents()
    with Screen("--demo", "--theme", "mine.ini", "--record", "mine.ini", "--overwrite") as screen:
        assert screen.wait_exit() == 2
    assert contents() == before


@pytest.mark.parametrize("form", ["csv", "prometheus"])
@pytest.mark.parametrize("table, recording", [("./new", "new"), ("link", "old"), ("dangling", "absent")])
def test_the_table_and_the_recording_cannot_share_a_file(form, table, recording):
    before = make_files()
    said = run(*OS, "-f", form, "-o", table, "--record", recording, "--overwrite", "--", "true", status=2).stderr
    assert "different files" in said and contents() == before


def test_a_command_cannot_share_its_output_with_the_recording():
    with open("file", "w") as file:
        run(*OS, "--record", "file", "--overwrite", "--", "echo", "hello", stdout=file, status=2)


@pytest.mark.parametrize("delay", ["50ms", "1h"], ids=["with ticks", "before its first tick"])
@pytest.mark.parametrize("second", WRITERS.values(), ids=WRITERS.keys())
def test_a_second_writer_is_refused(delay, second):
    with running("-g", "os", "-d", delay, "--record", "run", "--", "sh", "-c", "echo ready; read -r _; true",
                 stdin=subprocess.PIPE) as first:
        assert first.stdout.readline() == "ready\n"
        wait_until(lambda: delay == "1h" or ticks_in("run"))
        said = run(*OS, *second, "run", "--", "touch", "ran", status=2).stderr
        assert "another run is writing" in said or "is a recording" in said
        first.stdin.close()
        assert first.wait(60) == 0
    assert not Path("ran").exists()
    assert {row["command"] for row in parse_csv(run("--replay", "run", "-f", "csv").stdout)} == {"sh"}


@pytest.mark.parametrize("name", ["new", "old", "dangling"])
def test_only_its_owner_can_read_a_recording(name):
    make_files()
    run(*OS, "--record", name, "--overwrite", "--", "true", umask=0)
    assert stat.S_IMODE(os.stat(name).st_mode) == 0o600


@pytest.mark.parametrize("stored, exported", [
    ("/usr/bin/mysql -p secret /a/b", "mysql"),
    ("./job secret, on CPUs 0-1,3", "job, on CPUs 0-1,3"),
    ("job a, on CPUs secret", "job"),
    ("job, on CPUs 1", "job, on CPUs 1"),
    ("pid 1,2, on CPUs 1", "pid 1,2, on CPUs 1"),
    ("cgroup /a/b c", "cgroup /a/b c"),
])
def test_a_replay_does_not_pass_on_the_arguments_that_the_first_release_recorded(stored, exported):
    plan = tape.plan() | dict(subject=stored)
    first, second = tape.steady(2)
    tape.save(Path("old"), tape.header() | dict(plan=plan), first, dict(plan=plan), second)
    metrics = run("--replay", "old", "-f", "prometheus", "--record", "new").stdout
    assert f'subject="{exported}"' in metrics and Path("new").read_text().count(f'"subject":"{exported}"') == 2
    assert "secret" not in metrics + Path("new").read_text()
    assert stored in run("--replay", "old", "-b").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("option", ["-o", "--record", "--config", "--profile", "--baseline"])
def test_waiting_for_the_peer_of_a_named_pipe_yields_to_a_signal(option, number):
    os.mkfifo("pipe")
    with running(*OS, "-b", option, "./pipe", "--", "touch", "ran") as process:
        wait_until(lambda: has_handlers(process))
        process.send_signal(number)
        assert process.wait(20) == 1
        assert "interrupted" in process.stderr.read()
    assert not Path("ran").exists()


def test_a_theme_that_is_a_named_pipe_yields_to_a_signal():
    os.mkfifo("pipe.ini")
    with Screen("--demo", "--theme", "pipe.ini") as screen:
        wait_until(lambda: Path(f"/proc/{screen.pid}/comm").read_text() == "misstop\n" and has_handlers(screen))
        screen.signal(signal.SIGTERM)
        assert screen.wait_exit() == 1


@pytest.mark.parametrize("option", ["-o", "--record"])
def test_a_named_pipe_is_written_once_it_has_a_reader(option):
    os.mkfifo("pipe")
    with running(*OS, "-f", "json", option, "pipe", "--", "true") as process:
        wait_until(lambda: has_handlers(process))
        assert '"true"' in Path("pipe").read_text()
        assert process.wait(60) == 0


def test_a_config_is_read_from_a_named_pipe_once_it_has_a_writer():
    os.mkfifo("pipe")
    with running("--demo", "-d", "50ms", "-n", 1, "-f", "csv", "--config", "pipe") as process:
        wait_until(lambda: has_handlers(process))
        Path("pipe").write_text("columns = ipc\n")
        assert process.stdout.readline() == "time,scope,id,ipc\n"


@contextlib.contextmanager
def full_pipe():
    """A pipe that takes nothing more, as that of a pager: its two ends, and how many bytes fill it."""
    reading, writing = os.pipe()
    size = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    os.write(writing, bytes(size))
    with open(reading, "rb") as reader, open(writing, "wb") as writer:
        yield reader, writer, size


@pytest.mark.threaded
def test_a_stalled_reader_holds_no_tick_back_and_then_gets_them_all():
    """70 ticks are more than the sampler's queue holds."""
    with full_pipe() as (reader, writer, size):
        with running(*OS, "-f", "csv", "-n", 70, "--record", "run", *FOR_EVER, stdout=writer) as process:
            writer.close()
            wait_until(lambda: ticks_in("run") == 70, timeout=30)
            reader.read(size)
            printed = b"".join(reader.readline() for _ in range(71)).decode()
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
    assert printed == run("--replay", "run", "-f", "csv").stdout


@pytest.mark.threaded
def test_a_run_whose_reader_has_stalled_records_until_a_signal():
    with full_pipe() as (_, writer, _), running("--demo", "-d", "50ms", "--record", "run", stdout=writer) as process:
        wait_until(lambda: ticks_in("run") >= 5, timeout=30)
        process.terminate()
        assert process.wait(60) == 0


@pytest.mark.threaded
def test_a_hung_terminal_holds_no_tick_back():
    controller, terminal = pty.openpty()
    os.set_blocking(controller, False)

    def read_until_the_end():
        shown.read(1 << 16)
        return process.poll() is not None

    with open(controller, "rb", buffering=0) as shown, open(terminal, "wb"):
        with running(*OS, "--record", "run", *FOR_EVER, stdin=terminal, stdout=terminal,
                     env=dict(TERM="xterm")) as process:
            wait_until(lambda: ticks_in("run"))
            termios.tcflow(terminal, termios.TCOOFF)
            stopped_at = ticks_in("run")
            wait_until(lambda: ticks_in("run") >= stopped_at + 10, timeout=30)
            termios.tcflow(terminal, termios.TCOON)
            process.terminate()
            wait_until(read_until_the_end)


@pytest.mark.threaded
@pytest.mark.parametrize("source", ["live", "replay"])
@pytest.mark.parametrize("output, status", [("closed pipe", 0), ("full disk", 1)])
def test_a_recording_is_completed_after_the_output_is_lost(source, output, status):
    tape.save(Path("source"), tape.header(), *tape.steady(8))
    options = ("--demo", "-d", "50ms", "-n", 8) if source == "live" else ("--replay", "source")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed, open("/dev/full", "wb") as full:
        run(*options, "-f", "csv", "--record", "run", stdout=full if status else closed, status=status)
    assert len(ticks(parse_csv(run("--replay", "run", "-f", "csv").stdout))) == 8


@pytest.mark.threaded
def test_a_recording_with_no_end_says_that_it_goes_on():
    with running("--demo", "-d", "50ms", "-b", "--record", "run") as process:
        process.stdout.close()
        assert any("the recording goes on" in line for line in process.stderr)
        closed_at = ticks_in("run")
        wait_until(lambda: ticks_in("run") > closed_at + 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


@pytest.mark.threaded
def test_a_signal_ends_a_command_whose_recording_has_stalled():
    with running(*OS, "--record", "-", *FOR_EVER) as process:
        assert process.stdout.readline() and process.stdout.readline()
        with open(f"/proc/{process.pid}/fd/1", "wb", buffering=0) as pipe:
            os.set_blocking(pipe.fileno(), False)
            while pipe.write(bytes(4096)):
                pass
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
        assert "the recording is cut short" in process.stderr.read()


def save_config(*arguments, **options):
    with Screen(*arguments, "--demo", **options) as screen:
        screen.wait_for("L1D")
        screen.keys("W")
        screen.wait_for("Saved")
        screen.keys("q")
        assert screen.wait_exit() == 0


def test_the_config_is_on_the_disk_before_it_takes_the_old_ones_place():
    require("strace")
    save_config("-o", "calls", "-e", "trace=fsync,fdatasync,/rename", MISSTOP, program="strace",
                env=dict(ASAN_OPTIONS="detect_leaks=0"))  # LeakSanitizer cannot work in a traced process
    calls = [line.partition("(")[0][:6] for line in Path("calls").read_text().splitlines() if "(" in line]
    assert calls == ["fsync", "rename"]


def test_a_config_behind_a_link_to_no_file_yet_is_saved_there(config_home, tmp_path):
    (config_home / "misstop").mkdir()
    (config_home / "misstop/misstop.ini").symlink_to(tmp_path / "dotfile")
    save_config()
    assert (config_home / "misstop/misstop.ini").is_symlink() and "theme" in Path("dotfile").read_text()


def test_under_sudo_what_is_made_in_the_users_home_is_the_users(tmp_path):
    if os.geteuid():
        pytest.skip("needs root, to make a home that is another user's")
    home = tmp_path / "home"
    home.mkdir()
    os.chown(home, 1234, 5678)
    sudo = dict(HOME=home, XDG_CONFIG_HOME=None, SUDO_UID=1234, SUDO_GID=5678)
    for _ in "made", "replaced":
        save_config(env=sudo)
        for name, writer in WRITERS.items():
            run(*OS, *writer, home / name, "--", "true", env=sudo)
        owners = {str(path.relative_to(home)): (path.stat().st_uid, path.stat().st_gid) for path in home.rglob("*")}
        made = [".config", ".config/misstop", ".config/misstop/misstop.ini", *WRITERS]
        assert owners == dict.fromkeys(made, (1234, 5678))
    run(*OS, "--record", "elsewhere", "--", "true", env=sudo)
    assert os.stat("elsewhere").st_uid == 0
