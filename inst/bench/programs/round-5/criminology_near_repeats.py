"""EM fit of a self-exciting point process to the times and places of burglaries."""

from collections.abc import Callable
from functools import partial
from math import pi
from typing import Any

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]

START = [0.5, 1 / 20, 0.4**2]


def pairs(xp: Any, inputs: Values) -> Arrays:
    day, east, north = inputs["day"], inputs["east"], inputs["north"]
    delay = (day[:, None] - day).clip(0, None)
    distance2 = (east[:, None] - east) ** 2 + (north[:, None] - north) ** 2
    width2 = 2 * inputs["bandwidth"] ** 2
    return delay, distance2, xp.exp(-distance2 / width2) / (pi * width2)


def triggering(xp: Any, theta: Any, delay: Any, distance2: Any) -> Any:
    offspring, decay, spread2 = theta[0], theta[1], theta[2]
    kernel = xp.exp(-decay * delay - distance2 / (2 * spread2))
    return xp.where(delay > 0, offspring * decay / (2 * pi * spread2) * kernel, 0)


def update(xp: Any, theta: Any, spontaneous: Any, tables: Arrays, inputs: Values) -> Arrays:
    """Gives the new parameters and background shares, the intensity and the log likelihood."""
    delay, distance2, smoother = tables
    background = smoother @ spontaneous / inputs["period"] + 1e-6
    trigger = triggering(xp, theta, delay, distance2)
    excited = trigger.sum(1)
    intensity = background + excited
    exposure = -xp.expm1(-theta[1] * (inputs["period"] - inputs["day"])).sum()
    log_lik = xp.log(intensity).sum() - spontaneous.sum() - theta[0] * exposure
    repeats = (excited / intensity).sum()
    decay = repeats / ((trigger * delay).sum(1) / intensity).sum()
    spread2 = ((trigger * distance2).sum(1) / intensity).sum() / (2 * repeats)
    theta = xp.stack([repeats / exposure, decay, spread2])
    return theta, background / intensity, intensity, log_lik


def summarise(xp: Any, state: Arrays, tables: Arrays, log_lik: Any) -> Values:
    previous, theta, spontaneous, intensity = state
    return {
        "offspring": theta[0],
        "mean_delay": 1 / theta[1],
        "spread_km": xp.sqrt(theta[2]),
        "repeat_share": 1 - spontaneous.mean(),
        "most_offspring": ((1 / intensity) @ triggering(xp, previous, *tables[:2])).max(),
        "log_lik": log_lik,
    }


def fit(xp: Any, step: Any, theta: Any, tables: Arrays, inputs: Values) -> Values:
    spontaneous = xp.full_like(inputs["day"], 0.5)
    trace = []
    for _ in range(int(inputs["iterations"])):
        previous = theta
        theta, spontaneous, intensity, log_lik = step(theta, spontaneous, tables, inputs)
        trace.append(log_lik)
    return summarise(xp, (previous, theta, spontaneous, intensity), tables, xp.stack(trace))


def cupy_job() -> Job:
    import cupy as cp

    def job(inputs: Values) -> Values:
        tables = pairs(cp, inputs)
        cp.fill_diagonal(tables[2], 0)
        return fit(cp, partial(update, cp), cp.asarray(START, inputs["day"].dtype), tables, inputs)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def step(theta: Any, spontaneous: Any, tables: Arrays, inputs: Values) -> Arrays:
        return update(torch, theta, spontaneous, tables, inputs)

    def job(inputs: Values) -> Values:
        tables = pairs(torch, inputs)
        tables[2].fill_diagonal_(0)
        return fit(torch, step, inputs["day"].new_tensor(START), tables, inputs)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @partial(jax.jit, static_argnums=1)
    def run(inputs: Values, iterations: int) -> Values:
        day = inputs["day"]
        delay, distance2, smoother = pairs(jnp, inputs)
        tables = delay, distance2, jnp.where(jnp.eye(len(day), dtype=bool), 0, smoother)

        def step(state: Arrays, _: None) -> tuple[Arrays, Any]:
            *new, log_lik = update(jnp, state[1], state[2], tables, inputs)
            return (state[1], *new), log_lik

        theta = jnp.asarray(START, day.dtype)
        start = theta, theta, jnp.full_like(day, 0.5), jnp.ones_like(day)
        state, log_lik = jax.lax.scan(step, start, length=iterations)
        return summarise(jnp, state, tables, log_lik)

    return lambda inputs: run(inputs, int(inputs["iterations"]))
