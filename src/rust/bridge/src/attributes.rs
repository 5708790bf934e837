//! Sets the attributes of a new gpuvec, its class among them.

use extendr_ffi::*;
use gpuvec_core::Result;

use crate::host::slot;
use crate::object::Object;
use crate::r;

/// By [`slot`], then for a vector, a matrix and any other array.
static CLASSES: [[r::Constant; 3]; 4] = [const { [const { r::Constant::new() }; 3] }; 4];

/// A class attribute hides R's implicit class, so that is listed after `"gpuvec"`.
fn class_names(mode: &[&'static str], shape: usize) -> Vec<&'static str> {
    let shapes: [&[&str]; 3] = [&[], &["matrix", "array"], &["array"]];
    [&["gpuvec"], shapes[shape], mode].concat()
}

pub fn initialize() -> Result<()> {
    let modes: [&[&str]; 4] =
        [&["logical"], &["integer", "numeric"], &["double", "numeric"], &["complex"]];
    for (mode, classes) in modes.into_iter().zip(&CLASSES) {
        for (shape, class) in classes.iter().enumerate() {
            class.set(Object::strings(&class_names(mode, shape))?.raw());
        }
    }
    Ok(())
}

/// Whether `class`, a live object, is one of [`CLASSES`] or a copy that R has made of one.
pub fn is_own_class(class: SEXP) -> bool {
    // SAFETY: both are live, and are read only as plain vectors of strings, within their length.
    let is_copy = |own: SEXP| unsafe {
        TYPEOF(class) == SEXPTYPE::STRSXP
            && ALTREP(class) == 0
            && XLENGTH(class) == XLENGTH(own)
            && (0..XLENGTH(own)).all(|at| STRING_ELT(class, at) == STRING_ELT(own, at))
    };
    let all = || CLASSES.iter().flatten().map(r::Constant::get);
    all().any(|own| own == class) || all().any(is_copy)
}

/// Gives a new object the dimensions `dim`, unless that is empty, and seals it.
pub fn reshape(object: &Object, dim: &[i32]) -> Result<()> {
    let object = object.raw();
    // SAFETY: the object is live, the new vector has room for `dim`, and a failure is held back.
    let sealed = r::protect(|| unsafe {
        if !dim.is_empty() {
            let value = Rf_protect(Rf_allocVector(SEXPTYPE::INTSXP, dim.len() as isize));
            INTEGER(value).copy_from_nonoverlapping(dim.as_ptr(), dim.len());
            Rf_setAttrib(object, R_DimSymbol, value);
            Rf_unprotect(1);
        }
        seal(object, r::nil())
    });
    sealed.map(drop)
}

/// Gives a new object `attributes`, a named list or `NULL`, and seals it. A `class` among them that
/// is the user's own goes before `"gpuvec"`.
pub fn finish(object: &Object, attributes: &Object) -> Result<()> {
    let (object, attributes) = (object.raw(), attributes.raw());
    // SAFETY: both are live, and R's objections to a value are held back.
    let sealed = r::protect(|| unsafe {
        let names = Rf_getAttrib(attributes, R_NamesSymbol);
        let mut own_class = r::nil();
        // Dimnames need the dimensions first.
        for dimensions in [true, false] {
            for index in 0..Rf_xlength(attributes) {
                let name = r::Rf_installTrChar(STRING_ELT(names, index));
                if name == R_ClassSymbol {
                    own_class = VECTOR_ELT(attributes, index);
                } else if (name == R_DimSymbol) == dimensions {
                    Rf_setAttrib(object, name, VECTOR_ELT(attributes, index));
                }
            }
        }
        seal(object, own_class)
    });
    sealed.map(drop)
}

/// Sets the class of a new object that has its other attributes.
///
/// # Safety
/// Both are live. An R error jumps out of this function.
pub unsafe fn seal(object: SEXP, own_class: SEXP) -> SEXP {
    // SAFETY: by the caller's promise.
    unsafe {
        let shape = match Rf_xlength(Rf_getAttrib(object, R_DimSymbol)) {
            0 => 0,
            2 => 1,
            _ => 2,
        };
        let mut class = slot(TYPEOF(object)).map_or(r::nil(), |slot| CLASSES[slot][shape].get());
        if own_class != r::nil() && !is_own_class(own_class) {
            class = r::evaluate(r::Rf_lang3(r::symbol(c"c"), own_class, class), R_BaseEnv);
        }
        Rf_setAttrib(object, R_ClassSymbol, Rf_protect(class));
        Rf_unprotect(1);
        // Now R copies it before any change, so a host copy is only a cache.
        MARK_NOT_MUTABLE(object);
        object
    }
}
