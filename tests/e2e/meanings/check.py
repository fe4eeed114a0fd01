"""Finds out what a profile's formulas count, by running each activity past them, and holds that against the rules."""

import ast
import math
import operator
from functools import cache
from typing import NamedTuple

from .activities import ANYWHERE, CYCLES, EVERYONE, PAST_L1, WALKS, at, transfers, waits
from .codes import UnknownCode, meaning_of_code
from .cpus import CPUS, WITHOUT_L3_STALLS, Cpu
from .events import DEMAND_JOINS, INSTRUCTIONS, KERNEL, PREFETCH_JOINS
from .quantities import SHARES, rules

STALL = 100  # cycles for each load; any number but 1 would tell the cycles from the loads


class Formula(NamedTuple):
    marked: bool
    tree: ast.expr


def parse(listing: str) -> dict[str, dict[str, Formula]]:
    """From what tests/tools/profile_formulas prints: each profile's quantities."""
    profiles: dict[str, dict[str, Formula]] = {}
    for profile, quantity, mark, text in (line.split("\t") for line in listing.splitlines()):
        profiles.setdefault(profile, {})[quantity] = Formula(mark == "marked", ast.parse(text, mode="eval").body)
    return profiles


@cache
def scenes(lacks: str) -> list[dict[str, int]]:
    """Programs that each do one thing. A stall comes with its load, since some formulas split stalls by the loads."""
    loads = {source: source for source in f"l1 {PAST_L1}".split()} | dict(tlb="l1", buffers="local")
    stalled = [{f"cycle@{cause}": STALL, f"load@{source}": 1} for cause, source in loads.items()]
    others = at(EVERYONE, ANYWHERE) | waits(EVERYONE, PAST_L1) | CYCLES | WALKS | INSTRUCTIONS
    others = others.union(transfers("read write"), DEMAND_JOINS, PREFETCH_JOINS, *KERNEL.values()).difference(*stalled)
    return [scene for scene in stalled + [{activity: 1} for activity in sorted(others)]
            if not any(part in lacks.split() for activity in scene for part in activity.split("@"))]


def divide(above: float, below: float) -> float:
    return above / below if below else float("nan") if above else 0


OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: divide}


def values(cpu: Cpu, node: ast.expr, programs: list[dict[str, int]]) -> list[float]:
    """What a formula comes to for each program."""
    if isinstance(node, ast.BinOp):
        return list(map(OPERATORS[type(node.op)], values(cpu, node.left, programs), values(cpu, node.right, programs)))
    if isinstance(node, ast.Constant):
        return [node.value] * len(programs)
    counts, times = meaning_of_code(cpu.lists, tuple(argument.value for argument in node.args))
    return [times * sum(program[activity] for activity in program if activity in counts) for program in programs]


def counted(cpu: Cpu, formula: Formula) -> set[str]:
    """The activities that a formula counts once. One that it counts in part, twice or negatively gets a wrong name."""
    found = set()
    for scene, value in zip(scenes(cpu.lacks), values(cpu, formula.tree, scenes(cpu.lacks))):
        for activity, amount in scene.items():
            if amount <= round(value, 9) < 2 * amount:
                found.add(activity)
                value -= amount
        if round(value, 9) != 0:
            found.add(f"{value:g} for {' with '.join(scene)}")
    return found


def quantity_faults(cpu: Cpu, name: str, formula: Formula) -> list[str]:
    rule = rules(cpu.lacks)[name]
    must, may = rule.marked if formula.marked else rule.unmarked
    if name.endswith("_bytes"):  # the rules are about lines
        formula = formula._replace(tree=ast.BinOp(formula.tree, ast.Div(), ast.Constant(cpu.line_bytes)))
    try:
        found = counted(cpu, formula)
    except UnknownCode as unknown:
        return [f"{name} {unknown}"]
    possible = set().union(*scenes(cpu.lacks))
    wrong = {"leaves out": (must & possible) - found, "counts": found - must - may}
    if not found:
        return [f"{name} counts nothing"]
    return [f"{name} {verb} {', '.join(sorted(activities))}" for verb, activities in wrong.items() if activities]


def share_faults(cpu: Cpu, formulas: dict[str, Formula]) -> list[str]:
    return [f"{misses} counts {', '.join(sorted(extra))}, and {accesses} does not" for misses, accesses in SHARES
            if misses in formulas and accesses in formulas
            and (extra := counted(cpu, formulas[misses]) - counted(cpu, formulas[accesses]))]


def latency_faults(cpu: Cpu, formulas: dict[str, Formula]) -> list[str]:
    """A mean wait is right only if it is divided by the very accesses that waited."""
    if "miss_wait_cycles" not in formulas:
        return []
    waited = {activity.removeprefix("wait@") for activity in counted(cpu, formulas["miss_wait_cycles"])}
    odd = waited ^ counted(cpu, formulas["miss_requests"])
    return [f"miss_requests and miss_wait_cycles differ in {', '.join(sorted(odd))}"] if odd else []


def estimate_faults(cpu: Cpu, formulas: dict[str, Formula]) -> list[str]:
    """Intel splits some stalls by weights, which only a program that does several things can show. The expected
    values are those of L2_Bound, L3_Bound and DRAM_Bound in its TMA sheet."""
    mixed = {"load@fb": 30, "load@l2": 50, "load@l3": 20, "load@local": 10,
             "cycle@l2": 700, "cycle@l3": 900, "cycle@local": 1100}
    if "buffers" not in cpu.lacks.split():
        mixed["cycle@buffers"] = 300
        l2_hits = 50 * (1 + 30 / (50 + 20 + 10))
        in_l2 = (700 + 300) * l2_hits / (l2_hits + 300)
        expected = {"bound_l2": in_l2, "bound_dram": 1100 + 700 + 300 - in_l2}
    elif cpu.lists in WITHOUT_L3_STALLS:
        in_l3 = (900 + 1100) * 20 / (20 + 7 * 10)
        expected = {"bound_l3": in_l3, "bound_dram": 900 + 1100 - in_l3}
    else:
        return []
    found = {name: values(cpu, formulas[name].tree, [mixed])[0] for name in expected}
    return [f"{name} is {found[name]:g} where Intel's formula gives {expected[name]:g}" for name in expected
            if not math.isclose(found[name], expected[name])]


def faults(profile: str, formulas: dict[str, Formula]) -> list[str]:
    """Each way in which a profile's quantities are not what their columns say, in words."""
    cpu = CPUS[profile]
    found = [fault for name, formula in formulas.items() for fault in quantity_faults(cpu, name, formula)]
    return found or share_faults(cpu, formulas) + latency_faults(cpu, formulas) + estimate_faults(cpu, formulas)
