//! Arithmetic where R differs from IEEE 754. `kernels/arithmetic.cuh` is the CUDA twin.

/// Above this, every double is a whole number.
const WHOLE: f64 = 4_503_599_627_370_496.0;
/// 2^-65. R takes a remainder this close to a divisor of ordinary size to have come full circle.
const NEGLIGIBLE: f64 = 1.0 / (1u128 << 65) as f64;

fn opposite_signs(a: f64, b: f64) -> bool {
    a != 0.0 && (a < 0.0) != (b < 0.0)
}

pub fn sign(a: f64) -> f64 {
    if a.is_nan() {
        a
    } else {
        f64::from(i8::from(a > 0.0) - i8::from(a < 0.0))
    }
}

/// Unlike `pow`, ignores the sign of a zero base, and gives no limit for a negative base.
pub fn power(a: f64, b: f64) -> f64 {
    if b == 2.0 {
        return a * a;
    }
    let whole = b.is_finite() && b == b.floor();
    if a < 0.0 && !whole {
        f64::NAN
    } else if a == f64::NEG_INFINITY && b < 0.0 {
        0.0
    } else {
        (a + 0.0).powf(b)
    }
}

/// The exact remainder, with the sign of the divisor.
pub fn modulo(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if !opposite_signs(rest, b) {
        return rest + 0.0;
    }
    if b.abs() <= WHOLE && rest.abs() < b.abs() * NEGLIGIBLE {
        0.0
    } else {
        rest + b
    }
}

/// The floor of the exact quotient, which the rounded quotient can overshoot: `1 %/% 0.1` is 9.
pub fn floor_divide(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    if quotient.is_nan() || quotient.abs() > WHOLE {
        return quotient;
    }
    let guess = quotient.floor() + 0.0;
    let rest = if guess == 0.0 { a } else { (-guess).mul_add(b, a) };
    guess - f64::from(opposite_signs(rest, b))
}

pub fn log_base(a: f64, base: f64) -> f64 {
    if base == 10.0 {
        a.log10()
    } else if base == 2.0 {
        a.log2()
    } else {
        a.ln() / base.ln()
    }
}
