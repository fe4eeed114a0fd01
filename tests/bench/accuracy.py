"""The error that multiplexing leaves, on the rig, where the true rates are known."""

import collections
import csv
import dataclasses
import importlib
import json
import statistics
import sys
from collections.abc import Iterator, Sequence

from harness import RIG, Bench, Plan, Row, Unmeasurable, brief, on_rig, output_of, side_by_side, versus

sys.path.append(str(RIG))
model, workloads = importlib.import_module("model"), importlib.import_module("workloads")

# Columns that are the rate of one event, with perf's name for it and the rig's.
RATES = {"l1d_access": ("r81d0", "loads"), "l1d_miss": ("r8d1", "l1_miss"), "l2_miss": ("r10d1", "l2_miss"),
         "l3_miss": ("r20d1", "l3_miss"), "stall_mem": ("r60006a3", "stall_mem"),
         "stall_l1d": ("rc000ca3", "stall_l1d"), "stall_l2": ("r50005a3", "stall_l2")}
# Ever longer parts of this list need ever more groups.
LADDER = ["ipc", "l1d_miss_pct", "l2_miss_pct", "l3_miss_pct", "stall_mem_pct", "stall_l1d_pct", "stall_l2_pct",
          "ram_pct", "fb_hit_pct", "hitm_pct", "stall_l3_pct", "dram_local", "l1d_fill_pct", "dtlb_walk",
          "l2_all_miss_pct", "l3_all_miss_pct", "l1i_miss", "stall_backend_pct", "bound_store_pct", "ram_all_pct"]
PERIODS_MS = (10, 13, 17, 20, 25, 33, 40, 50, 64, 71, 80, 100, 125, 160, 200, 250)  # one for each CPU of two sockets
KERNEL_HZ = (1000, 300, 250, 100)

Rates = dict[tuple[int, str], list[float]]  # of each CPU and column, tick by tick


@dataclasses.dataclass(frozen=True)
class Trial:
    """A run on Ivy Bridge."""

    workloads: tuple[str, ...]  # of each CPU
    options: tuple[str, ...]  # misstop's
    hz: int = 250

    @property
    def sockets(self) -> int:
        return len(self.workloads) // 8

    @property
    def rig(self) -> list[str]:
        placed = " ".join(f"--on {cpu}:{workload}" for cpu, workload in enumerate(self.workloads))
        return on_rig(f"ivybridge --sockets {self.sockets} --hz {self.hz} {placed}")

    def truth(self) -> dict[tuple[int, str], float]:
        cpus = model.lay_out(model.load_machine("ivybridge"), self.sockets, None)
        loads = [workloads.WORKLOADS[workloads.named(name)] for name in self.workloads]
        return {(cpu["id"], column): cpu["scale"] * load.mean(quantity)
                for cpu, load in zip(cpus, loads) for column, (_, quantity) in RATES.items()}


def mean_error(rates: Rates, trial: Trial) -> float:
    """In per cent. The first tick is left out for both programs."""
    truth = trial.truth()
    errors = [abs(rate / truth[key] - 1) for key, ticks in rates.items() for rate in ticks[1:]]
    if not errors:
        raise Unmeasurable("no rates were printed")
    return 100 * statistics.fmean(errors)


def judged(plan: Plan) -> list[str]:
    return [column for column, (event, _) in RATES.items() if event in plan.events]


def misstop_error(bench: Bench, trial: Trial, plan: Plan) -> float:
    rates: Rates = {}
    recording = bench.new_file()
    output_of([*trial.rig, bench.misstop, "-b", "-n", bench.seconds, "--record", recording, *trial.options])
    if len(Plan.read(recording).groups) != len(plan.groups):
        raise Unmeasurable("the plan changed from one run to the next")
    table = output_of([bench.misstop, "--replay", recording, "-f", "csv", "-c", ",".join(judged(plan))])
    for row in csv.DictReader(table.splitlines()):
        for column in judged(plan):
            rates.setdefault((int(row["id"]), column), []).append(float(row[column] or 0))
    return mean_error(rates, trial)


