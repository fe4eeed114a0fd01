"""What each quantity of a profile must count, by the definitions of the columns in doc/metrics.md."""

from functools import cache
from typing import NamedTuple

from .activities import (ANYWHERE, CYCLES, DATA, DEMAND, EVERYONE, IN_L3, PAST_L1, PAST_L2, PAST_L3, STALL_ANYWHERE,
                         STALL_AT_L1, STALL_IN_BACKEND, STALL_ON_LOADS, STALL_ON_STORES, STALL_PAST_L1, WALKS, at,
                         cycles, only, transfers, waits)

# A miss ratio needs each of its misses to be among its accesses.
SHARES = [("l1d_miss", "l1d_access"), ("l2_miss", "l2_access"), ("l3_miss", "l3_access"), ("l2_all_miss", "l2_all"),
          ("l3_all_miss", "l3_all"), ("shared_l3_miss", "shared_l3_access")]


class Bounds(NamedTuple):
    must: frozenset[str]
    may: frozenset[str]  # besides


class Rule(NamedTuple):
    unmarked: Bounds
    marked: Bounds  # for a proxy or an estimate, which may have another scope but must be about the same level


def exactly(activities: frozenset[str]) -> Rule:
    return Rule(Bounds(activities, activities), Bounds(activities, activities))


def plainest(who: str, sources: str) -> frozenset[str]:
    return at(who, sources) & at(who, "l1 l2 l3 local")


def demand(sources: str, also: str = "") -> Rule:
    """Vendors differ in whether stores count, and doc/metrics.md says so. Code and prefetches need a mark."""
    return Rule(Bounds(at("load", sources), at(DEMAND, sources)),
                Bounds(plainest("load", sources), at(EVERYONE, f"{sources} {also}")))


def traffic(sources: str) -> Rule:
    return Rule(Bounds(at("load prefetch", sources), at(EVERYONE, sources)),
                Bounds(plainest("load", sources), at(EVERYONE, sources)))


def served_by(source: str, also: str) -> Rule:
    return Rule(Bounds(at("load", source), at(DEMAND, source)),
                Bounds(at("load", source), at(EVERYONE, f"{source} {also}")))


def stalls(sources: str) -> Rule:
    return Rule(Bounds(cycles(sources), cycles(sources)), Bounds(plainest("cycle", sources), cycles(sources)))


@cache
def rules(lacks: str) -> dict[str, Rule]:
    """For a CPU that lacks those sources. Without an L3, whatever misses the L2 is taken to reach RAM."""
    ram = PAST_L2 if "l3" in lacks.split() else PAST_L3
    other_core = "hitm" if "near" in lacks.split() else "near"
    in_ram = cycles(f"{ram} buffers")
    return {
        "cycles": exactly(CYCLES), "instructions": exactly(only("instruction")),
        "context_switches": exactly(only("context switch")), "migrations": exactly(only("migration")),
        "page_faults": exactly(only("page fault")),

        "l1d_access": demand(ANYWHERE), "l1d_hit": demand("l1 fb"), "l1d_miss": demand(PAST_L1),
        "l2_access": demand(PAST_L1), "l2_hit": demand("l2"), "l2_miss": demand(PAST_L2),
        "l3_access": demand(PAST_L2), "l3_hit": demand(IN_L3, also="near"), "l3_miss": demand(PAST_L3),
        "ram": demand(ram), "fb_hit": exactly(at("load", "fb")),

        "loads_stores": Rule(Bounds(at(DEMAND, ANYWHERE), at(DEMAND, ANYWHERE)), demand(ANYWHERE).unmarked),
        "l1d_fill": Rule(*[Bounds(at("load prefetch", PAST_L1), at(DATA, PAST_L1))] * 2),
        "l1i_miss": exactly(at("code", PAST_L1)),
        "l2_all": traffic(PAST_L1), "l2_all_miss": traffic(PAST_L2), "ram_all": traffic(ram),
        "l3_all": traffic(PAST_L2), "l3_all_miss": traffic(PAST_L3),
        "shared_l3_access": traffic(PAST_L2), "shared_l3_miss": traffic(PAST_L3),

        "stall_backend": Rule(Bounds(STALL_IN_BACKEND, STALL_IN_BACKEND), Bounds(STALL_IN_BACKEND, STALL_ANYWHERE)),
        "stall_mem": Rule(Bounds(STALL_ON_LOADS, STALL_ON_LOADS),
                          Bounds(cycles("local"), STALL_ON_LOADS | STALL_ON_STORES)),
        "stall_l1d": Rule(Bounds(STALL_PAST_L1, STALL_PAST_L1), Bounds(plainest("cycle", PAST_L1), STALL_PAST_L1)),
        "stall_l2": stalls(PAST_L2), "stall_l3": stalls(PAST_L3),
        "bound_l1": Rule(Bounds(STALL_AT_L1, STALL_AT_L1), Bounds(cycles("tlb"), STALL_AT_L1 | STALL_ON_STORES)),
        "bound_l2": stalls("l2"), "bound_l3": stalls(IN_L3),
        "bound_dram": Rule(Bounds(in_ram, in_ram), Bounds(cycles("local buffers"), in_ram)),
        "bound_store": exactly(STALL_ON_STORES),

        "dtlb_walk": Rule(*[Bounds(at("walk", "load"), WALKS)] * 2),
        "hitm": Rule(served_by("hitm", "").unmarked, served_by(other_core, "forward hitm far").marked),
        "hitm_remote": served_by("far", ""), "dram_local": served_by("local", "far"),
        "dram_remote": served_by("remote", "far"),

        "dram_read_bytes": exactly(transfers("read")),
        "dram_write_bytes": exactly(transfers("write")),
        "dram_bytes": exactly(transfers("read write")),
        "ram_fill_bytes": traffic(ram),
        "miss_requests": Rule(Bounds(at("load", PAST_L2), at("load", PAST_L2)),
                              Bounds(at("load", PAST_L2), at(DATA, PAST_L1))),
        "miss_wait_cycles": Rule(Bounds(waits("load", PAST_L2), waits("load", PAST_L2)),
                                 Bounds(waits("load", PAST_L2), waits(DATA, PAST_L1))),
    }
