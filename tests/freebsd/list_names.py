#!/usr/bin/env python3
"""Looks up every name in src/source/hwpmc/names in source trees of FreeBSD, or of Linux, whose tables FreeBSD imports.

    list_names.py LABEL=TREE... >libpmc-names.tsv

A name that no tree has, or on whose code the trees differ, is an error.
"""

import functools
import json
import re
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import names  # noqa: E402

SHIFTS = dict(UMask=8, EdgeDetect=18, AnyThread=21, Invert=23, CounterMask=24)


def encode(event: dict[str, str]) -> int:
    def field(key: str) -> int:
        text = event.get(key, "0").split(",")[0]
        return int(text, 16 if "x" in text.lower() else 10)

    select = field("EventCode")
    return select & 0xFF | select >> 8 << 32 | sum(field(key) << shift for key, shift in SHIFTS.items())


@functools.cache
def json_table(tree: Path, pattern: str) -> dict[str, int]:
    """As in libpmc, the first event of a name wins. Its JSON parser forgives a final comma."""
    table: dict[str, int] = {}
    for root in ("lib/libpmc", "tools/perf"):
        for path in sorted((tree / root / "pmu-events/arch").glob(pattern)):
            for event in json.loads(re.sub(r",(\s*[\]}])", r"\1", path.read_text())):
                if "EventName" in event:
                    table.setdefault(event["EventName"].lower(), encode(event))
    return table


@functools.cache
def source(tree: Path, path: str) -> str:
    return (tree / path).read_text() if (tree / path).exists() else ""


def k8_code(tree: Path, spec: str) -> int | None:
    """The driver has the event's code, and libpmc the bits of its masks."""
    name, _, masks = spec.partition(",mask=")
    symbol = "PMC_EV_" + name.upper().replace("-", "_")
    select = re.search(rf"{{ {symbol},\s*(0x\w+)", source(tree, "sys/dev/hwpmc/hwpmc_amd.c"))
    if not select or not masks:
        return int(select[1], 16) if select else None
    library = source(tree, "lib/libpmc/libpmc.c")
    mask_list = re.findall(rf"case {symbol}:\s*(?:case \w+:\s*)*__K8SETMASK\((\w+)\)", library)[0]
    bits = dict(re.findall(r"__K8MASK\(([\w-]+),\s*(\d+)\)", library.split(f"k8_mask_{mask_list}[]")[1].split("}")[0]))
    return int(select[1], 16) | sum(0x100 << int(bits[mask]) for mask in masks.split("+"))


def arm_code(tree: Path, name: str) -> int | None:
    header = source(tree, "sys/dev/hwpmc/pmc_events.h")
    common = header.partition("__PMC_EV_ALIAS_ARMV8_COMMON()")[2].partition("#define")[0]
    alias = re.search(rf'"{name.upper()}",\s*ARMV8_(\w+)', common)
    raw = alias[1] if alias else name.upper()
    if f"__PMC_EV(ARMV8, {raw})" in header:
        return int(raw.removeprefix("EVENT_").removesuffix("H"), 16)
    code = json_table(tree, "arm64/common-and-microarch.json").get(name)
    return None if code is None else code & 0xFF | code >> 32 << 8


def look_up(tree: Path, table: str, name: str) -> int | None:
    if table in ("k8", "armv8"):
        return (k8_code if table == "k8" else arm_code)(tree, name)
    return json_table(tree, f"x86/{table}/*.json").get(name)


def main() -> int:
    trees = {label: Path(tree) for label, tree in (argument.split("=", 1) for argument in sys.argv[1:])}
    if not trees:
        sys.exit(__doc__)
    used = {(table, name) for profile, table in names.TABLES.items()
            for _, terms in names.events(profile).values() for _, name in terms or []}
    status = 0
    print("table\tname\tcode\tfound in")
    for table, name in sorted(used):
        found = {label: code for label, tree in trees.items() if (code := look_up(tree, table, name)) is not None}
        if len(codes := set(found.values())) == 1:
            print(table, name, hex(codes.pop()), ",".join(found), sep="\t")
        else:
            print(f"{table}: {name}: {found or 'not found'}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
