"""The profiles, given counts that other people measured on real CPUs and published.

Each set of counts becomes a machine of the rig whose events, at the codes of the vendor's list, stand in those
proportions. The expected values are the authors' own, unless they are worked out here from the counts.
"""

import json
from typing import NamedTuple

import pytest
from meanings.codes import listed
from meanings.cpus import CPUS
from support import run


class Published(NamedTuple):
    credit: str
    cpu: str  # a key of IDENTITIES
    counts: dict[str, float]
    expected: dict[str, float | None]  # None for a column that must be absent
    marked: dict[str, str] = {}
    rig_options: str = ""


def intel(model, stepping=1):
    return dict(vendor="GenuineIntel", family=6, model=model, stepping=stepping), dict(name="cpu", type=4)


def amd(family, model):
    return dict(vendor="AuthenticAMD", family=family, model=model, stepping=0), dict(name="cpu", type=4)


def arm(part):
    return dict(vendor="ARM"), dict(name="armv8_pmuv3_0", type=8, part=part)


def p_core(model):
    return intel(model)[0], dict(name="cpu_core", type=4)


IDENTITIES = {"haswell": intel(0x3C), "skylake": intel(0x5E), "skylakex": intel(0x55, 4), "icelakex": intel(0x6A),
              "sapphirerapids": intel(0x8F), "alderlake-p": p_core(0x97), "meteorlake-p": p_core(0xAA),
              "zen2": amd(0x17, 0x71), "zen3": amd(0x19, 0x21), "zen4": amd(0x19, 0x61), "zen5": amd(0x1A, 0x44),
              "neoverse-n2": arm("0xd49"), "neoverse-v1": arm("0xd40"), "neoverse-v2": arm("0xd4f")}

CYCLES, INSTRUCTIONS = "CPU_CLK_UNHALTED.THREAD_P", "INSTRUCTIONS_RETIRED"
ZEN_STALLS = "ls_not_halted_cyc", "de_no_dispatch_per_slot.backend_stalls", "ex_no_retire.not_complete", \
    "ex_no_retire.load_not_complete"

