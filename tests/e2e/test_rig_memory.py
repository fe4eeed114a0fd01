"""The rig's memory controllers, latency events and TSC, without the program: perf reads them by its own tables."""

import collections
import csv
import errno
import re
from pathlib import PurePath

import pytest
from support import require, run, trigger, truth, wait_until
from test_rig import CYCLES, RAW, probe, rate, settled, shell

DEVICES = PurePath("/sys/bus/event_source/devices")
LOADS = " --workload server --on 1:stream --on 2:ram-chase --on 3:chase"
BYTES = {"MiB": 2**20, "": 64}  # by the unit that perf prints: a count without one is a line
FIRST, SECOND, FREE_RUNNING, MSR = 20, 21, 40, 12  # types of PMUs
CAS_READ, CAS_WRITE, UMC_READ = 0x304, 0xC04, 0x10A
CHANNELS = [0x3807, 0x3847, 0x3887, 0x38C7, 0x100003807, 0x100003847, 0x100003887, 0x1000038C7]


def perf_stat(rig, events, *options):
    """The fields of each line that perf prints. A count is for the time that its event ran, which is on its line."""
    require("perf", "linux-perf")
    output = run("stat", "-x;", "--no-scale", *options, "-e", ",".join(events), "sleep", "0.1",
                 program="perf", rig=rig, env={"LC_ALL": "C"})
    return list(csv.reader(output.stderr.splitlines(), delimiter=";"))


def bytes_by_socket(rig, events):
    """Bytes a second. Each event is divided by its own time, so that a busy host changes nothing."""
    sums = collections.Counter()
    for socket, _, value, unit, _, running_ns, *_ in perf_stat(rig, events, "-a", "--per-socket", "--no-merge"):
        if int(running_ns):  # perf also lists a PMU under the sockets that lack it
            sums[socket.removeprefix("S")] += float(value) * BYTES[unit] / float(running_ns) * 1e9
    return dict(sums)


def true_by_socket(rig, column):
    return {socket: float(row[column]) for socket, row in truth(f"{rig} --by socket --columns memory").items()}


def on_each(pmu, count, *terms):
    return [f"{pmu}_{n}/{term}/" for n in range(count) for term in terms]


@pytest.mark.parametrize("rig, reads, writes", [
    ("skylakex", ["uncore_imc/cas_count_read/"], ["uncore_imc/cas_count_write/"]),
    ("emeraldrapids --sockets 2", ["uncore_imc/cas_count_read/"], ["uncore_imc/cas_count_write/"]),
    ("icelakex", ["uncore_imc/cas_count_read/"], ["uncore_imc/cas_count_write/"]),
    ("icelakex", ["uncore_imc_free_running/read/"], ["uncore_imc_free_running/write/"]),
    ("graniterapids", *([f"uncore_imc/cas_count_{way}_sch{n}/" for n in (0, 1)] for way in ("read", "write"))),
    ("graniterapids --old-uncore", on_each("uncore_imc", 8, "cas_count_read", "event=6,umask=0xcf"),
     on_each("uncore_imc", 8, "cas_count_write", "event=6,umask=0xf0")),
    ("ivybridge", ["uncore_imc/data_reads/"], ["uncore_imc/data_writes/"]),
    *((name, ["uncore_imc_free_running/data_read/"], ["uncore_imc_free_running/data_write/"])
      for name in ("alderlake", "meteorlake")),
    ("zen4 --sockets 2", on_each("amd_umc", 8, "event=0xa,rdwrmask=1"), on_each("amd_umc", 8, "event=0xa,rdwrmask=2")),
], ids=lambda value: value if isinstance(value, str) else value[0].strip("/").replace("/", "."))
def test_perf_reads_the_true_bandwidth(rig, reads, writes):
    rig += LOADS
    assert bytes_by_socket(rig, reads) == pytest.approx(true_by_socket(rig, "dram_read_bytes"), rel=0.005)
    assert bytes_by_socket(rig, writes) == pytest.approx(true_by_socket(rig, "dram_write_bytes"), rel=0.005)


@pytest.mark.parametrize("rig, events", [
    ("zen2 --sockets 2", [f"dram_channel_data_controller_{n}" for n in range(8)]),
    ("ivybridge", [f"uncore_imc/{source}_requests/" for source in ("ia", "gt", "io")]),
    ("alderlake", ["uncore_imc_free_running/data_total/"]),
], ids=["zen2", "ivybridge", "alderlake"])
def test_perf_reads_the_true_total(rig, events):
    assert bytes_by_socket(rig + LOADS, events) == pytest.approx(true_by_socket(rig + LOADS, "dram_bytes"), rel=0.005)


