"""Isolates every test from the user's own set-up, and gives the markers their meaning."""

import ctypes
import fcntl
import functools
import os
import platform
import signal
import struct
import sys

import pytest

pytest.register_assert_rewrite("support")

MARKERS = {
    "alone": "needs the real CPUs to itself; `make check` runs these last, one at a time",
    "hardware": "needs a PMU that counts, and skips elsewhere",
    "threaded": "exercises the sampler thread; CI also runs it under ThreadSanitizer",
}
INHERITED = ("COLUMNS", "LINES", "NO_COLOR", "COLORTERM", "TMUX", "TMUX_PANE", "LANGUAGE", "LC_ALL", "LC_CTYPE",
             "MAKEFLAGS", "MAKELEVEL", "MFLAGS")
PERF_EVENT_OPEN = dict(x86_64=298, i686=336, aarch64=241, riscv64=241, armv7l=364, ppc64=319, ppc64le=319, sparc64=327)


def stop_passing_on_signal_state():
    """nohup, a shell's `&` and CI runners start us with signals ignored or blocked, and each program that a test runs
    would inherit that. A handler is not inherited, so one that does nothing keeps us immune and resets the children."""
    handled_by_subprocess = {signal.SIGPIPE, signal.SIGXFSZ}
    for number in signal.valid_signals() - handled_by_subprocess:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def pytest_configure(config):
    stop_passing_on_signal_state()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    os.environ["PATH"] += f":{cache}/misstop/tools/usr/bin"  # what `./quickstart check` unpacks
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@functools.cache
def pmu_counts():
    """Asks the kernel, and not the program under test, whether cycles can be counted on a whole CPU."""
    if sys.platform != "linux" or platform.machine() not in PERF_EVENT_OPEN:
        return False
    cycles = struct.pack("II56x", 0, 64)  # the first version of perf_event_attr, all else zero
    numbers = (ctypes.c_long(n) for n in (-1, min(os.sched_getaffinity(0)), -1, 0))
    fd = ctypes.CDLL(None).syscall(ctypes.c_long(PERF_EVENT_OPEN[platform.machine()]), cycles, *numbers)
    if fd < 0:
        return False
    with open(fd, "rb", buffering=0) as counter:
        return any(any(counter.read(8)) for _ in range(1000))


@pytest.fixture(autouse=True)
def markers(request):
    if request.node.get_closest_marker("hardware") and not pmu_counts():
        pytest.skip("no PMU counts here, or this user may not count whole CPUs")
    with open(__file__) as lock:
        if request.node.get_closest_marker("alone"):
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture(autouse=True)
def config_home(tmp_path_factory, monkeypatch):
    """The test's own XDG_CONFIG_HOME, which starts empty."""
    folder = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    monkeypatch.setenv("LANG", "C.UTF-8")
    for name in INHERITED:
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(autouse=True)
def sanitizer_reports(tmp_path_factory, monkeypatch):
    """A sanitizer's report fails the test, even where the exit status is not looked at."""
    folder = tmp_path_factory.mktemp("sanitizer")
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        monkeypatch.setenv(name, f"{os.environ.get(name, '')}:exitcode=99:log_path={folder}/report")
    yield
    reports = [path.read_text(errors="replace") for path in folder.iterdir()]
    assert not any("SUMMARY:" in report or "runtime error:" in report for report in reports), "\n".join(reports)
