"""Baum-Welch fit of a three-state hidden Markov model to the step lengths of animals."""

from collections.abc import Callable
from functools import partial
from math import pi
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]

START = ([2.0, 4.0, 7.0], [1.0, 1.0, 1.0], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])


def arrange(inputs: Values) -> Values:
    """Stores one hour in each row."""
    return inputs | {"metres": np.ascontiguousarray(inputs["metres"].T)}


def emissions(xp: Any, x: Any, centre: Any, spread: Any) -> Any:
    return xp.exp(-0.5 * ((x - centre) / spread) ** 2) / (spread * (2 * pi) ** 0.5)


def filter_step(predicted: Any, emission: Any, transition: Any) -> Arrays:
    joint = predicted * emission
    evidence = joint.sum(1)
    forward = joint / evidence[:, None]
    return (forward[:, :, None] * transition).sum(1), forward, evidence


def smooth_step(later: Any, forward: Any, predicted: Any, transition: Any) -> Any:
    return forward * ((later / predicted)[:, None] * transition).sum(2)


def maximise(xp: Any, x: Any, posterior: Any, forward: Any, predicted: Any, old: Any) -> Arrays:
    occupancy = posterior.sum((0, 1))
    centre = (posterior * x).sum((0, 1)) / occupancy
    spread = xp.sqrt((posterior * x**2).sum((0, 1)) / occupancy - centre**2)
    ratio = posterior[1:] / predicted[:-1]
    switches = (forward[:-1].swapaxes(1, 2) @ ratio).sum(0) * old
    return centre, spread, switches / switches.sum(1)[:, None]


def summarise(xp: Any, model: Arrays, posterior: Any, evidence: Any) -> Values:
    return dict(zip(("centre", "spread", "transition"), model)) | {
        "budget": posterior.mean(1).reshape(-1, 24, 3).mean(0),
        "log_lik": xp.log(evidence).sum(),
    }


def fit(xp: Any, stages: Arrays, model: Arrays, inputs: Values) -> Values:
    emit, ahead, back, refit = stages
    x = xp.log(inputs["metres"])[..., None]
    for _ in range(int(inputs["iterations"])):
        centre, spread, transition = model
        emission = emit(xp, x, centre, spread)
        prior = xp.full_like(emission[0], 1 / 3)
        steps = []
        for row in emission:
            steps.append(ahead(prior, row, transition))
            prior = steps[-1][0]
        predicted, forward, evidence = zip(*steps)
        smoothed = [forward[-1]]
        for hour in reversed(range(len(x) - 1)):
            smoothed.append(back(smoothed[-1], forward[hour], predicted[hour], transition))
        posterior = xp.stack(smoothed[::-1])
        model = refit(xp, x, posterior, xp.stack(forward), xp.stack(predicted), transition)
    return summarise(xp, model, posterior, xp.stack(evidence))


def cupy_job() -> Job:
    import cupy as cp

    def ahead(predicted: Any, emission: Any, transition: Any) -> Arrays:
        joint = predicted * emission
        evidence = joint.sum(1)
        forward = joint / evidence[:, None]
        return forward @ transition, forward, evidence

    def back(later: Any, forward: Any, predicted: Any, transition: Any) -> Any:
        return forward * ((later / predicted) @ transition.T)

    def job(inputs: Values) -> Values:
        model = tuple(cp.asarray(part, inputs["metres"].dtype) for part in START)
        return fit(cp, (emissions, ahead, back, maximise), model, inputs)

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    stages = tuple(compile(stage) for stage in (emissions, filter_step, smooth_step, maximise))

    def job(inputs: Values) -> Values:
        model = tuple(inputs["metres"].new_tensor(part) for part in START)
        return fit(torch, stages, model, inputs)

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @partial(jax.jit, static_argnums=1)
    def run(metres: Any, iterations: int) -> Values:
        x = jnp.log(metres)[..., None]

        def improve(_: Any, state: Arrays) -> Arrays:
            centre, spread, transition = state[0]

            def ahead(prior: Any, emission: Any) -> Arrays:
                step = filter_step(prior, emission, transition)
                return step[0], step

            def back(later: Any, filtered: Arrays) -> Arrays:
                now = smooth_step(later, *filtered, transition)
                return now, now

            emission = emissions(jnp, x, centre, spread)
            prior = jnp.full_like(emission[0], 1 / 3)
            _, (predicted, forward, evidence) = jax.lax.scan(ahead, prior, emission)
            # Starting from the last prediction leaves the last hour's filtered state unchanged.
            _, posterior = jax.lax.scan(back, predicted[-1], (forward, predicted), reverse=True)
            return maximise(jnp, x, posterior, forward, predicted, transition), posterior, evidence

        model = tuple(jnp.asarray(part, x.dtype) for part in START)
        start = model, jnp.zeros((*metres.shape, 3), x.dtype), jnp.ones_like(metres)
        return summarise(jnp, *jax.lax.fori_loop(0, iterations, improve, start))

    return lambda inputs: run(inputs["metres"], int(inputs["iterations"]))
