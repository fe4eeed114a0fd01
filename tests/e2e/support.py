"""Ways to run the built program as a user would: plainly, on a modelled machine, and in a terminal.

Wherever a function takes `rig`, it is pmurig's arguments as one string, such as "zen4 --hidden 3".
Wherever it takes `env`, that is laid over the test's environment, and None removes a variable.
"""

import contextlib
import csv
import functools
import io
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
RIG = SOURCE / "tests/rig"
BUILD = Path(os.environ.get("MISSTOP_BUILD") or (SOURCE if (SOURCE / "misstop").exists() else SOURCE / "build"))
BUILD = BUILD.resolve()
MISSTOP = BUILD / "misstop"
PATIENCE = 60  # seconds; generous, since only a failing test waits this long


def unavailable(reason):
    """Skips the test; in CI, where every test must run, fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program, package=None):
    if not shutil.which(program):
        unavailable(f"needs {program}: install {package or program}")


@functools.cache
def _can_mount():
    isolate = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    probe = [*isolate, "mount", "--bind", "/dev/null", "/proc/cpuinfo"]
    return bool(shutil.which("unshare")) and subprocess.run(probe, capture_output=True).returncode == 0


def require_rig():
    if not _can_mount():
        unavailable("the rig needs a mount namespace on Linux: run `sudo make check`, or allow user namespaces")


@functools.cache
def sanitized():
    """Whether the program was built with AddressSanitizer or ThreadSanitizer."""
    return bool(re.search(rb"__[at]san_init", MISSTOP.read_bytes()))


def slow_line():
    """What to put before a command in a terminal: slow_line.py if SLOW_LINE is 1, or else nothing."""
    return [sys.executable, "-S", SOURCE / "tests/e2e/slow_line.py"] if os.environ.get("SLOW_LINE") == "1" else []


def environment(env=None):
    merged = {**os.environ, **(env or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def descriptor_limit(soft, hard):
    """A preexec_fn."""
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def _rig_tool(name, rig):
    return [sys.executable, "-S", str(RIG / name), *shlex.split(rig)]


def command(*args, rig=None, program=MISSTOP):
    """The argument vector that runs `program`. pmurig execs it, so the process id is the program's."""
    argv = [str(arg) for arg in (program, *args)]
    if not rig:
        return argv
    require_rig()
    return [*_rig_tool("pmurig", rig), "--", *argv]


def run(*args, rig=None, program=MISSTOP, status=0, env=None, **options):
    """Runs to the end and checks the exit status, unless `status` is None. Options go to subprocess.run."""
    defaults = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, timeout=PATIENCE)
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(command(*args, rig=rig, program=program), env=environment(env), **defaults | options)
    assert status in (None, result.returncode), f"exit status {result.returncode}, not {status}:\n{result.stderr}"
    return result


@contextlib.contextmanager
def running(*args, rig=None, program=MISSTOP, env=None, **options):
    """A subprocess.Popen that does not outlive the `with` block."""
    defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command(*args, rig=rig, program=program), env=environment(env),
                          **defaults | options) as process:
        try:
            yield process
        finally:
            process.kill()


def parse_csv(text):
    """One dict of strings per row. An empty cell stays "", so that it cannot pass for 0."""
    return list(csv.DictReader(io.StringIO(text)))


def run_csv(*args, **options):
    return parse_csv(run("-f", "csv", *args, **options).stdout)


def ticks(rows):
    """CSV rows as one {id: row} per tick."""
    by_time = {}
    for row in rows:
        by_time.setdefault(row["time"], {})[row["id"]] = row
    return list(by_time.values())


def truth(rig):
    """What each modelled CPU should show, as {id: row} in the strings of CSV."""
    table = subprocess.run([*_rig_tool("pmurig", rig), "--truth"], stdout=subprocess.PIPE, text=True, check=True)
    return {row["id"]: row for row in parse_csv(table.stdout)}


def compare(rig, *args, program=MISSTOP):
    """Fails unless the CSV matches the truth. `rig` may hold compare's own options too, such as --by."""
    require_rig()
    argv = [*_rig_tool("compare", rig), "--", *command(*args, program=program)]
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def wait_until(condition, explain=lambda: "", timeout=PATIENCE):
    """Polls until `condition()` is true, and returns what it gave."""
    pause, longest_pause = (0.002, 0.002) if slow_line() else (0.02, 0.2)  # to catch pictures as they are drawn
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s\n{explain()}"
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)
    return result


def trigger(path):
    """Makes the change that pmurig was given @path for, and returns once it has been made."""
    path.touch()
    wait_until(lambda: not path.exists())


def _shows(text, wanted):
    if isinstance(wanted, str):
        return wanted in text
    return wanted(text) if callable(wanted) else wanted.search(text)


