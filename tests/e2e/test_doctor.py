"""--doctor, and the start-up error that is its short form."""

import re

import pytest
from support import SOURCE, descriptor_limit, run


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


def test_a_healthy_machine():
    report, verdict = doctor("ivybridge", 0)
    assert verdict == "ok"
    assert "i7-3630QM" in line(report, "CPU") and line(report, "profile").startswith("ivybridge ")
    assert line(report, "topology") == "8 CPUs, 4 cores, 1 L3, 1 socket"
    assert line(report, "PMUs") == "cpu, uncore_imc (shared)"
    assert line(report, "hypervisor") == "none found" and line(report, "NMI watchdog") == "off"
    assert line(report, "counters").startswith("4 general usable")
    assert re.fullmatch(r"\d\d events counted it, and 0 stayed silent", line(report, "chase"))
    assert "perf_event_paranoid is -1" in line(report, "permission")
    assert {"ipc", "l1d_miss_pct", "l3_miss_pct", "stall_mem_pct"} <= set(line(report, "counted").split())
    groups = [line(report, f"  set {n + 1}").split() for n in range(int(line(report, "plan").split()[0]))]
    descriptors = sum(len(group) * (1 if "data_reads" in group else 8) for group in groups)  # one socket, 8 CPUs
    assert line(report, "descriptors").startswith(f"{descriptors} for the plan")
    assert max(map(len, report.splitlines())) < 80


def test_each_kind_of_core_is_measured():
    report, verdict = doctor("alderlake", 0)
    assert verdict == "ok"
    assert line(report, "PMUs") == "cpu_core, cpu_atom, uncore_imc (shared), uncore_imc_free_running (shared)"
    assert re.findall(r"^counters +(\d+) general", report, re.MULTILINE) == ["8", "6"]


def test_a_core_whose_number_of_counters_is_not_published_is_not_busy():
    report, verdict = doctor("neoverse-v3", 0)
    assert verdict == "ok" and line(report, "counters") == "6 general usable, as measured"


def test_the_watchdog_costs_a_counter_and_is_no_fault():
    report, verdict = doctor("zen2 --watchdog", 0)
    assert verdict == "ok" and line(report, "NMI watchdog").startswith("on")
    assert line(report, "counters").startswith("5 general usable") and "amd_l3" in line(report, "PMUs")
    assert "stall" in line(report, "not counted")


def test_a_guest_is_warned_about_its_topology():
    assert "only what the hypervisor reports" in line(doctor("ivybridge --guest kvm", 0)[0], "hypervisor")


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


def silent_events(report):
    return re.search(r"^Silent events:.*\n.*\n((?:  .*\n)+)", report, re.MULTILINE).group(1).split()


@pytest.mark.parametrize("rig, events, column, remedy", [
    ("emeraldrapids --guest ec2", ["LONGEST_LAT_CACHE.MISS", "MEM_LOAD_RETIRED.L3_MISS"], "l3_miss_pct", ".metal"),
    ("skylakex --guest gce", ["CYCLE_ACTIVITY.STALLS_L2_MISS"], "stall_l2_pct", "-monitoring-unit=enhanced"),
    ("ivybridge", ["MEM_LOAD_UOPS_RETIRED.L1_MISS"], "l1d_miss_pct", "misstop --selftest"),
])
def test_filtered_events_are_named_with_the_clouds_setting(rig, events, column, remedy):
    report, verdict = doctor(rig + "".join(f" --without {event}" for event in events), 0)
    assert verdict == "dead-counters" and sorted(silent_events(report)) == events and remedy in report
    assert "l1d_access" in line(report, "counted").split() and column not in line(report, "counted").split()
    assert max(map(len, report.splitlines())) < 80


def test_an_advertised_arm_event_may_be_silent():
    report, verdict = doctor("neoverse-n1 --guest ec2 --miscount l3_miss:0 --miscount llc_request_miss:0", 0)
    assert verdict == "dead-counters" and "LL_CACHE_MISS_RD" in silent_events(report) and "16xlarge" in report


@pytest.mark.parametrize("rig, expected, cause", [
    ("skylakex --guest kvm --host-holds 1", "busy", "The host holds 1 of the counters"),
    ("zen4 --guest kvm --no-uncore --host-holds 2", "busy", "The host holds 2 of the counters"),
    # A hypervisor that hides itself, so that the sampler does not look for held counters.
    ("skylakex --host-holds 1", "dead-counters", "Silent counters: on 1 of"),
])
def test_a_counter_that_the_host_holds_is_not_blamed_on_an_event(rig, expected, cause):
    report, verdict = doctor(rig, 0)
    assert verdict == expected and cause in report and line(report, "chase").endswith(" 0 stayed silent")
    assert report.count("Silent") == (expected == "dead-counters")


def test_a_pmu_that_barely_counts_is_not_ok():
    """A KVM guest was seen to count a few hundred instructions in a busy second."""
    quantities = "cycles ref_cycles instructions loads stores l1_hit fb_hit l1_miss l2_hit l2_miss l3_hit l3_miss"
    slow = "".join(f" --miscount {quantity}:0.0000002" for quantity in quantities.split())
    report, verdict = doctor(f"skylakex --guest kvm --workload compute{slow}", 3)
    assert verdict == "dead-counters"
    assert {"INST_RETIRED.ANY_P", "MEM_LOAD_RETIRED.L1_MISS"} <= set(silent_events(report))
    assert "ipc" not in line(report, "counted").split()


def test_the_chase_is_counted_although_only_kernel_mode_was_asked_for():
    report = run("--doctor", "--kernel", rig="skylakex").stdout
    assert report.endswith("verdict: ok\n") and line(report, "chase").endswith(" 0 stayed silent")


@pytest.mark.parametrize("guest, remedy", [
    ("kvm", "-cpu host,pmu=on"), ("ec2", ".metal"), ("gce", "--performance-monitoring-unit="), ("azure", "series"),
    ("hyper-v", "Set-VMProcessor"), ("vmware", "vpmc.enable"), ("xen", "vpmu=on"), ("virtualbox", "VirtualBox has no"),
    ("wsl", "wsl --update"), ("wsl1", "wsl --set-version"), ("ec2-metal", "sudo dmesg")])
def test_the_advice_fits_the_hypervisor(guest, remedy):
    report, verdict = doctor(f"ivybridge --guest {guest} --fault no-pmu", 3)
    others = {"-cpu host", "vpmc", "Set-VMProcessor", "wsl --", "gcloud"}
    assert verdict == "no-pmu" and remedy in report and sum(other in report for other in others) <= 1
    assert max(map(len, report.splitlines())) < 80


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


def test_no_pmu_is_not_blamed_on_permission():
    said = startup_error("ivybridge --guest kvm --fault no-pmu")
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
