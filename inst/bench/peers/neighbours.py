"""The work of neighbours.R in PyTorch, a chunk of queries at a time.

    python3 neighbours.py FILE_OF_POINTS COLS K
"""

import sys
import time

import numpy as np
import torch

COLS, K = map(int, sys.argv[2:])
CHUNK_PAIRS = 1 << 30


def neighbours(x: torch.Tensor, queries: torch.Tensor) -> list[torch.Tensor]:
    """Distances and indices, without each query's nearest point, which is itself."""
    chunks = queries.split(max(1, CHUNK_PAIRS // len(x)))
    found = [torch.cdist(chunk, x).topk(K + 1, largest=False) for chunk in chunks]
    return [torch.cat(parts)[:, 1:] for parts in zip(*found)]


def main() -> None:
    points = torch.from_numpy(np.fromfile(sys.argv[1]).reshape(-1, COLS)).cuda()
    for name, x in [("double", points), ("float", points.float())]:
        neighbours(x, x[: 2 * CHUNK_PAIRS // len(x)])
        torch.cuda.synchronize()
        start = time.perf_counter()
        distance, index = neighbours(x, x)
        torch.cuda.synchronize()
        ms = 1000 * (time.perf_counter() - start)
        checks = float(distance.double().sum()), float(index.double().mean()) + 1
        print(f"PyTorch {name:6} {ms:8.1f} ms; checks {checks[0]:.10g} {checks[1]:.10g}")


main()