class Screen:
    """The program in a tmux terminal of its own. Use it in a `with` block."""

    # The shell outlives the program, so that a test can see the state in which the terminal was left.
    _SESSION = """trap : INT QUIT; state=$1; shift
        stty -g >"$state/before"
        sh -c 'echo $$ >"$0"; exec "$@"' "$state/pid" "$@"
        status=$?; stty -g >"$state/after"; echo $status >"$state/status"
        exec cat"""

    def __init__(self, *args, rig=None, program=MISSTOP, size=(80, 24), env=None, cwd=None):
        require("tmux")
        argv = command(*args, rig=rig, program=program)
        env = {"TERM": "tmux-256color", "COLORTERM": None, **(env or {})}
        unset = [f"-u{name}" for name, value in env.items() if value is None]
        assigned = [f"{name}={value}" for name, value in env.items() if value is not None]
        self._before_input = None  # what was shown before the input that no wait has yet seen the effect of
        self._state = Path(tempfile.mkdtemp(prefix="screen-"))  # short, as a socket's path must be
        (self._state / "conf").write_text("set -g status off\n")
        self.tmux("-u", "-f", self._state / "conf", "new-session", "-d", "-x", size[0], "-y", size[1],
                  "-c", cwd or os.getcwd(), *slow_line(), "sh", "-c", self._SESSION, "sh", self._state,
                  "env", *unset, *assigned, *argv)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if failure:
                print(f"the screen at the end:\n{self.text()}")
            if self.status() is None:  # an orderly exit lets LeakSanitizer speak
                # In this order: a SIGCONT during its check undoes the stop that it waits for, and it spins for ever.
                self.signal(signal.SIGCONT)
                self.signal(signal.SIGTERM)
                self.signal(signal.SIGHUP, unless_gone_in=5)
        finally:
            self.tmux("kill-server")
            shutil.rmtree(self._state, ignore_errors=True)

    def _read(self, name):
        path = self._state / name
        return path.read_text().strip() if path.exists() else ""

    def tmux(self, *args):
        # tmux takes a final semicolon for the end of a command.
        argv = [re.sub(r";$", r"\\;", str(arg)) for arg in ("tmux", "-S", self._state / "socket", *args)]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8",
                              errors="replace", check=True, timeout=PATIENCE).stdout

    def _send(self, *args):
        # Only on the slow line, as a change in the numbers can also meet a condition early, and that is no fault.
        self._before_input = self.text() if slow_line() else None
        self.tmux("send-keys", *args)

    def keys(self, *names):
        """Presses keys, by tmux's names: "m", "Enter", "Escape", "F2", "NPage", "C-c"."""
        self._send("--", *names)

    def type(self, text):
        """Sends text as it is, escape sequences too."""
        self._send("-l", "--", text)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def text(self, colour=False):
        """What is on the screen now; with `colour`, with its SGR sequences."""
        return self.tmux("capture-pane", "-p", *(["-e"] if colour else []))

    def lines(self, colour=False):
        return self.text(colour).splitlines()

    def wait_for(self, *wanted, colour=False, timeout=PATIENCE):
        """Returns the first screen that holds each string, matches each compiled pattern and satisfies each function.

        That screen may be half drawn, so wait for all that must be there instead of asserting it afterwards.
        """
        def test(text):
            return all(_shows(text, part) for part in wanted)

        before, self._before_input = self._before_input, None
        if before is not None:
            assert not test(before), f"{wanted!r} was there before the keys; wait for their effect:\n{before}"

        def shown():
            ended, text = self.status() is not None, self.text(colour)
            if test(text):
                return text
            if ended:  # tmux may have yet to draw the last words
                ended_at.append(time.monotonic())
                assert ended_at[-1] - ended_at[0] < 5, f"exit status {self.status()} before {wanted!r}:\n{text}"
            return None

        ended_at = []
        return wait_until(shown, lambda: f"for {wanted!r}:\n{self.text()}", timeout)

    def wait_gone(self, unwanted, timeout=PATIENCE):
        return self.wait_for(lambda text: unwanted not in text, timeout=timeout)

    @property
    def pid(self):
        return int(wait_until(lambda: self._read("pid")))

    def signal(self, number, unless_gone_in=0):
        deadline = time.monotonic() + unless_gone_in
        wait_until(lambda: self.status() is not None or time.monotonic() >= deadline)
        if self.status() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def status(self):
        """The exit status as a shell gives it (128 + a fatal signal), or None while the program runs."""
        return int(text) if (text := self._read("status")) else None

    def wait_exit(self):
        wait_until(lambda: self.status() is not None, self.text)
        self._before_input = None
        return self.status()

    def assert_restored(self):
        """Waits for the exit, then checks the terminal's modes, screen, cursor and mouse reporting."""
        self.wait_exit()
        assert self._read("after") == self._read("before")
        modes = "alternate=#{alternate_on} cursor=#{cursor_flag} mouse=#{mouse_any_flag}"
        wait_until(lambda: self.tmux("display", "-p", modes).strip() == "alternate=0 cursor=1 mouse=0",
                   lambda: self.tmux("display", "-p", modes), timeout=10)
