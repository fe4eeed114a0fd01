"""--doctor, and the start-up error that is its short form."""

import json
import re

import pytest
from support import RIG, SOURCE, descriptor_limit, run


def doctor(rig, status, **options):
    report = run("--doctor", rig=rig, status=status, **options).stdout
    return report, re.fullmatch(r"verdict: ([a-z-]+)", report.splitlines()[-1]).group(1)


def line(report, label):
    """The value, unfolded."""
    return " ".join(re.search(rf"^{label}  +(.*\n(?: {{14}}.*\n)*)", report, re.MULTILINE).group(1).split())


def startup_error(rig, *args):
    result = run("-b", "-n", 1, "-d", "0.05", *args, rig=rig, status=3)
    assert result.stdout == ""
    return result.stderr


@pytest.fixture
def guest(tmp_path):
    machine = json.loads((RIG / "machines/ivybridge.json").read_text())
    (tmp_path / "guest.json").write_text(json.dumps(machine | dict(flags=machine["flags"] + " hypervisor")))
    return tmp_path / "guest.json"


def test_a_healthy_machine():
    report, verdict = doctor("ivybridge", 0)
    assert verdict == "ok"
    assert "i7-3630QM" in line(report, "CPU") and line(report, "profile").startswith("ivybridge ")
    assert line(report, "topology") == "8 CPUs, 4 cores, 1 L3, 1 socket" and line(report, "PMUs") == "cpu"
    assert line(report, "hypervisor") == "none found" and line(report, "NMI watchdog") == "off"
    assert line(report, "counters").startswith("4 general usable")
    assert "perf_event_paranoid is -1" in line(report, "permission")
    assert {"ipc", "l1d_miss_pct", "l3_miss_pct", "stall_mem_pct"} <= set(line(report, "counted").split())
    groups = [line(report, f"  group {n + 1}").split() for n in range(int(line(report, "plan").split()[0]))]
    assert line(report, "descriptors").startswith(f"{8 * sum(map(len, groups))} for the plan")
    assert max(map(len, report.splitlines())) < 80


def test_each_kind_of_core_is_measured():
    report, verdict = doctor("alderlake", 0)
    assert verdict == "ok" and line(report, "PMUs") == "cpu_core, cpu_atom"
    assert re.findall(r"^counters +(\d+) general", report, re.MULTILINE) == ["8", "6"]


def test_the_watchdog_costs_a_counter_and_is_no_fault():
    report, verdict = doctor("zen2 --watchdog", 0)
    assert verdict == "ok" and line(report, "NMI watchdog").startswith("on")
    assert line(report, "counters").startswith("5 general usable") and "amd_l3" in line(report, "PMUs")
    assert "stall" in line(report, "not counted")


def test_a_guest_is_warned_about_its_topology(guest):
    assert "only what the hypervisor reports" in line(doctor(str(guest), 0)[0], "hypervisor")


@pytest.mark.parametrize("rig, status, expected, remedy", [
    ("ivybridge --fault no-pmu", 3, "no-pmu", "sudo dmesg"),
    ("ivybridge --fault paranoid", 3, "permission", "sudo sysctl kernel.perf_event_paranoid="),
    ("ivybridge --fault seccomp", 3, "sandbox", "docker run --cap-add"),
    ("ivybridge --fault zero", 3, "dead-counters", "misstop --selftest"),
    ("ivybridge --hidden 2", 0, "busy", "perf_event*"),
    ("ivybridge --hidden 4 --watchdog", 3, "busy", "sudo sysctl kernel.nmi_watchdog=0"),
    ("ivybridge --fail-open 1-:EBUSY", 3, "busy", "perf_event*"),
    ("ivybridge --fail-open 1-:EIO", 3, "failed", "Input/output error"),
    ("ivybridge --fail-open 1-:EACCES", 3, "sandbox", "SELinux"),
    ("unknown", 0, "unknown-cpu", "misstop --profile NAME --selftest"),
])
def test_causes_are_told_apart(rig, status, expected, remedy):
    report, verdict = doctor(rig, status)
    assert verdict == expected and remedy in report
    assert ("--demo" in report) == (status == 3)


def test_a_hard_descriptor_limit():
    report, verdict = doctor("ivybridge", 3, preexec_fn=descriptor_limit(40, 40))
    assert verdict == "descriptors" and "ulimit" in report


def test_root_is_not_promised_what_the_cpu_cannot_count():
    report = run("--doctor", "--profile", "generic", rig="ivybridge --fault paranoid", status=3).stdout
    assert report.endswith("verdict: unknown-cpu\n") and "perf_event_paranoid is 4" in report


def test_the_doctor_leaves_isolated_cpus_alone(tmp_path):
    report, verdict = doctor(f"ivybridge --isolated 0,7 --log {tmp_path}/log", 0)
    assert verdict == "ok" and line(report, "isolated").startswith("0,7")
    assert not re.search(r"cpu=[07]$", (tmp_path / "log").read_text(), re.MULTILINE)


def test_no_pmu_is_not_blamed_on_permission(guest):
    said = startup_error(f"{guest} --fault no-pmu")
    assert said.startswith("misstop: No PMU") and "virtual machine" in said and "pmu=on" in said
    assert all(way in said for way in ("--demo", "-g os", "--simulate -- COMMAND"))
    assert not re.search("paranoid|permission|-p PID", said)


def test_no_permission_gives_the_fix_for_its_level():
    said = startup_error("ivybridge --fault paranoid")
    assert "perf_event_paranoid is 4" in said and "CAP_PERFMON is not enough" in said
    assert "--demo" in said and "-g os" in said and "No PMU" not in said and "-p PID" not in said


@pytest.mark.parametrize("fault, cause", [("--fault seccomp", "seccomp"), ("--hidden 4 --watchdog", "busy")])
def test_the_short_form_names_other_causes(fault, cause):
    assert cause in startup_error(f"ivybridge {fault}", "-c", "l3_miss")


def test_a_column_that_the_cpu_lacks_is_not_the_machines_fault():
    said = startup_error("zen2 --hidden 3", "-c", "stall_l2")
    assert "stall_l2" in said and "busy" not in said


def test_every_verdict_has_a_section_in_the_troubleshooting_page():
    words = re.findall(r'\[DIAGNOSIS_\w+\] = "(.*)"', (SOURCE / "src/doctor/report.c").read_text())
    sections = re.findall(r"^### `(.*)`$", (SOURCE / "doc/troubleshooting.md").read_text(), re.MULTILINE)
    assert len(words) > 5 and sorted(words) == sorted(sections)
