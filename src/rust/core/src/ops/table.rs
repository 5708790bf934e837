//! One row per elementwise operation. Both backends, the conformance suite and the reference page
//! read this table.
//!
//! A row need not keep NA apart from NaN: it gives any NaN, and [`na::settle`] picks the right one.

use super::arithmetic::{floor_divide, log_base, modulo, power, sign};
use super::rounding::{round_digits, signif};
use super::special::{cospi, digamma, gamma, sinpi, tanpi, trigamma};
use super::Rule::{Arithmetic, Comparison, Logic, Predicate, Real};
use super::{BlockFn, Op};
use crate::na;

macro_rules! row {
    ($name:literal, $rule:expr, $cost:literal, $cuda:literal, |$a:ident| $body:expr) => {
        row!(@op $name, $rule, $cost, $cuda, false, BlockFn::Unary(|first, out| {
            for (out, &$a) in out.iter_mut().zip(first) {
                *out = na::settle($body, $a, $a);
            }
        }))
    };
    ($name:literal, $rule:expr, $cost:literal, $cuda:literal, |$a:ident, $b:ident| $body:expr) => {
        row!(@op $name, $rule, $cost, $cuda, false, row!(@pairs $a, $b, na::settle($body, $a, $b)))
    };
    ($name:literal, $rule:expr, $cost:literal, $cuda:literal, |$a:ident, $b:ident| $body:expr, own_nan) => {
        row!(@op $name, $rule, $cost, $cuda, true, row!(@pairs $a, $b, $body))
    };
    (@pairs $a:ident, $b:ident, $value:expr) => {
        BlockFn::Binary(|first, second, out| {
            for ((out, &$a), &$b) in out.iter_mut().zip(first).zip(second) {
                *out = $value;
            }
        })
    };
    (@op $name:literal, $rule:expr, $cost:literal, $cuda:literal, $own_nan:literal, $run:expr) => {
        Op { name: $name, rule: $rule, cost: $cost, cuda: $cuda, run: $run, own_nan: $own_nan }
    };
}

/// `holds`, unless an operand is missing.
#[inline]
fn known(a: f64, b: f64, holds: bool) -> f64 {
    if a.is_nan() || b.is_nan() {
        na::DOUBLE
    } else {
        f64::from(holds)
    }
}

/// Three-valued logic: an operand equal to `decisive` settles the result even beside NA.
#[inline]
fn junction(a: f64, b: f64, decisive: f64) -> f64 {
    if a == decisive || b == decisive {
        decisive
    } else {
        known(a, b, decisive == 0.0)
    }
}

