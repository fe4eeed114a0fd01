"""Processes that take a known number of page faults a second on the real kernel."""

import contextlib
import functools
import os
import statistics
import sys

from support import BUILD, run, running, unavailable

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


def rate_of(rows, row_id, column="page_faults"):
    """The median over the ticks, so that one in which the faulter was kept waiting does no harm."""
    return statistics.median(float(row[column]) for row in rows if row["id"] == str(row_id))