INTEL = ["offcore_requests_outstanding.demand_data_rd", "offcore_requests.demand_data_rd", "cycles", "ref-cycles",
         "longest_lat_cache.miss"]
# perf 6.1 has no names for these on Zen 4 or Golden Cove, so these codes are from the tables of 6.12.
GOLDEN_COVE = ["r120", "r121", "cycles", "ref-cycles", "r412e"]
ZEN4 = ["r5f", "r7f41", "r76", "r100000120", "r5c43", "rff72"]


@pytest.mark.parametrize("machine, events", [
    ("ivybridge", INTEL), ("skylakex", INTEL), ("emeraldrapids", GOLDEN_COVE), ("zen4", ZEN4),
    ("alderlake", [f"cpu_core/{event}/" for event in GOLDEN_COVE]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_perf_reads_the_true_latency_and_fills(machine, events):
    rates = collections.defaultdict(list)
    for cpu, value, _, _, running_ns, *_ in perf_stat(machine + LOADS, [*events, "msr/tsc/"], "-C", "0-3", "-A"):
        rates[cpu.removeprefix("CPU")].append(float(value) / float(running_ns) * 1e9)
    true = truth(f"{machine}{LOADS} --columns memory")
    assert list(rates) == list("0123")
    for cpu, (waiting, misses, cycles, reference, *fills, tsc) in rates.items():
        measured = dict(miss_latency_cycles=waiting / misses, misses_in_flight=waiting / cycles,
                        miss_latency_ns=waiting / misses * reference / cycles / tsc * 1e9,
                        ram_fill_bytes=sum(fills) * 64)
        assert measured == pytest.approx({name: float(true[cpu][name]) for name in measured}, rel=0.005)


def test_a_chase_has_one_miss_in_flight():
    true = truth(f"skylakex{LOADS} --columns memory")
    assert [float(true[cpu]["misses_in_flight"]) for cpu in "23"] == pytest.approx([1, 1])
    assert float(true["2"]["miss_latency_ns"]) == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize("rig, by, known", [
    ("skylakex", "all", 3), ("skylakex", "l3", 0), ("zen2", "socket", 1), ("skylakex --guest kvm", "socket", 0)])
def test_bandwidth_is_true_only_where_controllers_count_it(rig, by, known):
    row = truth(f"{rig} --by {by} --columns memory")["0"]
    assert sum(bool(row[name]) for name in ("dram_read_bytes", "dram_write_bytes", "dram_bytes")) == known


def test_sysfs_is_laid_out_as_the_kernel_does():
    files = "cpumask format/umask events/cas_count_read events/cas_count_read.scale events/cas_count_read.unit"
    assert shell("emeraldrapids --sockets 2", f"cd {DEVICES}/uncore_imc_10 && cat {files}") == [
        "0,64", "config:8-15,32-55", "event=0x05,umask=0xcf", "6.103515625e-5", "MiB"]
    assert shell("zen4 --sockets 2", f"cd {DEVICES}; cat amd_umc_[34]/cpumask; ls -d amd_umc_0/*/") == [
        "0", "16", "amd_umc_0/format/"]
    assert shell("graniterapids --old-uncore", f"ls {DEVICES}/uncore_imc_0/events | grep -vF .") == [
        "cas_count_read", "cas_count_write", "clockticks"]
    assert shell("skylakex --guest kvm", f"ls {DEVICES} {DEVICES}/msr/events | grep -v :") == [
        "cpu", "msr", "software", "tsc"]


@pytest.mark.parametrize("rig, mhz", [("skylakex", "2500.000"), ("skylakex --guest kvm --fault no-pmu", "2000.000")])
def test_the_tsc_has_one_frequency(rig, mhz):
    text = run("/proc/cpuinfo", program="cat", rig=rig).stdout
    assert re.search(rf"(?s)@ 2.00GHz\n.*?cpu MHz\t\t: {mhz}\n.*?bogomips\t: 4000.00\n", text)
    with probe(rig) as call:
        assert rate(call, call("open", 5, MSR, 0)) == pytest.approx(2e9)  # CPU 5 is idle
        assert call("open", 5, MSR, 0, bits=1 << 5) == -errno.EINVAL


@pytest.mark.parametrize("rig, config, sampling", [("skylakex", CAS_READ, errno.EINVAL),
                                                   ("zen4", UMC_READ, errno.EOPNOTSUPP)])
def test_what_an_uncore_pmu_refuses(rig, config, sampling):
    task, any_cpu, cgroup = dict(pid=0), dict(pid=0, cpu=-1), dict(pid=0, flags=4)
    filters = [dict(bits=1 << bit) for bit in (4, 5, 6, 7, 19, 20)]  # user, kernel, hv, idle, host, guest
    with probe(rig) as call:
        others = [dict(leader=call("open", 0, *event)) for event in ((SECOND, config), (RAW, CYCLES))]
        for options in (task, any_cpu, cgroup, *filters, *others):
            assert call("open", **dict(cpu=0, type=FIRST, config=config) | options) == -errno.EINVAL, options
        assert call("open", 0, FIRST, config, period=1000) == -sampling
        assert call("open", 0, RAW, CYCLES, call("open", 0, FIRST, config)) == -errno.EINVAL


def open_group(call, pmu, configs):
    leader = call("open", 0, pmu, configs[0])
    return [leader] + [call("open", 0, pmu, config, leader) for config in configs[1:]]


def test_a_box_has_four_counters_on_which_groups_take_turns():
    with probe("zen2") as call:
        first, second = open_group(call, FIRST, CHANNELS[:5]), open_group(call, FIRST, CHANNELS[4:])
        assert min(first[:4] + second) >= 0 and first[4] == -errno.EINVAL
        _, enabled, running, *_ = wait_until(lambda: (words := call("read", second[0]))[1] > 2e8 and words)
        assert running / enabled == pytest.approx(0.5, abs=0.03)
    with probe("zen2 --old-uncore") as call:
        group = open_group(call, FIRST, CHANNELS)
        before, after = call("read", group[0]), call("read", group[0])
        assert min(group) >= 0 and after[1] > before[1] and after[2:] == before[2:]


def test_free_running_events_need_no_counters_but_must_exist():
    with probe("alderlake") as call:
        group = open_group(call, FREE_RUNNING, [0x10FF, 0x20FF, 0x30FF] * 3)
        size, enabled, running, *_ = settled(call, group[0])
        assert size == 9 and enabled == running
        assert call("open", 0, FREE_RUNNING, 0x21FF) == call("open", 0, FREE_RUNNING, 0x22) == -errno.EINVAL
        assert call("open", 0, FREE_RUNNING + 1, 0x20FF, group[0]) == -errno.EINVAL


@pytest.mark.parametrize("rig, pmu, config, others", [("skylakex", "uncore_imc_0", CAS_READ, ",16"),
                                                      ("zen4", "amd_umc_0", UMC_READ, "")])
def test_events_outlive_the_cpu_that_owns_them(tmp_path, rig, pmu, config, others):
    with probe(f"{rig} --workload server --offline 0:@{tmp_path}/off:@{tmp_path}/on") as call:
        def cpumask():
            return call("(lambda path: os.read(os.open(path, 0), 99).decode())", f"{DEVICES}/{pmu}/cpumask").strip()

        leader, _ = open_group(call, FIRST, [config, config])
        assert cpumask() == "0" + others
        for change in ("off", "on"):
            trigger(tmp_path / change)
            before, after = call("read", leader), call("read", leader)
            assert cpumask() == "1" + others and after[0] == 2 and after[3] > before[3] and after[1] == after[2]


def test_events_die_with_the_last_cpu_of_their_socket(tmp_path):
    unplug = "".join(f" --offline {cpu}:@{tmp_path}/off" for cpu in (*range(8, 16), *range(24, 32)))
    with probe("zen2 --sockets 2" + unplug) as call:
        kept, lost = (call("open", cpu, FIRST, CHANNELS[0]) for cpu in (0, 8))
        trigger(tmp_path / "off")
        assert call("read", lost) == call("read", lost) and call("read", kept) < call("read", kept)


def test_one_channel_fails_or_starves(tmp_path):
    with probe(f"skylakex --refuse uncore_imc_1/1:EBUSY --starve uncore_imc_0/1:0:@{tmp_path}/freed") as call:
        assert call("open", 16, SECOND, CAS_WRITE) == -errno.EBUSY and call("open", 0, SECOND, CAS_WRITE) >= 0
        fed, starved = (call("open", cpu, FIRST, CAS_READ) for cpu in (0, 16))
        assert call("read", fed)[3] > 0 and call("read", starved)[2:] == [0, 0]
        trigger(tmp_path / "freed")
        assert call("read", starved)[3] > 0
    assert "no uncore PMU uncore_imc_9" in run(program="true", rig="skylakex --starve uncore_imc_9", status=1).stderr
