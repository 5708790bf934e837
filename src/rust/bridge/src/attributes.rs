//! Sets the attributes of a new gpuvec, its class among them.

use extendr_ffi::*;
use gpuvec_core::{DType, Result};

use crate::altrep::slot;
use crate::object::Object;
use crate::{host, r};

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
fn is_own_class(class: SEXP) -> bool {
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

/// A real vector, on either side, whose attributes have no rules of their own: it has no class but
/// a gpuvec's, is no time series, and does not have both names and dimensions. The commonest calls
/// take these without running any R code.
pub struct Usual<'a> {
    pub object: &'a Object,
    pub dtype: DType,
    pub len: usize,
    /// Empty for a vector.
    pub dim: &'a [i32],
    /// Whether its elements or its dimensions have names.
    pub named: bool,
}

impl<'a> Usual<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let (dtype, len) = host::describe(object).ok()?;
        let vector = object.raw();
        // SAFETY: the vector is live and keeps its attributes so; R allocates nothing to get these
        // from a vector; and dimensions are integers.
        unsafe {
            let has = |object: SEXP, name: SEXP| Rf_getAttrib(object, name) != r::nil();
            let class = Rf_getAttrib(vector, R_ClassSymbol);
            let is_foreign = class != r::nil() && !is_own_class(class);
            if is_foreign || Rf_isS4(vector).into() || has(vector, R_TspSymbol) {
                return None;
            }
            let (dim, named) = (Rf_getAttrib(vector, R_DimSymbol), has(vector, R_NamesSymbol));
            if dim == r::nil() {
                return Some(Self { object, dtype, len, dim: &[], named });
            }
            let extents = DATAPTR_OR_NULL(dim);
            (!named && !extents.is_null()).then(|| Self {
                object,
                dtype,
                len,
                dim: std::slice::from_raw_parts(extents.cast(), XLENGTH(dim) as usize),
                named: has(vector, R_DimNamesSymbol) || has(dim, R_NamesSymbol),
            })
        }
    }
}

/// Gives a new object the attributes of `operands`, and seals it. They have its length, and the
/// same dimensions if any. It takes names, or dimensions and their names; and with `all` every other
/// attribute too. Where two have an attribute, the first wins.
pub fn inherit(object: &Object, operands: &[&Usual], all: bool) -> Result<()> {
    let object = object.raw();
    let is_array = operands.iter().any(|operand| !operand.dim.is_empty());
    // SAFETY: all are live, and a failure to allocate is held back.
    let sealed = r::protect(|| unsafe {
        let shape: &[SEXP] =
            if is_array { &[R_DimSymbol, R_DimNamesSymbol] } else { &[R_NamesSymbol] };
        for &name in shape {
            let mut values = operands.iter().map(|from| Rf_getAttrib(from.object.raw(), name));
            if let Some(value) = values.find(|value| *value != r::nil()) {
                Rf_setAttrib(object, name, value);
            }
        }
        if all {
            operands.iter().rev().for_each(|from| r::Rf_copyMostAttrib(from.object.raw(), object));
        }
        seal(object, r::nil())
    });
    sealed.map(drop)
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
unsafe fn seal(object: SEXP, own_class: SEXP) -> SEXP {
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
