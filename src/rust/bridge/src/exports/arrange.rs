//! R's functions that join, repeat and reshape arrays, with their attributes. Each gives `NULL` unless its
//! operands are real [`Vector`]s and its other arguments are plain and valid. R code then sees to the rest.

use gpuvec_core::layout::{Axis, Layout};
use gpuvec_core::ops::named::{IDENTICAL, SUBTRACT};
use gpuvec_core::{Array, DType, Operand};

use super::convert::{array, common_type, dtype_of, recycled, result, shared_device, typed};
use super::routines::routines;
use crate::altrep::handle_of;
use crate::attributes::has_own_class;
use crate::compiled::warnings;
use crate::object::Object;
use crate::rules::bind::{bind, Binding};
use crate::rules::shape::{self, Shape};
use crate::rules::subscript::{checked_product, Extraction};
use crate::rules::{invalid, matrix, warn, Attributes, Vector};
use crate::signal::Result;

fn are_parts(list: &Object) -> bool {
    list.items().all(|part| part.is_null() || Vector::real(&part).is_some())
}

fn given(list: &Object) -> impl Iterator<Item = Object> + '_ {
    list.items().filter(|part| !part.is_null())
}

/// One plain number that R would take for a length.
fn count(value: &Object) -> Option<usize> {
    let number = value.plain_scalar().filter(|_| !value.has_class());
    number.filter(|number| (0.0..=2f64.powi(52)).contains(number)).map(|number| number as usize)
}

fn with_dim(extents: &[usize]) -> Result<Attributes<'static>> {
    Ok(Attributes { dim: Some(shape::dim(extents)?), ..Attributes::default() })
}

/// `c`. Also `NULL` if the result would have names.
fn arrange_join(list: &Object) -> Result<Object> {
    let is_named = |part: &Object| Vector::any(part).names().is_some();
    if !are_parts(list) || is_named(list) || given(list).any(|part| is_named(&part)) {
        return Ok(Object::null());
    }
    let (dtype, device) = (common_type(given(list))?, shared_device(given(list))?);
    let part = |part: Object| Ok((typed(&part, dtype, device)?, Vector::any(&part).len));
    result(Array::stack(&given(list).map(part).collect::<Result<Vec<_>>>()?, 1)?)
}

/// `cbind` or `rbind`. See [`bind`] for the `expressions`.
fn arrange_bind(list: &Object, expressions: &Object, by_column: &Object) -> Result<Object> {
    if !are_parts(list) {
        return Ok(Object::null());
    }
    let (by_column, dtype) = (by_column.flag()?, common_type(given(list))?);
    let Binding { size, counts, attributes } = bind(list, expressions, by_column.into())?;
    let device = shared_device(given(list))?;
    if checked_product([size, counts.iter().flatten().sum()])? == 0 {
        return attributes.wrap(Array::filled(device, dtype, 0, 0.0)?);
    }
    let (each, cols) = if by_column { (size, 1) } else { (1, size) };
    let mut parts = Vec::new();
    for (part, count) in list.items().zip(counts) {
        if let Some(count) = count {
            parts.push((typed(&part, dtype, device)?, count * each));
        }
    }
    attributes.wrap(Array::stack(&parts, cols)?)
}

/// The `dim` and `dimnames` that [`arrange_bind`] would give, whatever the parts hold.
fn arrange_bound_shape(list: &Object, expressions: &Object, by_column: &Object) -> Result<Object> {
    let Attributes { dim, dimnames, .. } =
        bind(list, expressions, by_column.flag()?.into())?.attributes;
    Ok(Object::list(&[dim, dimnames].map(|value| value.unwrap_or_else(Object::null)))?)
}

