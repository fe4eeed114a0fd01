"""Reads the profiles, their hwpmc names and the list of libpmc's names, without the program's own loader."""

import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROFILES = {path.stem: path for path in (HERE.parents[1] / "src/profile/cpus").rglob("*.ini")}
NAME_FILES = {path.stem: path for path in (HERE.parents[1] / "src/source/hwpmc/names").glob("*.ini")}

# The table that libpmc's mapfile.csv gives each CPU; "k8" and "armv8" stand for its older, built-in names.
TABLES = {
    "sandybridge": "sandybridge", "sandybridge-ep": "jaketown", "ivybridge": "ivybridge", "ivybridge-ep": "ivytown",
    "haswell": "haswell", "haswell-ep": "haswellx", "broadwell": "broadwell", "broadwell-ep": "broadwellx",
    "broadwell-de": "broadwellde", "skylake": "skylake", "skylakex": "skylakex", "cascadelake": "cascadelakex",
    "icelake": "icelake", "rocketlake": "icelake", "icelakex": "icelakex", "tigerlake": "tigerlake",
    "alderlake-p": "alderlake", "alderlake-e": "alderlake", "alderlake-n": "alderlaken",
    "sapphirerapids": "sapphirerapids", "emeraldrapids": "emeraldrapids", "graniterapids": "graniterapids",
    "goldmont": "goldmont", "goldmont-plus": "goldmontplus", "tremont": "elkhartlake",
    "zen1": "amdzen1", "hygon": "amdzen1", "zen2": "amdzen2", "zen3": "amdzen3", "zen4": "amdzen4", "zen5": "amdzen5",
    **dict.fromkeys(["k8", "fam10h", "fam10h-revd", "fam10h-nol3", "fam15h-nol3", "fam16h"], "k8"),
    **{name: "armv8" for name, path in PROFILES.items() if "match = arm" in path.read_text()},
}

Terms = list[tuple[int, str]]  # signs and names; empty for `none`


def section(path: Path, wanted: str) -> list[tuple[str, str]]:
    entries, current = [], ""
    for line in path.read_text().replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s);.*", "", line).strip()
        if line.startswith("["):
            current = line.strip("[]")
        elif line and current == wanted:
            key, value = line.split(" = ", 1)
            entries.append((key, value))
    return entries


def chain(profile: str) -> list[str]:
    """The profile, after all that it extends."""
    parents = dict(section(PROFILES[profile], "profile")).get("extends", "").replace(",", " ").split()
    return list(dict.fromkeys([*(name for parent in parents for name in chain(parent)), profile]))


def terms(formula: str) -> Terms:
    if formula.split()[0] == "none":
        return []
    words = ["+", *formula.split()]
    return [({"+": 1, "-": -1}[sign], name.strip("'").lower()) for sign, name in zip(words[::2], words[1::2])]


def events(profile: str) -> dict[str, tuple[int, Terms | None]]:
    """Each event's code, and its names if any file gives them."""
    found: dict[str, tuple[int, Terms | None]] = {}
    for name in chain(profile):
        for event, definition in section(PROFILES[name], "events"):
            if definition == "none":
                found.pop(event, None)
            elif not re.search(r"type=|pmu=(uncore_|amd_df|amd_umc)", definition):  # only Linux has these
                found[event] = int(definition.split()[0], 0), None
        for event, formula in section(NAME_FILES[name], "events") if name in NAME_FILES else []:
            found[event] = found[event][0], terms(formula)
    return found


def libpmc_table(table: str) -> dict[str, int]:
    rows = (line.split("\t") for line in (HERE / "libpmc-names.tsv").read_text().splitlines()[1:])
    return {name: int(code, 16) for owner, name, code, _ in rows if owner == table}