PUBLISHED = {
    # The source does not name its CPU. The stalls do not nest, as Haswell's erratum HSM63 allows.
    "hsw-dot": Published(
        "Nick Thompson, github.com/NAThompson/performance_tuning_tutorial", "haswell",
        {CYCLES: 5708220052, "CYCLE_ACTIVITY.STALLS_LDM_PENDING": 509998525,
         "CYCLE_ACTIVITY.STALLS_L1D_PENDING": 70555574, "CYCLE_ACTIVITY.STALLS_L2_PENDING": 127137070},
        dict(stall_mem_pct=100 * 509998525 / 5708220052, bound_l2_pct=0), dict(bound_l2_pct="impossible")),
    # "About 60%" of cycles.
    "skl-easyperf-dram": Published(
        "Denis Bakhvalov, Developing intuition when working with performance counters, easyperf.net", "skylake",
        {CYCLES: 32226253316, "CYCLE_ACTIVITY.STALLS_L3_MISS": 19764641315, "MEM_LOAD_RETIRED.L3_MISS": 71370594},
        dict(stall_l3_pct=100 * 19764641315 / 32226253316)),
    # A load hits the L1D, hits a fill buffer or misses, and only the last is a miss.
    "skl-perfbook-l1": Published(
        "Denis Bakhvalov, github.com/dendibakh/perf-book (CC0-1.0)", "skylake",
        {"MEM_INST_RETIRED.ALL_LOADS": 546230, "MEM_LOAD_RETIRED.L1_HIT": 497204, "MEM_LOAD_RETIRED.FB_HIT": 29580,
         "MEM_LOAD_RETIRED.L1_MISS": 19036},
        dict(l1d_hit_pct=100 * (497204 + 29580) / 546230, fb_hit_pct=100 * 29580 / 546230)),
    # perf counted the L1D's and the L2's misses at different times, and got more of the second.
    "skl-sieve": Published(
        "a prime-sieve benchmark's results for the Core i7-6700K", "skylake",
        {"MEM_LOAD_RETIRED.L1_MISS": 23100115, "MEM_LOAD_RETIRED.L2_HIT": 4774, "MEM_LOAD_RETIRED.L2_MISS": 23270913,
         "MEM_LOAD_RETIRED.L3_HIT": 18132, "MEM_LOAD_RETIRED.L3_MISS": 23103794},
        dict(l2_miss_pct=100 * 23270913 / 23100115, l3_miss_pct=100 * 23103794 / 23270913),
        dict(l2_miss_pct="impossible")),
    "skx-vecmap": Published(
        "Michael Clark, github.com/michaeljclark/vecmap", "skylakex",
        {CYCLES: 1532627400, INSTRUCTIONS: 1716330918, "MEM_INST_RETIRED.ALL_LOADS": 176426052,
         "MEM_LOAD_RETIRED.L1_MISS": 1504878, "CYCLE_ACTIVITY.STALLS_MEM_ANY": 134967971,
         "CYCLE_ACTIVITY.STALLS_L1D_MISS": 8189181, "CYCLE_ACTIVITY.STALLS_L2_MISS": 94132},
        dict(ipc=1716330918 / 1532627400, l1d_miss_pct=100 * 1504878 / 176426052,
             bound_l1_pct=100 * (134967971 - 8189181) / 1532627400)),
    "icx-chase": Published(
        "Patrick McFadin, github.com/pmcfadin/cqlite (Apache-2.0)", "icelakex",
        {"LONGEST_LAT_CACHE.REFERENCE": 36987457, "LONGEST_LAT_CACHE.MISS": 20000851}, dict(l3_all_miss_pct=54.07)),
    "spr-c7i-bspline": Published(
        "the blog post Benchmarking Different Vectorization Strategies in Rust, 2025-03-04", "sapphirerapids",
        {CYCLES: 72678529, INSTRUCTIONS: 250508875, "CYCLE_ACTIVITY.STALLS_TOTAL": 3027025,
         "MEMORY_ACTIVITY.STALLS_L1D_MISS": 134077, "MEMORY_ACTIVITY.STALLS_L2_MISS": 118043},
        dict(ipc=3.45, stall_backend_pct=100 * 3027025 / 72678529)),
    # On EC2's c7i every L3 event runs and reads 0. The source gives L2 fills, and here they are taken to be for loads.
    "spr-c7i-census": Published(
        "Patrick McFadin, github.com/pmcfadin/cqlite (Apache-2.0)", "sapphirerapids",
        {"MEM_INST_RETIRED.ALL_LOADS": 154108271, "MEM_LOAD_RETIRED.L1_MISS": 1900599 + 7281136,
         "MEM_LOAD_RETIRED.L2_MISS": 7281136, "MEM_LOAD_RETIRED.L3_MISS": 0},
        dict(l2_miss_pct=100 * 7281136 / (1900599 + 7281136), l3_miss_pct=None), rig_options="--guest ec2"),
    # As perf's tma_l1_bound and the rest.
    "adl-p-idle": Published(
        "Ian Rogers, lore.kernel.org/all/ZEmYkDPgdKXWM+/e@kernel.org", "alderlake-p",
        {CYCLES: 240070549, "EXE_ACTIVITY.BOUND_ON_LOADS": 53037471, "MEMORY_ACTIVITY.STALLS_L1D_MISS": 27684795,
         "MEMORY_ACTIVITY.STALLS_L2_MISS": 26095298, "MEMORY_ACTIVITY.STALLS_L3_MISS": 108516,
         "EXE_ACTIVITY.BOUND_ON_STORES": 2207021},
        dict(bound_l1_pct=10.6, bound_l2_pct=0.7, bound_l3_pct=10.8, bound_dram_pct=0.0, bound_store_pct=0.9)),
    # The source does not name its CPU.
    "mtl-p-split": Published(
        "Weilin Wang, lore.kernel.org/all/20240702220757.262825-7-weilin.wang@intel.com", "meteorlake-p",
        {CYCLES: 11931916714, "EXE_ACTIVITY.BOUND_ON_LOADS": 4797059783, "MEMORY_ACTIVITY.STALLS_L1D_MISS": 3838653421},
        dict(bound_l1_pct=100 * (4797059783 - 3838653421) / 11931916714)),
    # Two cores of different CCXs pass lines to and fro, so a hitm of 0 would be wrong.
    "zen2-cross-ccx": Published(
        "Wink Saville", "zen2",
        {"ls_not_halted_cyc": 91223743491, "ex_ret_instr": 16930769787,
         "ls_refills_from_sys.ls_mabresp_lcl_l2": 608331, "ls_refills_from_sys.ls_mabresp_lcl_cache": 131726857,
         "ls_refills_from_sys.ls_mabresp_lcl_dram": 185125},
        dict(l3_miss_pct=100 * 185125 / (131726857 + 185125), hitm_pct=None), dict(l3_miss_pct="proxy")),
    # The author gives 91% of fills from the L2, and 0.7% from memory.
    "zen3-gemm": Published(
        "grayondream, a blog post on GEMM", "zen3",
        {"ls_not_halted_cyc": 33655504090, "ex_ret_instr": 37843997868, "ls_dmnd_fills_from_sys.lcl_l2": 982470647,
         "ls_dmnd_fills_from_sys.int_cache": 95814078, "ls_dmnd_fills_from_sys.mem_io_local": 7474580},
        dict(l2_hit_pct=100 * 982470647 / (982470647 + 95814078 + 7474580),
             l3_miss_pct=100 * 7474580 / (95814078 + 7474580))),
    # The author gives AMD's backend_bound_memory, 50.1%, which is backend_bound times a ratio of the last two counts.
    "zen4-groupby": Published(
        "Pivot, pivotlake.io/blog/its-the-memory-latency-stupid", "zen4",
        dict(zip(ZEN_STALLS, (11861387798, 38233214040, 8977647849, 8364109137))),
        dict(stall_backend_pct=50.1 * 8977647849 / 8364109137, stall_mem_pct=100 * 8364109137 / 11861387798)),
    # These three give the parts of backend_bound: memory and CPU.
    "zen4-false-sharing": Published(
        "KeithJH, github.com/KeithJH/BenchPiCalc (MIT)", "zen4",
        dict(zip(ZEN_STALLS, (893536108292, 5066718887020, 860095759180, 816551000461))),
        dict(stall_backend_pct=89.7 + 4.8)),
    "zen4-scalar": Published(
        "KeithJH, github.com/KeithJH/perf-ninja", "zen4",
        dict(zip(ZEN_STALLS, (4370599879, 10474861146, 344907360, 7843982))), dict(stall_backend_pct=0.9 + 39.0)),
    "zen5-dot": Published(
        "a tutorial on perf, which gives the cycles only as 3.88 G", "zen5",
        dict(zip(ZEN_STALLS, (3.88e9, 22184724798, 139243286, 8025659))), dict(stall_backend_pct=4.1 + 67.2)),
    # The source's dram_io_all is near and far RAM together.
    "zen5-llama": Published(
        "notes on CPU decoding with llama.cpp, 2026-05-28", "zen5",
        {"ls_not_halted_cyc": 32842539310382, "ex_ret_instr": 26185615137320,
         "ls_dmnd_fills_from_sys.dram_io_near": 2288025496},
        dict(ipc=0.8, l3_mpki=1000 * 2288025496 / 26185615137320)),
    # False sharing across two nodes: every read of the system cache misses, and LL_CACHE_RD stays 0.
    "n2-yitian": Published(
        "Jing Zhang, Alibaba's top-down guide to the Yitian 710", "neoverse-n2",
        {"INST_RETIRED": 1107780139, "L1D_CACHE": 268178900, "L1D_CACHE_REFILL": 7220296, "L2D_CACHE": 14962069,
         "L2D_CACHE_REFILL": 7145383, "LL_CACHE_RD": 0, "LL_CACHE_MISS_RD": 7397206},
        dict(l1d_miss_pct=2.7, l2_all_miss_pct=47.8, l3_mpki=6.7, l3_miss_pct=100)),
    # On EC2's m7g the L3's misses are 0 in 52 samples of 52. The source has no count of the L2's reads alone.
    "v1-m7g-guest": Published(
        "AWS, the test data of github.com/aws/aperf (Apache-2.0)", "neoverse-v1",
        {"INST_RETIRED": 77062260, "L2D_CACHE_REFILL": 31113, "L2D_CACHE_REFILL_RD": 31113, "LL_CACHE_MISS_RD": 0},
        dict(l2_mpki=1000 * 31113 / 77062260, l3_mpki=None), rig_options="--guest ec2"),
    # The last two counts are from a second run. There are more L3 misses than L2 refills, which takes prefetches.
    "v2-clickhouse": Published(
        "harikrishnan94, github.com/harikrishnan94/ClickHouse", "neoverse-v2",
        {"CPU_CYCLES": 997307137126, "INST_RETIRED": 1368540638201, "STALL_BACKEND": 679496709454,
         "STALL_BACKEND_MEM": 578116721649, "L2D_CACHE_REFILL": 8583755769, "LL_CACHE_MISS_RD": 13127799472},
        dict(ipc=1.372, stall_backend_pct=68.1, stall_l2_pct=58.0, l3_mpki=1000 * 13127799472 / 1368540638201),
        dict(l3_mpki="prefetches")),
}


