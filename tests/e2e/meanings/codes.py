"""What a code counts on a CPU, by the name that the vendor's list gives to that code."""

import csv
from functools import cache
from pathlib import Path

from .events import Meaning, meaning_of

UNIT_MASK = 0xFF00
Code = tuple[str, int, int]  # the PMU, config and config1


class UnknownCode(Exception):
    pass


@cache
def listed() -> dict[str, dict[str, Code]]:
    """The codes of each list, by name."""
    lists: dict[str, dict[str, Code]] = {}
    with open(Path(__file__).parent / "codes.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            code = row["pmu"], int(row["config"], 0), int(row["config1"], 0)
            for event_list in row["lists"].split():
                lists.setdefault(event_list, {})[row["name"]] = code
    return lists


def _is_part(part: Code, whole: Code) -> bool:
    """Whether it is the same event, with some of the same unit masks."""
    return (part[0], part[1] | whole[1] & UNIT_MASK, part[2]) == whole and part[1] & UNIT_MASK != 0


def _meaning_in(event_list: str, code: Code) -> Meaning | None:
    events = listed()[event_list]
    for name, other in events.items():
        if other == code:
            return meaning_of(event_list, name)
    parts = [name for name, other in events.items() if _is_part(other, code)]
    bits = 0
    for name in parts:
        bits |= events[name][1]
    if not parts or bits != code[1]:
        return None
    return Meaning(frozenset().union(*(meaning_of(event_list, name).counts for name in parts)))


@cache
def meaning_of_code(lists: str, code: Code) -> Meaning:
    for event_list in [*lists.split(), "kernel"]:
        if meaning := _meaning_in(event_list, code):
            return meaning
    raise UnknownCode(f"uses {code[1]:#x}, which {lists} lacks or events.py has no meaning for")
