"""For each profile, the vendor's event lists that describe its CPU, and where that CPU's loads can be served."""

from typing import NamedTuple


class Cpu(NamedTuple):
    lists: str  # an event is looked for in each in turn
    lacks: str  # the sources, causes and kinds of access of activities.py that the CPU does not have
    line_bytes: int = 64


# Only Skylake to Rocket Lake have stalls on "buffers": for no other core does Intel's TMA sheet tell them apart.
SKYLAKE_SERVER = "near"
SKYLAKE_CLIENT = "near far remote"
SERVER = "near buffers"
CLIENT = "near far remote buffers"
SEVERAL_L3S = "buffers"
NO_L3 = "l3 forward hitm near far remote buffers"
NO_L3_BUT_HITM = "l3 forward near far remote buffers"

# The lists with no event for stalls on L3 misses.
WITHOUT_L3_STALLS = "sandybridge jaketown ivybridge ivytown haswell haswellx broadwell broadwellde broadwellx".split()

CPUS = {
    "generic": Cpu("", CLIENT),

    "intel-generic": Cpu("skylake", CLIENT),  # any list has the architectural events
    "nehalem": Cpu("nehalemep", SERVER), "nehalem-ex": Cpu("nehalemex", SERVER),
    "westmere": Cpu("westmereep-sp", SERVER), "westmere-ep": Cpu("westmereep-dp", SERVER),
    "westmere-ex": Cpu("westmereex", SERVER),
    "sandybridge": Cpu("sandybridge", CLIENT), "sandybridge-ep": Cpu("jaketown", SERVER),
    "ivybridge": Cpu("ivybridge", CLIENT), "ivybridge-ep": Cpu("ivytown", SERVER),
    "haswell": Cpu("haswell", CLIENT), "haswell-ep": Cpu("haswellx", SERVER),
    "broadwell": Cpu("broadwell", CLIENT), "broadwell-de": Cpu("broadwellde", CLIENT),
    "broadwell-ep": Cpu("broadwellx", SERVER),
    "skylake": Cpu("skylake", SKYLAKE_CLIENT), "skylakex": Cpu("skylakex", SKYLAKE_SERVER),
    "cascadelake": Cpu("cascadelakex", SKYLAKE_SERVER),
    "icelake": Cpu("icelake", SKYLAKE_CLIENT), "icelakex": Cpu("icelakex", SKYLAKE_SERVER),
    "tigerlake": Cpu("tigerlake", SKYLAKE_CLIENT), "rocketlake": Cpu("rocketlake", SKYLAKE_CLIENT),
    "sapphirerapids": Cpu("sapphirerapids", SERVER), "emeraldrapids": Cpu("emeraldrapids", SERVER),
    "graniterapids": Cpu("graniterapids", SERVER),
    "alderlake-p": Cpu("alderlake_goldencove", CLIENT), "alderlake-e": Cpu("alderlake_gracemont", CLIENT),
    "alderlake-n": Cpu("alderlake_gracemont", CLIENT),
    "meteorlake-p": Cpu("meteorlake_redwoodcove", CLIENT), "meteorlake-e": Cpu("meteorlake_crestmont", CLIENT),
    "meteorlake-lpe": Cpu("meteorlake_crestmont", NO_L3),
    "lunarlake-p": Cpu("lunarlake_lioncove", CLIENT), "lunarlake-e": Cpu("lunarlake_skymont", NO_L3),
    "arrowlake-p": Cpu("arrowlake_lioncove", CLIENT), "arrowlake-e": Cpu("arrowlake_skymont", CLIENT),
    "pantherlake-p": Cpu("pantherlake_cougarcove", CLIENT), "pantherlake-e": Cpu("pantherlake_darkmont", CLIENT),
    "pantherlake-lpe": Cpu("pantherlake_darkmont", NO_L3),
    "novalake-p": Cpu("novalake_coyotecove", CLIENT), "novalake-e": Cpu("novalake_arcticwolf", CLIENT),
    "goldmont": Cpu("goldmont", NO_L3_BUT_HITM), "goldmont-plus": Cpu("goldmontplus", NO_L3_BUT_HITM),
    "tremont": Cpu("snowridgex", CLIENT), "grandridge": Cpu("grandridge", CLIENT),
    "sierraforest": Cpu("sierraforest", SERVER), "clearwaterforest": Cpu("clearwaterforest", SERVER),

    "amd-generic": Cpu("k8", CLIENT),
    "k8": Cpu("k8", f"{NO_L3} prefetch"),  # it prefetches only into the L2
    "fam16h": Cpu("fam16h", NO_L3),
    "fam10h": Cpu("fam10h", SERVER), "fam10h-revd": Cpu("fam10h", SERVER), "fam10h-nol3": Cpu("fam10h", NO_L3),
    "fam15h": Cpu("fam15h fam15h_nb", SERVER), "fam15h-nol3": Cpu("fam15h", NO_L3),
    # Linux's lists leave out the fills of Zen 1, which LIKWID gives as Zen 2's, and the L3's misses before Zen 4.
    "zen1": Cpu("amdzen1 amdzen2 amdzen4", SEVERAL_L3S), "hygon": Cpu("amdzen1 amdzen2 amdzen4", SEVERAL_L3S),
    "zen2": Cpu("amdzen2 amdzen4", SEVERAL_L3S), "zen3": Cpu("amdzen3 amdzen4", SEVERAL_L3S),
    "zen4": Cpu("amdzen4", SEVERAL_L3S), "zen5": Cpu("amdzen5", SEVERAL_L3S), "zen6": Cpu("amdzen5", SEVERAL_L3S),

    "arm-generic": Cpu("common_armv8", SERVER),
    "cortex-a53": Cpu("cortex-a53", NO_L3), "cortex-a72": Cpu("cortex-a72", NO_L3),
    **{name: Cpu(name, CLIENT) for name in """cortex-a55 cortex-a510 cortex-a520 cortex-a76 cortex-a77 cortex-a78
        cortex-a710 cortex-a715 cortex-a720 cortex-x1 cortex-x2 cortex-x3 cortex-x4""".split()},
    "cortex-a725": Cpu("cortex-a720", CLIENT), "cortex-x925": Cpu("cortex-x4", CLIENT),  # the lists of their elders
    **{f"neoverse-{core}": Cpu(f"neoverse-{core}", SERVER) for core in ("n1", "n2", "n3", "v1", "v2", "v3")},
    "ampereone": Cpu("ampereone", SERVER), "ampereone-x": Cpu("ampereonex", SERVER),
    "kunpeng-920": Cpu("hip08 common_armv8", SERVER), "a64fx": Cpu("a64fx", NO_L3, 256),
    "apple-p": Cpu("apple", NO_L3), "apple-e": Cpu("apple", NO_L3),

    "power9": Cpu("power9", SEVERAL_L3S, 128), "power10": Cpu("power10", SEVERAL_L3S, 128),
    "ultrasparc-2i": Cpu("ultra12", NO_L3_BUT_HITM), "ultrasparc-3": Cpu("ultra3", NO_L3_BUT_HITM),
}
