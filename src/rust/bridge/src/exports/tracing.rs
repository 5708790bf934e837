//! Arrays that stand for plain values; see [`crate::tracing`].

use super::convert::{array, with_handle};
use super::routines::routines;
use crate::object::Object;
use crate::rules::{Attributes, Vector};
use crate::signal::Result;
use crate::tracing;

fn tracing_set(is_on: &Object) -> Result<()> {
    tracing::set_tracing(is_on.flag()?);
    Ok(())
}

/// The real `x`, from either side, as a marked gpuvec with the same attributes.
fn tracing_mark(x: &Object) -> Result<Object> {
    let (attributes, values) = (Attributes::all_of(&Vector::any(x)), array(x)?);
    tracing::set_results_plain(true);
    attributes.wrap(values)
}

fn tracing_is_marked(x: &Object) -> Result<bool> {
    Ok(with_handle(x, |handle| Ok(handle.stands_for_plain()))?.unwrap_or(false))
}

routines! {
    tracing_set(is_on),
    tracing_mark(x),
    tracing_is_marked(x),
}
