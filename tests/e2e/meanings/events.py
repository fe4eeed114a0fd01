"""What each event counts, by the vendor's name for it. The labels are model-labelled, from the descriptions in the
vendors' lists. No profile was their source: a label that follows a profile would prove nothing about it."""

from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from .activities import (ANYWHERE, CHANNELS, CYCLES, DATA, DEMAND, IN_L3, NOTHING, PAST_L1, PAST_L2, PAST_L3, READS,
                         STALL_ANYWHERE, STALL_AT_L1, STALL_IN_BACKEND, STALL_ON_LOADS, STALL_ON_STORES, STALL_PAST_L1,
                         WALKS, at, cycles, only, transfers, waits)


class Meaning(NamedTuple):
    counts: frozenset[str]
    times: int = 1  # for each of those activities


INSTRUCTIONS, L1I_MISSES = only("instruction"), at("code", PAST_L1)
QUEUE_FULL = cycles("local remote")  # it takes many slow loads at once

# A key holds patterns for names. "LIST/NAME" holds only in that list. The first pattern that fits is taken.
KERNEL = {
    "PERF_COUNT_HW_CPU_CYCLES": CYCLES,
    "PERF_COUNT_HW_INSTRUCTIONS": INSTRUCTIONS,
    "PERF_COUNT_SW_PAGE_FAULTS": only("page fault"),
    "PERF_COUNT_SW_CONTEXT_SWITCHES": only("context switch"),
    "PERF_COUNT_SW_CPU_MIGRATIONS": only("migration"),
}

