//! Operations on arrays. R has worked out the attributes of each result.

use extendr_ffi::Rboolean;
use gpuvec_core::ops::Op;
use gpuvec_core::reduce::Missing;
use gpuvec_core::transfer::HostMut;
use gpuvec_core::{Array, DType, Device, Operand};

use super::routines::routines;
use crate::altrep::{array_of, handle_of, wrap};
use crate::object::Object;
use crate::signal::Result;
use crate::{attributes, host, r, session};

fn array(x: &Object) -> Result<Array> {
    array_of(x, session::current)
}

/// Host operands go to the device of the other operand.
fn shared_device(operands: [&Object; 2]) -> Result<&'static Device> {
    for operand in operands {
        if let Some(device) = handle_of(operand)?.and_then(|handle| handle.device()) {
            return Ok(device);
        }
    }
    Ok(session::current()?)
}

fn arrays(x: &Object, y: &Object) -> Result<[Array; 2]> {
    let device = shared_device([x, y])?;
    let first = array_of(x, || Ok(device))?;
    let same = x.raw() == y.raw();
    Ok([first.clone(), if same { first } else { array_of(y, || Ok(device))? }])
}

fn operand(x: &Object, device: &'static Device) -> Result<Operand> {
    let (dtype, len) = host::describe(x)?;
    // SAFETY: `x` is live, and the name is a C string.
    let claims_device = || unsafe { r::Rf_inherits(x.raw(), c"gpuvec".as_ptr()) } == Rboolean::TRUE;
    if len == 1 && handle_of(x)?.is_none() && !claims_device() {
        return Ok(Operand::Scalar(host::scalar(x)?, dtype));
    }
    Ok(Operand::Array(array_of(x, || Ok(device))?))
}

fn missing(na_rm: &Object) -> Result<Missing> {
    Ok(if na_rm.flag()? { Missing::Remove } else { Missing::Propagate })
}

fn op_unary(name: &Object, x: &Object, attributes: &Object) -> Result<Object> {
    wrap(Array::apply(name.text(), vec![Operand::Array(array(x)?)])?, attributes)
}

/// The usual case, without the cost of R code: a bare vector and a row of the table. Otherwise `NULL`.
fn op_unary_bare(name: &Object, x: &Object, x_attributes: &Object) -> Result<Object> {
    let none = Object::null();
    if host::describe(x).is_ok()
        && attributes::are_bare(x_attributes)
        && Op::find(name.text(), 1).is_ok()
    {
        return op_unary(name, x, &none);
    }
    Ok(none)
}

fn op_binary(name: &Object, x: &Object, y: &Object, attributes: &Object) -> Result<Object> {
    let device = shared_device([x, y])?;
    let first = operand(x, device)?;
    let second = if x.raw() == y.raw() { first.clone() } else { operand(y, device)? };
    wrap(Array::apply(name.text(), vec![first, second])?, attributes)
}

/// The usual case, without the cost of R code: bare vectors that recycle evenly. Otherwise `NULL`.
fn op_binary_bare(
    name: &Object,
    x: &Object,
    y: &Object,
    x_attributes: &Object,
    y_attributes: &Object,
) -> Result<Object> {
    let none = Object::null();
    let (Ok((_, x_len)), Ok((_, y_len))) = (host::describe(x), host::describe(y)) else {
        return Ok(none);
    };
    let even = x_len.is_multiple_of(y_len) || y_len.is_multiple_of(x_len);
    if even && attributes::are_bare(x_attributes) && attributes::are_bare(y_attributes) {
        return op_binary(name, x, y, &none);
    }
    Ok(none)
}

fn reduce_sum(x: &Object, na_rm: &Object) -> Result<Object> {
    doubles(&[array(x)?.sum(missing(na_rm)?)?])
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

fn doubles(values: &[f64]) -> Result<Object> {
    host::new_vector(DType::Double, values.len(), |out| {
        if let HostMut::Doubles(out) = out {
            out.copy_from_slice(values);
        }
        Ok(())
    })
}

fn extents<const N: usize>(extents: &Object) -> Result<[usize; N]> {
    let extents = extents.doubles()?;
    Ok(std::array::from_fn(|index| extents[index] as usize))
}

fn matrix_transpose(x: &Object, shape: &Object, attributes: &Object) -> Result<Object> {
    let [rows, cols] = extents(shape)?;
    wrap(array(x)?.transpose(rows, cols)?, attributes)
}

/// `shape` is the rows, depth and columns of the product.
fn matrix_product(
    x: &Object,
    y: &Object,
    shape: &Object,
    transpose_x: &Object,
    transpose_y: &Object,
    attributes: &Object,
) -> Result<Object> {
    let [x, y] = arrays(x, y)?;
    wrap(x.multiply(&y, extents(shape)?, [transpose_x.flag()?, transpose_y.flag()?])?, attributes)
}

routines! {
    get_compute_metadata:
    op_unary(name, x, attributes),
    op_unary_bare(name, x, x_attributes),
    op_binary(name, x, y, attributes),
    op_binary_bare(name, x, y, x_attributes, y_attributes),
    reduce_sum(x, na_rm),
    reduce_product(x, na_rm),
    reduce_mean(x, na_rm),
    reduce_variance(x, na_rm),
    reduce_covariance(x, y),
    reduce_extremes(x),
    matrix_transpose(x, shape, attributes),
    matrix_product(x, y, shape, transpose_x, transpose_y, attributes),
}
