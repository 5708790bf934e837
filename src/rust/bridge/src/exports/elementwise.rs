//! Operators, mathematical functions and choices. Those that follow R's rules give `NULL` unless each
//! operand is a [`Vector`] that they can take; R code then falls back.

use gpuvec_core::ops::Op;
use gpuvec_core::{na, Array, DType, Operand};

use super::convert::{
    array, common_type, doubles, filled_or_recycled, flags, operand, operands, result,
    shared_device, stretched,
};
use super::routines::routines;
use crate::altrep::handle_of;
use crate::compiled::warnings;
use crate::handle::Outcomes;
use crate::object::Object;
use crate::rules::{elementwise as rules, invalid, Attributes, Vector};
use crate::signal::Result;
use crate::{host, tracing};

/// The first elements of a test usually show both its values.
const TEST_SAMPLE: usize = 256;
/// A test of up to this length is stored, since a kernel for its first elements would take as long.
const SMALL_TEST: usize = 1 << 16;

/// A row of the table of operations, without attributes.
fn op_apply(name: &Object, list: &Object) -> Result<Object> {
    let items: Vec<Object> = list.items().collect();
    result(Array::apply(name.text(), operands(&items)?)?)
}

/// Also `NULL` if the table has no such function of one operand.
fn op_unary(name: &Object, x: &Object) -> Result<Object> {
    let name = name.text();
    let Some(vector) = Vector::real(x).filter(|_| Op::find(name, 1).is_ok()) else {
        return super::complex::unary(name, x);
    };
    let x = array(x)?;
    let attributes = rules::unary(name, &vector, x.dtype() == DType::Logical);
    attributes.wrap(warnings::apply(name, vec![Operand::Array(x)])?)
}

fn op_binary(name: &Object, x: &Object, y: &Object) -> Result<Object> {
    let (Some(first), Some(second)) = (Vector::for_operator(x), Vector::for_operator(y)) else {
        return super::complex::binary(name.text(), x, y);
    };
    let (name, device) = (name.text(), shared_device([x, y])?);
    let attributes = rules::operator(name, &first, &second)?;
    let convert = |x: &Object| match x.is_null() {
        true => Ok(Operand::Array(Array::filled(device, DType::Logical, 0, 0.0)?)),
        false => operand(x, device),
    };
    let first = convert(x)?;
    let second = if x.raw() == y.raw() { first.clone() } else { convert(y)? };
    let mut operands = vec![first, second];
    tracing::narrow_scalars([x, y], &mut operands)?;
    attributes.wrap(warnings::apply(name, operands)?)
}

/// A mathematical function. `list` has `count` operands and then its flags, such as `log`. Also `NULL`
/// if one of those is not plainly `TRUE` or `FALSE`.
fn op_mathematical(name: &Object, list: &Object, count: &Object) -> Result<Object> {
    let items: Vec<Object> = list.items().collect();
    let (numbers, flags) = items.split_at(host::scalar(count)? as usize);
    let vectors: Option<Vec<Vector>> = numbers.iter().map(Vector::real).collect();
    let Some(vectors) = vectors.filter(|_| flags.iter().all(|flag| flag.plain_flag().is_some()))
    else {
        return Ok(Object::null());
    };
    rules::mathematical(&vectors).wrap(warnings::apply(name.text(), operands(&items)?)?)
}

/// `pmin` or `pmax`. Also `NULL` if `na_rm` is not plainly `TRUE` or `FALSE`.
fn op_parallel_extreme(name: &Object, list: &Object, na_rm: &Object) -> Result<Object> {
    let items: Vec<Object> = list.items().collect();
    let vectors: Option<Vec<Vector>> = items.iter().map(Vector::real).collect();
    let (Some(vectors), Some(na_rm)) = (vectors, na_rm.plain_flag()) else {
        return Ok(Object::null());
    };
    let len = rules::checked_len(&vectors, "an argument will be fractionally recycled");
    let device = shared_device(&items)?;
    let mut best = filled_or_recycled(&items[0], common_type(&items)?, len, device)?;
    for item in &items[1..] {
        let na_rm = Operand::Scalar(na_rm.into(), DType::Logical);
        let mut operands = vec![(&best).into(), stretched(item, len, device)?, na_rm];
        tracing::narrow_scalars([&Object::null(), item], &mut operands)?;
        best = Array::apply(name.text(), operands)?;
    }
    rules::parallel_extreme(&vectors[0], len).wrap(best)
}

/// Whether some element of `test` is true, and whether some is false. It waits for the device only the
/// first time that it sees an array.
fn op_outcomes(test: &Object) -> Result<Object> {
    if Vector::real(test).is_none() {
        return Ok(Object::null());
    }
    let found = match handle_of(test)? {
        None => host_outcomes(test)?,
        Some(handle) => handle.outcomes(|| device_outcomes(&array(test)?))?,
    };
    flags(&[found.some_true, found.some_false])
}

fn host_outcomes(test: &Object) -> Result<Outcomes> {
    Ok(match host::describe(test)?.0.is_real() {
        true => Outcomes::among(host::values::<f64>(test)?.iter().copied()),
        false => Outcomes::among(host::values(test)?.iter().copied().map(na::from_integer)),
    })
}

fn device_outcomes(test: &Array) -> Result<Outcomes> {
    if test.len() <= SMALL_TEST {
        test.evaluate()?;
    }
    test.prepare_read(false)?;
    let found = Outcomes::among(test.first_doubles(TEST_SAMPLE.min(test.len()))?);
    if test.len() <= TEST_SAMPLE || found.some_true && found.some_false {
        return Ok(found);
    }
    Ok(Outcomes::among(test.cast(DType::Logical)?.extremes()?.bounds.into_iter().flatten()))
}

/// `ifelse`, where a branch that is not taken is NA. R takes the numbers of a branch whatever its
/// class, so this gives `NULL` only for one that has none.
fn op_if_else(test: &Object, yes: &Object, no: &Object) -> Result<Object> {
    let branches = [yes, no];
    if branches.iter().any(|branch| !branch.is_null() && host::describe(branch).is_err()) {
        return Ok(Object::null());
    }
    if branches.iter().any(|branch| branch.is_null()) {
        return Err(invalid("replacement has length zero"));
    }
    let (vector, device) = (Vector::any(test), shared_device([test, yes, no])?);
    let test = filled_or_recycled(test, DType::Logical, vector.len, device)?;
    let mut values = [stretched(yes, vector.len, device)?, stretched(no, vector.len, device)?];
    tracing::narrow_scalars(branches, &mut values)?;
    let [yes, no] = values;
    Attributes::all_of(&vector).wrap(test.choose(yes, no)?)
}

/// The length to which the vectors of `list` are recycled. `complaint` is R's, for an uneven fit.
fn op_common_length(list: &Object, complaint: &Object) -> Result<Object> {
    let items: Vec<Object> = list.items().collect();
    let vectors: Vec<Vector> = items.iter().map(Vector::any).collect();
    doubles(&[rules::checked_len(&vectors, complaint.text()) as f64])
}

fn op_common_type(list: &Object) -> Result<Object> {
    Ok(Object::strings(&[common_type(list.items())?.name()])?)
}

routines! {
    op_apply(name, list),
    op_unary(name, x),
    op_binary(name, x, y),
    op_mathematical(name, list, count),
    op_parallel_extreme(name, list, na_rm),
    op_outcomes(test),
    op_if_else(test, yes, no),
    op_common_length(list, complaint),
    op_common_type(list),
}
