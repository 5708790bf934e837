//! A matrix as a subscript, in which each row gives the indices of one element. The first NA or zero
//! in a row decides it.

use gpuvec_core::layout::Layout;
use gpuvec_core::memory::host::collected;
use gpuvec_core::ops::named::{ADD, AND, EQUAL, GREATER, MULTIPLY, SUBTRACT};
use gpuvec_core::{na, Array, DType};

use super::indices::{is_true, with_room, Indices};
use super::names;
use super::resolve::{device_numbers, Resolver};
use super::spread::{for_each_index, Spread};
use crate::altrep::handle_of;
use crate::host;
use crate::object::Object;
use crate::rules::{invalid, Vector};
use crate::signal::{Failure, Result};

/// `None` unless `subscript` is a matrix of numbers or names, with a column for each dimension.
pub fn resolve(resolver: &Resolver, subscript: &Object) -> Result<Option<Indices<'static>>> {
    let is_numeric = || host::describe(subscript).is_ok_and(|(dtype, _)| dtype != DType::Logical);
    let x = resolver.x;
    if x.rank == 0 || !(subscript.is_character() || is_numeric()) {
        return Ok(None);
    }
    let rows = match Vector::any(subscript).extents()?[..] {
        [rows, cols] if cols == x.rank => rows,
        _ => return Ok(None),
    };
    let extents = x.extents()?;
    if rows == 0 {
        return Ok(Some(Indices::run(1, 1, 0)));
    }
    if handle_of(subscript)?.is_some() {
        let positions = on_device(&resolver.array(subscript)?, rows, &extents)?;
        return device_numbers(positions, x.len).map(Some);
    }
    let mut indices = with_room(rows * x.rank)?;
    if subscript.is_character() {
        for axis in 0..x.rank {
            let column = names::slice(subscript, axis * rows, rows)?;
            let found = names::positions(&column, x.names_along(axis).as_ref())?;
            if found
                .iter()
                .enumerate()
                .any(|(at, index)| index.is_nan() && !names::is_na(&column, at))
            {
                return Err(Failure::OutOfBounds);
            }
            indices.extend(found);
        }
    } else {
        for_each_index(subscript, |index| indices.push(DType::Integer.narrow(index)))?;
    }
    on_host(&indices, rows, &extents).map(Some)
}

fn check(least: f64, greatest: f64, extent: usize) -> Result<()> {
    if least < 0.0 {
        return Err(invalid("negative values are not allowed in a matrix subscript"));
    }
    if greatest > extent as f64 {
        return Err(Failure::OutOfBounds);
    }
    Ok(())
}

fn on_host(indices: &[f64], rows: usize, extents: &[usize]) -> Result<Indices<'static>> {
    let (mut positions, mut stride) = (collected(std::iter::repeat_n(1.0, rows))?, 1.0);
    for (column, &extent) in indices.chunks(rows).zip(extents) {
        for (position, &index) in positions.iter_mut().zip(column).filter(|(at, _)| **at > 0.0) {
            check(index, index, extent)?;
            *position = match index {
                0.0 => 0.0,
                _ if index.is_nan() => na::DOUBLE,
                _ => *position + (index - 1.0) * stride,
            };
        }
        stride *= extent as f64;
    }
    positions.retain(|position| *position != 0.0);
    Ok(Indices::listed(positions))
}

/// The position that each row names, or zero or NA.
fn on_device(indices: &Array, rows: usize, extents: &[usize]) -> Result<Array> {
    let mut positions = Array::filled(indices.device(), DType::Double, rows, 1.0)?;
    let mut undecided = Array::filled(indices.device(), DType::Logical, rows, 1.0)?;
    let mut stride = 1.0;
    for (axis, &extent) in extents.iter().enumerate() {
        let column = indices.view(&Layout::range(axis * rows, rows))?.cast(DType::Integer)?;
        let index = undecided.choose(&column.cast(DType::Double)?, 1.0)?;
        let spread = Spread::on_device(&index, extent)?;
        check(spread.least, spread.greatest, extent)?;
        let further = positions.with(ADD, &index.with(SUBTRACT, 1.0)?.with(MULTIPLY, stride)?)?;
        positions = index.with(EQUAL, 0.0)?.choose(0.0, &further)?;
        if spread.has_missing || spread.least == 0.0 {
            undecided = undecided.with(AND, &is_true(&index.with(GREATER, 0.0)?)?)?;
        }
        stride *= extent as f64;
    }
    Ok(positions)
}
