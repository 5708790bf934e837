//! Densities and logarithms whose large terms cancel, by the saddle-point forms of Loader (2000).
//! No operand is missing. `kernels/saddle.cuh` is the CUDA twin.

use std::f64::consts::PI;

use libm::lgamma;

use super::continuous::LOG_SQRT_2PI;
use super::special::{sinpi, BERNOULLI};

/// From here up, Stirling's series is good to a double's precision.
const LARGE: f64 = 10.0;

/// `log(n!)` less Stirling's approximation to it.
fn stirling_error(n: f64) -> f64 {
    if n < LARGE {
        return lgamma(n + 1.0) - (n + 0.5) * n.ln() + n - LOG_SQRT_2PI;
    }
    let terms = BERNOULLI.iter().enumerate().rev();
    terms.fold(0.0, |sum, (k, b)| sum / (n * n) + b / ((2 * k + 2) * (2 * k + 1)) as f64) / n
}

/// `x * log(x / mean) + mean - x`.
fn deviance(x: f64, mean: f64) -> f64 {
    let v = (0.5 * x - 0.5 * mean) / (0.5 * x + 0.5 * mean);
    if v.abs() < 0.3 {
        let series = (1..=16).rev().fold(0.0, |sum, k| (sum + 1.0 / f64::from(2 * k + 1)) * v * v);
        return (x - mean) * v + x * (2.0 * v * series);
    }
    let ratio = x / mean;
    x * (if ratio.is_normal() { ratio.ln() } else { x.ln() - mean.ln() } - 1.0) + mean
}

/// `x` need not be whole.
pub fn log_poisson(x: f64, mean: f64) -> f64 {
    if x == 0.0 {
        -mean
    } else if mean == 0.0 || mean.is_infinite() || x.is_infinite() {
        f64::NEG_INFINITY
    } else if x < LARGE {
        x * mean.ln() - mean - lgamma(x + 1.0)
    } else {
        -stirling_error(x) - deviance(x, mean) - LOG_SQRT_2PI - 0.5 * x.ln()
    }
}

/// `x` and `n` are whole.
pub fn log_binomial(x: f64, n: f64, p: f64) -> f64 {
    if x < 0.0
        || x > n
        || x.is_infinite()
        || ((p == 0.0 || n.is_infinite()) && x > 0.0)
        || (p == 1.0 && x < n)
    {
        f64::NEG_INFINITY
    } else if n == 0.0 || p == 0.0 {
        0.0
    } else if x == 0.0 {
        n * (-p).ln_1p()
    } else if x == n {
        n * p.ln()
    } else {
        let errors = stirling_error(n) - stirling_error(x) - stirling_error(n - x);
        let deviances = deviance(x, n * p) + deviance(n - x, n * (1.0 - p));
        errors - deviances - LOG_SQRT_2PI - 0.5 * (x * ((n - x) / n)).ln()
    }
}

/// R takes a number this close to a whole one for it.
fn is_fraction(x: f64) -> bool {
    (x - x.round_ties_even()).abs() > 1e-7 * x.abs().max(1.0)
}

fn unlogged(value: f64, log: f64) -> f64 {
    if log != 0.0 {
        value
    } else {
        value.exp()
    }
}

pub fn poisson_mass(x: f64, mean: f64, log: f64) -> f64 {
    if mean < 0.0 {
        return f64::NAN;
    }
    let possible = x >= 0.0 && !is_fraction(x);
    unlogged(if possible { log_poisson(x.round_ties_even(), mean) } else { f64::NEG_INFINITY }, log)
}

pub fn binomial_mass(x: f64, n: f64, p: f64, log: f64) -> f64 {
    if !(0.0..=1.0).contains(&p) || n < 0.0 || is_fraction(n) {
        return f64::NAN;
    }
    let x = if x < 0.0 || is_fraction(x) { -1.0 } else { x.round_ties_even() };
    unlogged(log_binomial(x, n.round_ties_even(), p), log)
}

pub fn gamma_density(x: f64, shape: f64, scale: f64, log: f64) -> f64 {
    let value = if shape < 0.0 || scale <= 0.0 {
        f64::NAN
    } else if x == 0.0 && shape < 1.0 {
        f64::INFINITY
    } else if x < 0.0 || shape == 0.0 || (x / scale).is_nan() {
        f64::NEG_INFINITY
    } else if shape < 1.0 {
        log_poisson(shape, x / scale) + (shape.ln() - x.ln())
    } else {
        log_poisson(shape - 1.0, x / scale) - scale.ln()
    };
    unlogged(value, log)
}

pub fn log_beta(a: f64, b: f64) -> f64 {
    let (p, q) = (a.min(b), a.max(b));
    if p <= 0.0 {
        return if p < 0.0 { f64::NAN } else { f64::INFINITY };
    } else if q.is_infinite() {
        return f64::NEG_INFINITY;
    } else if q < LARGE {
        return lgamma(p) + lgamma(q) - lgamma(p + q);
    }
    let (share, errors) = (p / (p + q), stirling_error(q) - stirling_error(p + q));
    if p < LARGE {
        return lgamma(p) + errors + p - p * (p + q).ln() + (q - 0.5) * (-share).ln_1p();
    }
    let errors = errors + stirling_error(p);
    LOG_SQRT_2PI - 0.5 * q.ln() + errors + (p - 0.5) * share.ln() + q * (-share).ln_1p()
}

/// The logarithm of the absolute value.
pub fn log_choose(n: f64, k: f64) -> f64 {
    let mut k = k.round_ties_even();
    let mut n = if n < 0.0 && k >= 2.0 { k - n - 1.0 } else { n };
    if k >= 2.0 && !is_fraction(n) {
        n = n.round_ties_even();
        k = if n - k < 2.0 { n - k } else { k };
    }
    if k < 0.0 {
        f64::NEG_INFINITY
    } else if k == 0.0 {
        0.0
    } else if k == 1.0 {
        n.abs().ln()
    } else if (n - k).is_nan() {
        f64::NAN
    } else if n < k - 1.0 {
        // By reflection.
        log_beta(n + 1.0, k - n) + (sinpi(n).abs() / PI).ln()
    } else {
        -(n + 1.0).ln() - log_beta(n - k + 1.0, k + 1.0)
    }
}
