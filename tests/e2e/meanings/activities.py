"""The things that a core does, so finely divided that an event counts each of them either wholly or not at all.

An access is "WHO@SOURCE": who asked for the line, and what served it. A cycle is "cycle@CAUSE".
"""

# fb: a fill buffer, whose line was already on its way. forward and hitm: another core of the same L3, clean and
# modified. near and far: the cores of another L3, on this node and on another. local and remote: RAM, likewise.
IN_L3 = "l3 forward hitm"
PAST_L3 = "near far local remote"
PAST_L2 = f"{IN_L3} {PAST_L3}"
PAST_L1 = f"l2 {PAST_L2}"
ANYWHERE = f"l1 fb {PAST_L1}"

DEMAND = "load store"
DATA = f"{DEMAND} prefetch swprefetch"  # all that fills the L1D
READS = f"{DATA} code l2prefetch"
EVERYONE = f"{READS} writeback"


def at(who: str, sources: str) -> frozenset[str]:
    return frozenset(f"{one}@{source}" for one in who.split() for source in sources.split())


def cycles(causes: str) -> frozenset[str]:
    return at("cycle", causes)


CHANNELS = [f"channel {number}" for number in range(8)]


def transfers(directions: str, channels: list[str] = CHANNELS) -> frozenset[str]:
    """A line that a memory controller reads or writes."""
    return frozenset(f"{direction}@{channel}" for direction in directions.split() for channel in channels)


def only(*activities: str) -> frozenset[str]:
    return frozenset(activities)


# A cycle that is stalled on a load has the load's source for its cause. There are two more causes: a TLB miss, and
# "buffers", when every fill buffer waits for RAM. The load has then missed the L1D, but has yet to ask the L2.
STALL_AT_L1 = cycles("l1 tlb")
STALL_PAST_L1 = cycles(f"buffers {PAST_L1}")
STALL_ON_LOADS = STALL_AT_L1 | STALL_PAST_L1
STALL_ON_STORES = cycles("store")
STALL_IN_BACKEND = STALL_ON_LOADS | STALL_ON_STORES | cycles("arithmetic")
STALL_ANYWHERE = STALL_IN_BACKEND | cycles("frontend")
CYCLES = STALL_ANYWHERE | cycles("retiring")


def waits(who: str, sources: str) -> frozenset[str]:
    """A cycle for which one such access is outstanding, whether or not the core stalls."""
    return at("wait", " ".join(at(who, sources)))


WALKS = at("walk", DEMAND)
NOTHING: frozenset[str] = frozenset()
