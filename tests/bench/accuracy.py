"""The error that multiplexing leaves, on the rig's Ivy Bridge, where the true rates are known."""

import csv
import dataclasses
import statistics
from collections.abc import Iterator, Sequence

from harness import HERE, Bench, Plan, Row, Unmeasurable, on_rig, output_of, side_by_side, versus
from retime import retimed, rig_module

# Columns that are the rate of one event, with perf's name for it and the rig's.
RATES = {"l1d_access": ("r81d0", "loads"), "l1d_miss": ("r8d1", "l1_miss"), "l2_miss": ("r10d1", "l2_miss"),
         "l3_miss": ("r20d1", "l3_miss"), "stall_mem": ("r60006a3", "stall_mem"),
         "stall_l1d": ("rc000ca3", "stall_l1d"), "stall_l2": ("r50005a3", "stall_l2")}
# Ever longer parts of this list need ever more groups.
LADDER = ["ipc", "l1d_miss_pct", "l2_miss_pct", "l3_miss_pct", "stall_mem_pct", "stall_l1d_pct", "stall_l2_pct",
          "ram_pct", "fb_hit_pct", "hitm_pct", "stall_l3_pct", "dram_local", "l1d_fill_pct", "dtlb_walk",
          "l2_all_miss_pct", "l3_all_miss_pct", "l1i_miss", "stall_backend_pct", "bound_store_pct", "ram_all_pct"]
PERIODS_MS = (10, 17, 20, 33, 40, 50, 64, 100, 125, 200, 250)

Rates = dict[tuple[int, str], list[float]]  # of each CPU and column, tick by tick


@dataclasses.dataclass(frozen=True)
class Trial:
    workload: str
    options: tuple[str, ...]  # misstop's
    period_ms: int
    phase: float = 0  # the share of a period by which the program starts late

    @property
    def rig(self) -> list[str]:
        python, *pmurig = on_rig(f"ivybridge --workload {self.workload}")
        late = ["sh", "-c", f'sleep {self.phase * self.period_ms / 1000:.4f} && exec "$@"', "sh"]
        return [python, str(HERE / "retime.py"), self.workload, str(self.period_ms), *pmurig[1:], *late]

    @property
    def tick_ms(self) -> int:
        """About a second of whole periods, so that the true rates are the same in every tick."""
        return round(1000 / self.period_ms) * self.period_ms

    def truth(self) -> dict[tuple[int, str], float]:
        model, load = rig_module("model"), retimed(self.workload, self.period_ms)
        cpus = model.lay_out(model.load_machine("ivybridge"), None, self.workload)
        return {(cpu["id"], column): cpu["scale"] * load.mean(quantity)
                for cpu in cpus for column, (_, quantity) in RATES.items()}


def own_period(workload: str) -> int:
    return int(rig_module("workloads").WORKLOADS[workload].period_ms)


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
    output_of([*trial.rig, bench.misstop, "-b", "-d", f"{trial.tick_ms}ms", "-n", bench.seconds,
               "--record", recording, *trial.options])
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
    for line in output_of([*trial.rig, *plan.perf(bench.seconds, trial.tick_ms), "-x", ";"]).splitlines():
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
    if missing := [size for size in range(2, 9) if size not in found]:
        raise Unmeasurable(f"no part of LADDER needs {missing[0]} groups")
    return {size: found[size] for size in range(2, 9)}


def bursty(bench: Bench) -> Iterator[Row]:
    """A tick that ends late holds more or less than its share of bursts. One group alone shows how much that adds."""
    trial, runs = Trial("bursty", (), own_period("bursty")), 2 * bench.repeats + 1
    alone = dataclasses.replace(trial, options=("-c", "l1d_miss_pct"))
    plan, small = (bench.plan(*each.options, prefix=on_rig("ivybridge")) for each in (trial, alone))
    results = errors(bench, [(trial, plan), (alone, small)] * runs)
    ours, theirs = zip(*results[::2])
    yield versus(f"Mean error per tick, `bursty`, {len(plan.groups)} groups (model)", ours, "perf", theirs, "%", 0.1)
    ours, theirs = zip(*results[1::2])
    yield versus("The part due to late ticks: one group, no turns (model)", ours, "perf", theirs, "%")


def metronome(bench: Bench) -> Iterator[Row]:
    """Where a run's ticks fall in the period sets its error for all its length, so the runs start all over it."""
    plans, runs = plans_by_size(bench), 5 * bench.repeats
    rounds = [errors(bench, [(Trial("metronome", options, own_period("metronome"), run / runs), plan)
                             for options, plan in plans.values()]) for run in range(runs)]
    for size, results in zip(plans, zip(*rounds)):
        ours, theirs = zip(*results)
        yield versus(f"Mean error per tick, `metronome`, {size} groups (model)", ours, "perf", theirs, "%", 1)


def periods(bench: Bench) -> Iterator[Row]:
    """Here the spread is over periods, and the ratio is that of the means, in which a resonance shows."""
    for size, (options, plan) in plans_by_size(bench).items():
        ours, theirs = zip(*errors(bench, [(Trial("metronome", options, period), plan) for period in PERIODS_MS]))
        row = versus(f"Mean error per tick, {len(PERIODS_MS)} periods, {size} groups (model)", ours, "perf", theirs,
                     "%")
        worse = [f"{period}" for period, own, peer in zip(PERIODS_MS, ours, theirs) if own > peer]
        row.ratio = f"{statistics.fmean(ours) / statistics.fmean(theirs):.2f} of the mean"
        row.target, row.met = "no worse" + (f"; is worse at {', '.join(worse)} ms" if worse else ""), not worse
        yield row
