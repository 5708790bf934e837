"""Calibrates radiocarbon dates and sums their probabilities by region, one vote per site phase."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "phase": inputs["phase"] - 1, "region": inputs["region"] - 1}


def analyse(xp: Any, x: Arrays, weight: Any, labels: Any) -> Arrays:
    years = x["years"]
    inverse = 1 / xp.sqrt((x["error"] ** 2)[:, None] + x["curve_sd"] ** 2)
    z = (x["age"][:, None] - x["curve"]) * inverse
    prob = xp.exp(-0.5 * z * z) * inverse
    prob = prob / prob.sum(1)[:, None]
    member = (labels[:, None] == x["region"]) * weight
    summed = member @ prob
    corrected = summed.sum(0) * (years + 2176.4) ** 1.3925
    cdf = xp.cumsum(prob, 1)
    low, middle, high = (years[(cdf < p).sum(1)] for p in (0.025, 0.5, 0.975))
    votes = summed.sum(1)
    return {
        "summed": summed,
        "corrected": corrected / corrected.sum(),
        "mean_median": member @ middle / votes,
        "mean_width": member @ (high - low) / votes,
    }


def cupy_job() -> Job:
    import cupy as cp

    def job(x: Arrays) -> Arrays:
        count = cp.bincount(x["phase"], minlength=x["phases"]).astype(x["age"].dtype)
        return analyse(cp, x, 1 / count[x["phase"]], cp.arange(x["regions"]))

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def job(x: Arrays) -> Arrays:
        age = x["age"]
        count = age.new_zeros(x["phases"]).index_add(0, x["phase"], torch.ones_like(age))
        return analyse(torch, x, 1 / count[x["phase"]], torch.arange(x["regions"], device=age.device))

    return compile(job)


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def whole(x: Arrays, phases: int, regions: int) -> Arrays:
        count = jnp.bincount(x["phase"], length=phases).astype(x["age"].dtype)
        return analyse(jnp, x, 1 / count[x["phase"]], jnp.arange(regions))

    run = jax.jit(whole, static_argnums=(1, 2))
    return lambda x: run(x, x["phases"], x["regions"])
