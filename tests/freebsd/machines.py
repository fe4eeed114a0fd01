"""Modelled FreeBSD machines: the rig's silicon and workloads, under libpmc's names and hwpmc's rules."""

import errno
import json
import tempfile
from pathlib import Path

import model  # type: ignore[import]  # the rig's, as is workloads
import names
from workloads import WORKLOADS  # type: ignore[import]

TSC, K8, IAF, IAP, UCP, SOFT, ARMV8 = 0, 2, 6, 7, 9, 15, 17
# The model takes no notice of the doctor's chase, so the last CPU, on which that runs, must not be the idle one.
STEADY = ["compute", "in-l2", "in-l3", "chase", "idle", "server"]
FIXED_SIGNALS = {0x100: 0xC0, 0x200: 0x3C, 0x300: 0x300}
LEAKS = 1 << 39  # in the rig's counter masks: the SMT erratum
BRIDGE_ROWS = {0x48: 0x4, 0xA2: 0x4, 0xA3: 0x4, 0xC0: 0x2}  # hwpmc's own limits, from Sandy Bridge to Broadwell
WHOLE_L3 = {0x17: 0xFF0F << 48, 0x19: 0x0300C << 44}
OTHER_PROCESS = 4242

# Each rig machine's table, and its shape here: L3s, cores in each, and threads.
SHAPES = {
    "zen2": ("amdzen2", 2, 2, 2), "zen4": ("amdzen4", 2, 2, 2), "istanbul": ("k8", 2, 3, 1),
    "ivybridge": ("ivybridge", 1, 3, 2), "skylakex": ("skylakex", 1, 3, 2), "emeraldrapids": ("emeraldrapids", 1, 3, 2),
    "alderlake": ("alderlake", 1, 4, 1), "neoverse-n1": ("armv8", 1, 4, 1),
}


class Machine:
    """Change `state`, which is what the stand-in reads, before asking for `environment`."""

    def __init__(self, name: str):
        self.silicon = model.load_machine(name)
        self.table, l3s, cores, threads = SHAPES[name]
        self.general = (int(self.silicon["pmus"][-1]["counters"], 16) & 0xFFFFFFFF).bit_length()
        self.cpus = [self._cpu(n, l3s * cores * threads, cores, threads) for n in range(l3s * cores * threads)]
        self.topology = f"pack:1 l3:{l3s} l2:{cores} l1d:1 core:1 pu:{threads}"
        events = {name: self._event(name, code) for name, code in names.libpmc_table(self.table).items()}
        legacy = self.table in ("k8", "armv8")
        self.state: dict = dict(
            classes=[{"class": kind, "count": count, "width": width} for kind, count, width in self._classes()],
            real_counters=self.general, cpus=self.cpus, held=[], denied=False,
            table={} if legacy else events, legacy=events if legacy else {},
            sysctl={"hw.model": self.silicon["name"], "kern.hwpmc.cpuid": self._cpuid(), "kern.vm_guest": "none",
                    "kern.osrelease": "14.3-RELEASE", "kern.smp.maxid": len(self.cpus) - 1,
                    "security.jail.jailed": 0, "security.bsd.unprivileged_syspmcs": 0})
        for cpu in self.cpus:
            cpu["signals"] = self._signals(cpu)

    def _cpu(self, number: int, count: int, cores: int, threads: int) -> dict:
        """FreeBSD gives siblings consecutive numbers. A hybrid part has its P-cores first."""
        kinds = len(self.silicon["pmus"])
        pmu, workload, scale = number * kinds // count, STEADY[number % len(STEADY)], 1 - number / 20
        return dict(id=number, core=number // threads, l3=number // threads // cores, pmu=pmu, workload=workload,
                    scale=scale, busy=WORKLOADS[workload].mean("cycles") / WORKLOADS["chase"].mean("cycles") * scale,
                    core_type=(0x40, 0x20)[pmu] if kinds > 1 else 0)

    def _cpuid(self) -> str:
        if self.table == "armv8":
            return "0x00000000410fd0c0"
        return "{vendor}-{family}-{model:02X}-{stepping:X}".format(**self.silicon)

    @property
    def general_class(self) -> int:
        return ARMV8 if self.table == "armv8" else IAP if self.silicon["vendor"] == "GenuineIntel" else K8

    def _classes(self) -> list[tuple[int, int, int]]:
        own = {ARMV8: [(ARMV8, self.general, 32)], K8: [(TSC, 1, 64), (K8, 16, 48)],
               IAP: [(TSC, 1, 64), (IAP, self.general, 48), (IAF, 3, 48)]}
        return [(SOFT, 16, 64), *own[self.general_class]]

    def _event(self, name: str, code: int) -> dict:
        event = {"class": self.general_class, "config": hex(code), "signal": hex(code), "rows": 0xFF}
        if self.general_class == IAP and code in FIXED_SIGNALS:
            event.update({"class": IAF, "rows": 1 << (code >> 8) - 1, "signal": hex(FIXED_SIGNALS[code])})
        elif self.table == "ivybridge":
            event.update(rows=BRIDGE_ROWS.get(code & 0xFF, 0xFF))
        elif self.general_class == K8 and name.startswith("l3_"):
            config = code | WHOLE_L3[self.silicon["family"]]
            event.update(rows=0xFC0, of_l3=1, signal=f"L3 {code:#x}", config=hex(config))
        elif self.general_class == K8:
            event.update(rows=0x3F)
        return event

    def _signals(self, cpu: dict) -> dict:
        def rate(event: dict, cpus: list[dict]) -> float:
            return sum(c["scale"] * WORKLOADS[c["workload"]].mean(part) for c in cpus for part in event["counts"])

        signals = {}
        for event in model.with_combinations(self.silicon["pmus"][cpu["pmu"]]["events"]):
            counters = int(event["counters"], 16)
            if "type" not in event:
                signals[hex(int(event["config"], 16))] = dict(
                    rate=rate(event, [cpu]), counters=counters & 0xFFFFFFFF, leaks=int(bool(counters & LEAKS)))
        sharers = [other for other in self.cpus if other["l3"] == cpu["l3"]]
        for event in (event for pmu in self.silicon.get("uncore", []) for event in pmu["events"]):
            signals[f"L3 {int(event['config'], 16):#x}"] = dict(rate=rate(event, sharers))
        return signals

    def hold(self, counters: range, cpus: list[int] | None = None) -> None:
        """Gives counters, from the first general one on, to another process: of whole CPUs, or else following it."""
        first_row = sum(kind["count"] for kind in self.state["classes"] if kind["class"] in (SOFT, TSC))
        self.state["held"] += [dict(cpu=cpu, row=first_row + counter, pid=OTHER_PROCESS)
                               for cpu in cpus or [-1] for counter in counters]

    def unload_driver(self, error: int = errno.ENOENT) -> None:
        self.state["init_error"] = error
        del self.state["sysctl"]["kern.hwpmc.cpuid"], self.state["sysctl"]["security.bsd.unprivileged_syspmcs"]

    def environment(self, folder: Path) -> dict[str, str]:
        with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".json", delete=False) as file:
            json.dump(self.state, file)
        return dict(FREEBSD_MODEL=file.name, HWLOC_SYNTHETIC=self.topology)

    def truth(self, scope: str = "cpu") -> dict[str, dict[str, float | None]]:
        """The true value of each metric, by row."""
        key = "id" if scope == "cpu" else scope
        return {str(row): model.truth(self.silicon, [cpu for cpu in self.cpus if cpu[key] == row], scope == "l3")
                for row in sorted({cpu[key] for cpu in self.cpus})}