/// `matrix`, of `least` elements or more. `extents` is a list of `nrow` and `ncol`, and `are_given` says
/// which of them are not defaults.
fn arrange_matrix(
    data: &Object,
    least: &Object,
    extents: &Object,
    are_given: &Object,
    by_row: &Object,
) -> Result<Object> {
    let vector = Vector::real(data).filter(|vector| Some(vector.len) >= count(least));
    let (Some(Vector { len, .. }), [Some(rows), Some(cols)], Some(by_row)) =
        (vector, extents.fields().map(|extent| count(&extent)), by_row.plain_flag())
    else {
        return Ok(Object::null());
    };
    let other = |extent: usize| match extent {
        0 if len > 0 => Err(invalid("data is too long")),
        _ => Ok(len.div_ceil(extent.max(1))),
    };
    let [rows, cols] = match are_given.flags()? {
        [false, _] => [other(cols)?, cols],
        [true, false] => [rows, other(rows)?],
        [true, true] => [rows, cols],
    };
    let (attributes, total) = (with_dim(&[rows, cols])?, checked_product([rows, cols])?);
    if len > 1 && (len > total || !total.is_multiple_of(len)) {
        warn(format!("data length [{len}] does not fit a {rows} x {cols} matrix"));
    }
    let values = typed(data, dtype_of(data)?, shared_device([data])?)?;
    attributes.wrap(if !by_row || len <= 1 || total == 0 {
        recycled(&values, total)?
    } else if cols.is_multiple_of(len) {
        values.recycled(cols)?.view(&Layout::repeating(rows, cols, 1))?
    } else {
        values.recycled(total)?.transpose([cols, rows])?
    })
}

/// `array`, of `least` elements or more. `dim` has no attributes and no zero.
fn arrange_array(data: &Object, least: &Object, dim: &Object) -> Result<Object> {
    let vector = Vector::real(data).filter(|vector| Some(vector.len) >= count(least));
    let (Some(_), Some(extents)) = (vector, shape::plain_extents(dim)?) else {
        return Ok(Object::null());
    };
    let attributes = with_dim(&extents)?;
    attributes.wrap(recycled(&array(data)?, checked_product(extents)?)?)
}

/// `as.vector`, of `least` elements or more.
fn arrange_flat(x: &Object, least: &Object, mode: &Object) -> Result<Object> {
    if Vector::real(x).is_none_or(|vector| Some(vector.len) < count(least)) {
        return Ok(Object::null());
    }
    let dtype = match (mode.plain_text(), dtype_of(x)?) {
        (Some("any"), own) | (Some("numeric" | "double"), own @ DType::Float) => own,
        (Some("numeric" | "double"), _) => DType::Double,
        (Some("integer"), _) => DType::Integer,
        (Some("logical"), _) => DType::Logical,
        _ => return Ok(Object::null()),
    };
    let values = typed(x, dtype, shared_device([x])?)?;
    warnings::check_conversion(x, &values)?;
    result(values)
}

/// `rep`, of a vector that has elements but no names, and with one number for each count.
fn arrange_repeat(x: &Object, times: &Object, each: &Object) -> Result<Object> {
    let vector = Vector::real(x).filter(|vector| vector.len > 0 && vector.names().is_none());
    let (Some(Vector { len, .. }), Some(times), Some(each @ 1..)) =
        (vector, count(times), count(each))
    else {
        return Ok(Object::null());
    };
    checked_product([each, len, times.max(1)])?;
    let layout = if times == 0 { Layout::range(0, 0) } else { Layout::repeating(each, len, times) };
    result(array(x)?.view(&layout)?)
}

/// `rev`, of a vector that has elements.
fn arrange_reverse(x: &Object) -> Result<Object> {
    let Some(vector) = Vector::real(x).filter(|vector| vector.len > 0) else {
        return Ok(Object::null());
    };
    let reversed = Extraction::of_run(&vector, vec![vector.len], (vector.len, -1, vector.len));
    reversed.attributes(vector.len, true)?.wrap(reversed.values(&array(x)?)?)
}

/// `diff`, once. `x` has no class of the user's, and more elements or rows than `lag`.
fn arrange_difference(x: &Object, lag: &Object) -> Result<Object> {
    // SAFETY: the object is live.
    let vector = Vector::real(x).filter(|_| !x.has_class() || unsafe { has_own_class(x.raw()) });
    let (Some(vector), Some(lag @ 1..)) = (vector, count(lag)) else { return Ok(Object::null()) };
    let extents = if vector.rank == 2 { vector.extents()? } else { vec![vector.len] };
    if lag >= extents[0] {
        return Ok(Object::null());
    }
    let rows = |first| Extraction::of_run(&vector, extents.clone(), (first, 1, extents[0] - lag));
    let (array, later) = (array(x)?, rows(lag + 1));
    let values = later.values(&array)?.with(SUBTRACT, &rows(1).values(&array)?)?;
    later.attributes(values.len(), vector.rank != 2)?.wrap(values)
}