INTEL = {
    "CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE_P": CYCLES,
    "INSTRUCTIONS_RETIRED": INSTRUCTIONS,

    "MEM_*_RETIRED.ALL_LOADS MEM_INST_RETIRED.LOADS": at("load", ANYWHERE),
    "MEM_*_RETIRED.ALL_STORES MEM_INST_RETIRED.STORES": at("store", ANYWHERE),
    "MEM_LOAD*_RETIRED.L1_HIT MEM_LOAD_RETIRED.L1D_HIT": at("load", "l1"),
    "MEM_LOAD*_RETIRED.FB_HIT MEM_LOAD*_RETIRED.HIT_LFB MEM_LOAD*_RETIRED.WCB_HIT": at("load", "fb"),
    "MEM_LOAD*_RETIRED.L1_MISS": at("load", PAST_L1),
    "MEM_LOAD*_RETIRED.L2_HIT": at("load", "l2"),
    "MEM_LOAD*_RETIRED.L2_MISS": at("load", PAST_L2),
    # Up to Broadwell, hits that needed a snoop are left out.
    "MEM_LOAD_UOPS_RETIRED.LLC_HIT haswell*/*.L3_HIT broadwell*/*.L3_HIT *.LLC_UNSHARED_HIT": at("load", "l3"),
    "MEM_LOAD_RETIRED.L3_HIT MEM_LOAD_UOPS_RETIRED.L3_HIT": at("load", IN_L3),
    "MEM_LOAD*_RETIRED.L3_MISS MEM_LOAD*_RETIRED.LLC_MISS MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL": at("load", PAST_L3),
    "MEM_LOAD_RETIRED.OTHER_CORE_L2_HIT_HITM MEM_LOAD*.XSNP_FWD": at("load", "forward hitm"),
    "MEM_LOAD*.XSNP_HIT": at("load", "forward"),
    "MEM_LOAD*.XSNP_MISS": NOTHING,
    "MEM_LOAD*.XSNP_HITM MEM_LOAD*.HITM MEM_LOAD*.L3_HIT_SNOOP_HITM": at("load", "hitm"),
    "MEM_UNCORE_RETIRED.OTHER_CORE_L2_HITM MEM_UNCORE_RETIRED.LOCAL_HITM": at("load", "hitm"),
    "MEM_*_RETIRED.LOCAL_DRAM MEM_LOAD_UOPS_RETIRED.DRAM_HIT": at("load", "local"),
    "MEM_UNCORE_RETIRED.LOCAL_DRAM_AND_REMOTE_CACHE_HIT": at("load", "local far"),
    "MEM_*_RETIRED.REMOTE_DRAM MEM_*_RETIRED.REMOTE_DRAM_OR_NOFWD": at("load", "remote"),
    "MEM_*_RETIRED.REMOTE_HITM MEM_*_RETIRED.REMOTE_FWD_HITM": at("load", "far"),
    "sapphirerapids/OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM emeraldrapids/OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM "
    "graniterapids/OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM": at("load prefetch", "hitm"),
    "jaketown/OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE": at("load prefetch swprefetch", PAST_L3),

    "OFFCORE_REQUESTS.DEMAND_DATA_RD OFFCORE_REQUESTS.DEMAND.READ_DATA": at("load", PAST_L2),
    "OFFCORE_REQUESTS_OUTSTANDING.DEMAND_DATA_RD OFFCORE_REQUESTS_OUTSTANDING.DEMAND.READ_DATA": waits("load", PAST_L2),
    "goldmontplus/OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE*": at("load", PAST_L2),
    "goldmontplus/OFFCORE_RESPONSE.DEMAND_DATA_RD.OUTSTANDING": waits("load", PAST_L2),
    "snowridgex/OCR.DEMAND_DATA_AND_L1PF_RD.ANY_RESPONSE*": at("load prefetch swprefetch", PAST_L2),
    "snowridgex/OCR.DEMAND_DATA_AND_L1PF_RD.OUTSTANDING": waits("load prefetch swprefetch", PAST_L2),
    "L1D_MISS.LOAD": at("load", PAST_L1),
    "L1D_PENDING.LOAD": waits("load", PAST_L1),

    "L1D.REPL L1D.REPLACEMENT L1D.L1_REPLACEMENT": at(DATA, PAST_L1),
    "ICACHE.MISSES ICACHE_64B.IFTAG_MISS L1I.MISSES L2_RQSTS.ALL_CODE_RD": L1I_MISSES,
    "L2_RQSTS.ALL_DEMAND_DATA_RD": at("load prefetch swprefetch", PAST_L1),
    "L2_RQSTS.DEMAND_DATA_RD_HIT": at("load prefetch swprefetch", "l2"),
    "L2_RQSTS.ALL_RFO": at("store", PAST_L1),
    "L2_RQSTS.RFO_HIT": at("store", "l2"),
    "L2_RQSTS.CODE_RD_HIT": at("code", "l2"),
    "L2_RQSTS.ALL_PF": at("l2prefetch", PAST_L1),
    "L2_RQSTS.REFERENCES L2_REQUEST.ALL goldmont*/LONGEST_LAT_CACHE.REFERENCE": at(READS, PAST_L1),
    "L2_REQUEST.HIT": at(READS, "l2"),
    "L2_RQSTS.MISS L2_REQUEST.MISS L2_LINES_IN.ALL goldmont*/LONGEST_LAT_CACHE.MISS": at(READS, PAST_L2),
    "LONGEST_LAT_CACHE.REFERENCE": at(READS, PAST_L2),
    "LONGEST_LAT_CACHE.MISS": at(READS, PAST_L3),
    "DTLB_LOAD_MISSES.WALK_COMPLETED DTLB_LOAD_MISSES.WALK_COMPLETED_4K": at("walk", "load"),
    "DTLB_LOAD_MISSES.MISS_CAUSED_WALK MEM_UOPS_RETIRED.DTLB_MISS_LOADS": at("walk", "load"),
    "goldmontplus/DTLB_LOAD_MISSES.WALK_COMPLETED_[12]*": NOTHING,  # the pages here are all small

    "CYCLE_ACTIVITY.STALLS_TOTAL CYCLE_ACTIVITY.CYCLES_NO_* UOPS_EXECUTED.CORE_STALL_CYCLES": STALL_ANYWHERE,
    "UOPS_RETIRED.ALL:c1:i1 UOPS_RETIRED.ANY:c1:i1 TOPDOWN_RETIRING.ALL_P:c1:i1": STALL_ANYWHERE,
    "CYCLE_ACTIVITY.STALLS_MEM_ANY CYCLE_ACTIVITY.STALLS_LDM_PENDING EXE_ACTIVITY.BOUND_ON_LOADS": STALL_ON_LOADS,
    "*_ACTIVITY.STALLS_L1D_* MEM_BOUND_STALLS.LOAD MEM_BOUND_STALLS_LOAD.ALL": STALL_PAST_L1,
    "*_ACTIVITY.STALLS_L2_* MEM_BOUND_STALLS_LOAD.L2_MISS": cycles(PAST_L2),
    "*_ACTIVITY.STALLS_L3_MISS MEMORY_STALLS.MEM MEM_BOUND_STALLS_LOAD.LLC_MISS": cycles(PAST_L3),
    "MEMORY_STALLS.L1 LD_HEAD.L1_BOUND_AT_RET": STALL_AT_L1,
    "MEMORY_STALLS.L2 MEM_BOUND_STALLS*LOAD?L2_HIT": cycles("l2"),
    "MEMORY_STALLS.L3 MEM_BOUND_STALLS*LOAD?LLC_HIT": cycles(IN_L3),
    "MEM_BOUND_STALLS.LOAD_DRAM_HIT MEM_BOUND_STALLS_LOAD.LLC_MISS_LOCALMEM": cycles("local"),
    "MEM_BOUND_STALLS_LOAD.LLC_MISS_OTHERMOD": cycles("near"),
    "L1D_PEND_MISS.FB_FULL:c1 L1D_PEND_MISS.FB_FULL_PERIODS": cycles("buffers"),
    "RESOURCE_STALLS.SB RESOURCE_STALLS.STORE EXE_ACTIVITY.BOUND_ON_STORES": STALL_ON_STORES,
    "MEM_SCHEDULER_BLOCK.ST_BUF MEM_BOUND_STALLS.STORE_BUFFER_FULL": STALL_ON_STORES,
}

