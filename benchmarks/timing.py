"""What the speed benchmarks share: a stopwatch, and the rows of their table."""

import time


def seconds(work, repeats=3):
    """The best of several runs, which leaves out warming up."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def row(work, peer, result, detail=""):
    print(f"| {work} | {peer} | {result} | {detail} |", flush=True)
