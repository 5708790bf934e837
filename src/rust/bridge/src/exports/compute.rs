//! Operations on arrays. Outside the usual cases, R has worked out the attributes of each result.

use std::cmp::Ordering;

use gpuvec_core::ops::Op;
use gpuvec_core::reduce::Missing;
use gpuvec_core::{Array, DType, Operand};

use super::convert::{array, arrays, doubles, missing, operand, result, shared_device};
use super::routines::routines;
use crate::altrep::{wrap, wrap_with};
use crate::host;
use crate::object::Object;
use crate::signal::Result;
use crate::usual::{inherit, Usual};

fn op_unary(name: &Object, x: &Object, attributes: &Object) -> Result<Object> {
    wrap(Array::apply(name.text(), vec![Operand::Array(array(x)?)])?, attributes)
}

/// The usual case, without the cost of R code: a row of the table, on a [`Usual`] operand.
/// Otherwise `NULL`.
fn op_unary_usual(name: &Object, x: &Object) -> Result<Object> {
    let name = name.text();
    let Some(usual) = Usual::of(x).filter(|_| Op::find(name, 1).is_ok()) else {
        return Ok(Object::null());
    };
    let array = Array::apply(name, vec![Operand::Array(array(x)?)])?;
    // An operator that changes the type keeps only the shape.
    let all = !matches!(name, "+" | "-" | "!") || (usual.dtype == DType::Logical) == (name == "!");
    wrap_with(array, |object| inherit(object, &[&usual], all))
}

fn binary(name: &str, x: &Object, y: &Object) -> Result<Array> {
    let device = shared_device([x, y])?;
    let first = operand(x, device)?;
    let second = if x.raw() == y.raw() { first.clone() } else { operand(y, device)? };
    Ok(Array::apply(name, vec![first, second])?)
}

fn op_binary(name: &Object, x: &Object, y: &Object, attributes: &Object) -> Result<Object> {
    wrap(binary(name.text(), x, y)?, attributes)
}

/// The usual case of an operator, without the cost of R code: [`Usual`] operands that recycle
/// evenly, and have the dimensions of the result or none. Otherwise `NULL`.
fn op_binary_usual(name: &Object, x: &Object, y: &Object) -> Result<Object> {
    let (Some(first), Some(second)) = (Usual::of(x), Usual::of(y)) else {
        return Ok(Object::null());
    };
    let fills = |long: &Usual, short: &Usual| {
        short.dim.is_empty() && long.len > 0 && long.len.is_multiple_of(short.len)
    };
    let conform = first.dim == second.dim || first.dim.is_empty() || second.dim.is_empty();
    let longest: &[&Usual] = match first.len.cmp(&second.len) {
        Ordering::Equal if conform && first.len > 0 => &[&first, &second],
        Ordering::Greater if fills(&first, &second) => &[&first],
        Ordering::Less if fills(&second, &first) => &[&second],
        _ => return Ok(Object::null()),
    };
    let array = binary(name.text(), x, y)?;
    // Of the operators, only the arithmetic ones give numbers.
    let is_arithmetic = array.dtype() != DType::Logical;
    wrap_with(array, |object| inherit(object, longest, is_arithmetic))
}

fn op_apply(name: &Object, operands: &Object) -> Result<Object> {
    let operands = operands.items().collect::<Vec<Object>>();
    let device = shared_device(&operands)?;
    let operands: Result<Vec<Operand>> = operands.iter().map(|x| operand(x, device)).collect();
    result(Array::apply(name.text(), operands?)?)
}

fn reduce_sum(x: &Object, na_rm: &Object) -> Result<Object> {
    doubles(&[array(x)?.sum(missing(na_rm)?)?])
}

/// The usual case, without the cost of R code: real values, and a plain flag. Otherwise `NULL`.
fn reduce_sum_usual(x: &Object, na_rm: &Object) -> Result<Object> {
    let missing = match na_rm.plain_scalar().filter(|_| host::describe(x).is_ok()) {
        Some(0.0) => Missing::Propagate,
        Some(1.0) => Missing::Remove,
        _ => return Ok(Object::null()),
    };
    doubles(&[array(x)?.sum(missing)?])
}

fn reduce_product(x: &Object, na_rm: &Object) -> Result<Object> {
    doubles(&[array(x)?.product(missing(na_rm)?)?])
}

fn reduce_mean(x: &Object, na_rm: &Object) -> Result<Object> {
    doubles(&[array(x)?.mean(missing(na_rm)?)?])
}

fn reduce_variance(x: &Object, na_rm: &Object) -> Result<Object> {
    doubles(&[array(x)?.variance(missing(na_rm)?)?])
}

fn reduce_covariance(x: &Object, y: &Object) -> Result<Object> {
    let [x, y] = arrays(x, y)?;
    doubles(&[x.covariance(&y)?])
}

/// The minimum and maximum, if there are any; then NA or NaN, if there is one.
fn reduce_extremes(x: &Object) -> Result<Object> {
    let extremes = array(x)?.extremes()?;
    doubles(&extremes.bounds.into_iter().flatten().chain(extremes.missing).collect::<Vec<f64>>())
}

routines! {
    get_compute_metadata:
    op_unary(name, x, attributes),
    op_unary_usual(name, x),
    op_binary(name, x, y, attributes),
    op_binary_usual(name, x, y),
    op_apply(name, operands),
    reduce_sum(x, na_rm),
    reduce_sum_usual(x, na_rm),
    reduce_product(x, na_rm),
    reduce_mean(x, na_rm),
    reduce_variance(x, na_rm),
    reduce_covariance(x, y),
    reduce_extremes(x),
}