/// `aperm`. `NULL` for `perm` reverses the dimensions.
fn arrange_permute(x: &Object, perm: &Object) -> Result<Object> {
    let Some(vector) = Vector::real(x).filter(|vector| vector.rank > 0) else {
        return Ok(Object::null());
    };
    let axes = match perm.is_null() {
        true => Some((0..vector.rank).rev().collect()),
        false => shape::axes(perm, vector.rank)?.filter(|axes| axes.len() == vector.rank),
    };
    let Some(axes) = axes else { return Ok(Object::null()) };
    let extents = vector.extents()?;
    let stride = |axis: usize| extents[..axis].iter().product::<usize>() as isize;
    let axis = |axis: &usize| Axis { extent: extents[*axis], step: stride(*axis) };
    let layout = Layout::new(0, axes.iter().map(axis));
    Shape::along(&vector, axes)?.attributes()?.wrap(array(x)?.view(&layout)?)
}

/// `drop`, of an array on the device.
fn arrange_drop(x: &Object) -> Result<Object> {
    let (Some(vector), Some(_)) = (Vector::real(x), handle_of(x)?) else {
        return Ok(Object::null());
    };
    let attributes = match vector.extents()?.contains(&1) {
        true => Shape::along(&vector, 0..vector.rank)?.dropped()?,
        false => Attributes::shape_of(&vector),
    };
    Attributes { others: [Some(x), None], ..attributes }.alias(x)
}

/// `diag`, of a matrix without names.
fn arrange_diagonal(x: &Object) -> Result<Object> {
    let vector = Vector::real(x).filter(|vector| vector.rank == 2 && vector.dimnames().is_none());
    let Some(vector) = vector else { return Ok(Object::null()) };
    let extents = vector.extents()?;
    let run = (1, extents[0] as isize + 1, extents[0].min(extents[1]));
    result(Extraction::of_run(&vector, vec![vector.len], run).values(&array(x)?)?)
}

/// `which`, of a logical array without names.
fn arrange_which(x: &Object) -> Result<Object> {
    let is_bare = Vector::real(x).is_some_and(|vector| vector.names().is_none());
    if !is_bare || dtype_of(x)? != DType::Logical {
        return Ok(Object::null());
    }
    result(array(x)?.with(IDENTICAL, Operand::Scalar(1.0, DType::Logical))?.true_positions()?)
}

/// `outer`, with the operator `name`. R `multiplies` by a matrix product, which is never in integers.
fn arrange_outer(name: &Object, x: &Object, y: &Object, multiplies: &Object) -> Result<Object> {
    let (Some(first), Some(second)) = (Vector::real(x), Vector::real(y)) else {
        return Ok(Object::null());
    };
    let attributes = matrix::outer(&first, &second)?;
    checked_product([first.len, second.len])?;
    let steps = [[1, 0], [0, 1]].map(|steps: [isize; 2]| {
        let axes = [first.len, second.len].into_iter().zip(steps);
        Layout::new(0, axes.map(|(extent, step)| Axis { extent, step }))
    });
    let pairs = spread_pairs([x, y], steps, multiplies.flag()?)?;
    attributes.wrap(Array::apply(name.text(), pairs.iter().map(Into::into).collect())?)
}

/// The operands of an outer product, each at its layout.
pub(super) fn spread_pairs(
    operands: [&Object; 2],
    layouts: [Layout; 2],
    multiplies: bool,
) -> Result<[Array; 2]> {
    let real = if common_type(operands)? == DType::Float { DType::Float } else { DType::Double };
    let device = shared_device(operands)?;
    let spread = |at: usize| -> Result<Array> {
        let dtype = if multiplies { real } else { dtype_of(operands[at])? };
        Ok(typed(operands[at], dtype, device)?.view(&layouts[at])?)
    };
    Ok([spread(0)?, spread(1)?])
}

routines! {
    arrange_join(list),
    arrange_bind(list, expressions, by_column),
    arrange_bound_shape(list, expressions, by_column),
    arrange_matrix(data, least, extents, are_given, by_row),
    arrange_array(data, least, dim),
    arrange_flat(x, least, mode),
    arrange_repeat(x, times, each),
    arrange_reverse(x),
    arrange_difference(x, lag),
    arrange_permute(x, perm),
    arrange_drop(x),
    arrange_diagonal(x),
    arrange_which(x),
    arrange_outer(name, x, y, multiplies),
}
