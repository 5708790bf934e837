"""A winter week of heat pump demand in a housing stock, each home a network of three heat stores."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "routine": inputs["routine"] - 1, "feeder": inputs["feeder"] - 1}


def start(xp: Any, x: Arrays, feeders: int) -> Any:
    air = x["comfort"] - 1
    return air, air - 2, air + 12, xp.zeros_like(air), xp.zeros_like(air), xp.zeros_like(air[:feeders])


def advance(xp: Any, sigmoid: Any, total: Any, x: Arrays, state: Any, now: Any) -> tuple[Any, Any]:
    air, wall, water, energy, cold, peak = state
    outside, sun, routines = now
    dt, loss, awake = x["dt"], x["loss"], routines[x["routine"]]
    target = x["comfort"] - 3 * (1 - awake)
    heat = x["rating"] * sigmoid(2 * (target - air))
    power = heat * xp.clip(water + (5 - outside), 15, None) / (0.45 * (water + 278))
    emitted = 0.45 * loss * xp.clip(water - air, 0, None) ** 1.3
    stored = 6 * loss * (air - wall)
    gains = x["window"] * sun + 0.15 + 0.3 * awake
    water = water + dt / 0.6 * (heat - emitted)
    air = air + dt / 1.8 * (emitted + gains - stored - 0.4 * loss * (air - outside))
    wall = wall + dt * (stored - 0.65 * loss * (wall - outside)) / x["mass"]
    cold = cold + dt * awake * xp.clip(target - 1 - air, 0, None)
    load = total(xp.zeros_like(peak), x["feeder"], power)
    return (air, wall, water, energy + dt * power, cold, xp.maximum(peak, load)), load.sum()


def report(xp: Any, x: Arrays, state: Any, demand: Any) -> Arrays:
    energy, cold, peak = state[3:]
    return {
        "demand": demand, "feeder_peak": peak, "energy": xp.quantile(energy, x["probs"]),
        "degree_hours": cold.mean(), "diversity": peak.sum() / demand.max(),
    }


def simulate(xp: Any, x: Arrays, step: Callable[..., Any]) -> Arrays:
    state, demand = start(xp, x, x["feeders"]), []
    for now in zip(x["outside"], x["sun"], x["awake"]):
        state, load = step(x, state, now)
        demand.append(load)
    return report(xp, x, state, xp.stack(demand))


def cupy_job() -> Job:
    import cupy as cp
    from cupyx.scipy.special import expit

    def total(sums: Any, index: Any, values: Any) -> Any:
        cp.add.at(sums, index, values)
        return sums

    return lambda x: simulate(cp, x, lambda *args: advance(cp, expit, total, *args))


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def total(sums: Any, index: Any, values: Any) -> Any:
        return sums.index_add_(0, index, values)

    @compile
    def step(x: Arrays, state: Any, now: Any) -> tuple[Any, Any]:
        return advance(torch, torch.sigmoid, total, x, state, now)

    return lambda x: simulate(torch, x, step)


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def total(sums: Any, index: Any, values: Any) -> Any:
        return sums.at[index].add(values)

    def whole(x: Arrays, feeders: int) -> Arrays:
        def step(state: Any, now: Any) -> tuple[Any, Any]:
            return advance(jnp, jax.nn.sigmoid, total, x, state, now)

        week = (x["outside"], x["sun"], x["awake"])
        return report(jnp, x, *jax.lax.scan(step, start(jnp, x, feeders), week))

    run = jax.jit(whole, static_argnums=1)
    return lambda x: run(x, x["feeders"])
