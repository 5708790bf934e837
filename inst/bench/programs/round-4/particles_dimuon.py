"""Mass spectrum and forward-backward asymmetry of muon pairs under varied momentum calibrations."""
import math
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    rows = ("pt", "eta", "phi", "isolation", "charge", "calibration")
    return {**inputs, **{name: inputs[name].T.copy() for name in rows}}


def select(x: Arrays) -> Any:
    good = (abs(x["eta"]) < 2.4) & (x["isolation"] < 0.15)
    return good[0] & good[1] & (x["charge"][0] + x["charge"][1] == 0)


def analyse(xp: Any, x: Arrays, offset: Any, whole: Callable[..., Any], total: Callable[..., Any]) -> Arrays:
    eta, phi, count = x["eta"], x["phi"], x["calibration"].shape[0]
    sector = xp.clip(whole((eta + 2.4) / 0.4), 0, 11)
    sector = sector + 12 * xp.clip(whole((phi + math.pi) * (8 / math.pi)), 0, 15)
    cos_gap, gap = xp.cos(phi[0] - phi[1]), eta[0] - eta[1]
    lean = xp.sinh(xp.where(x["charge"][0] < 0, gap, -gap))
    one, two = (x["pt"][i] * x["calibration"][:, sector[i]] for i in (0, 1))
    pair = 2 * one * two
    square = pair * (xp.cosh(gap) - cos_gap)
    mass = xp.sqrt(square)
    pz = one * xp.sinh(eta[0]) + two * xp.sinh(eta[1])
    rapidity = abs(xp.arctanh(pz / (one * xp.cosh(eta[0]) + two * xp.cosh(eta[1]))))
    cosine = xp.sign(pz) * pair * lean / (mass * xp.sqrt(square + one * one + two * two + pair * cos_gap))
    shape = 1 + cosine * cosine
    weight = x["weight"] * ((xp.minimum(one, two) > 20) & (mass >= 60) & (mass < 120))
    cell = xp.clip(whole((mass - 60) / 2), 0, 29) + 30 * xp.clip(whole(rapidity * 2), 0, 3)
    cell = (cell + offset[:, None]).reshape(-1)
    odd = weight * cosine / (shape * shape)
    events, top, bottom = (
        total(cell, term.reshape(-1), 120 * count).reshape(count, 4, 30)
        for term in (weight, odd, odd * cosine / shape)
    )
    spectrum = events.reshape(count, 120).T
    asymmetry = 0.375 * (top.sum(2) / bottom.sum(2)).T
    return {"spectrum": spectrum, "yield": spectrum.sum(0), "asymmetry": asymmetry}


def cupy_job() -> Job:
    import cupy as cp

    def job(x: Arrays) -> Arrays:
        keep = cp.flatnonzero(select(x))
        kept = {name: x[name].take(keep, axis=-1) for name in ("pt", "eta", "phi", "charge", "weight")}
        offset = 120 * cp.arange(x["calibration"].shape[0], dtype=cp.int32)
        return analyse(cp, {**x, **kept}, offset, lambda v: v.astype(cp.int32), cp.bincount)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def total(cell: Any, values: Any, size: int) -> Any:
        return values.new_zeros(size).index_add(0, cell, values)

    def job(x: Arrays) -> Arrays:
        offset = 120 * torch.arange(x["calibration"].shape[0], device=x["pt"].device)
        return analyse(torch, {**x, "weight": x["weight"] * select(x)}, offset, lambda v: v.long(), total)

    return compile(job)


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def job(x: Arrays) -> Arrays:
        offset = 120 * jnp.arange(x["calibration"].shape[0], dtype=jnp.int32)
        return analyse(
            jnp, {**x, "weight": x["weight"] * select(x)}, offset, lambda v: v.astype(jnp.int32),
            lambda cell, values, size: jax.ops.segment_sum(values, cell, size),
        )

    return jax.jit(job)
