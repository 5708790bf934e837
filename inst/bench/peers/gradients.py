"""Times the likelihood of gradients.R in JAX.

    python3 gradients.py FILE COLUMNS RUNS

FILE holds doubles: the parameters, the counts, and the design matrix by columns. For the value, the
value with the gradient, and the Hessian, it prints the median time and the sum of squares of the result.
"""

import statistics
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

jax.config.update("jax_enable_x64", True)


def nll(par: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    eta, size = x @ par[:-1], jnp.exp(par[-1])
    log_total = jnp.log(size + jnp.exp(eta))
    choices = gammaln(y + size) - gammaln(size) - gammaln(y + 1)
    return -jnp.sum(choices + size * (par[-1] - log_total) + y * (eta - log_total))


def main() -> None:
    file, cols, runs = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    values = np.fromfile(file)
    columns = values[cols + 1 :].reshape(cols + 1, -1)
    arguments = [jnp.asarray(part) for part in (values[: cols + 1], columns[1:].T, columns[0])]
    tasks = {"value": nll, "gradient": jax.value_and_grad(nll), "hessian": jax.hessian(nll)}
    print("name,ms,check")
    for name, task in tasks.items():
        compiled, times = jax.jit(task), []
        for _ in range(2 * runs):
            start = time.perf_counter()
            result = jax.block_until_ready(compiled(*arguments))
            times.append(1000 * (time.perf_counter() - start))
        check = float(jnp.sum(jax.tree.leaves(result)[-1] ** 2))
        print(f"{name},{statistics.median(times[runs:])},{check!r}")


if __name__ == "__main__":
    main()