def machine_of(published):
    """One CPU with enough counters for all that is asked. Its largest count occurs once a cycle of the workload."""
    identity, pmu = IDENTITIES[published.cpu]
    codes = {name: config for event_list in reversed(CPUS[published.cpu].lists.split())
             for name, (_, config, _) in listed()[event_list].items()}
    largest = max(published.counts.values())
    # The source may not give these, but a CPU on which they stay 0 would be taken for one that does not count.
    alive = {name: largest for name in codes if name in (CYCLES, INSTRUCTIONS, "CPU_CYCLES", "ex_ret_instr")}
    factors = {codes[name]: count / largest for name, count in (alive | published.counts).items()}
    if identity["vendor"] == "AuthenticAMD":
        fills = {config: factor for config, factor in factors.items() if config & 0xFF == 0x43}
        factors |= {mask << 8 | 0x43: sum(factor for config, factor in fills.items() if config >> 8 & mask)
                    for mask in (0x5B, 0x5A, 0x58, 0x5F, 0x5E, 0x5C, 0xDF, 0xDE, 0xDC)}
    names = {config: name for name, config in codes.items()}
    counters = "0x1000000ff" if identity["vendor"] == "ARM" else "0x7000000ff"
    events = [dict(name=names.get(config, "a union of unit masks"), config=hex(config), counters=counters,
                   counts=["cycles"], factor=factor) for config, factor in factors.items()]
    pmus = [pmu, dict(name="cpu_atom", type=10)] if pmu["name"] == "cpu_core" else [pmu]
    return dict(identity, name=published.cpu, flags="", libpfm="perf", sockets=1, cores_per_l3=2,
                cache_kib=[32, 32, 1024, 32768],
                pmus=[dict(pmu, counters=counters, cores=1, threads=1, roles={}, events=events) for pmu in pmus])


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_counts_give_the_published_figures(name, tmp_path):
    published, path = PUBLISHED[name], tmp_path / "machine.json"
    path.write_text(json.dumps(machine_of(published)))
    output = run("-f", "json", "-d", "0.2", "-n", "1", "-C", "0", "-c", ",".join(published.expected),
                 rig=f"{path} {published.rig_options}")
    row = json.loads(output.stdout.splitlines()[0])
    # The authors round to one decimal.
    expected = {column: value if value is None else pytest.approx(value, abs=0.05 if value > 0.5 or not value else 0,
                                                                  rel=0.003)
                for column, value in published.expected.items()}
    assert {column: row[column] for column in expected} == expected, published.credit
    for column in expected:
        marks = row["marks"].get(column, [])
        assert published.marked[column] in marks if column in published.marked else "impossible" not in marks
