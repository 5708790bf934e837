"""Shallow-ice evolution of mountain ice caps with an adaptive time step."""

from collections.abc import Callable
from typing import Any

Values = dict[str, Any]
Job = Callable[[Values], Values]

SOFTNESS = 2 * 1e-16 * (910 * 9.81) ** 3 / 5


def advance(xp: Any, ice: Any, year: Any, inputs: Values) -> tuple[Any, Any]:
    """Gives the interior thickness and the year after one step."""
    dx = inputs["spacing"]
    surface = inputs["bed"] + ice
    slope_x = (surface[1:] - surface[:-1]) / dx
    slope_y = (surface[:, 1:] - surface[:, :-1]) / dx
    steepness = ((slope_x[:, 1:] + slope_x[:, :-1]) ** 2 + (slope_y[1:] + slope_y[:-1]) ** 2) / 4
    corner = (ice[1:, 1:] + ice[:-1, 1:] + ice[1:, :-1] + ice[:-1, :-1]) / 4
    diffusivity = SOFTNESS * corner**5 * steepness
    dt = xp.minimum(dx**2 / (8 * diffusivity.max()), (inputs["years"] - year).clip(None, 0.25))
    flux_x = (diffusivity[:, 1:] + diffusivity[:, :-1]) / 2 * slope_x[:, 1:-1]
    flux_y = (diffusivity[1:] + diffusivity[:-1]) / 2 * slope_y[1:-1]
    inflow = (flux_x[1:] - flux_x[:-1] + flux_y[:, 1:] - flux_y[:, :-1]) / dx
    snowline = inputs["snowline"] + inputs["snowline_rise"] * year
    balance = (0.007 * (surface[1:-1, 1:-1] - snowline)).clip(None, 1.2)
    return (ice[1:-1, 1:-1] + dt * (inflow + balance)).clip(0, None), year + dt


def summarise(ice: Any, inputs: Values) -> Values:
    cell = inputs["spacing"] ** 2
    return {
        "volume_km3": ice.sum() * (cell / 1e9),
        "area_km2": (ice > 10).sum(dtype=ice.dtype) * (cell / 1e6),
        "thickest": ice.max(),
        "thinning_by_row": (inputs["thickness"] - ice).mean(1),
    }


def cupy_job() -> Job:
    import cupy as cp

    def job(inputs: Values) -> Values:
        ice = inputs["thickness"].copy()
        year = cp.zeros((), ice.dtype)
        while float(year) < inputs["years"] - 1e-4:
            ice[1:-1, 1:-1], year = advance(cp, ice, year, inputs)
        return summarise(ice, inputs)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def step(ice: Any, year: Any, inputs: Values) -> tuple[Any, Any]:
        return advance(torch, ice, year, inputs)

    def job(inputs: Values) -> Values:
        ice = inputs["thickness"].clone()
        year = ice.new_zeros(())
        while year.item() < inputs["years"] - 1e-4:
            ice[1:-1, 1:-1], year = step(ice, year, inputs)
        return summarise(ice, inputs)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @jax.jit
    def job(inputs: Values) -> Values:
        def step(state: tuple[Any, Any]) -> tuple[Any, Any]:
            ice, year = state
            interior, year = advance(jnp, ice, year, inputs)
            return ice.at[1:-1, 1:-1].set(interior), year

        start = inputs["thickness"], jnp.zeros((), inputs["thickness"].dtype)
        ice, _ = jax.lax.while_loop(lambda state: state[1] < inputs["years"] - 1e-4, step, start)
        return summarise(ice, inputs)

    return job