# Zen's events for fills have a name that says who asked, and a unit mask that says what served the line.
ZEN_FILLS = {"ls_refills_from_sys": DEMAND, "ls_dmnd_fills_from_sys": DEMAND, "ls_any_fills_from_sys": DATA,
             "ls_hw_pf_dc_fill": "prefetch", "ls_hw_pf_dc_fills": "prefetch",
             "ls_sw_pf_dc_fill": "swprefetch", "l2_fill_rsp_src": READS}
ZEN_SOURCES = {
    "*lcl_l2": "l2", "local_l2": "l2", "ls_mabresp_lcl_cache": f"{IN_L3} near", "int_cache": IN_L3, "local_ccx": IN_L3,
    "ext_cache_local": "near", "near_cache": "near", "*rmt_cache": "far", "ext_cache_remote": "far", "far_cache": "far",
    "*lcl_dram": "local", "mem_io_local": "local", "dram_io_near": "local",
    "*rmt_dram": "remote", "mem_io_remote": "remote", "dram_io_far": "remote", "alternate_memories": "",
}
ZEN = {
    **{f"{event}.{mask}": at(who, source) for event, who in ZEN_FILLS.items() for mask, source in ZEN_SOURCES.items()},
    "ls_any_fills_from_sys.all": at(DATA, PAST_L1),
    "umc_cas_cmd.rd": transfers("read"),
    "umc_cas_cmd.wr": transfers("write"),
    **{f"dram_channel_data_controller_{n}": transfers("read write", [channel]) for n, channel in enumerate(CHANNELS)},
    "ls_mab_alloc.all_allocations": at(DATA, PAST_L1),
    "amdzen[45]/ls_alloc_mab_count": waits(DATA, PAST_L1),
    "ls_not_halted_cyc": CYCLES,
    "ex_ret_instr": INSTRUCTIONS,
    "ls_dispatch.ld_dispatch": at("load", ANYWHERE),
    "ls_dispatch.store_dispatch": at("store", ANYWHERE),
    "ls_dispatch.ld_st_dispatch": NOTHING,
    "l2_request_g1.all_no_prefetch": at(f"{DATA} code", PAST_L1),
    "l2_request_g1.cacheable_ic_read": L1I_MISSES,
    "l2_cache_req_stat.ic_dc_miss_in_l2": at(f"{DATA} code", PAST_L2),
    "l2_pf_hit_l2 l2_pf_hit_l2.all l2_pf_hit_l2.l2_hwpf": at("l2prefetch", "l2"),
    "l2_pf_miss_l2_hit_l3 l2_pf_miss_l2_hit_l3.all l2_pf_miss_l2_hit_l3.l2_hwpf": at("l2prefetch", IN_L3),
    "l2_pf_miss_l2_l3 l2_pf_miss_l2_l3.all l2_pf_miss_l2_l3.l2_hwpf": at("l2prefetch", PAST_L3),
    "ls_l1_d_tlb_miss.tlb_reload_*_miss": WALKS,
    "l3_lookup_state.all_*": at(READS, PAST_L2),
    "l3_lookup_state.l3_hit": at(READS, IN_L3),
    "l3_lookup_state.l3_miss": at(READS, PAST_L3),
    "ex_ret_ops:c1 ex_ret_cops:c1": cycles("retiring"),
    "de_dis_dispatch_token_stalls1.load_queue_*": QUEUE_FULL,
    "de_dis_dispatch_token_stalls1.store_queue_*": STALL_ON_STORES,
    "de_dispatch_stall_cycle_dynamic_tokens_part1.store_queue_*": STALL_ON_STORES,
    "ex_no_retire.load_not_complete": STALL_ON_LOADS,
    # Operations go on retiring while a chain of arithmetic holds up dispatch: see zen4-scalar in test_published.py.
    "ex_no_retire.not_complete": STALL_ON_LOADS | STALL_ON_STORES,
    "amdzen4/de_no_dispatch_per_slot.backend_stalls": Meaning(STALL_IN_BACKEND, times=6),
    "amdzen5/de_no_dispatch_per_slot.backend_stalls": Meaning(STALL_IN_BACKEND, times=8),
}

