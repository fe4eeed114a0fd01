"""Memory, the disk or the reader gives out: the run ends cleanly, and says why if that is an error."""

import random
import re

import pytest
import tape
from support import SOURCE, require, run, running, sanitized, wait_until


@pytest.fixture(scope="module")
def failing_allocator(tmp_path_factory):
    require("cc", "gcc")
    if sanitized():
        pytest.skip("a sanitizer's allocator cannot be preloaded over")
    shim = tmp_path_factory.mktemp("shim") / "fail_allocation.so"
    run("-shared", "-fPIC", SOURCE / "tests/doctor/fail_allocation.c", "-o", shim, "-ldl", program="cc")
    return shim


@pytest.mark.parametrize("arguments", ["--demo -f csv", "--demo -f json", "-g os -f text"])
def test_any_one_allocation_may_fail(failing_allocator, arguments):
    def attempt(number):
        env = dict(LD_PRELOAD=failing_allocator, FAIL_ALLOCATION=number)
        return run(*arguments.split(), "-d", "0.05", "-n", 1, env=env, status=None)

    whole = attempt(0)
    total = int(re.search(r"allocations: (\d+)", whole.stderr).group(1))
    results = {number: attempt(number) for number in random.Random(5).sample(range(1, total), 25)}
    assert sum("on purpose" in result.stderr for result in results.values()) > 20
    for number, result in results.items():
        if result.returncode == whole.returncode:
            assert len(result.stdout.splitlines()) == len(whole.stdout.splitlines()), (number, result.stderr)
        else:
            assert result.returncode in (1, 2) and re.search("memory|thread", result.stderr), (number, result)


def test_running_out_of_memory_is_not_damage_to_a_recording(failing_allocator):
    def attempt(number):
        env = dict(LD_PRELOAD=failing_allocator, FAIL_ALLOCATION=number)
        return run("--replay", "-", "-f", "csv", input=tape.text(tape.header(), *tape.steady(2)), env=env, status=None)

    whole = attempt(0)
    total = int(re.search(r"allocations: (\d+)", whole.stderr).group(1))
    results = [attempt(number) for number in range(1, total, total // 40)]
    assert sum(result.returncode == 1 for result in results) > 20
    for result in results:
        if result.returncode == 0:
            assert result.stdout == whole.stdout
        else:
            assert result.returncode == 1 and "out of memory" in result.stderr, result.stderr


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_a_closed_pipe_ends_it_quietly(form):
    with running("-f", form, "-d", "0.05", "-g", "l1d", rig="ivybridge --workload server") as process:
        process.stdout.readline()
        process.stdout.close()
        wait_until(lambda: process.poll() is not None)
        assert (process.returncode, process.stderr.read()) == (0, "")


@pytest.mark.parametrize("arguments", ["--demo -d 0.05 -f csv", "--demo -d 0.05 -f json -o /dev/full", "--help",
                                       "--demo -d 0.05 -b -o /dev/null --record /dev/full", "--doctor"])
def test_a_full_disk_is_an_error(arguments):
    with open("/dev/full", "w") as disk:
        assert "No space left on device" in run(*arguments.split(), stdout=disk, status=1).stderr
