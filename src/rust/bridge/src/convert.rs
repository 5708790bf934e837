//! Arguments and results of the exports, as the engine's types.

use std::borrow::Borrow;

use gpuvec_core::memory::host::collected;
use gpuvec_core::reduce::Missing;
use gpuvec_core::transfer::HostMut;
use gpuvec_core::{na, Array, DType, Device, Operand};

use crate::altrep::complex::Complex;
use crate::altrep::{array_of, handle_of, host_dtype, wrap};
use crate::handle::Handle;
use crate::object::Object;
use crate::signal::Result;
use crate::{host, session, tracing};

pub fn array(x: &Object) -> Result<Array> {
    array_of(x, session::current)
}

pub fn dtype_of(x: &Object) -> Result<DType> {
    handle_of(x)?.map_or_else(|| host_dtype(x), |handle| Ok(handle.dtype()))
}

/// Calls `body` with the handle of a gpuvec, or with that of its real part.
pub fn with_handle<T>(x: &Object, body: impl FnOnce(&Handle) -> Result<T>) -> Result<Option<T>> {
    match Complex::of(x)? {
        Some(complex) => body(&complex.handles()?[0]).map(Some),
        None => handle_of(x)?.as_ref().map(body).transpose(),
    }
}

/// Host operands go to the device of the others.
pub fn shared_device(operands: impl IntoIterator<Item: Borrow<Object>>) -> Result<&'static Device> {
    for operand in operands {
        if let Some(device) = with_handle(operand.borrow(), |handle| Ok(handle.device()))?.flatten()
        {
            return Ok(device);
        }
    }
    Ok(session::current()?)
}

pub fn arrays(x: &Object, y: &Object) -> Result<[Array; 2]> {
    let device = shared_device([x, y])?;
    let first = array_of(x, || Ok(device))?;
    let same = x.raw() == y.raw();
    Ok([first.clone(), if same { first } else { array_of(y, || Ok(device))? }])
}

pub fn operand(x: &Object, device: &'static Device) -> Result<Operand> {
    if let Some(handle) = handle_of(x)? {
        return Ok(Operand::Array(handle.array(|| Ok(device))?));
    }
    let (dtype, len) = host::describe(x)?;
    if len == 1 && !x.has_gpuvec_class() {
        return Ok(Operand::Scalar(host::scalar(x)?, dtype));
    }
    Ok(Operand::Array(array_of(x, || Ok(device))?))
}

pub fn operands(items: &[Object]) -> Result<Vec<Operand>> {
    let device = shared_device(items)?;
    let mut operands = items.iter().map(|x| operand(x, device)).collect::<Result<Vec<_>>>()?;
    tracing::narrow_scalars(items, &mut operands)?;
    Ok(operands)
}

/// The type that holds them all. As in arithmetic, a plain scalar leaves a float a float.
pub fn common_type(items: impl IntoIterator<Item: Borrow<Object>>) -> Result<DType> {
    let (mut of_all, mut of_arrays, mut has_float) = (DType::Logical, DType::Logical, false);
    for item in items {
        let (item, dtype) = (item.borrow(), dtype_of(item.borrow())?);
        (of_all, has_float) = (of_all.max(dtype), has_float || dtype == DType::Float);
        let is_array = host::describe(item)?.1 > 1 || item.has_gpuvec_class();
        if is_array && !tracing::is_traced_scalar(item)? {
            of_arrays = of_arrays.max(dtype);
        }
    }
    Ok(if has_float { of_arrays.max(DType::Float) } else { of_all })
}

/// R's `rep_len`, in which an empty array gives NA.
pub fn recycled(array: &Array, len: usize) -> Result<Array> {
    Ok(match array.is_empty() {
        true => Array::filled(array.device(), array.dtype(), len, na::DOUBLE)?,
        false => array.recycled(len)?,
    })
}

/// An operand for a result of `len` elements.
pub fn stretched(x: &Object, len: usize, device: &'static Device) -> Result<Operand> {
    Ok(match operand(x, device)? {
        Operand::Array(array) => Operand::Array(recycled(&array, len)?),
        scalar => scalar,
    })
}

/// `x` as `len` elements of `dtype`. One host value needs no transfer.
pub fn filled_or_recycled(
    x: &Object,
    dtype: DType,
    len: usize,
    device: &'static Device,
) -> Result<Array> {
    Ok(match stretched(x, len, device)? {
        Operand::Scalar(value, _) => Array::filled(device, dtype, len, value)?,
        Operand::Array(array) => array.cast(dtype)?,
    })
}

/// `x` as `dtype`.
pub fn typed(x: &Object, dtype: DType, device: &'static Device) -> Result<Array> {
    filled_or_recycled(x, dtype, host::describe(x)?.1, device)
}

pub fn missing(na_rm: &Object) -> Result<Missing> {
    Ok(if na_rm.flag()? { Missing::Remove } else { Missing::Propagate })
}

pub fn counts(counts: &Object) -> Result<Vec<usize>> {
    Ok(collected(counts.doubles()?.iter().map(|count| *count as usize))?)
}

pub fn extents<const N: usize>(extents: &Object) -> Result<[usize; N]> {
    Ok(counts(extents)?.try_into().expect("R passes every extent"))
}

/// A gpuvec without attributes.
pub fn result(array: Array) -> Result<Object> {
    wrap(array, &Object::null())
}

/// A list of gpuvecs without attributes.
pub fn results<const N: usize>(arrays: [Array; N]) -> Result<Object> {
    Ok(Object::list(&arrays.into_iter().map(result).collect::<Result<Vec<Object>>>()?)?)
}

/// A plain vector of `dtype`.
pub fn numbers(dtype: DType, values: &[f64]) -> Result<Object> {
    host::new_vector(dtype, values.len(), |out| {
        match out {
            HostMut::Doubles(out) => out.copy_from_slice(values),
            HostMut::Integers(out) => dtype.encode(values, bytemuck::cast_slice_mut(out)),
        }
        Ok(())
    })
}

pub fn doubles(values: &[f64]) -> Result<Object> {
    numbers(DType::Double, values)
}

pub fn flags(values: &[bool]) -> Result<Object> {
    host::new_vector(DType::Logical, values.len(), |out| {
        if let HostMut::Integers(out) = out {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = (*value).into());
        }
        Ok(())
    })
}
