"""What ranking code by samples costs the watched program and misstop, on the real kernel."""

import statistics
import subprocess
from collections.abc import Iterator

from disturbance import in_turn, median_within, pinned, steps_for
from harness import HERE, Bench, Row, Unmeasurable, brief, need, spread


def ranking(bench: Bench) -> list[str]:
    return [bench.misstop, "--by", "function", *bench.native]


def sampled(bench: Bench) -> Iterator[Row]:
    """The work does nothing but cause the sampled event. The runs are short and many, as in disturbance.slowdown."""
    what, load = ("page faults", ("faults", 1024)) if bench.native else ("cache misses", ("chase", 65536))
    command = pinned(bench, *load)
    work = [*command, steps_for(command, 0.2, 200_000)]
    results = in_turn(bench, [[], [*ranking(bench), "-b"], []], work, 40 * bench.repeats, settle_s=0.5)
    slowdown, noise = median_within([100 * (run[0] / statistics.fmean((before[0], after[0])) - 1)
                                     for before, run, after in zip(*results)])
    yield Row(f"Slow-down of a loop of {what} while they are sampled", f"{brief(slowdown)}% ± {brief(noise)}",
              target="under 2%", met=slowdown < 2)


def symbols_cost(bench: Bench) -> tuple[float, float]:
    """The share of a CPU in percent, with the reading of symbols, and the peak memory in MiB."""
    compile_for_ever = ["sh", "-c", 'while clang -D_GNU_SOURCE -O2 -c -o /dev/null "$0"; do :; done',
                        str(HERE / "workload.c")]
    with bench.start(compile_for_ever) as work:
        command = [*ranking(bench), "-f", "csv", "-n", str(bench.seconds), "-p", str(work.pid)]
        with bench.start(command, stdout=subprocess.PIPE) as run:
            named = [line for line in run.lines() if b'"llvm::' in line]
            cpu_ms, peak_mib = run.finish()
    if not named:
        raise Unmeasurable("no function of LLVM was named")
    return cpu_ms / 10 / bench.seconds, peak_mib


def symbols(bench: Bench) -> Iterator[Row]:
    need("clang")
    shares, peaks = zip(*(symbols_cost(bench) for _ in range(bench.repeats)))
    yield Row(f"Share of a CPU, `--by function` on clang and libLLVM, {bench.seconds} s", spread(shares, "%"),
              target="under 2%", met=statistics.median(shares) < 2)
    yield Row("Peak memory for that", spread(peaks, " MiB"), target="under 50 MiB", met=statistics.median(peaks) < 50)
