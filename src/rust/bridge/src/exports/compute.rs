//! Operations on arrays. R has worked out the attributes of each result.

use extendr_api::prelude::*;
use extendr_ffi::Rboolean;
use gpuvec_core::ops::TABLE;
use gpuvec_core::reduce::Missing;
use gpuvec_core::{Array, Device, Operand};

use crate::altrep::{array_of, handle_of, wrap};
use crate::signal::{respond, Result};
use crate::{attributes, host, r, session};

fn array(x: &Robj) -> Result<Array> {
    array_of(x, session::current)
}

/// Host operands go to the device of the other operand.
fn shared_device(operands: [&Robj; 2]) -> Result<&'static Device> {
    for operand in operands {
        if let Some(device) = handle_of(operand)?.and_then(|handle| handle.device()) {
            return Ok(device);
        }
    }
    Ok(session::current()?)
}

fn arrays(x: &Robj, y: &Robj) -> Result<[Array; 2]> {
    let device = shared_device([x, y])?;
    let first = array_of(x, || Ok(device))?;
    let same = r::raw(x) == r::raw(y);
    Ok([first.clone(), if same { first } else { array_of(y, || Ok(device))? }])
}

fn operand(x: &Robj, device: &'static Device) -> Result<Operand> {
    let (dtype, len) = host::describe(x)?;
    // SAFETY: `x` is live, and the name is a C string.
    let claims_device =
        || unsafe { r::Rf_inherits(r::raw(x), c"gpuvec".as_ptr()) } == Rboolean::TRUE;
    if len == 1 && handle_of(x)?.is_none() && !claims_device() {
        return Ok(Operand::Scalar(host::scalar(x)?, dtype));
    }
    Ok(Operand::Array(array_of(x, || Ok(device))?))
}

fn missing(na_rm: bool) -> Missing {
    if na_rm {
        Missing::Remove
    } else {
        Missing::Propagate
    }
}

#[extendr]
fn op_unary(name: &str, x: Robj, attributes: Robj) -> Robj {
    respond(|| wrap(Array::apply(name, vec![Operand::Array(array(&x)?)])?, &attributes))
}

#[extendr]
fn op_binary(name: &str, x: Robj, y: Robj, attributes: Robj) -> Robj {
    respond(|| binary(name, &x, &y, &attributes))
}

/// The usual case, without the cost of R code: bare vectors that recycle evenly. Otherwise `NULL`.
#[extendr]
fn op_binary_bare(name: &str, x: Robj, y: Robj, x_attributes: Robj, y_attributes: Robj) -> Robj {
    respond(|| {
        let none = Robj::from(());
        let (Ok((_, x_len)), Ok((_, y_len))) = (host::describe(&x), host::describe(&y)) else {
            return Ok(none);
        };
        let even = x_len.is_multiple_of(y_len) || y_len.is_multiple_of(x_len);
        if even && attributes::are_bare(&x_attributes) && attributes::are_bare(&y_attributes) {
            return binary(name, &x, &y, &none);
        }
        Ok(none)
    })
}

fn binary(name: &str, x: &Robj, y: &Robj, attributes: &Robj) -> Result<Robj> {
    let device = shared_device([x, y])?;
    let first = operand(x, device)?;
    let second = if r::raw(x) == r::raw(y) { first.clone() } else { operand(y, device)? };
    wrap(Array::apply(name, vec![first, second])?, attributes)
}

/// The rows of the table of elementwise operations, as columns.
#[extendr]
fn op_table() -> Robj {
    respond(|| {
        let name: Vec<&str> = TABLE.iter().map(|op| op.name).collect();
        let arity: Vec<i32> = TABLE.iter().map(|op| op.arity() as i32).collect();
        let rule: Vec<&str> = TABLE.iter().map(|op| op.rule.name()).collect();
        Ok(list!(name = name, arity = arity, rule = rule))
    })
}

#[extendr]
fn reduce_sum(x: Robj, na_rm: bool) -> Robj {
    respond(|| Ok(array(&x)?.sum(missing(na_rm))?))
}

#[extendr]
fn reduce_product(x: Robj, na_rm: bool) -> Robj {
    respond(|| Ok(array(&x)?.product(missing(na_rm))?))
}

#[extendr]
fn reduce_mean(x: Robj, na_rm: bool) -> Robj {
    respond(|| Ok(array(&x)?.mean(missing(na_rm))?))
}

#[extendr]
fn reduce_variance(x: Robj, na_rm: bool) -> Robj {
    respond(|| Ok(array(&x)?.variance(missing(na_rm))?))
}

#[extendr]
fn reduce_covariance(x: Robj, y: Robj) -> Robj {
    respond(|| {
        let [x, y] = arrays(&x, &y)?;
        Ok(x.covariance(&y)?)
    })
}

/// The minimum and maximum, if there are any; then NA or NaN, if there is one.
#[extendr]
fn reduce_extremes(x: Robj) -> Robj {
    respond(|| {
        let extremes = array(&x)?.extremes()?;
        Ok(extremes.bounds.into_iter().flatten().chain(extremes.missing).collect::<Vec<f64>>())
    })
}

#[extendr]
fn matrix_transpose(x: Robj, rows: f64, cols: f64, attributes: Robj) -> Robj {
    respond(|| wrap(array(&x)?.transpose(rows as usize, cols as usize)?, &attributes))
}

/// `extents` are the rows, depth and columns of the product.
#[extendr]
fn matrix_product(
    x: Robj,
    y: Robj,
    extents: &[f64],
    transpose_x: bool,
    transpose_y: bool,
    attributes: Robj,
) -> Robj {
    respond(|| {
        let [x, y] = arrays(&x, &y)?;
        let extents = [0, 1, 2].map(|index| extents[index] as usize);
        wrap(x.multiply(&y, extents, [transpose_x, transpose_y])?, &attributes)
    })
}

extendr_module! {
    mod compute;
    fn op_unary;
    fn op_binary;
    fn op_binary_bare;
    fn op_table;
    fn reduce_sum;
    fn reduce_product;
    fn reduce_mean;
    fn reduce_variance;
    fn reduce_covariance;
    fn reduce_extremes;
    fn matrix_transpose;
    fn matrix_product;
}
