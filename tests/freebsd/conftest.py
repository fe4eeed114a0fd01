"""The builds under test. They run on Linux: one as for FreeBSD, with a stand-in libpmc, and one with no counters."""

import contextlib
import fcntl
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")
import support  # noqa: E402

HERE = Path(__file__).resolve().parent
STAND_IN_HEADERS = f"-I{HERE / 'include'} -I{HERE / 'on-linux'}"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"


def tool(folder: Path, *command: object) -> None:
    result = subprocess.run([str(word) for word in command], cwd=folder, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout[-4000:]


@contextlib.contextmanager
def build_folder(name: str) -> Iterator[Path]:
    """Locked, since each of pytest's workers asks for the same builds."""
    folder = Path(os.environ["FREEBSD_CHECK"]) / name
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def build(platform: str, *variables: str) -> Path:
    with build_folder(platform) as folder:
        if not (folder / "Makefile").exists():
            tool(folder, support.SOURCE / "configure", f"--with-platform={platform}", "--enable-werror",
                 "--disable-hardening", *variables)
        tool(folder, "make", f"-j{len(os.sched_getaffinity(0))}", "misstop")
    return folder / "misstop"


@pytest.fixture(scope="session")
def freebsd_program() -> Path:
    flags = f"-std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -O1 -g {STAND_IN_HEADERS}".split()
    with build_folder("libpmc") as folder:
        if not (folder / "libpmc.a").exists():
            tool(folder, *shlex.split(os.environ.get("CC", "cc")), *flags, "-c", HERE / "libpmc.c", HERE / "system.c")
            tool(folder, "ar", "cr", "libpmc.a", "libpmc.o", "system.o")
    # The self-test refuses to run unoptimised.
    return build("freebsd", f"CPPFLAGS={STAND_IN_HEADERS}", f"CFLAGS=-Og -g1 {SANITIZERS}", f"LDFLAGS=-L{folder}")


@pytest.fixture
def run(freebsd_program: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess]:
    """support.run, on a modelled FreeBSD machine."""
    return lambda machine, *args, **options: support.run(
        *args, program=freebsd_program, env=machine.environment(tmp_path), **options)


@pytest.fixture(scope="session")
def other_program() -> Path:
    return build("other", "CFLAGS=-O0")


@pytest.fixture(autouse=True)
def isolation(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(name, "exitcode=99")
