"""Builds shares.c, and ranks its page faults by function on the real kernel."""

import collections
import contextlib
import functools
import json
import tempfile
from pathlib import Path

import pytest
from faulting import require_own_tasks
from support import PATIENCE, SOURCE, require, run, running, unavailable, wait_until

PROGRAM = SOURCE / "tests/e2e/shares.c"
ROUNDS = 30
FAULTS = ROUNDS * 5000
RANK = ("--by", "function", "-c", "page_faults")


@functools.cache
def _refusal():
    return run(*RANK, "-f", "csv", "--", "true", status=None).stderr


def require_sampling():
    require_own_tasks()
    if "elfutils" in _refusal():
        unavailable("needs a build with elfutils: install libdw-dev and libiberty-dev")


def build(output, *flags, compiler="cc", source=PROGRAM):
    require(compiler, "build-essential")
    run("-D_GNU_SOURCE", "-O1", "-g", "-pthread", "-Wl,--build-id", "-o", output, *flags, source, program=compiler)
    return output


def rank(*args, **options):
    """The rows of a command, or of whatever else the arguments say."""
    return [json.loads(line) for line in run(*RANK, "-f", "json", *args, **options).stdout.splitlines()]


@contextlib.contextmanager
def waiting(program, *args, rounds=ROUNDS, **options):
    """The program, once it is ready to take its faults. `args` are what runs it, where it is not run directly."""
    first, *rest = [*args, program]
    with running(*rest, rounds, "wait", program=first, stdin=-1, **options) as process:
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        yield process


def rank_while_it_works(process, *args, keep_in=None, **options):
    """A tick without samples prints nothing, so a recording shows how far misstop has got."""
    with tempfile.NamedTemporaryFile() as recording, tempfile.TemporaryFile("w+") as output:
        with running(*RANK, "-f", "json", "-d", "100ms", "--record", recording.name, "--overwrite", *args,
                     stdout=output, **options) as misstop:
            def ticks():
                """Leaves out those that had to leave samples for later."""
                assert misstop.poll() is None, misstop.stderr.read()
                lines = Path(recording.name).read_text().splitlines()
                return sum('"code":{' in line and "later tick" not in line for line in lines)

            wait_until(ticks)
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
            ticks_when_done = ticks()
            wait_until(lambda: ticks() >= ticks_when_done + 3)
            misstop.terminate()
            assert misstop.wait(PATIENCE) == 0
        if keep_in:
            keep_in.write_text(Path(recording.name).read_text())
        output.seek(0)
        return [json.loads(line) for line in output]


def counts(rows, **wanted):
    total = collections.Counter()
    for row in rows:
        if wanted.items() <= row.items():
            total[row["id"]] += row["count"]
    return total


def assert_shares(rows, names=("sixty", "thirty", "ten"), **wanted):
    found = counts(rows, **wanted)
    shares = [100 * found[name] / max(sum(found.values()), 1) for name in names]
    assert shares == pytest.approx([60, 30, 10], abs=3), found.most_common(8)
