"""Unmixes flow cytometry events, fits a batch self-organising map and compares two groups on it."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "donor": inputs["donor"] - 1}


def prepare(xp: Any, raw: Any, unmix: Any) -> Any:
    """Standard scores, with a last column of ones."""
    cells = xp.arcsinh(raw @ (unmix / 150))
    cells = cells - cells.mean(0)
    cells = cells / xp.sqrt((cells * cells).sum(0) / (cells.shape[0] - 1))
    return xp.concatenate([cells, xp.ones_like(cells[:, :1])], 1)


def nearest(xp: Any, cells: Any, codes: Any) -> Any:
    return (cells @ xp.concatenate([codes, -0.5 * (codes * codes).sum(1)[:, None]], 1).T).argmax(1)


def epoch(xp: Any, total: Callable[..., Any], cells: Any, codes: Any, apart: Any, radius: Any) -> Any:
    sums = total(nearest(xp, cells, codes), cells, codes.shape[0])
    pulled = xp.exp(-(apart * apart) / (2 * radius * radius)) @ sums
    return pulled[:, :-1] / pulled[:, -1:]


def report(xp: Any, total: Callable[..., Any], cells: Any, codes: Any, donor: Any, donors: int) -> Arrays:
    node = nearest(xp, cells, codes)
    counts = total(node * donors + donor, cells[:, -1], codes.shape[0] * donors).reshape(-1, donors)
    share = counts / counts.sum(0)
    return {
        "codes": codes,
        "error": xp.sqrt(((cells[:, :-1] - codes[node]) ** 2).sum(1)).mean(),
        "controls": share[:, :donors // 2].mean(1),
        "cases": share[:, donors // 2:].mean(1),
    }


def cupy_job() -> Job:
    import cupy as cp

    def total(index: Any, values: Any, size: int) -> Any:
        sums = cp.zeros((size, *values.shape[1:]), values.dtype)
        cp.add.at(sums, index, values)
        return sums

    def job(x: Arrays) -> Arrays:
        cells, codes = prepare(cp, x["raw"], cp.linalg.inv(x["spill"])), x["start"]
        for radius in x["radii"]:
            codes = epoch(cp, total, cells, codes, x["apart"], radius)
        return report(cp, total, cells, codes, x["donor"], x["donors"])

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def total(index: Any, values: Any, size: int) -> Any:
        return values.new_zeros((size, *values.shape[1:])).index_add(0, index, values)

    begin, step, finish = compile(prepare), compile(epoch), compile(report)

    def job(x: Arrays) -> Arrays:
        cells, codes = begin(torch, x["raw"], torch.linalg.inv_ex(x["spill"])[0]), x["start"]
        for radius in x["radii"]:
            codes = step(torch, total, cells, codes, x["apart"], radius)
        return finish(torch, total, cells, codes, x["donor"], x["donors"])

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def total(index: Any, values: Any, size: int) -> Any:
        return jax.ops.segment_sum(values, index, size)

    def whole(x: Arrays, donors: int) -> Arrays:
        cells = prepare(jnp, x["raw"], jnp.linalg.inv(x["spill"]))

        def step(codes: Any, radius: Any) -> tuple[Any, None]:
            return epoch(jnp, total, cells, codes, x["apart"], radius), None

        codes, _ = jax.lax.scan(step, x["start"], x["radii"])
        return report(jnp, total, cells, codes, x["donor"], donors)

    run = jax.jit(whole, static_argnums=1)
    return lambda x: run(x, x["donors"])
