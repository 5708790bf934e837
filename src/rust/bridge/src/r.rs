//! Calls into R that cannot jump over Rust frames.

use std::ffi::{c_char, c_void, CStr};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use extendr_ffi::{
    cetype_t, R_ClearExternalPtr, R_ExternalPtrAddr, R_ExternalPtrTag, R_MakeExternalPtr,
    R_NilValue, R_PreserveObject, R_RegisterCFinalizerEx, R_ReleaseObject, R_SetExternalPtrAddr,
    Rboolean, Rf_install, Rf_lang1, Rf_mkCharLenCE, Rf_protect, Rf_unprotect, LOGICAL_ELT, SEXP,
    SEXPREC, SEXPTYPE, TYPEOF, XLENGTH,
};
use gpuvec_core::{na, Error, Result};

// Parts of R's API that extendr does not declare, and the guard in `src/unwind.c`.
#[allow(improper_ctypes, reason = "SEXP is an opaque pointer")]
extern "C" {
    fn gpuvec_guard(body: extern "C" fn(*mut c_void) -> SEXP, data: *mut c_void) -> SEXP;
    fn Rf_eval(call: SEXP, environment: SEXP) -> SEXP;
    fn Rf_unprotect_ptr(object: SEXP);
    pub fn Rf_lang2(function: SEXP, argument: SEXP) -> SEXP;
    pub fn Rf_lang3(function: SEXP, first: SEXP, second: SEXP) -> SEXP;
    pub fn Rf_installTrChar(name: SEXP) -> SEXP;
    pub fn Rf_lang4(function: SEXP, first: SEXP, second: SEXP, third: SEXP) -> SEXP;
    pub fn Rf_GetOption1(name: SEXP) -> SEXP;
    pub fn Rf_ScalarReal(value: f64) -> SEXP;
    pub fn Rf_ScalarLogical(value: i32) -> SEXP;
    pub fn SETCAR(pair: SEXP, value: SEXP) -> SEXP;
    pub fn Rf_copyMostAttrib(from: SEXP, to: SEXP);
    pub fn Rf_topenv(target: SEXP, environment: SEXP) -> SEXP;
    pub fn R_IsNamespaceEnv(environment: SEXP) -> Rboolean;
    pub fn R_EnvironmentIsLocked(environment: SEXP) -> Rboolean;
    pub fn Rf_asS4(object: SEXP, flag: Rboolean, complete: i32) -> SEXP;
    pub fn Rf_type2char(sexptype: SEXPTYPE) -> *const c_char;
    pub fn SHALLOW_DUPLICATE_ATTRIB(to: SEXP, from: SEXP);
    pub fn Rf_allocS4Object() -> SEXP;
    pub fn R_existsVarInFrame(environment: SEXP, name: SEXP) -> Rboolean;
    pub fn R_MakeWeakRef(key: SEXP, value: SEXP, finalizer: SEXP, on_exit: Rboolean) -> SEXP;
    pub fn R_WeakRefValue(reference: SEXP) -> SEXP;
    pub fn Rf_isObject(object: SEXP) -> Rboolean;
    pub fn Rf_inherits(object: SEXP, class: *const c_char) -> Rboolean;
}

/// An object on R's protection stack until it is dropped, which must happen before control returns
/// to R.
pub struct Object(SEXP);

impl Object {
    /// # Safety
    /// `object` is live.
    pub unsafe fn new(object: SEXP) -> Self {
        // SAFETY: by the caller's promise.
        Self(unsafe { Rf_protect(object) })
    }

    /// The pointer stays valid while `self` lives.
    pub fn raw(&self) -> SEXP {
        self.0
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: `new` put it on the stack, and a jump that `protect` holds back unwinds the stack
        // only as far as that call.
        unsafe { Rf_unprotect_ptr(self.0) };
    }
}

/// An R object that is set when the package loads and is kept until it loads again.
pub struct Constant(AtomicPtr<SEXPREC>);

impl Constant {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    pub fn set(&self, value: SEXP) {
        // SAFETY: callers pass a live object, on R's thread.
        unsafe { R_PreserveObject(value) };
        let before = self.0.swap(value, Ordering::Relaxed);
        if !before.is_null() {
            // SAFETY: it was preserved here, when the package was last loaded.
            unsafe { R_ReleaseObject(before) };
        }
    }

    pub fn get(&self) -> SEXP {
        self.0.load(Ordering::Relaxed)
    }
}

pub static NAMESPACE: Constant = Constant::new();

pub fn nil() -> SEXP {
    // SAFETY: R sets this before it loads any package.
    unsafe { R_NilValue }
}

pub fn symbol(name: &CStr) -> SEXP {
    // SAFETY: the name is a C string, and symbols are never collected.
    unsafe { Rf_install(name.as_ptr()) }
}

