//! The usual subscripts.

use gpuvec_core::subscript::Subscript;
use gpuvec_core::{Array, DType};

use super::Usual;
use crate::altrep::handle_of;
use crate::handle::Place;
use crate::object::Object;
use crate::signal::Result;
use crate::survey::run;

/// For a vector or for each dimension, a missing one or a run within range.
pub struct Block {
    pub array: Array,
    pub extents: Vec<usize>,
    pub runs: Vec<Subscript>,
    pub counts: Vec<usize>,
}

impl Block {
    /// `list` is from `subscripts_of()`. `None` for any others, and unless `x` is on a device.
    pub fn of(x: &Usual, list: &Object) -> Result<Option<Self>> {
        let extents = match list.items().count() {
            1 if x.dim.len() != 1 => vec![x.len],
            count if count > 1 && count == x.dim.len() => {
                x.dim.iter().map(|extent| *extent as usize).collect()
            }
            _ => return Ok(None),
        };
        let (mut runs, mut counts) = (Vec::new(), Vec::new());
        for (subscript, extent) in list.items().zip(&extents) {
            let Some((first, step, count)) = run_within(&subscript, *extent)? else {
                return Ok(None);
            };
            runs.push(Subscript::Run { first, step, count });
            counts.push(count);
        }
        Ok(match handle_of(x.object)?.map(|handle| handle.place()) {
            Some(Place::Device(array)) => Some(Self { array, extents, runs, counts }),
            _ => None,
        })
    }

    pub fn len(&self) -> usize {
        self.counts.iter().product()
    }
}

/// The first index, step and count of a subscript that selects some of `extent` elements evenly.
fn run_within(subscript: &Object, extent: usize) -> Result<Option<(usize, isize, usize)>> {
    if subscript.inherits(c"gpuvec_every_index") {
        return Ok((extent > 0).then_some((1, 1, extent)));
    }
    let is_numbers = |i: &Usual| i.dtype != DType::Logical && i.len > 0 && i.dim.is_empty();
    let Some(i) = Usual::of(subscript).filter(|i| is_numbers(i) && !subscript.claims_device())
    else {
        return Ok(None);
    };
    let is_within = |index: f64| (1.0..=extent as f64).contains(&index);
    let found = run(subscript)?.filter(|&[first, step]| {
        step != 0.0 && is_within(first) && is_within(first + step * (i.len - 1) as f64)
    });
    Ok(found.map(|[first, step]| (first as usize, step as isize, i.len)))
}
