"""Daily growth of rain-fed wheat for every season, sowing date and cultivar at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]

WEATHER = ("temperature", "radiation", "rain")


def arrange(inputs: Values) -> Values:
    """Stores the weather with one row for each day."""
    return inputs | {name: np.ascontiguousarray(inputs[name].T) for name in WEATHER}


def grow(xp: Any, expit: Any, state: Arrays, today: Arrays, capacity: Any) -> Arrays:
    """Advances one day; the state has a row for each plan and a column for each season."""
    water, stage, biomass, damage = state
    temperature, radiation, rain, pace = today
    stage = stage + temperature.clip(0, None) * pace
    cover = 0.95 * expit(22 * (stage - 0.28)) * (5 * (1 - stage)).clip(0, 1)
    demand = 0.0055 * radiation * (temperature + 17.8).clip(0, None)
    supply = (water / (0.5 * capacity)).clip(None, 1)
    water = xp.minimum(water + rain - demand * supply * (0.25 + 0.85 * cover), capacity)
    biomass = biomass + 0.0125 * radiation * cover * supply
    stress = xp.where(temperature > 22, temperature - 22, (6 - temperature).clip(0, None))
    return water, stage, biomass, damage + stress * xp.exp(-(((stage - 0.6) / 0.08) ** 2))


def prepare(xp: Any, inputs: Values, days: Any) -> tuple[Arrays, Arrays]:
    """Gives the first state and the daily series, with each plan's development per degree."""
    sown = days[:, None, None] >= inputs["sowing_days"]
    pace = (sown / inputs["maturities"][:, None]).reshape(len(days), -1, 1)
    water = xp.tile(0.7 * inputs["capacity"], (pace.shape[1], 1))
    state = (water, *(xp.zeros_like(water) for _ in range(3)))
    return state, (*(inputs[name] for name in WEATHER), pace)


def summarise(xp: Any, state: Arrays, capacity: Any, bincount: Any) -> Values:
    harvest = 0.48 * state[2] * xp.exp(-0.02 * state[3])
    mean = harvest.mean(1)
    soil = capacity - capacity.mean()
    return {
        "mean_yield": mean,
        "poor_year_yield": xp.quantile(harvest, 0.1, 1),
        "share_best": bincount(harvest.argmax(0), len(harvest)) / len(capacity),
        "gain_from_soil": (harvest - mean[:, None]) @ soil / (soil @ soil),
    }


def cupy_job() -> Job:
    import cupy as cp
    from cupyx.scipy.special import expit

    def job(inputs: Values) -> Values:
        capacity = inputs["capacity"]
        state, series = prepare(cp, inputs, cp.arange(1, len(inputs["rain"]) + 1))
        for today in zip(*series):
            state = grow(cp, expit, state, today, capacity)
        return summarise(cp, state, capacity, lambda x, n: cp.bincount(x, minlength=n))

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def step(state: Arrays, today: Arrays, capacity: Any) -> Arrays:
        return grow(torch, torch.sigmoid, state, today, capacity)

    def job(inputs: Values) -> Values:
        capacity = inputs["capacity"]
        days = torch.arange(1, len(inputs["rain"]) + 1, device=capacity.device)
        state, series = prepare(torch, inputs, days)
        for today in zip(*series):
            state = step(state, today, capacity)
        return summarise(torch, state, capacity, lambda x, n: x.bincount(minlength=n).to(capacity))

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @jax.jit
    def job(inputs: Values) -> Values:
        capacity = inputs["capacity"]

        def step(state: Arrays, today: Arrays) -> tuple[Arrays, None]:
            return grow(jnp, jax.nn.sigmoid, state, today, capacity), None

        state, series = prepare(jnp, inputs, jnp.arange(1, len(inputs["rain"]) + 1))
        state, _ = jax.lax.scan(step, state, series)
        return summarise(jnp, state, capacity, lambda x, n: jnp.bincount(x, length=n))

    return job
