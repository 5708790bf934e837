"""Error rate and spectral leakage of an OFDM link at several amplifier back-offs."""

from collections.abc import Callable
from typing import Any

import numpy as np

Values = dict[str, Any]
Job = Callable[[Values], Values]
Arrays = tuple[Any, ...]

MATRICES = ("label_i", "label_q", "taps_re", "taps_im", "noise_re", "noise_im")
PROBS = [0.5, 0.9, 0.99]
ROOT_TEN = 10**0.5


def arrange(inputs: Values) -> Values:
    """Stores one block in each row, so that transforms run along the last axis."""
    return inputs | {name: np.ascontiguousarray(inputs[name].T) for name in MATRICES}


def squared(z: Any) -> Any:
    return z.real**2 + z.imag**2


def transmit(xp: Any, label_i: Any, label_q: Any, inputs: Values) -> Arrays:
    used = label_i.shape[1]
    sent = (2 * label_i - 3 + 1j * (2 * label_q - 3)) / ROOT_TEN
    wave = xp.fft.ifft(sent, 2 * used, norm="forward") / used**0.5
    channel = xp.fft.fft(inputs["taps_re"] + 1j * inputs["taps_im"], 2 * used)[:, :used]
    noise = (inputs["noise_re"] + 1j * inputs["noise_im"]) * 10 ** (-inputs["peak_snr_db"] / 20)
    return sent, wave, squared(wave), noise / channel


def compression(xp: Any, power: Any, back_off: Any) -> Any:
    """Gives the amplifier's gain for each sample, with the scale of the next transform."""
    drive = 10 ** (-back_off / 10)
    return xp.sqrt(drive / xp.sqrt(1 + (drive * power) ** 2) / (2 * power.shape[1]))


def measure(xp: Any, spectrum: Arrays, sent: Arrays, noise: Arrays, labels: Arrays) -> Any:
    """Gives errors, distortion and leakage from pairs of real and imaginary parts."""
    used = sent[0].shape[1]
    band = [part[:, :used] for part in spectrum]
    gain = (band[0] * sent[0] + band[1] * sent[1]).sum() / (sent[0] ** 2 + sent[1] ** 2).sum()
    wrong_i, wrong_q = (
        xp.round(((part + hiss) / gain * ROOT_TEN + 3) / 2).clip(0, 3) != label
        for part, hiss, label in zip(band, noise, labels)
    )
    errors = (wrong_i | wrong_q).sum(dtype=gain.dtype) / (len(wrong_i) * used)
    distortion = ((band[0] / gain - sent[0]) ** 2 + (band[1] / gain - sent[1]) ** 2).mean()
    density = spectrum[0] ** 2 + spectrum[1] ** 2
    leakage = 10 * xp.log10(density[:, used:].sum() / density[:, :used].sum())
    return xp.stack([errors, xp.sqrt(distortion), leakage])


def parts(z: Any) -> Arrays:
    return z.real, z.imag


def summarise(xp: Any, link: Any, power: Any, probs: Any) -> Values:
    peak_db = 10 * xp.log10(xp.amax(power, 1) / power.mean(1))
    return {
        "symbol_error_rate": link[:, 0],
        "error_vector": link[:, 1],
        "leakage_db": link[:, 2],
        "peak_to_average_db": xp.quantile(peak_db, probs),
    }


def cupy_job() -> Job:
    import cupy as cp

    def job(inputs: Values) -> Values:
        labels = tuple(inputs[name].astype(inputs["taps_re"].dtype) for name in MATRICES[:2])
        sent, wave, power, noise = transmit(cp, *labels, inputs)
        link = []
        for back_off in inputs["back_off_db"]:
            spectrum = cp.fft.fft(wave * compression(cp, power, back_off))
            link.append(measure(cp, parts(spectrum), parts(sent), parts(noise), labels))
        return summarise(cp, cp.stack(link), power, cp.asarray(PROBS))

    return job


def torch_job(compile: Callable[..., Any]) -> Job:
    import torch

    @compile
    def amplify(wave: Any, power: Any, back_off: Any) -> Any:
        return wave * compression(torch, power, back_off)[..., None]

    @compile
    def assess(spectrum: Any, sent: Any, noise: Any, labels: Arrays) -> Any:
        return measure(torch, spectrum.unbind(-1), sent.unbind(-1), noise.unbind(-1), labels)

    def job(inputs: Values) -> Values:
        labels = tuple(inputs[name].to(inputs["taps_re"].dtype) for name in MATRICES[:2])
        sent, wave, power, noise = transmit(torch, *labels, inputs)
        sent, wave, noise = map(torch.view_as_real, (sent, wave, noise))
        link = []
        for back_off in inputs["back_off_db"]:
            spectrum = torch.fft.fft(torch.view_as_complex(amplify(wave, power, back_off)))
            link.append(assess(torch.view_as_real(spectrum), sent, noise, labels))
        return summarise(torch, torch.stack(link), power, power.new_tensor(PROBS))

    return job


def jax_job() -> Job:
    import jax
    import jax.numpy as jnp

    @jax.jit
    def job(inputs: Values) -> Values:
        labels = tuple(inputs[name].astype(inputs["taps_re"].dtype) for name in MATRICES[:2])
        sent, wave, power, noise = transmit(jnp, *labels, inputs)

        def trial(back_off: Any) -> Any:
            spectrum = jnp.fft.fft(wave * compression(jnp, power, back_off))
            return measure(jnp, parts(spectrum), parts(sent), parts(noise), labels)

        link = jax.vmap(trial)(inputs["back_off_db"])
        return summarise(jnp, link, power, jnp.asarray(PROBS, power.dtype))

    return job
