"""The work of svds.R in CuPy, on the same matrix.

    python3 svds.py ROWS COLS ENTRIES_IN_A_ROW K
"""

import sys
import time

import cupy as cp
from cupyx.scipy.sparse import csr_matrix
from cupyx.scipy.sparse.linalg import svds

ROWS, COLS, COUNT, K = map(int, sys.argv[1:])


def scrambled(x: cp.ndarray) -> cp.ndarray:
    for prime in (67108859, 67108837, 67108819):
        x = (x % prime) ** 2 % prime + x // 8191
    return (x % 65536 + 0.5) / 65536


def matrix(rows: int) -> csr_matrix:
    at = cp.arange(rows * COUNT, dtype=cp.int64)
    band = COLS // COUNT
    columns = at % COUNT * band + cp.floor(band * scrambled(2 * at + 10**6))
    bounds = cp.arange(rows + 1, dtype=cp.int32) * COUNT
    return csr_matrix((scrambled(2 * at + 10**6 + 1), columns.astype(cp.int32), bounds), (rows, COLS))


def main() -> None:
    x = matrix(ROWS)
    svds(x[:200, :100] + csr_matrix(cp.eye(200, 100)), k=2)
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    u, d, vt = svds(x, k=K)
    cp.cuda.Device().synchronize()
    seconds = time.perf_counter() - start
    errors = [x.T @ u - vt.T * d, x @ vt.T - u * d]
    residual = max(float((cp.linalg.norm(error, axis=0) / d).max()) for error in errors)
    print(f"CuPy   {seconds:7.3f} s; residual {residual:.1e}; sum of values {float(d.sum()):.15g}")


main()
