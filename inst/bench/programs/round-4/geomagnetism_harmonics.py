"""Robust fit of Gauss coefficients to satellite readings of the radial magnetic field."""
import math
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def raise_degree(xp: Any, older: Any, legendre: Any, z: Any, s: Any, m: Any, level: int) -> Any:
    back = xp.concatenate([older, xp.zeros_like(older[:1])], 0) * xp.sqrt((level - 1) ** 2 - m * m)
    lower = ((2 * level - 1) * z * legendre - back) / xp.sqrt(level**2 - m * m)
    return xp.concatenate([lower, math.sqrt(1 - 0.5 / level) * s * legendre[-1:]], 0)


def radial_design(xp: Any, x: Arrays, orders: Any) -> Any:
    """One row for each coefficient."""
    z, s, ratio = xp.cos(x["colatitude"]), xp.sin(x["colatitude"]), 6371.2 / x["radius"]
    angle = orders[:, None] * x["longitude"]
    cosines, sines = xp.cos(angle), xp.sin(angle)
    older, legendre, blocks = xp.ones_like(z)[None], xp.stack([z, s]), []
    for level in range(1, orders.shape[0]):
        if level > 1:
            older, legendre = legendre, raise_degree(xp, older, legendre, z, s, orders[:level, None], level)
        scaled = (level + 1) * ratio ** (level + 2) * legendre
        blocks += [scaled * cosines[:level + 1], scaled[1:] * sines[1:level + 1]]
    return xp.concatenate(blocks, 0)


def refit(xp: Any, invert: Any, sort: Any, design: Any, field: Any, state: Any) -> tuple[Any, Any]:
    gauss, residual, weight = state
    weighted = design * weight
    covariance = invert(weighted @ design.T)
    gauss = gauss + covariance @ (weighted @ residual)
    residual = field - gauss @ design
    distance, n = abs(residual), field.shape[0]
    ranked = sort(distance)
    sigma = 1.4826 / 2 * (ranked[(n - 1) // 2] + ranked[n // 2])
    return (gauss, residual, xp.clip(1.5 * sigma / distance, None, 1)), (sigma, xp.diagonal(covariance))


def start(xp: Any, design: Any, field: Any) -> Any:
    return xp.zeros_like(design[:, 0]), field, xp.ones_like(field)


def report(xp: Any, degree: Any, orders: Any, state: Any, sigma: Any, variance: Any) -> Arrays:
    gauss, _, weight = state
    power = ((orders[1:, None] == degree) * gauss**2).sum(1) * (orders[1:] + 1)
    return {
        "gauss": gauss, "error": sigma * xp.sqrt(variance), "sigma": sigma, "weight": weight.mean(),
        "log_power": xp.log(power),
    }


def cupy_job() -> Job:
    import cupy as cp
    from cupyx.scipy.linalg import solve_triangular

    def invert(a: Any) -> Any:
        half = solve_triangular(cp.linalg.cholesky(a), cp.eye(a.shape[0], dtype=a.dtype), lower=True)
        return half.T @ half

    def job(x: Arrays) -> Arrays:
        orders = cp.arange(x["top"] + 1, dtype=x["field"].dtype)
        design = radial_design(cp, x, orders)
        state = start(cp, design, x["field"])
        for _ in range(x["rounds"]):
            state, spread = refit(cp, invert, cp.sort, design, x["field"], state)
        return report(cp, x["degree"], orders, state, *spread)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def invert(a: Any) -> Any:
        eye = torch.eye(a.shape[0], dtype=a.dtype, device=a.device)
        half = torch.linalg.solve_triangular(torch.linalg.cholesky_ex(a)[0], eye, upper=False)
        return half.T @ half

    @compile
    def step(design: Any, field: Any, state: Any) -> tuple[Any, Any]:
        return refit(torch, invert, lambda v: torch.sort(v)[0], design, field, state)

    def job(x: Arrays) -> Arrays:
        orders = torch.arange(x["top"] + 1, dtype=x["field"].dtype, device=x["field"].device)
        # The recursion changes shape at every degree, so it would be slow to compile.
        design = radial_design(torch, x, orders)
        state = start(torch, design, x["field"])
        for _ in range(x["rounds"]):
            state, spread = step(design, x["field"], state)
        return report(torch, x["degree"], orders, state, *spread)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp
    from jax.scipy.linalg import cho_factor, cho_solve

    def invert(a: Any) -> Any:
        return cho_solve(cho_factor(a), jnp.eye(a.shape[0], dtype=a.dtype))

    def whole(x: Arrays, top: int, rounds: int) -> Arrays:
        orders = jnp.arange(top + 1, dtype=x["field"].dtype)
        design = radial_design(jnp, x, orders)

        def step(state: Any, _: None) -> tuple[Any, Any]:
            return refit(jnp, invert, jnp.sort, design, x["field"], state)

        # The residuals are thousands of times smaller than the field.
        with jax.default_matmul_precision("highest"):
            state, (sigma, variance) = jax.lax.scan(step, start(jnp, design, x["field"]), length=rounds)
        return report(jnp, x["degree"], orders, state, sigma[-1], variance[-1])

    run = jax.jit(whole, static_argnums=(1, 2))
    return lambda x: run(x, x["top"], x["rounds"])
