"""Multiplication factor and power shape of a reactor core by two-group diffusion in three axes."""
from collections.abc import Callable
from typing import Any

Arrays = dict[str, Any]
Job = Callable[[Arrays], Arrays]


def arrange(inputs: Arrays) -> Arrays:
    return {**inputs, "material": inputs["material"] - 1}


def neighbours(xp: Any, a: Any) -> list[Any]:
    return [xp.roll(a, shift, axis) for axis in range(3) for shift in (-1, 1)]


def couple(xp: Any, diffusion: Any, removal: Any, width: Any) -> tuple[list[Any], Any]:
    links = [d * diffusion / (d + diffusion) * (2 / width**2) for d in neighbours(xp, diffusion)]
    return links, sum(links, removal)


def prepare(xp: Any, x: Arrays) -> tuple[Arrays, Any]:
    field = [x["constants"][:, j][x["material"]] for j in range(7)]
    left = 1 - x["burnup"]
    core = {
        "fast": couple(xp, field[0], field[2] + field[4], x["width"]),
        "slow": couple(xp, field[1], field[3], x["width"]),
        "scatter": field[4], "yield_fast": field[5] * left, "yield_slow": field[6] * left,
    }
    fast = xp.ones_like(left)
    fission = core["yield_fast"] + core["yield_slow"] / 4
    total = fission.sum()
    return core, (fast, fast / 4, fission, total, xp.ones_like(total))


def relax(xp: Any, group: Any, flux: Any, source: Any, sweeps: int) -> Any:
    links, diagonal = group
    for _ in range(sweeps):
        inflow = source
        for link, beside in zip(links, neighbours(xp, flux)):
            inflow = inflow + link * beside
        flux = inflow / diagonal
    return flux


def generation(xp: Any, core: Arrays, state: Any, sweeps: int) -> Any:
    fast, slow, fission, before, k = state
    fast = relax(xp, core["fast"], fast, fission / k, sweeps)
    slow = relax(xp, core["slow"], slow, core["scatter"] * fast, sweeps)
    born = core["yield_fast"] * fast + core["yield_slow"] * slow
    total = born.sum()
    return fast, slow, born, total, k * total / before


def report(material: Any, state: Any, history: Any) -> Arrays:
    # The reflector has no fission, so the total is that of the fuel.
    power = state[2] * ((material < 3).sum() / state[3])
    return {"k": history, "peaking": power.max(), "radial": power.mean(2)}


def iterate(xp: Any, x: Arrays, begin: Callable[..., Any], step: Callable[..., Any]) -> Arrays:
    core, state = begin(xp, x)
    history = []
    for _ in range(x["outer"]):
        state = step(xp, core, state, x["inner"])
        history.append(state[4])
    return report(x["material"], state, xp.stack(history))


def cupy_job() -> Job:
    import cupy as cp

    return lambda x: iterate(cp, x, prepare, generation)


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    begin, step = compile(prepare), compile(generation)
    return lambda x: iterate(torch, x, begin, step)


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    def whole(x: Arrays, outer: int, inner: int) -> Arrays:
        core, start = prepare(jnp, x)

        def step(state: Any, _: None) -> tuple[Any, Any]:
            state = generation(jnp, core, state, inner)
            return state, state[4]

        return report(x["material"], *jax.lax.scan(step, start, length=outer))

    run = jax.jit(whole, static_argnums=(1, 2))
    return lambda x: run(x, x["outer"], x["inner"])
