#!/usr/bin/env python3
"""Prints codes.tsv: the code that the vendors' lists give to each event that events.py has a meaning for.

    cd tests/e2e && python3 -m meanings.list_codes PERFMON ARM_DATA LINUX LIBPFM4 >meanings/codes.tsv

The arguments are checkouts of intel/perfmon, ARM-software/data, Linux and libpfm4.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .cpus import CPUS
from .events import meaning_of

Event = tuple[str, str, str, int, int]  # its list, its name, its PMU, config and config1
CMASK_1, INVERT = 1 << 24, 1 << 23
AMD_PMUS = dict(L3PMC="amd_l3", DFPMC="amd_df", UMCPMC="amd_umc")

# Some lists omit these, or number them otherwise. From intel_perfmon_event_map in arch/x86/events/intel/core.c.
INTEL_ARCHITECTURAL = {"INSTRUCTIONS_RETIRED": 0xC0, "LONGEST_LAT_CACHE.REFERENCE": 0x4F2E}
NOT_IN_LISTS: list[Event] = [
    # include/uapi/linux/perf_event.h
    ("kernel", "PERF_COUNT_HW_CPU_CYCLES", "generic", 0, 0), ("kernel", "PERF_COUNT_HW_INSTRUCTIONS", "generic", 1, 0),
    ("kernel", "PERF_COUNT_SW_PAGE_FAULTS", "software", 2, 0),
    ("kernel", "PERF_COUNT_SW_CONTEXT_SWITCHES", "software", 3, 0),
    ("kernel", "PERF_COUNT_SW_CPU_MIGRATIONS", "software", 4, 0),
    # The fixed PMC5 and PMC6, from arch/powerpc/perf/power*-events-list.h.
    *((power, "PM_RUN_CYC", "core", 0x600F4, 0) for power in ("power9", "power10")),
    ("power9", "PM_RUN_INST_CMPL", "core", 0x500FA, 0),
    # The macro CORE_SELECT in libpfm4's amd64_events_fam15h_nb.h.
    ("fam15h_nb", "READ_REQUEST_TO_L3_CACHE.ANY_CORE", "amd_nb", 0x40000F0E0, 0),
    ("fam15h_nb", "L3_CACHE_MISSES.ANY_CORE", "amd_nb", 0x40000F0E1, 0),
    # The metric store_bound in hisilicon/hip08/metrics.json gives it no name.
    ("hip08", "0x7005", "core", 0x7005, 0),
]


def with_cmask(event_list: str, name: str, config: int) -> Iterator[Event]:
    yield event_list, f"{name}:c1", "core", config | CMASK_1, 0
    yield event_list, f"{name}:c1:i1", "core", config | CMASK_1 | INVERT, 0


def intel(perfmon: Path) -> Iterator[Event]:
    shifts = dict(EventCode=0, UMask=8, EdgeDetect=18, AnyThread=21, Invert=23, CounterMask=24, UMaskExt=40)
    for path in perfmon.glob("*/events/*_core.json"):
        event_list = path.stem.removesuffix("_core").lower()
        yield from ((event_list, name, "core", config, 0) for name, config in INTEL_ARCHITECTURAL.items())
        for event in json.loads(path.read_text())["Events"]:
            config = sum(int(event.get(field, "0").split(",")[0], 0) << shift for field, shift in shifts.items())
            config1 = int(event.get("MSRValue", "0").split(",")[0], 0)
            yield event_list, event["EventName"], "core", config, config1
            if event["UMask"] == "0x01,0x02" and event["EventName"].endswith("ANY_RESPONSE"):  # on either register
                yield event_list, event["EventName"] + ".MSR1", "core", config ^ 0x300, config1
            yield from with_cmask(event_list, event["EventName"], config)


def amd_config(select: int, mask: int) -> int:
    return select & 0xFF | mask << 8 | select >> 8 << 32


def entries(folder: Path, pattern: str = "*.json") -> list[dict]:
    return [entry for path in folder.glob(pattern) for entry in json.loads(path.read_text())]


def perf_tables(linux: Path) -> Iterator[Event]:
    tables = linux / "tools/perf/pmu-events/arch"
    for folder in tables.glob("x86/amdzen*"):
        for event in (event for event in entries(folder) if "EventCode" in event):
            config = amd_config(int(event["EventCode"], 0), int(event.get("UMask", event.get("RdWrMask", "0")), 0))
            yield folder.name, event["EventName"], AMD_PMUS.get(event.get("Unit"), "core"), config, 0
            yield from with_cmask(folder.name, event["EventName"], config)
    common = {event.get("EventName"): event for event in entries(tables / "arm64")}
    for folder in [*tables.glob("arm64/[afh][mui]*/*"), *tables.glob("powerpc/power*")]:  # Ampere, Fujitsu, HiSilicon
        for entry in entries(folder):
            event = common.get(entry["ArchStdEvent"], {}) if "ArchStdEvent" in entry else entry
            if "EventCode" in event and "Unit" not in event:
                yield folder.name, event["EventName"], "core", int(event["EventCode"], 0), 0


def apple(linux: Path) -> Iterator[Event]:
    driver = (linux / "drivers/perf/apple_m1_cpu_pmu.c").read_text()
    for name, code in re.findall(r"M1_PMU_PERFCTR_(\w+)\s+= (0x\w+)", driver):
        yield "apple", name, "core", int(code, 0), 0


def arm(data: Path) -> Iterator[Event]:
    for path in data.glob("pmu/[cn]*.json"):
        for event in json.loads(path.read_text())["events"]:
            if "code" in event:
                yield path.stem, event.get("name", hex(event["code"])), "core", event["code"], 0


def libpfm4_amd(libpfm4: Path) -> Iterator[Event]:
    for event_list in ("k8", "fam10h", "fam15h", "fam15h_nb", "fam16h"):
        text = (libpfm4 / f"lib/events/amd64_events_{event_list}.h").read_text()
        tables = dict(re.findall(r"amd64_umask_t (\w+)\[\] *= *\{(.*?)\};", text, re.DOTALL))
        pmu = "amd_nb" if event_list.endswith("_nb") else "core"
        for entry in text.split(".name ")[1:]:
            name, select = re.findall(r'= "(\w+)".*?\.code *= (\w+)', entry, re.DOTALL)[0]
            masks = [mask for table in re.findall(r"\.umasks *= (\w+)", entry)
                     for mask in re.findall(r'\.uname *= "(\w+)".*?\.ucode *= (\w+)', tables[table], re.DOTALL)]
            for suffix, mask in [(f".{uname}", int(ucode, 0)) for uname, ucode in masks] or [("", 0)]:
                yield event_list, name + suffix, pmu, amd_config(int(select, 0), mask), 0


def libpfm4_sparc(libpfm4: Path) -> Iterator[Event]:
    """As Linux takes them: 2 stands for PIC0 and 1 for PIC1 (arch/sparc/kernel/perf_event.c)."""
    for event_list in ("ultra12", "ultra3"):
        text = (libpfm4 / f"lib/events/sparc_{event_list}_events.h").read_text()
        for name, pics, select in re.findall(r'\.name = "(\w+)".*?\.ctrl = (.*?),.*?\.code = (\w+)', text, re.DOTALL):
            yield event_list, name, "core", int(select, 0) << 16 | ("S0" in pics) << 1 | ("S1" in pics), 0


def main() -> None:
    perfmon, arm_data, linux, libpfm4 = map(Path, sys.argv[1:])
    wanted = {"kernel", *(name for cpu in CPUS.values() for name in cpu.lists.split())}
    rows: dict[tuple[str, str, int, int], set[str]] = {}
    for event_list, name, pmu, config, config1 in [*NOT_IN_LISTS, *intel(perfmon), *perf_tables(linux), *apple(linux),
                                                   *arm(arm_data), *libpfm4_amd(libpfm4), *libpfm4_sparc(libpfm4)]:
        # A pattern that ends in * would also fit the event with a counter mask, which counts something else.
        meant = meaning_of(event_list, name) and not (":" in name and meaning_of(event_list, name.split(":")[0]))
        if event_list in wanted and meant:
            rows.setdefault((name, pmu, config, config1), set()).add(event_list)
    print("name\tpmu\tconfig\tconfig1\tlists")
    for (name, pmu, config, config1), lists in sorted(rows.items()):
        print(name, pmu, hex(config), hex(config1), " ".join(sorted(lists)), sep="\t")


if __name__ == "__main__":
    main()
