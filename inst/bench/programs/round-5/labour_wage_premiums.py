"""Worker effects, firm premiums and an age profile of log wages, by backfitting."""

from collections.abc import Callable
from functools import partial
from typing import Any

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]


def arrange(inputs: Values) -> Values:
    return inputs | {name: inputs[name] - 1 for name in ("worker", "firm")}


def prepare(xp: Any, inputs: Values, years_seen: Any, firm_size: Any) -> Arrays:
    wage = inputs["log_wage"] - inputs["log_wage"].mean()
    decades = (inputs["age"] - 40) / 10
    design = xp.stack([decades - decades.mean(), decades**2 - (decades**2).mean()])
    projector = xp.linalg.inv(design @ design.T) @ design
    return wage, design, projector, inputs["worker"], inputs["firm"], years_seen, firm_size


def backfit(sums: Any, firm_effect: Any, slopes: Any, panel: Arrays) -> Arrays:
    wage, design, projector, worker, firm, years_seen, firm_size = panel
    net = wage - slopes[0] * design[0] - slopes[1] * design[1]
    worker_effect = sums(net - firm_effect[firm], worker, len(years_seen)) / years_seen
    ability = worker_effect[worker]
    firm_effect = sums(net - ability, firm, len(firm_size)) / firm_size
    return worker_effect, firm_effect, projector @ (wage - ability - firm_effect[firm])


def summarise(xp: Any, sums: Any, state: Arrays, panel: Arrays) -> Values:
    worker_effect, firm_effect, slopes = state
    wage, design, _, worker, firm, _, firm_size = panel
    ability, premium, career = worker_effect[worker], firm_effect[firm], slopes @ design
    components = xp.stack([ability, premium, career, wage - ability - premium - career])
    components = components - components.mean(1)[:, None]
    shares = components @ components.T / (wage @ wage)
    firms = len(firm_effect)
    decile = (10 * firm_effect.argsort().argsort() + 9) // firms
    size = sums(firm_size, decile, 10)
    return {
        "age_slopes": slopes,
        "variance_shares": shares,
        "sorting": shares[0, 1] / xp.sqrt(shares[0, 0] * shares[1, 1]),
        "wage_by_decile": sums(sums(wage, firm, firms), decile, 10) / size,
        "ability_by_decile": sums(sums(ability, firm, firms), decile, 10) / size,
    }


def cupy_job() -> Job:
    import cupy as cp

    def sums(x: Any, group: Any, size: int) -> Any:
        total = cp.zeros(size, x.dtype)
        cp.add.at(total, group, x)
        return total

    def job(inputs: Values) -> Values:
        dtype = inputs["age"].dtype
        sizes = [cp.bincount(inputs[name]).astype(dtype) for name in ("worker", "firm")]
        panel = prepare(cp, inputs, *sizes)
        state = None, cp.zeros_like(sizes[1]), cp.zeros(2, dtype)
        for _ in range(int(inputs["sweeps"])):
            state = backfit(sums, state[1], state[2], panel)
        return summarise(cp, sums, state, panel)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    def sums(x: Any, group: Any, size: int) -> Any:
        return x.new_zeros(size).index_add_(0, group, x)

    @compile
    def step(firm_effect: Any, slopes: Any, panel: Arrays) -> Arrays:
        return backfit(sums, firm_effect, slopes, panel)

    def job(inputs: Values) -> Values:
        age = inputs["age"]
        sizes = [inputs[name].bincount().to(age.dtype) for name in ("worker", "firm")]
        panel = prepare(torch, inputs, *sizes)
        state = None, torch.zeros_like(sizes[1]), age.new_zeros(2)
        for _ in range(int(inputs["sweeps"])):
            state = step(state[1], state[2], panel)
        return summarise(torch, sums, state, panel)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    sums = jax.ops.segment_sum

    @partial(jax.jit, static_argnums=(1, 2, 3))
    def run(inputs: Values, workers: int, firms: int, sweeps: int) -> Values:
        ones = jnp.ones_like(inputs["age"])
        sizes = sums(ones, inputs["worker"], workers), sums(ones, inputs["firm"], firms)
        panel = prepare(jnp, inputs, *sizes)
        start = tuple(jnp.zeros(size, ones.dtype) for size in (workers, firms, 2))
        state = jax.lax.fori_loop(0, sweeps, lambda _, s: backfit(sums, s[1], s[2], panel), start)
        return summarise(jnp, sums, state, panel)

    def job(inputs: Values) -> Values:
        workers, firms = (int(inputs[name].max()) + 1 for name in ("worker", "firm"))
        return run(inputs, workers, firms, int(inputs["sweeps"]))

    return job
