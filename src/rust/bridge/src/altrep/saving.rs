//! What `serialize()` stores for a gpuvec. `docs/architecture.md` specifies the format.

use extendr_api::{list, List, Rinternals, Robj};
use extendr_ffi::{ALTREP, MARK_NOT_MUTABLE, SEXP};
use gpuvec_core::{DType, Error};

use super::{detached, handle, host_dtype, over};
use crate::handle::{new_pointer, Place};
use crate::object::Object;
use crate::signal::{or_raise, Result};
use crate::{host, r};

const FORMAT: i32 = 1;

pub unsafe extern "C" fn serialized_state(vector: SEXP) -> SEXP {
    // SAFETY: R passes a live vector of one of our classes, and protects the result at once.
    unsafe {
        or_raise(|| {
            let (dtype, len, values) = if let Some(values) = detached(vector) {
                let values = Object::new(values);
                (host_dtype(&Object::new(vector))?, host::describe(&values)?.1, values)
            } else {
                let handle = handle(vector)?;
                let values = if handle.is_freed() { Object::null() } else { handle.download()? };
                (handle.dtype(), handle.len(), values)
            };
            let state = list!(FORMAT, dtype.name(), len as f64, values.to_robj());
            Ok(Object::from(Robj::from(state)).raw())
        })
    }
}

/// Starts no device: the values stay on the host until an operation needs them.
pub unsafe extern "C" fn unserialize(class: SEXP, state: SEXP) -> SEXP {
    // SAFETY: R passes live objects, and protects the result at once.
    unsafe {
        or_raise(|| {
            let object = restore(&Robj::from_sexp(state))?;
            if extendr_ffi::ALTREP_CLASS(object.raw()) != class {
                return Err(damaged().into());
            }
            MARK_NOT_MUTABLE(object.raw());
            Ok(object.raw())
        })
    }
}

fn damaged() -> Error {
    Error::Argument("a saved gpuvec is damaged and cannot be read.".to_owned())
}

fn restore(state: &Robj) -> Result<Object> {
    let fields: Vec<Robj> = List::try_from(state).map_err(|_| damaged())?.values().collect();
    if let Some(format) =
        fields.first().and_then(Robj::as_integer).filter(|format| *format > FORMAT)
    {
        return Err(Error::Argument(format!(
            "a gpuvec was saved in format {format}, and this version reads up to format {FORMAT}. \
             Update gpuvec to read it."
        ))
        .into());
    }
    let (dtype, len, values) = parse(&fields).ok_or_else(damaged)?;
    let place = if values.raw() == r::nil() { Place::Freed } else { Place::Saved };
    let pointer = new_pointer(dtype, len, place, values.raw())?;
    over(pointer.raw(), dtype)
}

fn parse(fields: &[Robj]) -> Option<(DType, usize, Object)> {
    let [format, dtype, len, values] = fields else { return None };
    let (dtype, len) = (DType::from_name(dtype.as_str()?).ok()?, len.as_real()?);
    let (freed, values) = (values.is_null(), Object::from(values.clone()));
    let holds_values = || {
        // SAFETY: `values` is live.
        let plain = unsafe { ALTREP(values.raw()) } == 0;
        let fits = |(own, own_len)| {
            host::sexptype(own) == host::sexptype(dtype) && own_len == len as usize
        };
        plain && host::describe(&values).is_ok_and(fits)
    };
    let sound = format.as_integer()? == FORMAT && (0.0..=2f64.powi(52)).contains(&len);
    (sound && (freed || holds_values())).then_some((dtype, len as usize, values))
}
