"""Recovers bidders' values from first-price bids and traces revenue against the reserve price."""
import math
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]
Helper = Callable[..., Any]
POINTS = 512


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "auction": inputs["auction"] - 1}


def estimate(
    xp: Any, x: Arrays, arange: Helper, cast: Helper, total: Helper, order: Helper, solve: Helper
) -> tuple[Arrays, Any]:
    auction, n = x["auction"], x["bid"].shape[0]
    group = x["bidders"][auction] - 2
    traits = x["traits"][auction]
    member = group[:, None] == arange(7)
    design = xp.concatenate([traits, cast(member, traits)], 1)
    beta = solve(design.T @ design, design.T @ xp.log(x["bid"]))
    bid = x["bid"] * xp.exp(-(traits @ beta[:4]))
    by_bid = order(group, bid)
    bid, group = bid[by_bid], group[by_bid]
    size = member.sum(0)
    place = cast(arange(n) + 1 - (xp.cumsum(size, 0) - size)[group], bid)

    low = bid.min()
    step = (bid.max() - low) / (POINTS - 1)
    position = (bid - low) / step
    left = xp.clip(xp.floor(position), 0, POINTS - 2)
    part = position - left
    cell = cast(left, group) + POINTS * group
    mass = total(cell, 1 - part, 7 * POINTS) + total(cell + 1, part, 7 * POINTS)
    width = 1.06 * n**-0.2 * xp.sqrt(((bid - bid.mean()) ** 2).sum() / (n - 1))
    grid = cast(arange(POINTS), bid) * (step / width)
    kernel = xp.exp(-0.5 * (grid[:, None] - grid) ** 2) / (width * math.sqrt(2 * math.pi))
    smooth = (mass.reshape(7, POINTS) @ kernel).reshape(-1)
    # The class size cancels between the distribution and the density.
    value = bid + place / (cast(group + 1, bid) * ((1 - part) * smooth[cell] + part * smooth[cell + 1]))

    ranked = value[order(auction[by_bid], value)]
    last = xp.cumsum(x["bidders"], 0) - 1
    reserve = x["reserves"][:, None]
    revenue = ((ranked[last] >= reserve) * xp.maximum(ranked[last - 1], reserve)).mean(1)
    shading = ((arange(7)[:, None] == group) * (1 - bid / value)).sum(1) / cast(size, bid)
    return {"beta": beta, "shading": shading, "revenue": revenue}, value


def cupy_job() -> Job:
    import cupy as cp

    def order(major: Any, minor: Any) -> Any:
        first = cp.argsort(minor)
        return first[cp.argsort(major.astype(cp.int32)[first], kind="stable")]

    def total(cell: Any, values: Any, size: int) -> Any:
        return cp.bincount(cell, values, size).astype(values.dtype, copy=False)

    def job(x: Arrays) -> Arrays:
        out, value = estimate(
            cp, x, cp.arange, lambda v, to: v.astype(to.dtype), total, order, cp.linalg.solve
        )
        return {**out, "quantiles": cp.quantile(value, x["probs"])}

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def order(major: Any, minor: Any) -> Any:
        first = torch.argsort(minor)
        return first[torch.argsort(major.int()[first], stable=True)]

    def total(cell: Any, values: Any, size: int) -> Any:
        return values.new_zeros(size).index_add(0, cell, values)

    @compile
    def core(x: Arrays) -> tuple[Arrays, Any]:
        return estimate(
            torch, x, lambda n: torch.arange(n, device=x["bid"].device), lambda v, to: v.to(to.dtype),
            total, order, lambda a, b: torch.linalg.solve_ex(a, b)[0],
        )

    def job(x: Arrays) -> Arrays:
        out, value = core(x)
        return {**out, "quantiles": torch.quantile(value, x["probs"])}

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def order(major: Any, minor: Any) -> Any:
        first = jnp.argsort(minor)
        return first[jnp.argsort(major.astype(jnp.int32)[first], stable=True)]

    def job(x: Arrays) -> Arrays:
        out, value = estimate(
            jnp, x, jnp.arange, lambda v, to: v.astype(to.dtype),
            lambda cell, values, size: jax.ops.segment_sum(values, cell, size), order, jnp.linalg.solve,
        )
        return {**out, "quantiles": jnp.quantile(value, x["probs"])}

    return jax.jit(job)
