"""How much a program slows down while it is watched, on the real kernel."""

import contextlib
import os
import statistics
import time
from collections.abc import Iterator, Sequence

from harness import Bench, Row, Unmeasurable, brief, output_of, spread

SETTLE_S = 0.4
CHASE_KIB = 256  # within any L2, so that whatever else runs on the core evicts it


def pinned(bench: Bench, *work: object) -> list[object]:
    return ["taskset", "-c", max(os.sched_getaffinity(0)), bench.workload, *work]


def steps_for(command: Sequence[object], seconds: float, trial_steps: int) -> int:
    return int(seconds * 1e9 / float(output_of([*command, trial_steps])))


def watched(bench: Bench, monitor: Sequence[str], work: Sequence[object]) -> tuple[float, float]:
    """The work's nanoseconds per step, and the monitor's milliseconds of CPU time meanwhile."""
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(bench.start(monitor)) if monitor else None
        time.sleep(SETTLE_S)
        if run and run.process.poll() is not None:
            raise Unmeasurable(f"`{' '.join(monitor)}` gave status {run.process.returncode}")
        before = run.cpu_ms() if run else 0
        step_ns = float(output_of(work))
        spent_ms = run.cpu_ms() - before if run else 0
    return step_ns, spent_ms


def in_turn(bench: Bench, monitors: list[list[str]], work: Sequence[object], rounds: int) -> list[list[tuple]]:
    """The results under each monitor. The order shifts, so that none always follows the same other."""
    results: list[list[tuple]] = [[] for _ in monitors]
    for shift in range(rounds):
        for step in range(len(monitors)):
            index = (shift + step) % len(monitors)
            results[index].append(watched(bench, monitors[index], work))
    return results


def slowdown(bench: Bench) -> Iterator[Row]:
    """A second unwatched run in each round gives the noise."""
    chase = pinned(bench, "chase", CHASE_KIB)
    work = [*chase, steps_for(chase, 2, 50_000_000)]
    monitors: list[list[str]] = [[], [bench.misstop, "-b", *bench.native], [], bench.native_plan.perf()]
    alone, *others = in_turn(bench, monitors, work, 2 * bench.repeats + 2)
    ours, again, perf = ([100 * (run[0] / base[0] - 1) for run, base in zip(runs, alone)] for runs in others)
    noise = statistics.median(abs(change) for change in again)
    yield Row("Slow-down of a pinned pointer chase", spread(ours, "%"),
              f"perf: {spread(perf, '%')}; unwatched again: {spread(again, '%')}", "",
              f"under 0.5%, or the noise of {brief(noise)}%", statistics.median(ours) < max(0.5, noise))


def switches(bench: Bench) -> Iterator[Row]:
    ping_pong = pinned(bench, "pingpong")
    steps = steps_for(ping_pong, 1.5, 100_000)
    by_cpu = [bench.misstop, "-b", *bench.native]
    alone, plain, attributing = in_turn(bench, [[], by_cpu, [*by_cpu, "--by", "process"]], [*ping_pong, steps],
                                        2 * bench.repeats)
    added = [[run[0] - base[0] for run, base in zip(runs, alone)] for runs in (attributing, plain)]
    yield Row("Time added to a context switch by `--by process`", spread(added[0], " ns"),
              f"`--by cpu`: {spread(added[1], ' ns')}; a switch alone: {spread([run[0] for run in alone], ' ns')}")
    own_ns = [run[1] * 1e6 / steps for run in attributing]
    yield Row("misstop's own CPU time per switch for that", spread(own_ns, " ns"))
