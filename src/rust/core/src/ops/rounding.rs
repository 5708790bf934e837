//! Rounding to decimal digits. `kernels/rounding.cuh` is the CUDA twin.

use std::f64::consts::LOG10_2;

/// The largest power of ten that a double holds.
const MAX_EXPONENT: f64 = 308.0;
/// Decimal digits that every double carries.
const PRECISION: f64 = 15.0;

/// By repeated squaring, which gives the same bits on every backend; `pow` does not.
fn ten_to(exponent: f64) -> f64 {
    let (mut bits, mut square, mut result) = (exponent.abs() as u32, 10.0, 1.0);
    while bits > 0 {
        if bits & 1 == 1 {
            result *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if exponent < 0.0 {
        1.0 / result
    } else {
        result
    }
}

/// Ten to a whole power, as two factors so that neither overflows.
fn decimal_scale(exponent: f64) -> (f64, f64) {
    let first = exponent.min(MAX_EXPONENT);
    (ten_to(first), ten_to(exponent - first))
}

/// As `?round` describes it: of the two neighbours with `digits` decimals, the one that is closer
/// in double arithmetic, and the even one on a tie.
pub fn round_digits(a: f64, digits: f64) -> f64 {
    if a.is_nan() || digits.is_nan() {
        return f64::NAN;
    }
    let digits = (digits + 0.5).floor();
    if a.is_infinite() || a == 0.0 || digits > MAX_EXPONENT + PRECISION {
        return a;
    }
    if digits < -MAX_EXPONENT {
        return 0.0;
    }
    if digits == 0.0 {
        return a.round_ties_even();
    }
    let size = a.abs();
    if digits + (f64::from(libm::ilogb(size)) + 0.5) * LOG10_2 > PRECISION {
        return a;
    }
    let (scale, extra) = decimal_scale(digits);
    let scaled = size * scale * extra;
    let below = scaled.floor() / scale / extra;
    let above = scaled.ceil() / scale / extra;
    let (down, up) = (size - below, above - size);
    let even = scaled.floor() % 2.0 == 0.0;
    let nearest = if down < up || (down == up && even) { below } else { above };
    nearest.copysign(a)
}

pub fn signif(a: f64, digits: f64) -> f64 {
    if a.is_nan() || digits.is_nan() {
        return f64::NAN;
    }
    let digits = digits.round().max(1.0);
    if a.is_infinite() || a == 0.0 || digits > 22.0 {
        return a;
    }
    let decimals = digits - 1.0 - a.abs().log10().floor();
    let (scale, extra) = decimal_scale(decimals.abs());
    if decimals >= 0.0 {
        return (a * scale * extra).round_ties_even() / scale / extra;
    }
    let rounded = (a / scale).round_ties_even() * scale;
    if rounded.is_finite() {
        rounded
    } else {
        (a / scale).trunc() * scale
    }
}
