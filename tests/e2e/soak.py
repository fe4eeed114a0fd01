"""Ten minutes on the screen at 50 ms ticks, with constant toggling: `make soak`. SOAK_SECONDS changes the length."""

import itertools
import os
import random
import re
import statistics
import time
from pathlib import Path

from support import Screen

SECONDS = float(os.environ.get("SOAK_SECONDS", 600))
KEYS = "1 2 3 4 5 6 7 8 1 2 3 4 o m s I Tab g i b Down Enter Escape".split()
PARTS = 10


def usage(pid):
    resident_kib = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()).group(1)
    return int(resident_kib), len(os.listdir(f"/proc/{pid}/fd"))


def toggle_for(screen, keys, seconds):
    """Returns the usage after each burst of keys."""
    samples, deadline = [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        screen.keys(next(keys), next(keys))
        time.sleep(random.uniform(0, 0.15))
        assert screen.status() is None, screen.text()
        samples.append(usage(screen.pid))
    return samples


def test_memory_and_descriptors_stay_flat():
    # The same keys over and over: the history's size depends on the groups that were on, so every part needs the
    # same mix of them to be comparable.
    keys = itertools.cycle(random.Random(1).sample(KEYS * 3, 3 * len(KEYS)))
    memory, descriptors = [], []
    with Screen("-d", "50ms", rig="skylakex --sockets 1", size=(140, 40)) as screen:
        screen.wait_for("L1D")
        print("\nseconds   keys  median KiB  most descriptors")
        for part in range(PARTS):
            resident, open_files = zip(*toggle_for(screen, keys, SECONDS / PARTS))
            memory.append(statistics.median(resident))
            descriptors.append(max(open_files))
            print(f"{SECONDS * (part + 1) / PARTS:7.0f} {2 * len(resident):6} {memory[-1]:11.0f} {descriptors[-1]:17}")
        screen.keys("Escape", "q", "q")
        assert screen.wait_exit() == 0
    # The history fills during the first half. What is open depends on the groups that are on, hence the margin.
    assert memory[-1] <= 1.05 * max(memory[:PARTS // 2])
    assert max(descriptors[PARTS // 2:]) <= 1.1 * max(descriptors[:PARTS // 2])
