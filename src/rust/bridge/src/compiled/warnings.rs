//! R warns if plain arithmetic makes a missing value from others, and a handler may act on that. So where
//! an iteration's plain arithmetic is traced, its recording checks that none is made.

use gpuvec_core::lines::Lines;
use gpuvec_core::ops::named::{AND, NOT};
use gpuvec_core::reduce::{Missing, ANY};
use gpuvec_core::{Array, DType, Operand};

use crate::convert::{array, dtype_of};
use crate::object::Object;
use crate::signal::Result;
use crate::tracing;

/// The common functions of one number that give a number for any.
const TOTAL: &[&str] = &[
    "+", "-", "abs", "atan", "ceiling", "exp", "expm1", "floor", "round", "sign", "tanh", "trunc",
];
/// These give `NaN` without a warning. For integers the first three may overflow.
const OPERATORS: [&str; 7] = ["+", "-", "*", "/", "^", "%%", "%/%"];

fn may_warn(name: &str, arity: usize, result: DType) -> bool {
    match (arity, OPERATORS.iter().position(|own| *own == name)) {
        (1, _) => result.is_real() && !TOTAL.contains(&name),
        (_, Some(operator)) => result == DType::Integer && operator < 3,
        _ => result.is_real(),
    }
}

fn is_checked() -> bool {
    super::is_iteration() && tracing::are_results_plain()
}

/// [`Array::apply`], for a call that the user's code has made.
pub fn apply(name: &str, operands: Vec<Operand>) -> Result<Array> {
    let kept = is_checked().then(|| operands.clone());
    let result = Array::apply(name, operands)?;
    if let Some(operands) = kept.filter(|own| may_warn(name, own.len(), result.dtype())) {
        check_missing(&result, operands)?;
    }
    Ok(result)
}

/// For the `result` of a conversion of `x`.
pub fn check_conversion(x: &Object, result: &Array) -> Result<()> {
    if is_checked() && result.dtype() == DType::Integer && dtype_of(x)?.is_real() {
        check_missing(result, vec![Operand::Array(array(x)?)])?;
    }
    Ok(())
}

fn check_missing(result: &Array, operands: Vec<Operand>) -> Result<()> {
    let is_missing = |operand: Operand| Array::apply("is.na", vec![operand]);
    let mut is_new = is_missing(result.into())?;
    for operand in operands.into_iter().filter(|own| matches!(own, Operand::Array(_))) {
        is_new = is_new.with(AND, &Array::map(NOT, vec![Operand::Array(is_missing(operand)?)])?)?;
    }
    if is_new.len() > 1 {
        let any = is_new.reduced(Lines::single(is_new.len()), ANY.with(Missing::Propagate))?;
        is_new = any.cast(DType::Logical)?;
    }
    if is_new.to_doubles()? == [1.0] {
        result.device().abandon_recording("makes a missing value, of which R may warn")?;
    }
    Ok(())
}
