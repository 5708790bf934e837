"""Greedy siting of depots to shorten the demand-weighted distance to customers."""

from collections.abc import Callable
from functools import partial
from math import inf, pi
from typing import Any

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]


def great_circle(xp: Any, inputs: Values) -> Any:
    """Gives kilometres, with a row for each site and a column for each customer."""
    lat, lon = (inputs[name] * (pi / 180) for name in ("lat", "lon"))
    site_lat, site_lon = (inputs[name][:, None] * (pi / 180) for name in ("site_lat", "site_lon"))
    across = xp.cos(site_lat) * xp.cos(lat) * xp.sin((lon - site_lon) / 2) ** 2
    return 2 * 6371 * xp.arcsin(xp.sqrt(xp.sin((lat - site_lat) / 2) ** 2 + across))


def open_depot(xp: Any, km: Any, cost: Any, nearest: Any, served_by: Any, depot: Any) -> Arrays:
    distance = km[cost.argmin().reshape(1)][0]
    return xp.minimum(distance, nearest), xp.where(distance < nearest, depot, served_by), cost.min()


def summarise(xp: Any, inputs: Values, share: Any, nearest: Any, mean_km: Any) -> Values:
    return {
        "mean_km": mean_km,
        "covered": xp.where(nearest <= inputs["radii_km"][:, None], share, 0).sum(1),
        "longest_km": nearest.max(),
    }


def cupy_job() -> Job:
    import cupy as cp

    def job(inputs: Values) -> Values:
        depots = int(inputs["depots"])
        km = great_circle(cp, inputs)
        share = inputs["demand"] / inputs["demand"].sum()
        nearest, served_by = cp.full_like(share, inf), cp.zeros(len(share), cp.int64)
        mean_km = cp.empty(depots, share.dtype)
        for depot in range(depots):
            cost = cp.minimum(km, nearest) @ share
            nearest, served_by, mean_km[depot] = open_depot(cp, km, cost, nearest, served_by, depot)
        loads = cp.sort(cp.bincount(served_by, share, depots))[::-1]
        return summarise(cp, inputs, share, nearest, mean_km) | {"depot_loads": loads}

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def distances(inputs: Values) -> Any:
        return great_circle(torch, inputs)

    @compile
    def step(km: Any, share: Any, nearest: Any, served_by: Any, depot: Any) -> Arrays:
        cost = (torch.minimum(km, nearest) * share).sum(1)
        return open_depot(torch, km, cost, nearest, served_by, depot)

    def job(inputs: Values) -> Values:
        depots = int(inputs["depots"])
        km = distances(inputs)
        share = inputs["demand"] / inputs["demand"].sum()
        nearest = torch.full_like(share, inf)
        served_by = torch.zeros_like(share, dtype=torch.int64)
        mean_km = []
        for depot in torch.arange(depots, device=km.device):
            nearest, served_by, cost = step(km, share, nearest, served_by, depot)
            mean_km.append(cost)
        loads = served_by.bincount(share, depots).sort(descending=True).values
        results = summarise(torch, inputs, share, nearest, torch.stack(mean_km))
        return results | {"depot_loads": loads}

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @partial(jax.jit, static_argnums=1)
    def run(inputs: Values, depots: int) -> Values:
        km = great_circle(jnp, inputs)
        share = inputs["demand"] / inputs["demand"].sum()

        def step(state: Arrays, depot: Any) -> tuple[Arrays, Any]:
            cost = (jnp.minimum(km, state[0]) * share).sum(1)
            nearest, served_by, best = open_depot(jnp, km, cost, *state, depot)
            return (nearest, served_by), best

        start = jnp.full_like(share, inf), jnp.zeros(len(share), int)
        (nearest, served_by), mean_km = jax.lax.scan(step, start, jnp.arange(depots))
        loads = jnp.sort(jnp.bincount(served_by, share, length=depots), descending=True)
        return summarise(jnp, inputs, share, nearest, mean_km) | {"depot_loads": loads}

    return lambda inputs: run(inputs, int(inputs["depots"]))