#[rustfmt::skip]
pub static TABLE: &[Op] = &[
    row!("+",           Arithmetic,  1, "add(a, b)",           |a, b| a + b),
    row!("-",           Arithmetic,  1, "subtract(a, b)",      |a, b| a - b),
    row!("*",           Arithmetic,  1, "multiply(a, b)",      |a, b| a * b),
    row!("/",           Real,        4, "a / b",               |a, b| a / b),
    row!("^",           Real,       24, "power(a, b)",         |a, b| power(a, b)),
    row!("%%",          Arithmetic, 16, "modulo(a, b)",        |a, b| modulo(a, b), own_nan),
    row!("%/%",         Arithmetic,  8, "floor_divide(a, b)",  |a, b| floor_divide(a, b)),
    row!("+",           Arithmetic,  1, "a",                   |a| a),
    row!("-",           Arithmetic,  1, "negate(a)",           |a| -a),
    row!("abs",         Arithmetic,  1, "magnitude(a)",        |a| a.abs()),

    row!("==",          Comparison,  1, "known(a, b, a == b)", |a, b| known(a, b, a == b)),
    row!("!=",          Comparison,  1, "known(a, b, a != b)", |a, b| known(a, b, a != b)),
    row!("<",           Comparison,  1, "known(a, b, a < b)",  |a, b| known(a, b, a < b)),
    row!("<=",          Comparison,  1, "known(a, b, a <= b)", |a, b| known(a, b, a <= b)),
    row!(">",           Comparison,  1, "known(a, b, a > b)",  |a, b| known(a, b, a > b)),
    row!(">=",          Comparison,  1, "known(a, b, a >= b)", |a, b| known(a, b, a >= b)),
    row!("&",           Logic,       1, "junction(a, b, 0)",   |a, b| junction(a, b, 0.0)),
    row!("|",           Logic,       1, "junction(a, b, 1)",   |a, b| junction(a, b, 1.0)),
    row!("!",           Logic,       1, "known(a, a, !a)",     |a| known(a, a, a == 0.0)),

    row!("is.na",       Predicate,   1, "missing(a)",          |a| f64::from(a.is_nan())),
    row!("is.nan",      Predicate,   1, "is_nan(a)",           |a| f64::from(a.is_nan() && !na::is_na(a))),
    row!("is.finite",   Predicate,   1, "is_finite(a)",        |a| f64::from(a.is_finite())),
    row!("is.infinite", Predicate,   1, "is_infinite(a)",      |a| f64::from(a.is_infinite())),

    row!("sign",        Real,        1, "sign(a)",             |a| sign(a)),
    row!("floor",       Real,        1, "floor(a)",            |a| a.floor()),
    row!("ceiling",     Real,        1, "ceil(a)",             |a| a.ceil()),
    row!("trunc",       Real,        1, "trunc(a)",            |a| a.trunc()),
    row!("round",       Real,        1, "rint(a)",             |a| a.round_ties_even()),
    row!("round",       Real,       24, "round_digits(a, b)",  |a, b| round_digits(a, b)),
    row!("signif",      Real,       32, "signif(a, b)",        |a, b| signif(a, b)),

    row!("sqrt",        Real,        4, "sqrt(a)",             |a| a.sqrt()),
    row!("exp",         Real,        8, "exp(a)",              |a| a.exp()),
    row!("expm1",       Real,        8, "expm1(a)",            |a| a.exp_m1()),
    row!("log",         Real,       12, "log(a)",              |a| a.ln()),
    row!("log",         Real,       28, "log_base(a, b)",      |a, b| log_base(a, b)),
    row!("log2",        Real,       12, "exact_log2(a)",       |a| a.log2()),
    row!("log10",       Real,       12, "exact_log10(a)",      |a| a.log10()),
    row!("log1p",       Real,       12, "log1p(a)",            |a| a.ln_1p()),

    row!("cos",         Real,       12, "cos(a)",              |a| a.cos()),
    row!("sin",         Real,       12, "sin(a)",              |a| a.sin()),
    row!("tan",         Real,       16, "tan(a)",              |a| a.tan()),
    row!("cospi",       Real,       16, "cos_pi(a)",           |a| cospi(a)),
    row!("sinpi",       Real,       16, "sin_pi(a)",           |a| sinpi(a)),
    row!("tanpi",       Real,       20, "tan_pi(a)",           |a| tanpi(a)),
    row!("acos",        Real,       16, "acos(a)",             |a| a.acos()),
    row!("asin",        Real,       16, "asin(a)",             |a| a.asin()),
    row!("atan",        Real,       16, "atan(a)",             |a| a.atan()),
    row!("cosh",        Real,       12, "cosh(a)",             |a| a.cosh()),
    row!("sinh",        Real,       12, "sinh(a)",             |a| a.sinh()),
    row!("tanh",        Real,       12, "tanh(a)",             |a| a.tanh()),
    row!("acosh",       Real,       24, "acosh(a)",            |a| if a < 1.0 { f64::NAN } else { libm::acosh(a) }),
    row!("asinh",       Real,       24, "asinh(a)",            |a| libm::asinh(a)),
    row!("atanh",       Real,       24, "atanh(a)",            |a| libm::atanh(a)),

    row!("gamma",       Real,       48, "gamma_function(a)",   |a| gamma(a)),
    row!("lgamma",      Real,       48, "log_gamma(a)",        |a| libm::lgamma(a)),
    row!("digamma",     Real,       48, "digamma(a)",          |a| digamma(a)),
    row!("trigamma",    Real,       48, "trigamma(a)",         |a| trigamma(a)),
];
