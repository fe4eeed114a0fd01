"""A process that does what a test tells it to. Each line of its input is Python, and is answered with the number of
page faults that the kernel has accounted to it and to the children that it has waited for."""

import mmap
import os
import resource
import subprocess
import sys
import threading
import time

PAGES = 100


def fault(count):
    with mmap.mmap(-1, PAGES * mmap.PAGESIZE, mmap.MAP_PRIVATE) as memory:
        for _ in range(count // PAGES):
            memory[::mmap.PAGESIZE] = bytes(PAGES)
            memory.madvise(mmap.MADV_DONTNEED)


def in_threads(count, work):
    for _ in range(count):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()


def in_children(count, work):
    for _ in range(count):
        if not (child := os.fork()):
            work()
            os._exit(0)
        os.waitpid(child, 0)


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def sleepers(count, work=lambda: None):
    """Starts threads that stay. Setting the returned event makes each do the work and release `done`."""
    def sleeper():
        go.wait()
        work()
        done.release()
        threading.Event().wait()

    go = threading.Event()
    for _ in range(count):
        threading.Thread(target=sleeper, daemon=True).start()
    return go


def switch(count):
    """Makes about `count` context switches on one CPU."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as echo:
        for _ in range(count // 2):
            echo.stdin.write(b".")
            echo.stdout.read(1)


def rename(name):
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(name)


def enter(cgroup):
    with open(f"{cgroup}/cgroup.procs", "w") as members:
        members.write("0")


done = threading.Semaphore(0)

if __name__ == "__main__":
    threading.stack_size(256 << 10)
    for line in sys.stdin:
        exec(line)
        usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        print(sum(usage.ru_minflt + usage.ru_majflt for usage in usages), flush=True)