/// An element for a vector of strings.
///
/// # Safety
/// An R error jumps out of this function.
pub unsafe fn string(text: &str) -> SEXP {
    // SAFETY: R is given the length of the text, which is UTF-8.
    unsafe { Rf_mkCharLenCE(text.as_ptr().cast(), text.len() as i32, cetype_t::CE_UTF8) }
}

/// An option that is `TRUE` or `FALSE`, or `unset` if there is none. `None` for any other value.
pub fn flag_option(name: &CStr, unset: bool) -> Option<bool> {
    // SAFETY: R's list of options keeps the value alive, and it is checked to be one logical
    // before it is read.
    unsafe {
        let value = Rf_GetOption1(symbol(name));
        if value == nil() {
            return Some(unset);
        }
        let is_flag = TYPEOF(value) == SEXPTYPE::LGLSXP && XLENGTH(value) == 1;
        is_flag
            .then(|| LOGICAL_ELT(value, 0))
            .filter(|flag| *flag != na::INTEGER)
            .map(|flag| flag != 0)
    }
}

/// Runs `body`, which may raise an R error or be interrupted. Such a jump is held back and comes
/// out as [`Error::Unwinding`]; `signal` has R resume it once the Rust frames are gone.
///
/// The jump does skip `body` itself. `Copy` keeps it from capturing anything with a destructor; it
/// must not make such a value either, nor panic.
pub fn protect<F: FnOnce() -> SEXP + Copy>(mut body: F) -> Result<Object> {
    extern "C" fn run<F: FnOnce() -> SEXP + Copy>(data: *mut c_void) -> SEXP {
        // SAFETY: `data` is the `body` of the enclosing call.
        (unsafe { *data.cast::<F>() })()
    }
    // SAFETY: `body` outlives the call, and its result is protected before R allocates again.
    unsafe {
        let result = gpuvec_guard(run::<F>, (&raw mut body).cast());
        if result.is_null() {
            return Err(Error::Unwinding);
        }
        Ok(Object::new(result))
    }
}

/// An external pointer that owns `value`, until it is collected or given to [`drop_pointer`].
pub fn boxed_pointer<T>(tag: SEXP, protected: SEXP, value: T) -> Result<Object> {
    // SAFETY: callers pass live objects, and the pointer is protected while R allocates for its finalizer.
    let pointer = protect(|| unsafe {
        let pointer = Rf_protect(R_MakeExternalPtr(null_mut(), tag, protected));
        // Not at exit: the driver may be gone by then, and it frees everything itself.
        R_RegisterCFinalizerEx(pointer, Some(drop_pointer::<T>), Rboolean::FALSE);
        Rf_unprotect(1);
        pointer
    })?;
    // SAFETY: the pointer is live, and from here its finalizer owns the box.
    unsafe { R_SetExternalPtrAddr(pointer.raw(), Box::into_raw(Box::new(value)).cast()) };
    Ok(pointer)
}

/// Null unless `object` is an external pointer with this tag.
///
/// # Safety
/// `object` is live.
pub unsafe fn address(object: SEXP, tag: SEXP) -> *mut c_void {
    // SAFETY: by the caller's promise.
    unsafe {
        let is_ours = TYPEOF(object) == SEXPTYPE::EXTPTRSXP && R_ExternalPtrTag(object) == tag;
        if is_ours {
            R_ExternalPtrAddr(object).cast()
        } else {
            null_mut()
        }
    }
}

/// Clears an external pointer and drops what it pointed to. It serves as a finalizer.
///
/// # Safety
/// `pointer` is live, and its address is null or that of a `Box<T>`.
pub unsafe extern "C" fn drop_pointer<T>(pointer: SEXP) {
    // SAFETY: by the caller's promise.
    unsafe {
        let boxed = R_ExternalPtrAddr(pointer).cast::<T>();
        R_ClearExternalPtr(pointer);
        if !boxed.is_null() {
            catch_unwind(AssertUnwindSafe(|| drop(Box::from_raw(boxed)))).ok();
        }
    }
}

/// Calls a function of the package that takes no arguments.
pub fn call_package(function: &CStr) -> Result<Object> {
    // SAFETY: the call is protected while it runs.
    protect(|| unsafe { evaluate(Rf_lang1(symbol(function)), NAMESPACE.get()) })
}

/// # Safety
/// Both are live objects. An R error jumps out of this function.
pub unsafe fn evaluate(call: SEXP, environment: SEXP) -> SEXP {
    // SAFETY: by the caller's promise.
    unsafe {
        let result = Rf_eval(Rf_protect(call), environment);
        Rf_unprotect(1);
        result
    }
}
