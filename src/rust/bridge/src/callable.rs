//! The C interface for other packages, which `inst/include/gpuvec.h` documents.
//!
//! Compiled packages look these functions up by name. So a name keeps its signature for good, and
//! the version grows when one is added.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use extendr_ffi::{Rf_protect, Rf_unprotect, SEXP};
use gpuvec_core::kernel::Queue;
use gpuvec_core::{Array, Buffer, DType, Device, Error};

use crate::altrep::array_of;
use crate::convert::{dtype_of, result, shared_device};
use crate::object::Object;
use crate::signal::{flush_notices, or_raise, Result};
use crate::{host, r};

const VERSION: c_int = 1;

static TAG: r::Constant = r::Constant::new();

extern "C" {
    fn R_RegisterCCallable(package: *const c_char, name: *const c_char, function: *const c_void);
}

/// While it has the buffer, nothing spills, frees or overwrites that.
struct Hold {
    buffer: Arc<Buffer>,
    dtype: DType,
    /// Whether no array has the buffer yet.
    is_new: bool,
}

/// # Safety
/// Called by R, as the library loads.
#[no_mangle]
pub unsafe extern "C" fn gpuvec_register_callables() {
    TAG.set(r::symbol(c"gpuvec_hold"));
    let functions = [
        (c"api_version", api_version as *const c_void),
        (c"type", dtype as _),
        (c"hold", hold as _),
        (c"new", new as _),
        (c"data", data as _),
        (c"length", length as _),
        (c"device", device as _),
        (c"context", context as _),
        (c"stream", stream as _),
        (c"release", release as _),
        (c"finish", finish as _),
    ];
    for (name, function) in functions {
        // SAFETY: both names are C strings.
        unsafe { R_RegisterCCallable(c"gpuvec".as_ptr(), name.as_ptr(), function) };
    }
}

fn refuse<T>(text: &str) -> Result<T> {
    Err(Error::Argument(text.to_owned()).into())
}

/// The header numbers the types from one.
fn from_code(code: c_int) -> Result<DType> {
    let dtype = DType::ALL.into_iter().find(|dtype| *dtype as c_int + 1 == code);
    dtype.map_or_else(|| refuse(&format!("{code} is not a gpuvec_type.")), Ok)
}

/// Runs `body` on an argument, and raises its error.
///
/// # Safety
/// `x` is live, and the caller is C code that R has called.
unsafe fn enter<T>(x: SEXP, body: impl FnOnce(&Object) -> Result<T>) -> T {
    // SAFETY: by the caller's promise.
    unsafe { or_raise(|| body(&Object::new(x))) }
}

/// # Safety
/// As for [`enter`].
unsafe fn with_hold<T>(hold: SEXP, body: impl FnOnce(&Hold) -> Result<T>) -> T {
    // SAFETY: by the caller's promise. Only `make_hold` uses the tag, for a `Hold` or null.
    unsafe {
        enter(hold, |_| match r::address(hold, TAG.get()).cast::<Hold>().as_ref() {
            Some(hold) => body(hold),
            None => refuse("this is not a hold of gpuvec's C interface, or it has been released."),
        })
    }
}

