"""Aligns wing outlines, removes the effect of size and tells species apart by principal shapes."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "species": inputs["species"] - 1}


def normalise(xp: Any, x: Any, y: Any) -> tuple[Any, Any]:
    x, y = x - x.mean(1)[:, None], y - y.mean(1)[:, None]
    size = xp.sqrt((x * x + y * y).sum(1))
    x, y = x / size[:, None], y / size[:, None]
    return (x, y, xp.stack([x[0], y[0]], 1)), size


def align(xp: Any, state: Any) -> Any:
    x, y, target = state
    on_x, on_y = x @ target, y @ target
    turn = xp.arctan2(on_x[:, 1] - on_y[:, 0], on_x[:, 0] + on_y[:, 1])[:, None]
    cos, sin = xp.cos(turn), xp.sin(turn)
    x, y = x * cos - y * sin, x * sin + y * cos
    target = xp.stack([x.mean(0), y.mean(0)], 1)
    return x, y, target / xp.sqrt((target * target).sum())


def analyse(xp: Any, state: Any, size: Any, species: Any, labels: Any, kept: int, cast: Any) -> Arrays:
    x, y, target = state
    n = x.shape[0]
    shape, pole = xp.concatenate([x, y], 1), target.T.reshape(-1)
    tangent = shape - (shape @ pole)[:, None] * pole
    tangent = tangent - tangent.mean(0)
    log_size = xp.log(size)
    log_size = log_size - log_size.mean()
    allometry = log_size @ tangent / (log_size * log_size).sum()
    residual = tangent - log_size[:, None] * allometry
    values, vectors = xp.linalg.eigh(residual.T @ residual / (n - 1))
    scores = residual @ vectors[:, -kept:]
    member = cast(species[:, None] == labels, x)
    centres = member.T @ scores / member.sum(0)[:, None]
    spread = scores - centres[species]
    weights = xp.linalg.solve(spread.T @ spread / (n - labels.shape[0]), centres.T)
    gram = centres @ weights
    own = xp.diagonal(gram)
    guess = (scores @ weights - own / 2).argmax(1)
    return {
        "consensus": target, "allometry": allometry, "variances": xp.flip(values[-kept:], (0,)),
        "separation": own[:, None] + own - 2 * gram,
        "confusion": (cast(labels[:, None] == guess, x) @ member).reshape(-1),
    }


def convert(values: Any, like: Any) -> Any:
    return values.astype(like.dtype)


def cupy_job() -> Job:
    import cupy as cp

    def job(x: Arrays) -> Arrays:
        state, size = normalise(cp, x["x"], x["y"])
        for _ in range(x["rounds"]):
            state = align(cp, state)
        return analyse(cp, state, size, x["species"], cp.arange(x["groups"]), x["kept"], convert)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    begin, step, finish = compile(normalise), compile(align), compile(analyse)

    def cast(values: Any, like: Any) -> Any:
        return values.to(like.dtype)

    def job(x: Arrays) -> Arrays:
        state, size = begin(torch, x["x"], x["y"])
        for _ in range(x["rounds"]):
            state = step(torch, state)
        labels = torch.arange(x["groups"], device=size.device)
        return finish(torch, state, size, x["species"], labels, x["kept"], cast)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def whole(x: Any, y: Any, species: Any, groups: int, rounds: int, kept: int) -> Arrays:
        state, size = normalise(jnp, x, y)
        state = jax.lax.fori_loop(0, rounds, lambda _, now: align(jnp, now), state)
        return analyse(jnp, state, size, species, jnp.arange(groups), kept, convert)

    run = jax.jit(whole, static_argnums=(3, 4, 5))
    return lambda x: run(x["x"], x["y"], x["species"], x["groups"], x["rounds"], x["kept"])
