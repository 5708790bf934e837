"""Presses a rough surface into an elastic coating and finds load, contact area and gap by depth."""
import math
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]
NAMES = ("load", "area", "gap", "energy", "peak")


def response(xp: Any, index: Any, thickness: Any) -> Any:
    n = index.shape[0]
    k = xp.minimum(index, n - index) * (2 * math.pi / n)
    q = xp.clip(xp.sqrt(k[:, None] ** 2 + k[:n // 2 + 1] ** 2), 1e-6, None)
    return 2 * xp.tanh(q * thickness) / q


def filtered(xp: Any, field: Any, compliance: Any) -> Any:
    return xp.fft.irfft2(xp.fft.rfft2(field) * compliance, s=field.shape)


def advance(xp: Any, pressure: Any, ahead: Any, sag: Any, overlap: Any, rate: Any, push: Any) -> Any:
    updated = xp.clip(ahead - rate * (sag - overlap), 0, None)
    return updated, updated + push * (updated - pressure)


def measure(xp: Any, pressure: Any, sag: Any, overlap: Any) -> Any:
    gap, energy = xp.clip(sag - overlap, 0, None).mean(), (pressure * sag).mean() / 2
    return xp.stack([pressure.mean(), xp.sign(pressure).mean(), gap, energy, pressure.max()])


def results(curve: Any, pressure: Any) -> Arrays:
    return {**{name: curve[:, i] for i, name in enumerate(NAMES)}, "line_load": pressure.mean(1)}


def press(xp: Any, x: Arrays, index: Any, pushes: Any, step: Any, summary: Any) -> Arrays:
    compliance = response(xp, index, x["thickness"])
    rate, pressure, curve = 1 / compliance.max(), xp.zeros_like(x["height"]), []
    for depth in x["depths"]:
        overlap, ahead = x["height"] + depth, pressure
        for push in pushes:
            pressure, ahead = step(xp, pressure, ahead, filtered(xp, ahead, compliance), overlap, rate, push)
        curve.append(summary(xp, pressure, filtered(xp, pressure, compliance), overlap))
    return results(xp.stack(curve), pressure)


def cupy_job() -> Job:
    import cupy as cp

    def job(x: Arrays) -> Arrays:
        index = cp.arange(x["height"].shape[0], dtype=x["height"].dtype)
        return press(cp, x, index, [i / (i + 3) for i in range(x["steps"])], advance, measure)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    step, summary = compile(advance), compile(measure)

    def job(x: Arrays) -> Arrays:
        like = {"dtype": x["height"].dtype, "device": x["height"].device}
        index, i = torch.arange(x["height"].shape[0], **like), torch.arange(x["steps"], **like)
        return press(torch, x, index, (i / (i + 3)).unbind(), step, summary)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def whole(height: Any, depths: Any, thickness: Any, steps: int) -> Arrays:
        compliance = response(jnp, jnp.arange(height.shape[0], dtype=height.dtype), thickness)
        rate, i = 1 / compliance.max(), jnp.arange(steps, dtype=height.dtype)

        def settle(pressure: Any, depth: Any) -> tuple[Any, Any]:
            overlap = height + depth

            def step(state: Any, push: Any) -> tuple[Any, None]:
                return advance(jnp, *state, filtered(jnp, state[1], compliance), overlap, rate, push), None

            (pressure, _), _ = jax.lax.scan(step, (pressure, pressure), i / (i + 3))
            return pressure, measure(jnp, pressure, filtered(jnp, pressure, compliance), overlap)

        pressure, curve = jax.lax.scan(settle, jnp.zeros_like(height), depths)
        return results(curve, pressure)

    run = jax.jit(whole, static_argnums=3)
    return lambda x: run(x["height"], x["depths"], x["thickness"], x["steps"])