/// # Safety
/// As for [`enter`].
unsafe fn make_hold(x: SEXP, make: impl FnOnce(&Object, &'static Device) -> Result<Hold>) -> SEXP {
    // SAFETY: by the caller's promise. Starting a device can leave a message, whose handlers run
    // before there is a result to protect.
    unsafe {
        Rf_protect(x);
        let device = match r::address(x, TAG.get()).cast::<Hold>().as_ref() {
            Some(hold) => hold.buffer.device(),
            None => enter(x, |x| shared_device([x])),
        };
        flush_notices();
        Rf_unprotect(1);
        enter(x, |x| Ok(r::boxed_pointer(TAG.get(), r::nil(), make(x, device)?)?.raw()))
    }
}

fn queue(hold: &Hold) -> Result<Option<Queue>> {
    Ok(hold.buffer.device().backend()?.gpu().map(|gpu| gpu.queue()))
}

fn type_of(x: &Object) -> Result<Option<DType>> {
    // SAFETY: `x` is live.
    let is_foreign = unsafe { r::Rf_isObject(x.raw()) }.into() && !x.has_gpuvec_class();
    if is_foreign || host::describe(x).is_err() {
        return Ok(None);
    }
    dtype_of(x).map(Some)
}

extern "C" fn api_version() -> c_int {
    VERSION
}

unsafe extern "C" fn dtype(x: SEXP) -> c_int {
    // SAFETY: the header asks for what `enter` needs.
    unsafe { enter(x, |x| Ok(type_of(x)?.map_or(0, |dtype| dtype as c_int + 1))) }
}

unsafe extern "C" fn hold(x: SEXP, code: c_int) -> SEXP {
    let make = |x: &Object, device| {
        let dtype = from_code(code)?;
        if type_of(x)?.is_none() {
            return refuse("gpuvec_hold() needs a gpuvec, or plain numbers or logicals.");
        }
        let array = array_of(x, || Ok(device))?.cast(dtype)?;
        if gpuvec_core::tape::is_active(&array) {
            return Err(crate::signal::Failure::NoDerivative);
        }
        let buffer = array.evaluate()?;
        Ok(Hold { buffer, dtype, is_new: false })
    };
    // SAFETY: the header asks for what `enter` needs.
    unsafe { make_hold(x, make) }
}

unsafe extern "C" fn new(code: c_int, length: isize, like: SEXP) -> SEXP {
    let make = |_: &Object, device: &'static Device| {
        let dtype = from_code(code)?;
        if !(0..=1 << 52).contains(&length) {
            return refuse(&format!("gpuvec_new() cannot make an array of length {length}."));
        }
        let buffer = Arc::new(device.allocate(length as usize * dtype.size())?);
        Ok(Hold { buffer, dtype, is_new: true })
    };
    // SAFETY: the header asks for what `enter` needs.
    unsafe { make_hold(like, make) }
}

unsafe extern "C" fn data(hold: SEXP, writable: c_int) -> *mut c_void {
    let address = |hold: &Hold| match writable == 0 || hold.is_new {
        true => Ok(hold.buffer.address() as *mut c_void),
        false => refuse("only an array from gpuvec_new() may be written to."),
    };
    // SAFETY: the header asks for what `enter` needs.
    unsafe { with_hold(hold, address) }
}

unsafe extern "C" fn length(hold: SEXP) -> isize {
    // SAFETY: the header asks for what `enter` needs.
    unsafe { with_hold(hold, |hold| Ok((hold.buffer.bytes() / hold.dtype.size()) as isize)) }
}

unsafe extern "C" fn device(hold: SEXP) -> c_int {
    // SAFETY: the header asks for what `enter` needs.
    unsafe { with_hold(hold, queue) }.map_or(-1, |queue| queue.ordinal as c_int)
}

unsafe extern "C" fn context(hold: SEXP) -> *mut c_void {
    // SAFETY: the header asks for what `enter` needs.
    unsafe { with_hold(hold, queue) }.map_or(null_mut(), |queue| queue.context as *mut c_void)
}

unsafe extern "C" fn stream(hold: SEXP) -> *mut c_void {
    // SAFETY: the header asks for what `enter` needs.
    unsafe { with_hold(hold, queue) }.map_or(null_mut(), |queue| queue.stream as *mut c_void)
}

unsafe extern "C" fn release(hold: SEXP) {
    // SAFETY: the object is live, and an address under the tag is a `Hold` from `make_hold`.
    unsafe {
        if !r::address(hold, TAG.get()).is_null() {
            r::drop_pointer::<Hold>(hold);
        }
    }
}

unsafe extern "C" fn finish(hold: SEXP) -> SEXP {
    let publish = |hold: &Hold| match hold.is_new {
        true => Ok(Array::written(hold.buffer.clone(), hold.dtype)?),
        false => refuse("only an array from gpuvec_new() can be finished."),
    };
    // SAFETY: the header asks for what `enter` needs, and the array is gone before any jump.
    unsafe {
        let array = with_hold(hold, publish);
        release(hold);
        or_raise(|| Ok(result(array)?.raw()))
    }
}
