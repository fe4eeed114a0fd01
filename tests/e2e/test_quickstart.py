"""./quickstart, on a PATH that holds stand-ins for everything that would build, install or raise privileges."""

import shutil

import pytest
from support import MISSTOP, SOURCE, Screen, parse_csv, run

HARMLESS = ["sh", "env", "dirname", "grep", "mkdir", "rm", "tail"]
BATCH = ["-f", "csv", "-n", "1", "-d", "0.1"]


class Clone:
    """A tree that is already built, on a Debian machine that lacks nothing, for a user who is not root."""

    def __init__(self, folder):
        self.top, self.bin, self.log = folder / "a clone", folder / "bin", folder / "log"
        (self.top / "build").mkdir(parents=True)
        self.bin.mkdir()
        self.log.touch()
        shutil.copy(SOURCE / "quickstart", self.top)
        for name in ("build/Makefile", "configure"):
            (self.top / name).touch()
        self.script(self.top / "build/config.status", "")
        (self.top / "build/misstop").symlink_to(MISSTOP)
        for name in HARMLESS:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("cc", "pkg-config", "sleep", "autoreconf", "automake"):
            self.script(self.bin / name, "")
        self.stand_in("make")
        self.stand_in("apt-get")
        self.stand_in("sudo", 'case $1 in */misstop) echo "as root";; *) exec "$@";; esac')
        self.script(self.bin / "id", "echo 1000")
        self.script(self.bin / "uname", "echo Linux")

    @staticmethod
    def script(path, body):
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def stand_in(self, name, body=""):
        self.script(self.bin / name, f'echo "{name} $*" >>{self.log}\n{body}')

    def lack(self, library):
        self.script(self.bin / "pkg-config", f'[ "$2" != {library} ]')

    def calls(self, name):
        return [line for line in self.log.read_text().splitlines() if line.startswith(f"{name} ")]

    def argv(self, args):
        return ["-uCC", f"PATH={self.bin}", f"XDG_CACHE_HOME={self.top}/cache", self.top / "quickstart", *args]

    def run(self, *args, **options):
        return run(*self.argv(args), program="env", **options)

    def screen(self, *args, **options):
        return Screen(*self.argv(args), program="env", size=(200, 40), **options)


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_nothing_is_installed_when_nothing_is_missing(clone):
    assert clone.run("--version").stdout == run("--version").stdout
    assert clone.calls("make") and not clone.calls("sudo") and not clone.calls("apt-get")


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed_and_sudo_only_where_needed(clone, user):
    clone.lack("inih")
    clone.script(clone.bin / "id", f"echo {user}")
    clone.run("--version")
    update, install = clone.calls("apt-get")
    assert update.endswith(" update") and install.endswith(" install -y --no-install-recommends libinih-dev")
    assert len(clone.calls("sudo")) == (2 if user else 0)


@pytest.mark.parametrize("absent", ["sudo", "apt-get"])
def test_packages_are_named_where_they_cannot_be_installed(clone, absent):
    clone.lack("hwloc")
    (clone.bin / absent).unlink()
    assert "libhwloc-dev" in clone.run(status=1).stderr
    assert not clone.log.read_text()


def test_freebsd_gets_pkg_and_gmake(clone):
    clone.lack("hwloc")
    clone.script(clone.bin / "uname", "echo FreeBSD")
    clone.stand_in("pkg")
    clone.stand_in("gmake")
    clone.run("--version")
    assert clone.calls("pkg") == ["pkg install -y hwloc2"]
    assert clone.calls("gmake") and not clone.calls("make")


def test_a_failed_install_or_build_stops_it(clone):
    clone.stand_in("make", "echo 'main.c:1: error'; exit 2")
    assert "main.c:1: error" in clone.run("--version", status=1).stderr
    clone.lack("inih")
    clone.stand_in("apt-get", "exit 100")
    assert "could not install libinih-dev" in clone.run("--version", status=1).stderr


def test_check_installs_the_test_tools_and_gives_their_status(clone):
    clone.lack("cmocka")
    clone.stand_in("make", '[ "$2" != check ] || exit 2')
    clone.stand_in("apt-get", '[ "$2" != download ] || : >"$3_1_all.deb"')
    clone.stand_in("dpkg-deb")
    clone.run("check", status=2)
    installed = clone.calls("apt-get")[1].split()
    assert "libcmocka-dev" in installed and "tmux" in installed
    assert "prometheus" not in installed, "that would start a server"
    assert "dpkg-deb --extract prometheus_1_all.deb ." in clone.calls("dpkg-deb")


def test_it_ends_with_the_grid_running(clone):
    with clone.screen(rig="ivybridge") as screen:
        assert "demo" not in screen.wait_for("L1D").lower()
        screen.keys("q")
        assert screen.wait_exit() == 0


def test_with_no_pmu_it_gives_the_reason_and_then_the_demo(clone):
    reason = run(*BATCH, rig="ivybridge --fault no-pmu", status=3).stderr
    result = clone.run(*BATCH, rig="ivybridge --fault no-pmu")
    assert reason in result.stderr and "starting the demo" in result.stderr
    assert parse_csv(result.stdout) and not clone.calls("sudo")


def test_on_a_terminal_it_reaches_the_demo_without_a_key(clone):
    with clone.screen(rig="ivybridge --fault no-pmu") as screen:
        screen.wait_for("DEMO", "q Quit")
        screen.keys("q")
        assert screen.wait_exit() == 0


@pytest.mark.parametrize("args", [["-g", "os"], ["--demo"]])
def test_what_works_without_a_pmu_just_runs(clone, args):
    result = clone.run(*BATCH, *args, rig="ivybridge --fault no-pmu")
    assert parse_csv(result.stdout) and "quickstart:" not in result.stderr


def test_a_bad_option_is_not_answered_with_the_demo(clone):
    assert "quickstart:" not in clone.run("--dealy", "1", rig="ivybridge --fault no-pmu", status=2).stderr


def test_a_command_is_not_run_again_under_the_demo(clone):
    result = clone.run("-f", "csv", "-g", "os", "--", "sh", "-c", "exit 3", rig="ivybridge --fault no-pmu", status=3)
    assert "quickstart:" not in result.stderr


@pytest.mark.parametrize("answer, outcome, sudos", [("", "as root", 1), ("n", "starting the demo", 0)])
def test_with_no_permission_it_offers_sudo(clone, answer, outcome, sudos):
    with clone.screen(*BATCH, "-c", "ipc", rig="ivybridge --fault paranoid") as screen:
        screen.wait_for("[Y/n]")
        screen.type(f"{answer}\n")
        assert screen.wait_exit() == 0
        screen.wait_for(lambda _: outcome in screen.tmux("capture-pane", "-pJ", "-S-"))
    assert clone.calls("sudo") == [f"sudo {clone.top}/build/misstop {' '.join(BATCH)} -c ipc"] * sudos


def test_sudo_is_never_used_unasked(clone):
    assert "To count, run: sudo " in clone.run(*BATCH, rig="ivybridge --fault paranoid").stderr
    assert not clone.calls("sudo")
