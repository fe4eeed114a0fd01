"""Processes that take a known number of page faults on the real kernel, and ways to count them.

Other work may share the machine. So the tests compare totals, which do not depend on when the work got a CPU, and
they look only at rows that the other work cannot reach, or else bound it by the kernel's own account.
"""

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime, timezone
from pathlib import Path

import pytest
from support import BUILD, PATIENCE, run, running, unavailable, wait_until

FAULTER = BUILD / "tests/tools/faulter"


@functools.cache
def _refusal(*args):
    result = run("-g", "os", "-f", "csv", "-d", "50ms", *args, status=None)
    return result.stderr if result.returncode == 3 else None


def require_whole_machine():
    if sys.platform != "linux" or _refusal("-n", 1):
        unavailable("needs the right to count whole CPUs on Linux: run `sudo make check`")


def require_own_tasks():
    if sys.platform != "linux" or _refusal("--", "true"):
        unavailable("needs the right to count one's own processes on Linux: run `sudo make check`")


@contextlib.contextmanager
def faulter(rate, threads=1, name=None, cpu=None, seconds=600, **options):
    with running(rate, seconds, threads, *([name] if name else []), program=FAULTER, **options) as process:
        if cpu is not None:
            os.sched_setaffinity(process.pid, {cpu})
        assert process.stdout.readline() == "ready\n"
        yield process


class Worker:
    """A running worker.py."""

    def __init__(self, process):
        self.process, self.pid, self._faults = process, process.pid, 0
        self.do("pass")

    def do(self, statement):
        """Returns the page faults that it took, by the kernel's account."""
        print(statement, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.process.stderr.read()
        before, self._faults = self._faults, int(answer)
        return self._faults - before


@contextlib.contextmanager
def worker():
    with running("-S", Path(__file__).with_name("worker.py"), program=sys.executable, stdin=subprocess.PIPE) as process:
        yield Worker(process)


class Counting:
    """A run of misstop that prints JSON."""

    def __init__(self, process, output):
        self.process, self._output, self._rest, self._rows = process, output, "", []

    def rows(self, **wanted):
        if not self._output.closed:
            *lines, self._rest = (self._rest + self._output.read()).split("\n")
            self._rows += map(json.loads, lines)
        return [row for row in self._rows if wanted.items() <= row.items()]

    def count(self, column="page_faults", **wanted):
        return sum(row[column] * row["duration_s"] for row in self.rows(**wanted))

    def partial(self, **wanted):
        return [row for row in self.rows(**wanted) if "partial" in row["marks"].get("page_faults", [])]

    def wait_for_ticks(self, count):
        """Until so many ticks that end after this moment have begun to be printed."""
        def printed():
            assert self.process.poll() is None, self.process.stderr.read()
            return len({row["time"] for row in self.rows() if row["time"] > now}) >= count

        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        wait_until(printed)


@contextlib.contextmanager
def counting(*args, tick="100ms", columns="page_faults,busy_pct", **options):
    """Counts all that is done in the `with` block. The rows can still be read after it."""
    with tempfile.NamedTemporaryFile() as file, open(file.name) as output:
        with running(*args, "-f", "json", "-d", tick, "-c", columns, stdout=file, **options) as process:
            counted = Counting(process, output)
            counted.wait_for_ticks(1)
            yield counted
            counted.wait_for_ticks(2)
            process.terminate()
            assert process.wait(PATIENCE) == 0


def about(faults):
    """The kernel's account also has the few faults that it takes on a task's behalf, as at a fork or an exec."""
    return pytest.approx(faults, rel=0.02, abs=100)


@contextlib.contextmanager
def cgroup():
    """Yields a new cgroup's folder. Its path in the hierarchy is a slash and the folder's name."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    own = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots = own or [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    try:
        folder = Path(tempfile.mkdtemp(prefix="misstop-test-", dir=roots[0] if roots else "/nonexistent"))
    except OSError as error:
        pytest.skip(f"cannot make a cgroup here: {error}")
    try:
        yield folder
    finally:
        with contextlib.suppress(FileNotFoundError):
            folder.rmdir()
