"""Turbulent dissipation from the Thorpe scales of overturns in ocean density profiles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]

PROBS = [0.05, 0.25, 0.5, 0.75, 0.95]


def arrange(inputs: Values) -> Values:
    """Stores one cast in each row."""
    return inputs | {k: np.ascontiguousarray(inputs[k].T) for k in ("temperature", "salinity")}


def density_anomaly(temperature: Any, salinity: Any) -> Any:
    thermal = temperature * (0.0735 + temperature * (0.00469 - 3.5e-5 * temperature))
    return 28.14 - thermal + (0.802 - 0.002 * temperature) * (salinity - 35)


def assess(xp: Any, samples: Any, squares: Any, contrast: Any, spacing: float) -> Arrays:
    """Gives each overturn's dissipation, and the count, size and scale of the resolved ones."""
    thorpe = spacing * xp.sqrt(squares / samples.clip(1, None))
    buoyancy2 = 9.81 / 1027 * contrast / (spacing * (samples - 1).clip(1, None))
    resolved = (samples >= 5) & (contrast > 0.002)
    rate = xp.where(resolved, 0.64 * thorpe**2 * buoyancy2**1.5, 0)
    count = resolved.sum(dtype=rate.dtype)
    return rate, count, (samples * resolved).sum(), (thorpe * resolved).sum()


def summarise(
    xp: Any, dissipation: Any, totals: list[Any], spacing: float, layers: int, probs: Any
) -> Values:
    count, samples, thorpe = totals
    casts, levels = dissipation.shape
    return {
        "overturns_per_cast": count / casts,
        "overturning_share": samples / (casts * levels),
        "mean_thorpe_scale": thorpe / count,
        "microwatts_per_kg": 1e6 * dissipation.mean(0).reshape(layers, -1).mean(1),
        "watts_per_m2": xp.quantile(1027 * spacing * dissipation.sum(1), probs),
    }


def cupy_job() -> Job:
    import cupy as cp

    def job(inputs: Values) -> Values:
        spacing = inputs["spacing"]
        sigma = density_anomaly(inputs["temperature"], inputs["salinity"])
        origin = cp.argsort(sigma, axis=1, kind="stable")
        stable = cp.take_along_axis(sigma, origin, 1).ravel()
        shift = (origin - cp.arange(sigma.shape[1])).ravel()
        ends = shift.cumsum() == 0
        last = cp.flatnonzero(ends)
        samples = cp.diff(last, prepend=-1)
        squares = cp.diff((shift * shift).cumsum()[last], prepend=0).astype(sigma.dtype)
        contrast = stable[last] - stable[last - samples + 1]
        rate, *totals = assess(cp, samples.astype(sigma.dtype), squares, contrast, spacing)
        dissipation = rate[ends.cumsum() - ends].reshape(sigma.shape)
        return summarise(cp, dissipation, totals, spacing, int(inputs["layers"]), cp.asarray(PROBS))

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    density = compile(density_anomaly)

    @compile
    def rates(samples: Any, squares: Any, contrast: Any, spacing: float) -> Arrays:
        dtype = contrast.dtype
        return assess(torch, samples.to(dtype), squares.to(dtype), contrast, spacing)

    def job(inputs: Values) -> Values:
        spacing = inputs["spacing"]
        sigma = density(inputs["temperature"], inputs["salinity"])
        stable, origin = sigma.sort(dim=1, stable=True)
        stable = stable.ravel()
        shift = (origin - torch.arange(sigma.shape[1], device=sigma.device)).ravel()
        ends = shift.cumsum(0) == 0
        last = ends.nonzero()[:, 0]
        samples = last.diff(prepend=last.new_full((1,), -1))
        squares = (shift * shift).cumsum(0)[last].diff(prepend=last.new_zeros(1))
        rate, *totals = rates(samples, squares, stable[last] - stable[last - samples + 1], spacing)
        dissipation = rate.repeat_interleave(samples, output_size=len(stable)).view_as(sigma)
        probs = sigma.new_tensor(PROBS)
        return summarise(torch, dissipation, totals, spacing, int(inputs["layers"]), probs)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @partial(jax.jit, static_argnums=1)
    def run(inputs: Values, layers: int) -> Values:
        spacing = inputs["spacing"]
        sigma = density_anomaly(inputs["temperature"], inputs["salinity"])
        level = jax.lax.broadcasted_iota(jnp.int32, sigma.shape, 1)
        stable, origin = jax.lax.sort_key_val(sigma, level)
        stable, shift = stable.ravel(), (origin - level).ravel()
        ends = shift.cumsum() == 0
        overturn = ends.cumsum(dtype=jnp.int32) - ends
        groups = {"segment_ids": overturn, "num_segments": sigma.size, "indices_are_sorted": True}
        samples = jax.ops.segment_sum(jnp.ones_like(stable), **groups)
        squares = jax.ops.segment_sum(shift.astype(sigma.dtype) ** 2, **groups)
        edges = jnp.where(ends, stable, 0) - jnp.where(jnp.roll(ends, 1), stable, 0)
        contrast = jax.ops.segment_sum(edges, **groups)
        rate, *totals = assess(jnp, samples, squares, contrast, spacing)
        dissipation = rate[overturn].reshape(sigma.shape)
        return summarise(jnp, dissipation, totals, spacing, layers, jnp.asarray(PROBS, sigma.dtype))

    return lambda inputs: run(inputs, int(inputs["layers"]))
