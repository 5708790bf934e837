//! Sets the attributes of a new gpuvec, its class among them.

use extendr_ffi::*;
use gpuvec_core::Result;

use crate::altrep::slot;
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

/// Whether `attributes`, as R's `attributes()` gives them, leave nothing for a result to inherit.
pub fn are_bare(attributes: &Object) -> bool {
    let list = attributes.raw();
    // SAFETY: anything but `NULL` is a list, and its length is checked before it is read.
    list == r::nil()
        || unsafe {
            Rf_xlength(list) == 1
                && CLASSES.iter().any(|class| class[0].get() == VECTOR_ELT(list, 0))
        }
}

/// Gives a new object `attributes`, a named list or `NULL`, and seals it. A `class` among them is
/// the user's own, and goes before `"gpuvec"`.
pub fn finish(object: &Object, attributes: &Object) -> Result<()> {
    let (object, attributes) = (object.raw(), attributes.raw());
    // SAFETY: the object is live.
    let classes = &CLASSES[slot(unsafe { TYPEOF(object) }).expect("a known type")];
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
        let shape = match Rf_xlength(Rf_getAttrib(object, R_DimSymbol)) {
            0 => 0,
            2 => 1,
            _ => 2,
        };
        let mut class = classes[shape].get();
        if own_class != r::nil() {
            class = r::evaluate(r::Rf_lang3(r::symbol(c"c"), own_class, class), R_BaseEnv);
        }
        Rf_setAttrib(object, R_ClassSymbol, Rf_protect(class));
        Rf_unprotect(1);
        // Now R copies it before any change, so a host copy is only a cache.
        MARK_NOT_MUTABLE(object);
        object
    });
    sealed.map(drop)
}
