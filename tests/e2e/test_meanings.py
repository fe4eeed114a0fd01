"""Each quantity of each profile must count what its column says. meanings/ knows what events count, from the
vendors' lists and not from the profiles."""

import re
import subprocess

import pytest
from meanings import check
from meanings.cpus import CPUS
from support import BUILD, SOURCE, unavailable

# What the check finds and no event can put right. The values concerned are marked as proxies.
KNOWN = {
    # Its events for retired loads are unreliable, so misses are requests, which L1D prefetches make too.
    "sandybridge-ep": ["l1d_hit counts -1 for prefetch"],
}


def formulas(*paths):
    tool = BUILD / "tests/tools/profile_formulas"
    if not tool.exists():
        unavailable("`make check` builds the tool that prints the formulas")
    return check.parse(subprocess.run([tool, *paths], stdout=subprocess.PIPE, text=True, check=True).stdout)


def test_every_profile_counts_what_its_columns_say():
    profiles = formulas()
    assert set(profiles) == set(CPUS), "give each profile its event list in meanings/cpus.py"
    found = {name: faults for name in profiles if (faults := check.faults(name, profiles[name]))}
    assert {name: [fault.partition("@")[0] for fault in faults] for name, faults in found.items()} == KNOWN, found


def faults_after(folder, profile, file, change):
    """Those of a profile, once `change` has been made to the text of a file that it is made of."""
    def of_copies(extends):  # under their own names, the built-in files would be taken
        return "extends = " + ", ".join(f"copy-{name}" for name in extends[1].split(", "))

    texts = {path.stem: path.read_text() for path in (SOURCE / "src/profile/cpus").rglob("*.ini")}
    assert change(texts[file]) != texts[file]
    for name, text in (texts | {file: change(texts[file])}).items():
        (folder / f"copy-{name}.ini").write_text(re.sub(r"^extends = (.*)", of_copies, text, flags=re.MULTILINE))
    return check.faults(profile, formulas(folder / f"copy-{profile}.ini")[f"copy-{profile}"])


def swapped(text, first, second):
    return re.sub(rf"\b({re.escape(first)}|{re.escape(second)})\b",
                  lambda word: second if word[0] == first else first, text)


@pytest.mark.parametrize("profile, file, first, second, wrong", [
    ("haswell", "haswell", "L3_HIT", "L3_MISS", "l3_miss"),
    ("ivybridge", "intel-bridge", "LLC_HIT", "LLC_MISS", "stall_l3"),
    ("nehalem", "nehalem", "LOCAL_DRAM", "REMOTE_DRAM", "dram_local"),
    ("broadwell", "broadwell", "STALLS_L1D_MISS", "STALLS_L2_MISS", "stall_l2"),
    ("icelakex", "intel-fill-buffers", "L2_HIT", "FB_HIT", "bound_l2"),
    ("graniterapids", "intel-xeon", "REMOTE_DRAM", "REMOTE_HITM", "hitm_remote"),
    ("lunarlake-p", "lioncove", "L3", "MEM", "bound_dram"),
    ("tremont", "intel-atom", "L2_HIT", "L2_MISS", "l2_miss"),
    ("k8", "k8-core", "REQUESTS_TO_L2", "L2_CACHE_MISS", "l2_all"),
    ("fam15h", "amd-northbridge", "READ_REQUEST_TO_L3_CACHE", "L3_CACHE_MISSES", "shared_l3_miss"),
    ("zen1", "zen1", "ls_refills_from_sys.beyond_l2", "ls_refills_from_sys.beyond_l3", "l3_miss"),
    ("zen3", "zen3", "mem_io_local", "mem_io_remote", "dram_remote"),
    ("zen5", "zen5", "l2_fill_rsp_src.all", "l2_fill_rsp_src.beyond_l3", "l3_all"),
    ("cortex-a55", "cortex-a55", "STALL_BACKEND_LD", "STALL_BACKEND_LD_CACHE", "stall_l1d"),
    ("cortex-x925", "arm-stall-levels", "STALL_BACKEND_L1D", "STALL_BACKEND_TLB", "bound_l2"),
    ("neoverse-v2", "arm-system-cache", "LL_CACHE_RD", "LL_CACHE_MISS_RD", "l3_miss"),
    ("ampereone", "arm-l2-reads", "L2D_CACHE_RD", "L2D_CACHE_REFILL_RD", "l2_miss"),
    ("kunpeng-920", "kunpeng-920", "MEM_STALL_L1MISS", "MEM_STALL_L2MISS", "stall_l1d"),
    ("a64fx", "a64fx", "L1D_CACHE_REFILL", "L1D_CACHE_REFILL_DM", "l1d_miss"),
    ("apple-p", "apple", "INST_INT_LD", "L1D_CACHE_MISS_LD_NONSPEC", "l1d_access"),
    ("power9", "power", "PM_DATA_FROM_L2MISS", "PM_DATA_FROM_L3MISS", "l3_miss"),
    ("power10", "power10", "PM_EXEC_STALL", "PM_EXEC_STALL_LSU", "stall_backend"),
    ("ultrasparc-2i", "ultrasparc-2i", "EC_ref", "EC_hit", "l2_hit"),
    ("ultrasparc-3", "ultrasparc-3", "Re_DC_miss", "Re_EC_miss", "stall_l2"),
])
def test_two_events_that_are_swapped_in_the_formulas_are_caught(tmp_path, profile, file, first, second, wrong):
    """Every event keeps its right code."""
    def change(text):
        events, heading, quantities = text.partition("[quantities]")
        return events + heading + swapped(quantities, first, second)

    assert wrong in [fault.split()[0] for fault in faults_after(tmp_path, profile, file, change)]


