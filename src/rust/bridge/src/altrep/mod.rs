//! A gpuvec as an ALTREP vector. It is in one of three states:
//!
//! | state | `data1` | `data2` |
//! |---|---|---|
//! | sealed: made by gpuvec, and R never writes to it | the handle | `NULL` |
//! | duplicate: made by R, which may write to it | the handle | `TRUE` |
//! | detached: a duplicate that R has taken a writable pointer to | see `dataptr` | the values |

mod methods;
mod saving;

use std::ffi::CStr;

use extendr_api::{List, Robj};
use extendr_ffi::*;
use gpuvec_core::{Array, DType};

use crate::handle::{self, Handle, Place};
use crate::host::{self, sexptype};
use crate::signal::Result;
use crate::{attributes, r};

/// Ours for logicals, integers and reals; then the classes of R's own wrappers for the same.
static CLASSES: [r::Constant; 3] = [const { r::Constant::new() }; 3];
static WRAPPERS: [r::Constant; 3] = [const { r::Constant::new() }; 3];

fn slot(sexptype: SEXPTYPE) -> Option<usize> {
    [SEXPTYPE::LGLSXP, SEXPTYPE::INTSXP, SEXPTYPE::REALSXP]
        .iter()
        .position(|known| *known == sexptype)
}

/// Saved files name these classes, so the names never change.
///
/// # Safety
/// Called by R, as the library loads.
#[no_mangle]
pub unsafe extern "C" fn gpuvec_register_altrep(dll: *mut DllInfo) {
    type Maker = unsafe extern "C" fn(
        *const std::ffi::c_char,
        *const std::ffi::c_char,
        *mut DllInfo,
    ) -> R_altrep_class_t;
    let makers: [(&CStr, Maker); 3] = [
        (c"gpuvec_logical", R_make_altlogical_class),
        (c"gpuvec_integer", R_make_altinteger_class),
        (c"gpuvec_real", R_make_altreal_class),
    ];
    // SAFETY: each method has the signature that R declares, for the C type of its class.
    unsafe {
        let classes = makers.map(|(name, make)| make(name.as_ptr(), c"gpuvec".as_ptr(), dll));
        for (class, constant) in classes.into_iter().zip(&CLASSES) {
            constant.set(class.ptr);
            R_set_altrep_Length_method(class, Some(methods::length));
            R_set_altrep_Duplicate_method(class, Some(methods::duplicate));
            R_set_altrep_Serialized_state_method(class, Some(saving::serialized_state));
            R_set_altrep_Unserialize_method(class, Some(saving::unserialize));
            R_set_altvec_Dataptr_method(class, Some(methods::dataptr));
            R_set_altvec_Dataptr_or_null_method(class, Some(methods::dataptr_or_null));
        }
        let [logical, integer, real] = classes;
        R_set_altlogical_Elt_method(logical, Some(methods::element));
        R_set_altlogical_Get_region_method(logical, Some(methods::region));
        R_set_altinteger_Elt_method(integer, Some(methods::element));
        R_set_altinteger_Get_region_method(integer, Some(methods::region));
        R_set_altreal_Elt_method(real, Some(methods::element));
        R_set_altreal_Get_region_method(real, Some(methods::region));
    }
    handle::TAG.set(r::symbol(c"gpuvec_handle"));
}

/// Learns the classes of the wrappers that R puts around a vector whose attributes change. R's API
/// has no name for them, so the package makes one of each.
pub fn learn_wrappers(samples: &List) {
    for sample in samples.values() {
        let sample = r::raw(&sample);
        // SAFETY: the list keeps the sample alive, and only an ALTREP is asked for its class.
        unsafe {
            if let Some(slot) = slot(TYPEOF(sample)).filter(|_| ALTREP(sample) != 0) {
                WRAPPERS[slot].set(ALTREP_CLASS(sample));
            }
        }
    }
}

/// The handle of a gpuvec, under any wrappers. `None` for anything else, whatever its class
/// attribute claims, and for a detached duplicate: those are host data.
pub fn handle_of(object: &Robj) -> Result<Option<Handle<'_>>> {
    let mut vector = r::raw(object);
    // SAFETY: `object` keeps all that it wraps alive, and only ALTREPs are asked for their parts.
    unsafe {
        let Some(slot) = slot(TYPEOF(vector)) else { return Ok(None) };
        while ALTREP(vector) != 0 && ALTREP_CLASS(vector) == WRAPPERS[slot].get() {
            vector = R_altrep_data1(vector);
        }
        if ALTREP(vector) == 0
            || ALTREP_CLASS(vector) != CLASSES[slot].get()
            || detached(vector).is_some()
        {
            return Ok(None);
        }
        handle(vector).map(Some)
    }
}

/// # Safety
/// `vector` is a live object of one of our classes, not detached, and outlives the handle.
unsafe fn handle<'a>(vector: SEXP) -> Result<Handle<'a>> {
    // SAFETY: by the caller's promise.
    unsafe { Handle::from_pointer(R_altrep_data1(vector)) }
}

/// The values of a detached duplicate.
///
/// # Safety
/// `vector` is a live object of one of our classes.
unsafe fn detached(vector: SEXP) -> Option<SEXP> {
    // SAFETY: by the caller's promise.
    unsafe {
        (TYPEOF(R_altrep_data1(vector)) != SEXPTYPE::EXTPTRSXP).then(|| R_altrep_data2(vector))
    }
}

/// An object without attributes over a handle's external pointer.
fn over(pointer: SEXP, dtype: DType) -> Result<Robj> {
    let class =
        R_altrep_class_t { ptr: CLASSES[slot(sexptype(dtype)).expect("a known type")].get() };
    // SAFETY: the class is registered, and callers protect the pointer.
    Ok(r::protect(|| unsafe { R_new_altrep(class, pointer, r::nil()) })?)
}

/// A new gpuvec; see [`attributes::finish`] for `attributes`.
pub fn wrap(array: Array, attributes: &Robj) -> Result<Robj> {
    let (dtype, len) = (array.dtype(), array.len());
    let pointer = handle::new_pointer(dtype, len, Place::Device(array), r::nil())?;
    let object = over(r::raw(&pointer), dtype)?;
    attributes::finish(&object, dtype, attributes)?;
    Ok(object)
}

/// The same array under other attributes.
pub fn alias(handle: Handle, attributes: &Robj) -> Result<Robj> {
    let object = over(handle.pointer(), handle.dtype())?;
    attributes::finish(&object, handle.dtype(), attributes)?;
    Ok(object)
}

/// The array behind `object`. Host data is uploaded to the device that `device` names.
pub fn array_of(
    object: &Robj,
    device: impl FnOnce() -> gpuvec_core::Result<&'static gpuvec_core::Device>,
) -> Result<Array> {
    match handle_of(object)? {
        Some(handle) => handle.array(device),
        None => Ok(host::upload(device()?, object, None)?),
    }
}
