"""The builds under test. They run on Linux: one as for FreeBSD, with a stand-in libpmc, and one with no counters."""

import os
import shlex
import subprocess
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


def build_folder(name: str) -> Path:
    folder = Path(os.environ["FREEBSD_CHECK"]) / name
    folder.mkdir(exist_ok=True)
    return folder


def build(platform: str, *variables: str) -> Path:
    folder = build_folder(platform)
    if not (folder / "Makefile").exists():
        tool(folder, support.SOURCE / "configure", f"--with-platform={platform}", "--enable-werror",
             "--disable-hardening", *variables)
    tool(folder, "make", f"-j{len(os.sched_getaffinity(0))}", "misstop")
    return folder / "misstop"


@pytest.fixture(scope="session")
def freebsd_program() -> Path:
    folder = build_folder("libpmc")
    flags = f"-std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -O1 -g {STAND_IN_HEADERS}".split()
    tool(folder, *shlex.split(os.environ.get("CC", "cc")), *flags, "-c", HERE / "libpmc.c", HERE / "system.c")
    tool(folder, "ar", "cr", "libpmc.a", "libpmc.o", "system.o")
    (build_folder("freebsd") / "misstop").unlink(missing_ok=True)
    return build("freebsd", f"CPPFLAGS={STAND_IN_HEADERS}", f"CFLAGS=-Og -g1 {SANITIZERS}", f"LDFLAGS=-L{folder}")


@pytest.fixture(scope="session")
def other_program() -> Path:
    return build("other", "CFLAGS=-O0")


@pytest.fixture(autouse=True)
def isolation(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(name, "exitcode=99")
