"""Recordings made from doc/recordings.md and not by the program, so that every value in them is known exactly.

The machine has two CPUs on one L3. Its one group counts cycles, instructions, L3 accesses and L3 misses.
"""

import json

SECOND = 10**9
START_MS = 1_700_000_000_000  # 2023-11-14T22:13:20Z
EVENTS = ["cycles", "instructions", "accesses", "misses"]


def plan(events=EVENTS, origin="measured"):
    return dict(mux="kernel", mode="user+kernel", origin=origin, subject="", wanted=["ipc", "l3_miss_pct"],
                kinds=[dict(groups=[dict(events=list(events))], refusals=[])])


def machine():
    kind = dict(vendor="GenuineIntel", family=6, model=1, stepping=0, l1d_bytes=32768, l2_bytes=0, l3_bytes=1 << 20)
    return dict(model="Paper CPU", kinds=[kind],
                cpus=[dict(id=cpu, kind=0, core=cpu, l3=0, node=0, socket=0) for cpu in (0, 1)])


def header(origin="measured", columns=(), **quantities):
    """Each of `quantities` is a dict that adds to the profile, or replaces one of its own."""
    formulas = dict(cycles="cycles", instructions="instructions", l3_access="accesses", l3_miss="misses",
                    l3_hit="accesses - misses")
    quantities = {name: dict(formula=formula) for name, formula in formulas.items()} | quantities
    profile = dict(name="paper", counters=4, counters_no_smt=4, shared_counters=4, columns=list(columns),
                   events=[dict(name=name, domain="core", type="raw", code=hex(code), counters=15, counters_no_smt=15)
                           for code, name in enumerate(EVENTS)],
                   quantities=[dict(name=name, **words) for name, words in quantities.items()])
    return dict(misstop_recording=1, selection=dict(groups=["l3"], columns=[], by="cpu", tick_ns=SECOND),
                machine=machine(), profiles=[profile], plan=plan(origin=origin))


def cpu(number, accesses, misses, seconds=1, coverage=1.0):
    """A CPU that is half busy at an IPC of 2. The counts are those of the whole tick, before multiplexing."""
    window = seconds * SECOND
    counts = [round(count * coverage) for count in (seconds * 10**6, seconds * 2 * 10**6, accesses, misses)]
    return dict(cpu=number, times=[window // 2, 0, window], groups=[[round(window * coverage), window, *counts]])


def offline(number):
    return dict(cpu=number, status="offline", times=[0, 0, 0], groups=[None])


def task(tid, name, misses, pid=None, cgroup="/"):
    row = cpu(0, 2 * misses, misses)
    del row["cpu"]
    return dict(tid=tid, pid=tid if pid is None else pid, on=0, follows_tasks=True, thread=name, process=name,
                cgroup=cgroup, **row)


def frame(second, *rows, seconds=1, **more):
    return dict(time_ms=START_MS + 1000 * second, duration_ns=seconds * SECOND, tick_ns=SECOND, **more, rows=list(rows))


def task_frame(second, *tasks, **more):
    return frame(second, cpu(0, 10**6, 10**5), cpu(1, 0, 0), *tasks, attributed=True, **more)


def steady(count):
    return [frame(second, cpu(0, 4000, 1000), cpu(1, 6000, 3000)) for second in range(1, count + 1)]


def text(*lines):
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def save(path, *lines):
    path.write_text(text(*lines))
    return path


def ticks_in(path):
    return path.read_text().count('"time_ms"')
