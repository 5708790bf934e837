"""Traces rays through many imperfect copies of a triplet lens and gives blur after refocusing."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def trace(xp: Any, lens: Arrays) -> tuple[Any, Any]:
    """The axes are field angle, lens and ray."""
    angle = lens["angles"][:, None, None]
    x, y = lens["pupil_x"], lens["pupil_y"] - 11.5 * xp.tan(angle)
    z, dx, dy, dz, before = 0.0, 0.0, xp.sin(angle), xp.cos(angle), 1.0
    for s in range(lens["curvature"].shape[1]):
        bend, index = lens["curvature"][:, s, None], lens["index"][:, s, None]
        shift_x, shift_y = lens["shift_x"][:, s, None], lens["shift_y"][:, s, None]
        u, v = x - shift_x, y - shift_y
        f = bend * (u * u + v * v + z * z) - 2 * z
        g = dz - bend * (u * dx + v * dy + z * dz)
        square = g * g - bend * f
        incidence = xp.sqrt(square)
        path = f / (g + incidence)
        x, y, z = x + path * dx, y + path * dy, z + path * dz
        ratio = before / index
        kick = xp.sqrt(1 - ratio * ratio * (1 - square)) - ratio * incidence
        turn = kick * bend
        dx = ratio * dx - turn * (x - shift_x)
        dy = ratio * dy - turn * (y - shift_y)
        dz = ratio * dz + kick - turn * z
        z, before = z - lens["thickness"][:, s, None], index
    u, v = dx / dz, dy / dz
    x, y, u, v = (a - a.mean(2)[:, :, None] for a in (x - z * u, y - z * v, u, v))
    spot, cross, slope = (x * x + y * y).mean(2), (x * u + y * v).mean(2), (u * u + v * v).mean(2)
    focus = -cross.sum(0) / slope.sum(0)
    return 1000 * xp.sqrt(spot + 2 * focus * cross + focus * focus * slope), focus


def report(xp: Any, probs: Any, blur: Any, focus: Any) -> Arrays:
    travel = xp.sqrt(((focus - focus.mean()) ** 2).sum() / (focus.shape[0] - 1))
    return {
        "blur": xp.quantile(blur, probs, 1), "mean_blur": blur.mean(1), "focus": focus[:20], "travel": travel,
    }


def cupy_job() -> Job:
    import cupy as cp

    return lambda x: report(cp, x["probs"], *trace(cp, x))


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    run = compile(trace)
    return lambda x: report(torch, x["probs"], *run(torch, x))


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    return jax.jit(lambda x: report(jnp, x["probs"], *trace(jnp, x)))
