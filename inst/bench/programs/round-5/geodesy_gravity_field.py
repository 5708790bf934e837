"""Spherical harmonic estimate of the gravity field by weighted least squares with a prior."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]


def tables(max_degree: int) -> tuple[Arrays, Arrays]:
    """Gives the recurrence factors by degree and order, and the layout of the coefficients."""
    factors = np.zeros((3, max_degree, max_degree + 1, 1))
    for n in range(1, max_degree + 1):
        m = np.arange(n)
        up = np.sqrt((4 * n**2 - 1) / (n**2 - m**2))
        factors[0, n - 1, :n, 0] = up
        factors[1, n - 1, :n, 0] = up * np.sqrt(((n - 1) ** 2 - m**2) / abs(4 * (n - 1) ** 2 - 1))
        factors[2, n - 1, n, 0] = np.sqrt((2 * n + 1) / (2 * n) * (1 + (n == 1)))
    orders = np.arange(max_degree + 1)
    degree = np.repeat(orders, 2 * orders + 1)
    signed = np.arange(len(degree)) - degree * (degree + 1)
    wave = np.where(signed < 0, max_degree + 1 - signed, signed)
    reals = factors, orders[:, None], orders[:, None] == degree, (degree + 1) ** 4
    return reals, (degree, abs(signed), wave)


def raise_degree(xp: Any, current: Any, before: Any, factors: Arrays, position: Arrays) -> Any:
    """Gives the next degree's Legendre functions, attenuated to the satellite's height."""
    up, down, sectoral = factors
    sine, cosine, shrink = position
    shifted = xp.roll(current, 1, 0)
    return shrink * (up * sine * current - down * shrink * before + sectoral * cosine * shifted)


def begin(xp: Any, inputs: Values, orders: Any) -> tuple[Any, Arrays]:
    shrink = 1 / inputs["radius"]
    first = (orders == 0) * (shrink / inputs["noise_sd"])
    return first, (xp.sin(inputs["lat"]), xp.cos(inputs["lat"]), shrink)


def all_degrees(xp: Any, step: Any, inputs: Values, factors: Any, orders: Any) -> Any:
    first, position = begin(xp, inputs, orders)
    rows = [xp.zeros_like(first), first]
    for row in zip(*factors):
        rows.append(step(xp, rows[-1], rows[-2], row, position))
    return xp.stack(rows[1:])


def basis(xp: Any, legendre: Any, lon: Any, orders: Any, layout: Arrays) -> Any:
    degree, order, wave = layout
    return legendre[degree, order] * xp.vstack([xp.cos(orders * lon), xp.sin(orders * lon)])[wave]


def estimate(xp: Any, invert: Any, design: Any, inputs: Values, member: Any, kaula: Any) -> Values:
    response = inputs["observed"] / inputs["noise_sd"]
    precision = kaula / inputs["prior_scale"] ** 2
    covariance = invert(design @ design.T + xp.diag(precision))
    coefficients = covariance @ (design @ response)
    variance = covariance.diagonal()
    effective = (1 - precision * variance).sum()
    misfit = ((response - coefficients @ design) ** 2).sum()
    return {
        "signal_by_degree": xp.sqrt(member @ coefficients**2),
        "error_by_degree": xp.sqrt(member @ variance),
        "effective_parameters": effective,
        "variance_factor": misfit / (len(response) - effective),
    }


def cupy_job() -> Job:
    import cupy as cp
    from cupyx.scipy.linalg import solve_triangular

    def invert(normal: Any) -> Any:
        identity = cp.eye(len(normal), dtype=normal.dtype)
        root = solve_triangular(cp.linalg.cholesky(normal), identity, lower=True)
        return root.T @ root

    def job(inputs: Values) -> Values:
        lon = inputs["lon"]
        reals, layout = tables(int(inputs["max_degree"]))
        factors, orders, member, kaula = (cp.asarray(x, lon.dtype) for x in reals)
        legendre = all_degrees(cp, raise_degree, inputs, factors, orders)
        design = basis(cp, legendre, lon, orders, tuple(cp.asarray(x) for x in layout))
        return estimate(cp, invert, design, inputs, member, kaula)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    step, assemble = compile(raise_degree), compile(basis)

    def invert(normal: Any) -> Any:
        return torch.cholesky_inverse(torch.linalg.cholesky_ex(normal).L)

    def job(inputs: Values) -> Values:
        lon = inputs["lon"]
        reals, layout = tables(int(inputs["max_degree"]))
        factors, orders, member, kaula = (lon.new_tensor(x) for x in reals)
        layout = tuple(torch.as_tensor(x, device=lon.device) for x in layout)
        legendre = all_degrees(torch, step, inputs, factors, orders)
        design = assemble(torch, legendre, lon, orders, layout)
        return estimate(torch, invert, design, inputs, member, kaula)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp
    from jax.scipy.linalg import cho_factor, cho_solve

    def invert(normal: Any) -> Any:
        return cho_solve(cho_factor(normal), jnp.eye(len(normal), dtype=normal.dtype))

    @partial(jax.jit, static_argnums=1)
    def run(inputs: Values, max_degree: int) -> Values:
        lon = inputs["lon"]
        reals, layout = tables(max_degree)
        factors, orders, member, kaula = (jnp.asarray(x, lon.dtype) for x in reals)
        first, position = begin(jnp, inputs, orders)

        def step(state: Arrays, row: Arrays) -> tuple[Arrays, Any]:
            new = raise_degree(jnp, *state, row, position)
            return (new, state[0]), new

        _, rest = jax.lax.scan(step, (first, jnp.zeros_like(first)), tuple(factors))
        design = basis(jnp, jnp.concatenate([first[None], rest]), lon, orders, layout)
        return estimate(jnp, invert, design, inputs, member, kaula)

    return lambda inputs: run(inputs, int(inputs["max_degree"]))
