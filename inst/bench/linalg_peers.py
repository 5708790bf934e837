"""Time the shared workloads of linalg.R in CuPy and PyTorch; print milliseconds as CSV."""

import sys

import cupy as cp
import torch
from bandwidth_cupy import median_ms


def main(n: int, runs: list[int]) -> None:
    a, b = cp.random.random((n, n)), cp.random.random(n)
    s = a @ a.T + n * cp.eye(n)
    torch_a, torch_b, torch_s = (torch.as_tensor(x, device="cuda") for x in (a, b, s))
    print("cupy,torch")
    pairs = (
        (lambda: a @ a, lambda: torch_a @ torch_a),
        (lambda: cp.linalg.cholesky(s), lambda: torch.linalg.cholesky(torch_s)),
        (lambda: cp.linalg.solve(s, b), lambda: torch.linalg.solve(torch_s, torch_b)),
    )
    for pair, count in zip(pairs, runs, strict=True):
        print(",".join(str(median_ms(work, count)) for work in pair))


if __name__ == "__main__":
    main(int(sys.argv[1]), [int(count) for count in sys.argv[2:]])