BEFORE_ZEN = {
    "CPU_CLK_UNHALTED": CYCLES,
    "RETIRED_INSTRUCTIONS": INSTRUCTIONS,
    "DATA_CACHE_ACCESSES": at(DEMAND, ANYWHERE),
    "DATA_CACHE_MISSES DATA_CACHE_MISSES.DC_MISS_STREAMING_STORE": at(DEMAND, PAST_L1),
    "DATA_CACHE_REFILLS.L2_*": at(DEMAND, "l2"),
    "DATA_CACHE_REFILLS_FROM_SYSTEM.[SEOM]* DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.[SEOM]*": at(DEMAND, PAST_L2),
    "DATA_CACHE_REFILLS_FROM_L2_OR_NORTHBRIDGE.GOOD": at(DATA, PAST_L1),
    "INSTRUCTION_CACHE_MISSES REQUESTS_TO_L2.INSTRUCTIONS": L1I_MISSES,
    "REQUESTS_TO_L2.DATA": at(DEMAND, PAST_L1),
    "REQUESTS_TO_L2.*PREFETCH*": at("prefetch", PAST_L1),
    "L2_CACHE_MISS.INSTRUCTIONS": at("code", PAST_L2),
    "L2_CACHE_MISS.DATA": at(DEMAND, PAST_L2),
    "L2_CACHE_MISS.*PREFETCH*": at("prefetch", PAST_L2),
    "REQUESTS_TO_L2.TLB_WALK L2_CACHE_MISS.TLB_WALK": NOTHING,
    "READ_REQUEST_TO_L3_CACHE.ANY_READ READ_REQUEST_TO_L3_CACHE.READ_BLOCK_ANY": at(READS, PAST_L2),
    "L3_CACHE_MISSES.ANY_READ L3_CACHE_MISSES.READ_BLOCK_ANY": at(READS, PAST_L3),
    "*L3_CACHE*.ALL_CORES *L3_CACHE*.ANY_CORE": NOTHING,
    "CPU_IO_REQUESTS_TO_MEMORY_IO.TO_LOCAL_NODE CPU_IO_*.LOCAL_CPU_TO_LOCAL_MEM": at(READS, "local"),
    "CPU_IO_REQUESTS_TO_MEMORY_IO.TO_REMOTE_NODE CPU_IO_*.LOCAL_CPU_TO_REMOTE_MEM": at(READS, "remote"),
    "CPU_IO_REQUESTS_TO_MEMORY_IO.CPU_TO_MEM CPU_IO_REQUESTS_TO_MEMORY_IO.FROM_LOCAL_NODE": NOTHING,
    "L1_DTLB_AND_L2_DTLB_MISS L1_DTLB_AND_L2_DTLB_MISS.*_TLB_RELOAD UNIFIED_TLB_MISS.*_DATA DTLB_MISS.*_L2TLB": WALKS,
    "DISPATCH_STALLS": STALL_IN_BACKEND,
    "DISPATCH_STALL_FOR_LS_FULL": QUEUE_FULL | STALL_ON_STORES,
    "DISPATCH_STALL_FOR_LDQ_FULL": QUEUE_FULL,
}

