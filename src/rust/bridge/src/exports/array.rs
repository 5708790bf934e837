//! Making, reading and releasing arrays.

use extendr_api::prelude::*;
use gpuvec_core::graph::Residence;
use gpuvec_core::transfer::HostMut;
use gpuvec_core::DType;

use crate::altrep::{self, handle_of};
use crate::handle::{Handle, Place};
use crate::host::{self, Element};
use crate::signal::{respond, Result};
use crate::{fallback, session};

/// The device and state of an object. Base functions copy attributes, so the class also turns up on
/// host data.
#[extendr]
fn array_info(x: Robj) -> Robj {
    respond(|| {
        let Some(handle) = handle_of(&x)? else {
            return Ok(list!(device = None::<&str>, state = "host"));
        };
        let state = match handle.place() {
            Place::Device(array) => match array.residence() {
                Residence::Stored => "stored",
                Residence::Spilled => "spilled",
                Residence::Pending => "pending",
            },
            Place::Saved => "saved",
            Place::Freed => "freed",
        };
        let device = handle.device().map(|device| device.name());
        Ok(list!(device = device, state = state))
    })
}

#[extendr]
fn array_type(x: Robj) -> Robj {
    respond(|| match handle_of(&x)? {
        Some(handle) => Ok(handle.dtype().name()),
        None => Ok(altrep::host_dtype(&x)?.name()),
    })
}

/// Brings `x` to the current device as `dtype`, or as its own type if that is empty.
#[extendr]
fn array_new(x: Robj, dtype: &str, attributes: Robj) -> Robj {
    respond(|| {
        let dtype = (!dtype.is_empty()).then(|| DType::from_name(dtype)).transpose()?;
        let device = session::current()?;
        let Some(handle) = handle_of(&x)? else {
            return altrep::wrap(
                host::upload(device, &x, dtype.unwrap_or(altrep::host_dtype(&x)?))?,
                &attributes,
            );
        };
        let dtype = dtype.unwrap_or(handle.dtype());
        let array = handle.array(|| Ok(device))?;
        if !std::ptr::eq(array.device(), device) {
            altrep::wrap(host::upload(device, &handle.download()?, dtype)?, &attributes)
        } else {
            // A handle of its own even for the same values, so that freeing it leaves `x` alive.
            altrep::wrap(array.cast(dtype)?, &attributes)
        }
    })
}

/// `x` with other attributes. Only host data is transferred.
#[extendr]
fn array_alias(x: Robj, attributes: Robj) -> Robj {
    respond(|| match handle_of(&x)? {
        Some(handle) => altrep::alias(&handle, &attributes),
        None => altrep::wrap(altrep::array_of(&x, session::current)?, &attributes),
    })
}

/// All the values, without attributes; `NULL` for host data.
#[extendr]
fn array_values(x: Robj) -> Robj {
    respond(|| {
        let Some(handle) = handle_of(&x)? else { return Ok(Robj::from(())) };
        if let (Place::Device(array), None) = (handle.place(), handle.host_copy()) {
            array.prepare_read()?;
        }
        handle.download()
    })
}

/// The values at `positions`: doubles that count from one, or NA. With `ahead`, it may fetch more
/// than that, in the hope of further reads.
#[extendr]
fn array_gather(x: Robj, positions: &[f64], ahead: bool) -> Robj {
    respond(|| {
        let handle = handle_of(&x)?.expect("R passes only arrays that have a handle");
        if handle.is_freed() {
            return Err(gpuvec_core::Error::Freed.into());
        }
        host::new_vector(handle.dtype(), positions.len(), |out| match out {
            HostMut::Doubles(out) => gather(&handle, positions, ahead, out),
            HostMut::Integers(out) => gather(&handle, positions, ahead, out),
        })
    })
}

fn gather<T: Element>(
    handle: &Handle,
    positions: &[f64],
    ahead: bool,
    mut out: &mut [T],
) -> Result<()> {
    let runs = || positions.chunk_by(|before, after| before + 1.0 == *after);
    let known = || positions.iter().filter(|at| !at.is_nan()).map(|at| *at as usize);
    if let (true, Some(first), Some(last)) = (ahead, known().min(), known().max()) {
        handle.expect_reads::<T>(runs().count(), first - 1..last)?;
    }
    for run in runs() {
        let (part, rest) = out.split_at_mut(run.len());
        match run[0] {
            first if first.is_nan() => part.fill(T::NA),
            first => handle.read_exactly(first as usize - 1, part)?,
        }
        out = rest;
    }
    Ok(())
}

/// Counts and governs a fallback of the function that `reader` names, if `x` is on a device.
#[extendr]
fn array_fallback(x: Robj, reader: &str) -> Robj {
    respond(|| match handle_of(&x)? {
        Some(handle) if handle.device().is_some() && handle.len() > 1 => {
            fallback::record(reader, handle.bytes())
        }
        _ => Ok(()),
    })
}

#[extendr]
fn array_evaluate(x: Robj) -> Robj {
    respond(|| {
        if let Some(handle) = handle_of(&x)? {
            handle.array(session::current)?.evaluate()?;
        }
        Ok(())
    })
}

#[extendr]
fn array_free(x: Robj) -> Robj {
    respond(|| {
        if let Some(handle) = handle_of(&x)? {
            handle.free();
        }
        Ok(())
    })
}

extendr_module! {
    mod array;
    fn array_info;
    fn array_type;
    fn array_new;
    fn array_alias;
    fn array_values;
    fn array_gather;
    fn array_fallback;
    fn array_evaluate;
    fn array_free;
}
