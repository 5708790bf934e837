"""Bootstrap of a von Bertalanffy growth curve, with all replicates fitted at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]

START = [[4.5, 0.25, -0.5]]
PROBS = [0.025, 0.975]


def arrange(inputs: Values) -> Values:
    """Stores one resample in each row, with zero-based indices."""
    return inputs | {"resamples": np.ascontiguousarray(inputs["resamples"].T) - 1}


def normal_equations(xp: Any, theta: Any, age: Any, log_length: Any) -> tuple[Any, Any]:
    elapsed = age - theta[:, 2:]
    remaining = xp.exp(-theta[:, 1:2] * elapsed)
    residual = log_length - theta[:, :1] - xp.log1p(-remaining)
    odds = remaining / (1 - remaining)
    u, v = elapsed * odds, -theta[:, 1:2] * odds
    su, sv, suv = u.sum(1), v.sum(1), (u * v).sum(1)
    count = xp.full_like(su, age.shape[1])
    gram = xp.stack([count, su, sv, su, (u * u).sum(1), suv, sv, suv, (v * v).sum(1)], 1)
    score = xp.stack([residual.sum(1), (u * residual).sum(1), (v * residual).sum(1)], 1)
    return gram.reshape(-1, 3, 3), score[..., None]


def life_history(xp: Any, theta: Any) -> Any:
    asymptote, rate = xp.exp(theta[:, 0]), theta[:, 1]
    mortality = 4.118 * rate**0.73 * asymptote**-0.33
    capture = 3 * asymptote / (3 + mortality / rate)
    return xp.stack([asymptote, rate, theta[:, 2], mortality, capture], 1)


def bootstrap(xp: Any, fit: Any, inputs: Values, start: Any, probs: Any) -> Values:
    age, log_length, chosen = inputs["age"], xp.log(inputs["length_cm"]), inputs["resamples"]
    iterations = inputs["iterations"]
    theta = fit(start, age[None], log_length[None], iterations)
    refitted = fit(xp.tile(theta, (len(chosen), 1)), age[chosen], log_length[chosen], iterations)
    estimate, draws = life_history(xp, theta), life_history(xp, refitted)
    relative = draws / estimate
    squares = ((relative - relative.mean(0)) ** 2).sum(0)
    return {
        "estimate": estimate[0],
        "relative_error": xp.sqrt(squares / (len(chosen) - 1)),
        "relative_interval": xp.quantile(relative, probs, 0),
        "correlation": xp.corrcoef(draws.T),
    }


def cupy_job() -> Job:
    import cupy as cp

    def fit(theta: Any, age: Any, log_length: Any, iterations: int) -> Any:
        for _ in range(int(iterations)):
            theta = theta + cp.linalg.solve(*normal_equations(cp, theta, age, log_length))[..., 0]
        return theta

    def job(inputs: Values) -> Values:
        start = cp.asarray(START, inputs["age"].dtype)
        return bootstrap(cp, fit, inputs, start, cp.asarray(PROBS))

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def equations(theta: Any, age: Any, log_length: Any) -> tuple[Any, Any]:
        return normal_equations(torch, theta, age, log_length)

    def fit(theta: Any, age: Any, log_length: Any, iterations: int) -> Any:
        for _ in range(int(iterations)):
            theta = theta + torch.linalg.solve_ex(*equations(theta, age, log_length))[0][..., 0]
        return theta

    def job(inputs: Values) -> Values:
        age = inputs["age"]
        return bootstrap(torch, fit, inputs, age.new_tensor(START), age.new_tensor(PROBS))

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def fit(theta: Any, age: Any, log_length: Any, iterations: int) -> Any:
        def step(_: Any, theta: Any) -> Any:
            return theta + jnp.linalg.solve(*normal_equations(jnp, theta, age, log_length))[..., 0]

        return jax.lax.fori_loop(0, iterations, step, theta)

    @partial(jax.jit, static_argnums=1)
    def run(inputs: Values, iterations: int) -> Values:
        start, probs = (jnp.asarray(x, inputs["age"].dtype) for x in (START, PROBS))
        return bootstrap(jnp, fit, inputs | {"iterations": iterations}, start, probs)

    return lambda inputs: run(inputs, int(inputs["iterations"]))
