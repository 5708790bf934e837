//! Sums and products in twice the precision of a double. Each number is a pair: a rounded value,
//! and what the rounding lost.

#[inline(always)]
pub fn add((a, a_lost): (f64, f64), (b, b_lost): (f64, f64)) -> (f64, f64) {
    // Knuth's two-sum: the exact error of one addition.
    let sum = a + b;
    let from_b = sum - a;
    (sum, a_lost + ((a - (sum - from_b)) + (b - from_b) + b_lost))
}

/// Multiplies fractions in [1/2, 1]. One doubling at most brings the product back there, and the
/// flag says whether it took one.
#[inline(always)]
pub fn multiply_fractions((a, a_lost): (f64, f64), (b, b_lost): (f64, f64)) -> ((f64, f64), bool) {
    let product = a * b;
    let error = a.mul_add(b, -product) + (a * b_lost + a_lost * b);
    let doubled = product.abs() < 0.5;
    let scale = if doubled { 2.0 } else { 1.0 };
    ((product * scale, error * scale), doubled)
}