@pytest.mark.parametrize("profile, file, before, after, fault", [
    ("sierraforest", "crestmont", "L1_MISS = 0x40d1", "L1_MISS = 0x20d1", "l1d_miss leaves out load@"),
    ("novalake-p", "novalake-p", "L1_MISS = 0x10d1", "L1_MISS = 0x8d1", "l1d_miss counts load@fb"),
    ("zen4", "zen4", "beyond_l3 = 0xdc43", "beyond_l3 = 0xde43", "l3_miss counts load@forward"),
    ("zen3", "zen3", "beyond_l3 = 0x5c43", "beyond_l3 = 0x5c4f", "l3_miss uses 0x5c4f"),
    ("zen5", "zen5", "backend_stalls / 8", "backend_stalls / 6", "stall_backend counts 0.333333 for cycle@arithmetic"),
    ("haswell-ep", "intel-load-uops", "7 * ", "5 * ", "bound_l3 is 571.429 where Intel's formula gives 444.444"),
    ("neoverse-n2", "neoverse-n2", "LL_CACHE_RD + LL_CACHE_MISS_RD", "LL_CACHE_RD", "l3_access leaves out load@local"),
    ("cortex-a76", "cortex-a76", "l3_miss.proxy", "l3_miss.note", "l3_miss counts code@local"),
    ("lunarlake-p", "lioncove", "bound_l2 + stall_l2", "bound_l2 + bound_l3 + stall_l2", "stall_l1d counts"),
    ("power10", "power", "ram_all * 2", "ram_all", "ram_fill_bytes leaves out load@local"),
    ("zen4", "amd-zen", "dtlb_walk = ", "ram_fills = l2_all_miss\ndtlb_walk = ", "ram_fill_bytes counts"),
    ("zen4", "zen4", "rd = 0x10a", "rd = 0x20a", "dram_read_bytes counts write"),
    ("zen3", "amd-data-fabric", "= 0x100003807", "= 0x3807", "dram_bytes leaves out read@channel 0"),
    ("zen5", "zen5", "all_allocations = 0xf41", "all_allocations = 0x7f41", "miss_requests uses 0x7f41"),
    ("zen4", "zen4", "miss_wait_cycles.proxy", "miss_wait_cycles.note", "miss_wait_cycles counts wait@load@l2"),
    ("novalake-p", "novalake-p", "= L1D_MISS.LOAD", "= l2_miss", "miss_requests and miss_wait_cycles differ"),
])
def test_other_wrong_meanings_are_caught(tmp_path, profile, file, before, after, fault):
    """A relative's code, a wrong unit mask, a code of nothing, a wrong factor, a missing term or mark, a term twice."""
    faults = faults_after(tmp_path, profile, file, lambda text: text.replace(before, after))
    assert any(found.startswith(fault) for found in faults), faults
