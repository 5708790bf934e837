//! Sets the attributes of a new gpuvec, its class among them.

use extendr_api::{List, Robj, Strings};
use extendr_ffi::{
    R_ClassSymbol, R_DimSymbol, Rf_getAttrib, Rf_setAttrib, Rf_xlength, MARK_NOT_MUTABLE, SEXP,
    VECTOR_ELT,
};
use gpuvec_core::{DType, Result};

use crate::r;

/// By type, then for a vector, a matrix and any other array.
static CLASSES: [[r::Constant; 3]; 4] = [const { [const { r::Constant::new() }; 3] }; 4];

/// A class attribute hides R's implicit class, so that is listed after `"gpuvec"`.
fn class_names(dtype: DType, shape: usize) -> Vec<&'static str> {
    let shapes: [&[&str]; 3] = [&[], &["matrix", "array"], &["array"]];
    let mode: &[&str] = match dtype {
        DType::Logical => &["logical"],
        DType::Integer => &["integer", "numeric"],
        DType::Float | DType::Double => &["double", "numeric"],
    };
    [&["gpuvec"], shapes[shape], mode].concat()
}

pub fn initialize() {
    for dtype in DType::ALL {
        for (shape, class) in CLASSES[dtype as usize].iter().enumerate() {
            class.set(r::raw(&Strings::from_values(class_names(dtype, shape)).into()));
        }
    }
}

/// Whether `attributes`, as R's `attributes()` gives them, leave nothing for a result to inherit.
pub fn are_bare(attributes: &Robj) -> bool {
    let list = r::raw(attributes);
    // SAFETY: anything but `NULL` is a list, and its length is checked before it is read.
    list == r::nil()
        || unsafe {
            Rf_xlength(list) == 1
                && CLASSES.iter().any(|class| class[0].get() == VECTOR_ELT(list, 0))
        }
}

/// Gives a new object `attributes`, a named list or `NULL`, and seals it. A `class` among them is
/// the user's own, and goes before `"gpuvec"`.
pub fn finish(object: &Robj, dtype: DType, attributes: &Robj) -> Result<()> {
    let object = r::raw(object);
    let set = |name: SEXP, value: SEXP| {
        // SAFETY: all three are live, and R's objections to the value are held back.
        r::protect(|| unsafe { Rf_setAttrib(object, name, value) }).map(drop)
    };
    let mut own_class = None;
    if let Ok(list) = List::try_from(attributes) {
        let mut entries: Vec<(&str, Robj)> = list.iter().collect();
        // Dimnames need the dimensions first.
        entries.sort_by_key(|(name, _)| *name != "dim");
        for (name, value) in entries {
            match name {
                "class" => own_class = value.as_string_vector(),
                _ => set(r::raw(&extendr_api::Symbol::from_string(name).into()), r::raw(&value))?,
            }
        }
    }

    // SAFETY: the object is live, and reading its dimensions allocates nothing.
    let (rank, class) = unsafe { (Rf_xlength(Rf_getAttrib(object, R_DimSymbol)), R_ClassSymbol) };
    let shape = match rank {
        0 => 0,
        2 => 1,
        _ => 2,
    };
    match own_class {
        None => set(class, CLASSES[dtype as usize][shape].get())?,
        Some(own) => {
            let names: Vec<&str> =
                own.iter().map(String::as_str).chain(class_names(dtype, shape)).collect();
            set(class, r::raw(&Strings::from_values(names).into()))?;
        }
    }
    // SAFETY: the object is live. Now R copies it before any change, so a host copy is only a cache.
    unsafe { MARK_NOT_MUTABLE(object) };
    Ok(())
}
