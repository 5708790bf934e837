//! The derivatives of the digamma function.

use super::*;

/// Each Bernoulli number `B(2k)` over `(2k)!`.
const EULER_MACLAURIN_TERMS: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30240.0,
    -1.0 / 1209600.0,
    1.0 / 47900160.0,
    -691.0 / 1307674368000.0,
    1.0 / 74724249600.0,
    -3617.0 / 10670622842880000.0,
];

/// The sum of `(x + k)^-s` over all `k` from zero, for a positive `x` and `s` above one.
fn hurwitz_zeta(s: f64, x: f64) -> f64 {
    let mut base = x;
    let mut sum = 0.0;
    for _ in 0..64 {
        if base >= 12.0 + s {
            break;
        }
        sum += pow(base, -s);
        base += 1.0;
    }
    let mut series = 0.5 + base / (s - 1.0);
    let mut factor = s / base;
    let mut next = s + 1.0;
    for term in EULER_MACLAURIN_TERMS {
        series += term * factor;
        factor *= next * (next + 1.0) / (base * base);
        next += 2.0;
    }
    sum + series * pow(base, -s)
}

/// `order` is a whole number from one.
pub fn polygamma(x: f64, order: f64) -> f64 {
    let s = order + 1.0;
    let sign = if s == 2.0 * floor(0.5 * s) { 1.0 } else { -1.0 };
    let scale = sign * gamma_function(s);
    let part = x - floor(x);
    if x > 0.0 {
        if is_infinite(x) {
            0.0
        } else {
            scale * hurwitz_zeta(s, x)
        }
    } else if part > 0.0 {
        let negatives = hurwitz_zeta(s, 1.0 - part) - hurwitz_zeta(s, 1.0 - x);
        scale * (hurwitz_zeta(s, part) + sign * negatives)
    } else {
        NOT_A_NUMBER
    }
}
