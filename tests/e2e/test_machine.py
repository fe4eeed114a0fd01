"""How the machine is described: its CPUs' names, its caches and nodes, its hypervisor, and a container's view of it."""

import csv
import json
import re

import pytest
from support import RIG, run
from test_doctor import doctor, line


def described(rig):
    """The doctor's report. Without a PMU it has nothing to wait for."""
    return doctor(f"{rig} --fault no-pmu", 3)[0]


def recorded_machine(rig, tmp_path):
    run("-b", "-n", 1, "-d", "0.05", "-g", "os", "--record", tmp_path / "recording", rig=rig)
    return json.loads((tmp_path / "recording").read_text().splitlines()[0])["machine"]


def changed(tmp_path, name, **first_pmu):
    machine = json.loads((RIG / f"machines/{name}.json").read_text())
    machine["pmus"][0] |= first_pmu
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    return tmp_path / "machine.json"


@pytest.mark.parametrize("machine, first_pmu, name", [
    ("neoverse-n1", {}, "Arm Neoverse N1"),
    ("biglittle", {}, "Arm Cortex-A55 + Cortex-A76"),
    ("neoverse-n1", dict(implementer="0x6d", part="0xd49"), "Microsoft Cobalt 100"),
    ("biglittle", dict(implementer="0x4e", part="0x004"), "NVIDIA Carmel + Arm Cortex-A76"),
    ("neoverse-n1", dict(part="0xfff"), "Arm part 0xfff"),
    ("neoverse-n1", dict(implementer="0xfe"), "Arm implementer 0xfe part 0xd0c"),
])
def test_arm_cpus_have_their_names(tmp_path, machine, first_pmu, name):
    assert line(described(changed(tmp_path, machine, **first_pmu)), "CPU") == name


@pytest.mark.parametrize("machine", ["ivybridge", "neoverse-n1"])
@pytest.mark.parametrize("guest, name", [
    ("kvm", "QEMU"), ("virt", "unknown"), ("ec2", "Amazon EC2"), ("gce", "Google Compute Engine"), ("azure", "Azure"),
    ("wsl", "WSL 2"), ("ec2-metal", "none found"), ("chromebook", "none found"), ("surface", "none found")])
def test_guests_are_known_with_or_without_a_cpu_flag(machine, guest, name):
    assert line(described(f"{machine} --guest {guest}"), "hypervisor").split(".")[0] == name


def test_the_doctor_prints_caches_and_nodes():
    report = described("skylakex")
    assert [line(report, f"  {level}") for level in ("L1D", "L2", "L3")] == ["32 KiB", "1 MiB", "22 MiB"]
    assert re.findall(r"^  node (\d) +CPUs (.*)", report, re.MULTILINE) == [("0", "0-15,32-47"), ("1", "16-31,48-63")]
    assert line(described("cortex-a72"), "  L3") == "none"


def test_caches_of_one_level_may_differ_in_size(tmp_path):
    """As on the Ryzen 9 7950X3D."""
    rig = "zen4 --first-l3-kib 98304"
    assert line(described(rig), "  L3") == "32 MiB for CPUs 8-15,24-31; 96 MiB for CPUs 0-7,16-23"
    # The screen's header shows the sizes of the kind of core, and there is no one size to show.
    assert [(kind["l2_bytes"], kind["l3_bytes"]) for kind in recorded_machine(rig, tmp_path)["kinds"]] == [(1 << 20, 0)]


@pytest.mark.parametrize("how", ["--smt-off", " ".join(f"--offline {cpu}:0" for cpu in range(4, 8))])
def test_threads_that_are_offline_keep_their_counters(how):
    report, verdict = doctor(f"ivybridge {how}", 0)
    assert verdict == "ok" and line(report, "counters") == "4 general usable, as measured, of the profile's 4"


def test_a_guest_that_is_shown_no_threads_may_run_on_one(tmp_path):
    machine = changed(tmp_path, "skylakex", threads=1, cores=4)
    assert doctor(f"{machine} --guest kvm", 0)[1] == "ok"
    assert doctor(f"{machine} --guest kvm --hidden 2", 0)[1] == "busy"


def test_a_known_hybrid_cpu_without_a_pmu_is_not_unknown():
    report = described("alderlake --guest wsl")
    assert line(report, "profile").startswith("alderlake") and not re.search("Unknown CPU|no profile|fallback", report)


def test_a_hybrid_cpu_that_its_kernel_does_not_know_needs_a_newer_kernel(tmp_path):
    report, verdict = doctor(str(changed(tmp_path, "unknown", pmu_name="generic_arch_v5+")), 0)
    assert verdict == "unknown-cpu" and "The kernel does not know this model" in report


@pytest.mark.parametrize("view", ["trimmed", "renumbered", "all-renumbered"])
def test_a_containers_times_are_not_taken_for_the_cpus(view):
    rig = f"ivybridge --cpuset 2-5 --lxcfs {view} --on 2:idle --on 3:compute --on 4:compute --on 5:idle"
    output = run("-f", "csv", "-n", 1, "-d", "0.2", "-C", "2-3", "-c", "busy_pct,l1d_access", rig=rig)
    rows = {row["id"]: row for row in csv.DictReader(output.stdout.splitlines())}
    assert rows["2"]["busy_pct"] == rows["3"]["busy_pct"] == ""
    assert float(rows["2"]["l1d_access"]) == 0 and float(rows["3"]["l1d_access"]) > 1e9
    assert "a container's view" in described(rig)


def test_a_cpuset_or_an_offline_cpu_alone_hides_no_times():
    output = run("-f", "csv", "-n", 1, "-d", "0.5", "-C", "3", "-c", "busy_pct,ipc",
                 rig="ivybridge --cpuset 2-5 --offline 1:0 --on 3:compute")
    assert float(next(csv.DictReader(output.stdout.splitlines()))["busy_pct"]) > 0
