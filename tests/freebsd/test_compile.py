"""Every file of the FreeBSD build compiles against FreeBSD's own headers."""

import concurrent.futures
import os
import shlex
import subprocess
from pathlib import Path

import pytest

import support

# zig has none of these. They are the same on every system, so the host's serve.
BORROWED = {"ncursesw": "curses.h ncurses.h ncurses_dll.h unctrl.h term.h termcap.h", "hwloc": "hwloc.h hwloc",
            "inih": "ini.h", "jansson": "jansson.h jansson_config.h"}


def make_variables(build, *names):
    recipe = "shown:\n" + "".join(f"\t@echo $({name})\n" for name in names)
    shown = subprocess.run(["make", "-s", "--no-print-directory", "-f", "Makefile", "-f", "-", "shown"], input=recipe,
                           cwd=build, stdout=subprocess.PIPE, text=True, check=True)
    return [line.split() for line in shown.stdout.splitlines()]


def host_include_folders(flags):
    search = subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *flags, "-E", "-v", "-xc", os.devnull],
                            capture_output=True, text=True, check=True).stderr
    return [Path(line) for line in search.split("search starts here:\n")[-1].split("End of")[0].split()]


def borrow_headers(folder):
    """Links to just these, since the host's folders also hold Linux's C library."""
    flags = subprocess.run(["pkg-config", "--cflags-only-I", *BORROWED], stdout=subprocess.PIPE, text=True, check=True)
    for origin in host_include_folders(flags.stdout.split()):
        for name in " ".join(BORROWED.values()).split():
            for path in [*origin.glob(name), *origin.glob(f"{name}/**/*.h")]:
                link = folder / path.relative_to(origin)
                if path.is_file() and not link.exists():
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(path)
    # The one exception: how hwloc was configured.
    settings = folder / "hwloc/autogen/config.h"
    lines = settings.read_text().splitlines(keepends=True)
    settings.unlink()
    settings.write_text("".join(line for line in lines if "HWLOC_LINUX_SYS" not in line))


def bare_clang(zig_cc, folder):
    """The command that `zig cc` runs for each file. Calling that directly takes half the time."""
    source, output = folder / "probe.c", folder / "probe.o"
    source.write_text("int probe;\n")
    settings = dict(ZIG_GLOBAL_CACHE_DIR=folder, ZIG_LOCAL_CACHE_DIR=folder, ZIG_VERBOSE_CC=1)
    zig, verb, file, *flags = subprocess.run([*zig_cc, "-c", source, "-o", output], env=support.environment(settings),
                                             capture_output=True, text=True, check=True).stderr.split()
    assert (verb, file, flags[-3:-1]) == ("clang", str(source), ["-c", "-o"]) and "-Werror" in flags
    return [zig, verb, *flags[:-3]]


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
def test_compiles_for_freebsd(architecture, freebsd_program, tmp_path):
    build = freebsd_program.parent
    sources, generated, warnings = make_variables(
        build, "libmisstop_a_SOURCES) $(misstop_SOURCES", "nodist_libmisstop_a_SOURCES", "WARNING_CFLAGS")
    files = [support.SOURCE / name for name in sources if name.endswith(".c")]
    files += [build / name for name in generated if name.endswith(".c")]
    assert support.SOURCE / "src/source/hwpmc/hwpmc.c" in files and "-Werror" in warnings
    assert not [name for name in sources if "linux" in name or "/perf/" in name]
    borrow_headers(tmp_path / "include")
    command = [os.environ["ZIG"], "cc", "-target", f"{architecture}-freebsd", "-std=c11", "-O0", "-g0",
               "-fno-sanitize=undefined", *warnings, "-DNCURSES_WIDECHAR=1", "-include", build / "config.h",
               "-I", build, "-I", support.SOURCE / "include", "-I", support.SOURCE / "src",
               "-I", support.SOURCE / "tests/freebsd/include",
               "-isystem", tmp_path / "include"]
    clang = bare_clang(command, tmp_path)

    def complaints(number, file):
        result = subprocess.run([*clang, "-c", file, "-o", tmp_path / f"{number}.o"], capture_output=True, text=True)
        return f"{file}:\n{result.stderr}" if result.returncode else ""

    planted = tmp_path / "planted.c"
    planted.write_text("#ifdef __FreeBSD__\nstatic int unused;\n#endif\n")
    assert "unused" in complaints("planted", planted)
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = "".join(pool.map(complaints, range(len(files)), files))
    if found:
        pytest.fail(found, pytrace=False)