def perf_error(bench: Bench, trial: Trial, plan: Plan) -> float:
    """Counts are divided by the true length of the interval, so that perf's drift is not held against it."""
    rates: Rates = {}
    columns = {RATES[column][0]: column for column in judged(plan)}
    before = now = 0.0
    for line in output_of([*trial.rig, *plan.perf(bench.seconds), "-x", ";"]).splitlines():
        seconds, cpu, count, _, event = line.split(";")[:5]
        if float(seconds) != now:
            before, now = now, float(seconds)
        if event in columns:
            rate = float(count) / (now - before) if count.isdigit() else 0
            rates.setdefault((int(cpu.removeprefix("CPU")), columns[event]), []).append(rate)
    return mean_error(rates, trial)


def errors(bench: Bench, trials: Sequence[tuple[Trial, Plan]]) -> list[tuple[float, float]]:
    """Misstop's and perf's for each trial."""
    jobs = [(error, *trial) for trial in trials for error in (misstop_error, perf_error)]
    results = side_by_side(lambda job: job[0](bench, *job[1:]), jobs)
    return list(zip(results[::2], results[1::2]))


def plans_by_size(bench: Bench) -> dict[int, tuple[tuple[str, ...], Plan]]:
    """For each number of groups from two to eight, the fewest columns that need so many."""
    options = [("-c", ",".join(LADDER[:count])) for count in range(len(LADDER), 1, -1)]
    plans = side_by_side(lambda chosen: bench.plan(*chosen, prefix=on_rig("ivybridge")), options)
    found = {len(plan.groups): (chosen, plan) for chosen, plan in zip(options, plans)}
    return {size: found[size] for size in sorted(found) if 2 <= size <= 8}


def bursty(bench: Bench) -> Iterator[Row]:
    """A tick that ends late holds more or less than its share of bursts. One group alone shows how much that adds."""
    trial, runs = Trial(("bursty",) * 8, ()), 2 * bench.repeats + 1
    alone = dataclasses.replace(trial, options=("-c", "l1d_miss_pct"))
    plan, small = (bench.plan(*each.options, prefix=on_rig("ivybridge")) for each in (trial, alone))
    results = errors(bench, [(trial, plan), (alone, small)] * runs)
    ours, theirs = zip(*results[::2])
    yield versus(f"Mean error per tick, `bursty`, {len(plan.groups)} groups (model)", ours, "perf", theirs, "%", 0.1)
    ours, theirs = zip(*results[1::2])
    yield versus("The part due to late ticks: one group, no turns (model)", ours, "perf", theirs, "%")


def phases(bench: Bench) -> Iterator[Row]:
    """Means, and not medians, since a resonance at one period or turn length is what matters."""
    loads = tuple(f"chase:{period / 4}:{period}/compute" for period in PERIODS_MS)
    means = []
    for size, (options, plan) in plans_by_size(bench).items():
        results = errors(bench, [(Trial(loads, options, hz), plan) for hz in KERNEL_HZ])
        means.append([statistics.fmean(program) for program in zip(*results)])
        yield versus(f"Mean error per tick, phases, {size} groups (model)", means[-1][:1], "perf", means[-1][1:], "%")
    ours, theirs = ([statistics.fmean(program)] for program in zip(*means))
    yield versus("Mean error per tick, phases, all those groups (model)", ours, "perf", theirs, "%", 1)


def timer_row(bench: Bench, title: str, periods: str, rig_options: str) -> Row:
    seen: collections.Counter[str] = collections.Counter()
    for machine in ("alderlake", "zen4", "skylakex"):
        commands = [[sys.executable, "-S", RIG / "sweep", "--periods", periods, "--seed", hz + repeat, "--ticks",
                     max(bench.seconds // 2, 3), machine, "--hz", hz, *rig_options.split(), "--", bench.misstop]
                    for hz in KERNEL_HZ for repeat in range(bench.repeats)]
        for counts in side_by_side(output_of, commands):
            seen.update(json.loads(counts))
    far_off, unmarked, marked = (100 * seen[key] / seen["values"] for key in ("far_off", "unmarked", "marked"))
    return Row(f"Values over 15% off, {title} (model)", f"{brief(far_off)}%, and {brief(unmarked)}% without the mark",
               f"marked `unsteady`: {brief(marked)}%", "", "at most 5%, and 1.5%", far_off <= 5 and unmarked <= 1.5)


def timers(bench: Bench) -> Iterator[Row]:
    for place, rig_options in (("", ""), (", in a guest", "--guest kvm")):
        yield timer_row(bench, f"timers with round periods{place}", "round", rig_options)
        yield timer_row(bench, f"timers with any period{place}", "any", rig_options)