# The A64FX counts a request as a refill even if it joins one that is under way (A64FX PMU Events Errata 1.0).
DEMAND_JOINS, PREFETCH_JOINS = only("demand joins a refill"), only("prefetch joins a refill")
ARM = {
    "a64fx/L1D_CACHE_REFILL": at(DATA, PAST_L1),
    "a64fx/L1_MISS_WAIT": waits(DATA, PAST_L1),
    "a64fx/L1D_CACHE_REFILL_DM": at(DEMAND, PAST_L1),
    "a64fx/L2D_CACHE_REFILL": at(READS, PAST_L2) | DEMAND_JOINS | PREFETCH_JOINS,
    "a64fx/L2D_CACHE_REFILL_DM": at(DEMAND, PAST_L2) | DEMAND_JOINS,
    "a64fx/L2D_SWAP_DM": DEMAND_JOINS,
    "a64fx/L2D_CACHE_MIBMCH_PRF": PREFETCH_JOINS,
    "LD_COMP_WAIT": STALL_ON_LOADS,
    "LD_COMP_WAIT_L1_MISS": cycles("l2"),
    "LD_COMP_WAIT_L2_MISS": cycles(PAST_L2),
    "ROB_EMPTY_STQ_BUSY": STALL_ON_STORES,

    "CPU_CYCLES": CYCLES,
    "INST_RETIRED": INSTRUCTIONS,
    "L1D_CACHE": at(DEMAND, ANYWHERE),
    "L1D_CACHE_REFILL": at(DEMAND, PAST_L1),
    "L1D_CACHE_REFILL_PREFETCH": at("prefetch", PAST_L1),
    "L1I_CACHE_REFILL": L1I_MISSES,
    "L2D_CACHE": at(READS, PAST_L1) | at("writeback", "l2"),
    "L2D_CACHE_RD": at(f"{DATA} code", PAST_L1),
    "L2D_CACHE_REFILL": at(READS, PAST_L2),
    "L2D_CACHE_REFILL_RD": at(f"{DATA} code", PAST_L2),
    "L3D_CACHE": at(READS, PAST_L2) | at("writeback", "l3"),
    "L3D_CACHE_RD": at(READS, PAST_L2),
    "L3D_CACHE_REFILL L3D_CACHE_REFILL_RD": at(READS, PAST_L3),
    "neoverse-n2/LL_CACHE_RD": at(READS, IN_L3),  # as its manual says, and n2-yitian in test_published.py shows
    "neoverse-v3/LL_CACHE_RD": at(f"{DEMAND} code", PAST_L2),  # without prefetches, by AWS's Graviton runbook
    "neoverse-v3/LL_CACHE_MISS_RD": at(f"{DEMAND} code", PAST_L3),
    "LL_CACHE_RD": at(READS, PAST_L2),
    "LL_CACHE_MISS_RD": at(READS, PAST_L3),
    "REMOTE_ACCESS": at(READS, "far remote"),
    "DTLB_WALK": WALKS,

    "STALL_BACKEND": STALL_IN_BACKEND,
    "STALL_BACKEND_MEMBOUND": STALL_ON_LOADS | STALL_ON_STORES,
    "STALL_BACKEND_LD MEM_STALL_ANYLOAD": STALL_ON_LOADS,
    "STALL_BACKEND_TLB": cycles("tlb"),
    "STALL_BACKEND_LD_CACHE STALL_BACKEND_CACHE MEM_STALL_L1MISS cortex-a53/0xe7": STALL_PAST_L1,
    "STALL_BACKEND_L1D": cycles("l2"),
    "STALL_BACKEND_MEM MEM_STALL_L2MISS": cycles(PAST_L2),
    "STALL_BACKEND_ST hip08/0x7005 cortex-a53/0xe8": STALL_ON_STORES,
}

