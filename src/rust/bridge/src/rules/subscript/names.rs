//! Looks names up, and picks those of a result. Every function here takes vectors of strings.

use extendr_ffi::*;
use gpuvec_core::memory::host::collected;
use gpuvec_core::{na, Result};

use super::indices::{Form, Indices, FEW};
use crate::altrep::picked;
use crate::object::Object;
use crate::rules::Vector;
use crate::{host, r, signal, tracing};

/// The position of each of `wanted` in `among`, from one, or NA. `""` and NA match nothing.
pub fn positions(wanted: &Object, among: Option<&Object>) -> Result<Vec<f64>> {
    let (wanted, among) = (wanted.raw(), among.map_or(r::nil(), Object::raw));
    // SAFETY: both are live. R's `match` knows the encodings, and gives a new integer for each string.
    let found = r::protect(|| unsafe {
        let call = r::Rf_lang3(r::symbol(c"match"), wanted, among);
        let found = Rf_protect(r::evaluate(call, R_BaseEnv));
        for at in 0..XLENGTH(found).min(XLENGTH(wanted)) {
            let name = STRING_ELT(wanted, at);
            if name == R_NaString || *R_CHAR(name) == 0 {
                SET_INTEGER_ELT(found, at, na::INTEGER);
            }
        }
        Rf_unprotect(1);
        found
    })?;
    collected(host::values(&found)?.iter().copied().map(na::from_integer))
}

/// `names` are a plain vector, as [`slice`] gives.
pub fn is_na(names: &Object, at: usize) -> bool {
    // SAFETY: the vector is live, and callers stay within it.
    unsafe { STRING_ELT(names.raw(), at as isize) == R_NaString }
}

/// `count` names, each from `name`, which may raise an R error.
fn build(count: usize, name: impl Fn(usize) -> SEXP + Copy) -> Result<Object> {
    // SAFETY: the vector is protected while it is filled.
    r::protect(|| unsafe {
        let names = Rf_protect(Rf_allocVector(SEXPTYPE::STRSXP, count as isize));
        (0..count).for_each(|at| SET_STRING_ELT(names, at as isize, name(at)));
        Rf_unprotect(1);
        names
    })
}

/// `count` of the names, from `start` on.
pub fn slice(names: &Object, start: usize, count: usize) -> Result<Object> {
    assert!(start + count <= Vector::any(names).len);
    // SAFETY: the vector is live, and has these elements.
    build(count, |at| unsafe { STRING_ELT(names.raw(), (start + at) as isize) })
}

/// The names at `indices`, which count from one; NA where there is none.
pub fn pick(names: &Object, indices: &[f64]) -> Result<Object> {
    let len = Vector::any(names).len as f64;
    // SAFETY: the vector is live, and is read only within its length.
    build(indices.len(), |at| unsafe {
        match indices[at] {
            index if index <= len => STRING_ELT(names.raw(), index as isize - 1),
            _ => R_NaString,
        }
    })
}

fn has_attributes(names: &Object) -> Result<bool> {
    let names = names.raw();
    // SAFETY: the vector is live and evaluates to itself, and a jump is held back.
    let attributes = r::protect(|| unsafe {
        r::evaluate(r::Rf_lang2(r::symbol(c"attributes"), names), R_BaseEnv)
    })?;
    Ok(!attributes.is_null())
}

/// As [`pick`], but what would need a download is put off until the names are read.
pub(super) fn selected(names: &Object, along: &Indices) -> signal::Result<Object> {
    let is_whole = matches!(along.form, Form::Run { first: 1, step: 1 })
        && along.count == Vector::any(names).len;
    // A single element may be a plain result, which should not depend on the device.
    let may_defer = along.count > usize::from(!tracing::is_tracing());
    let on_device = match &along.form {
        Form::Device { indices, .. } => Some(indices),
        _ => None,
    };
    Ok(match (picked::unread(names), on_device) {
        (Some((source, positions)), own)
            if may_defer
                && own.is_none_or(|own| std::ptr::eq(own.device(), positions.device())) =>
        {
            let subscript = along.for_reading(positions.len(), positions.device())?;
            picked::new(&source, positions.extract(&[positions.len()], &[subscript])?)?
        }
        (None, Some(indices)) if may_defer => picked::new(names, indices.clone())?,
        // R makes the strings of `as.character(numbers)` only as they are read, which a copy would do.
        (None, None) if is_whole && along.count > FEW && !has_attributes(names)? => {
            // SAFETY: the vector is live.
            unsafe { Object::new(names.raw()) }
        }
        _ => pick(names, &along.on_host()?)?,
    })
}

/// The names of a vector that has grown from `before` to `len` elements: any `own`, then any that
/// are `new`, and `""` for the rest.
pub fn grown(
    own: Option<&Object>,
    before: usize,
    new: Option<&Object>,
    len: usize,
) -> Result<Object> {
    // SAFETY: `own` has `before` names, and `new` the others.
    build(len, |at| unsafe {
        match (own, new) {
            (Some(own), _) if at < before => STRING_ELT(own.raw(), at as isize),
            (_, Some(new)) if at >= before => STRING_ELT(new.raw(), (at - before) as isize),
            _ => r::string(""),
        }
    })
}
