"""What --doctor, --selftest and a plain run say on FreeBSD machines that cannot count."""

import errno
import re

import pytest

from machines import OTHER_PROCESS, Machine


def software_events_only(machine):
    del machine.state["classes"][1:]
    machine.state["table"] = {}
    machine.state["sysctl"]["kern.hwpmc.cpuid"] = ""


def unprivileged(machine):
    machine.state["denied"] = True


def jailed(machine):
    machine.state["denied"] = True
    machine.state["sysctl"]["security.jail.jailed"] = 1


def counting_nothing(machine):
    for cpu in machine.cpus:
        cpu["signals"] = {}


FAULTS = {
    "not loaded": (Machine.unload_driver, "no-driver", "kldload hwpmc"),
    "another release": (lambda machine: machine.unload_driver(errno.EPROTO), "no-driver", "of one release"),
    "software events": (software_events_only, "no-pmu", "only software events"),
    "not root": (unprivileged, "permission", "sysctl security.bsd.unprivileged_syspmcs=1"),
    "jail": (jailed, "sandbox", "jail"),
    "held": (lambda machine: machine.hold(range(12), list(range(8))), "busy", f"Process {OTHER_PROCESS} holds"),
    "held for a process": (lambda machine: machine.hold(range(12)), "busy", "pmccontrol -l"),
}


@pytest.mark.parametrize("name", ["zen4", "ivybridge", "istanbul", "neoverse-n1"])
def test_a_healthy_machine(name, run):
    report = run(Machine(name), "--doctor").stdout
    assert report.splitlines()[-1] == "verdict: ok" and "FreeBSD 14.3-RELEASE" in report


@pytest.mark.parametrize("fault", FAULTS)
def test_the_cause_and_the_remedy(fault, run):
    spoil, verdict, remedy = FAULTS[fault]
    machine = Machine("zen4")
    spoil(machine)
    report = run(machine, "--doctor", status=3).stdout
    assert report.splitlines()[-1] == f"verdict: {verdict}" and remedy in report
    plain = run(machine, "-b", "-n", 1, status=3)
    assert remedy in plain.stderr and not plain.stdout


def test_held_counters_are_not_taken_for_unknown_names(run):
    """Without a table, nothing but EINVAL tells of either."""
    machine = Machine("istanbul")
    machine.hold(range(6))
    assert run(machine, "--doctor", status=3).stdout.splitlines()[-1] == "verdict: busy"


def test_dead_counters(run):
    machine = Machine("istanbul")
    counting_nothing(machine)
    assert run(machine, "--doctor", status=3).stdout.splitlines()[-1] == "verdict: dead-counters"


def test_the_self_test_counts_its_own_process(run):
    """It needs no privilege. The model takes no notice of the chase, so it must fail, and show the model's values."""
    machine = Machine("zen4")
    unprivileged(machine)
    report = run(machine, "--selftest", status=1).stdout
    assert "source hwpmc, user+kernel mode" in report and report.splitlines()[-1] == "selftest: failed"
    true = machine.truth()[re.search(r"CPU (\d+):", report)[1]]
    for column in ("ipc", "l1d_miss_pct", "l2_miss_pct", "l3_miss_pct"):
        last_chase = re.search(rf"^{column} .* ([\d.]+)!? +(ok|FAIL)$", report, re.MULTILINE)[1]
        assert float(last_chase) == pytest.approx(true[column], rel=0.02)