APPLE = {
    "CORE_ACTIVE_CYCLE": CYCLES,
    "INST_ALL": INSTRUCTIONS,
    "INST_INT_LD": at("load", ANYWHERE),
    "INST_SIMD_LD": NOTHING,  # the loads here are all of integers
    "INST_LDST": at(DEMAND, ANYWHERE),
    "L1D_CACHE_MISS_LD_NONSPEC": at("load", PAST_L1),
    "L1D_CACHE_MISS_ST_NONSPEC": at("store", PAST_L1),
    "L1I_CACHE_MISS_DEMAND": L1I_MISSES,
    "L2_TLB_MISS_DATA": WALKS,
    "MAP_STALL_DISPATCH": STALL_IN_BACKEND,
}

POWER = {
    "PM_RUN_CYC": CYCLES,
    "PM_RUN_INST_CMPL": INSTRUCTIONS,
    "PM_LD_REF_L1": at("load", ANYWHERE),
    "PM_LD_MISS_L1 PM_DATA_FROM_L1MISS": at("load", PAST_L1),
    "PM_DATA_FROM_L2MISS": at("load", PAST_L2),
    "PM_DATA_FROM_L3MISS": at("load", PAST_L3),
    "PM_DATA_FROM_L1MISS_ALL": at("load prefetch", PAST_L1),
    "PM_DATA_FROM_L2MISS_ALL": at("load prefetch", PAST_L2),
    "PM_DATA_FROM_L3MISS_ALL": at("load prefetch", PAST_L3),
    "PM_DATA_FROM_ON*CHIP_CACHE": at("load", "near"),
    "PM_DATA_FROM_OFF*CHIP_CACHE": at("load", "far"),
    "PM_DATA_FROM_LMEM": at("load", "local"),
    "PM_DATA_FROM_RMEM": at("load", "remote"),
    "PM_DATA_FROM_DMEM": NOTHING,  # memory in another drawer, which these machines lack
    "PM_L1_ICACHE_MISS": L1I_MISSES,
    "PM_DTLB_MISS": WALKS,
    "PM_CMPLU_STALL PM_EXEC_STALL": STALL_IN_BACKEND,
    "PM_CMPLU_STALL_LSU PM_EXEC_STALL_LSU": STALL_ON_LOADS | STALL_ON_STORES,
    "PM_CMPLU_STALL_DCACHE_MISS": STALL_PAST_L1,
    "PM_EXEC_STALL_DMISS_L2L3": cycles(f"l2 {IN_L3}"),
    "PM_*_STALL_DMISS_L3MISS": cycles(PAST_L3),
}

SPARC = {
    "Cycle_cnt": CYCLES,
    "Instr_cnt": INSTRUCTIONS,
    "DC_rd": at("load", ANYWHERE),
    "DC_wr": at("store", ANYWHERE),
    "DC_rd_hit": at("load", "l1 fb"),
    "DC_wr_hit": at("store", "l1 fb"),
    "DC_rd_miss": at("load", PAST_L1),
    "DC_wr_miss": at("store", PAST_L1),
    "IC_ref": at("code", ANYWHERE),
    "IC_hit": at("code", "l1 fb"),
    "IC_miss": L1I_MISSES,
    "EC_ref": at(READS, PAST_L1),
    "EC_hit": at(READS, "l2"),
    "EC_misses": at(READS, PAST_L2),
    "EC_rd_miss": at("load", PAST_L2),
    "EC_snoop_cb": at(DEMAND, "hitm"),  # counted by the CPU that gives the line
    "DTLB_miss": WALKS,
    "Load_use": STALL_ON_LOADS,
    "Re_DC_miss": STALL_PAST_L1,
    "Re_EC_miss": cycles(PAST_L2),
    "Dispatch0_storeBuf Rstall_storeQ": STALL_ON_STORES,
}

_PATTERNS = [(pattern if "/" in pattern else f"*/{pattern}", label if isinstance(label, Meaning) else Meaning(label))
             for table in (KERNEL, INTEL, ZEN, BEFORE_ZEN, ARM, APPLE, POWER, SPARC)
             for patterns, label in table.items() for pattern in patterns.split()]


@cache
def meaning_of(event_list: str, name: str) -> Meaning | None:
    return next((meaning for pattern, meaning in _PATTERNS if fnmatchcase(f"{event_list}/{name}", pattern)), None)
