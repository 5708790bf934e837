"""Time a device-to-device copy and the workloads of bandwidth.R in CuPy; print milliseconds as CSV."""

import statistics
import sys
import time
from collections.abc import Callable

import cupy as cp


def median_ms(work: Callable[[], object], runs: int) -> float:
    times: list[float] = []
    for _ in range(2 * runs):
        start = time.perf_counter()
        work()
        cp.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[runs:])


def main(n: int, runs: int) -> None:
    x, y, z, target = (cp.random.random(n) for _ in range(4))
    workloads: dict[str, Callable[[], object]] = {
        "copy": lambda: target.data.copy_from_device_async(x.data, x.nbytes),
        "axpy": lambda: 2.5 * x + y,
        "chain": lambda: cp.sqrt(x * x + y * y) * cp.exp(-z) + 1,
        "sum": lambda: x.sum(),
        "sqdist": lambda: ((x - y) ** 2).sum(),
    }
    print(",".join(workloads))
    print(",".join(str(median_ms(work, runs)) for work in workloads.values()))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
