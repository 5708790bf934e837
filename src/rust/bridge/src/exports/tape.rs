//! The tape, for `gradient-tape.R`. R numbers its entries from one.

use gpuvec_core::layout::Layout;
use gpuvec_core::lines::Lines;
use gpuvec_core::ops::Op;
use gpuvec_core::order::Placement;
use gpuvec_core::reduce::{Missing, Reduction, STATISTICS};
use gpuvec_core::tape::{self, Step};
use gpuvec_core::{Array, Operand};

use super::convert::{array, doubles, flags, result};
use super::routines::routines;
use crate::altrep::handle_of;
use crate::handle::Place;
use crate::object::Object;
use crate::rules::{Attributes, Vector};
use crate::signal::Result;
use crate::tracing::set_results_plain;
use crate::value::{list, Value};

fn tape_begin(flat: &Object) -> Result<()> {
    Ok(tape::begin(flat.texts().map(str::to_owned).collect())?)
}

fn tape_finish() -> Result<()> {
    tape::finish();
    Ok(())
}

fn tape_end() -> Result<()> {
    tape::end();
    Ok(())
}

fn tape_set_paused(is_paused: &Object) -> Result<bool> {
    Ok(tape::set_paused(is_paused.flag()?))
}

/// The array of a real gpuvec that is on a device. It is not taken as an argument.
fn resident(x: &Object) -> Result<Option<Array>> {
    Ok(match handle_of(x)?.map(|handle| handle.place()) {
        Some(Place::Device(array)) => Some(array),
        _ => None,
    })
}

/// Whether each element of `list` is active.
fn tape_are_active(list: &Object) -> Result<Object> {
    let is_active = |x: Object| Ok(resident(&x)?.is_some_and(|x| tape::is_active(&x)));
    flags(&list.items().map(is_active).collect::<Result<Vec<bool>>>()?)
}

fn tape_parameter(x: &Object) -> Result<Object> {
    Attributes::all_of(&Vector::any(x)).wrap(tape::parameter(&array(x)?)?)
}

fn numbered(place: Option<usize>) -> f64 {
    place.map_or(0.0, |place| place as f64 + 1.0)
}

/// `x` as the result of a custom step on a list of `operands`, and the number of its entry or zero.
fn tape_custom(x: &Object, operands: &Object) -> Result<Value> {
    let attributes = Attributes::all_of(&Vector::any(x));
    let operand = |x: Object| Ok(resident(&x)?.map_or(0.0.into(), Operand::Array));
    let operands = operands.items().map(operand).collect::<Result<_>>()?;
    let values = array(x)?;
    tape::account_for(&values);
    let (values, place) = tape::custom(&values, operands)?;
    set_results_plain(handle_of(x)?.is_none_or(|handle| handle.stands_for_plain()));
    Ok(list!(value = attributes.wrap(values)?, place = numbered(place)))
}

/// Zero unless `x` depends on the innermost level.
fn tape_place(x: &Object) -> Result<f64> {
    Ok(numbered(resident(x)?.as_ref().and_then(tape::place_of)))
}

fn tape_longest() -> Result<f64> {
    Ok(tape::longest() as f64)
}

fn counts(counts: impl IntoIterator<Item = usize>) -> Vec<f64> {
    counts.into_iter().map(|count| count as f64).collect()
}

fn describe_layout(layout: &Layout) -> Value {
    let steps: Vec<f64> = layout.axes().iter().map(|axis| axis.step as f64).collect();
    let extents = counts(layout.axes().iter().map(|axis| axis.extent));
    list!(offset = layout.offset() as f64, extents = extents, steps = steps)
}

fn extents(lines: &Lines) -> Vec<f64> {
    counts([lines.inner, lines.along, lines.outer])
}

fn describe_statistic(reduction: &Reduction, extents: Vec<f64>) -> Value {
    list!(extents = extents, skips = reduction.missing == Missing::Remove)
}

/// The kind of a step, and its shape.
fn describe(step: &Step) -> (&'static str, Value) {
    match step {
        Step::Parameter | Step::Cast => ("cast", Value::Null),
        Step::Map(_) => ("map", Value::Null),
        Step::View(layout) => ("view", describe_layout(layout)),
        Step::Take => ("take", Value::Null),
        Step::Filter => ("filter", Value::Null),
        Step::Assign(layout) => ("assign", layout.as_ref().map_or(Value::Null, describe_layout)),
        Step::Stack(rows, cols) => {
            ("stack", list!(rows = counts(rows.clone()), cols = *cols as f64))
        }
        Step::Reduce(reduction, lines) => ("reduce", describe_statistic(reduction, extents(lines))),
        Step::Groups(reduction, shape) => ("groups", describe_statistic(reduction, counts(*shape))),
        Step::Scan(_, lines) => ("scan", list!(extents = extents(lines))),
        Step::Sort(order, lines) => {
            let last = !matches!(order.missing, Placement::First);
            ("sort", list!(extents = extents(lines), decreasing = order.descending, last = last))
        }
        Step::Product(shape, [left, right], tf32) => {
            ("product", list!(extents = counts(*shape), left = *left, right = *right, tf32 = *tf32))
        }
        Step::Custom => ("custom", Value::Null),
    }
}

/// `sources` has the number of each operand's entry, or zero if it needs no derivative.
fn tape_entry(number: &Object) -> Result<Value> {
    let (entry, sources) = tape::entry(number.count()? - 1);
    let (kind, shape) = describe(&entry.step);
    let operand = |operand: Operand| match operand {
        Operand::Array(array) => result(array),
        Operand::Scalar(value, _) => doubles(&[value]),
    };
    // A binding may have more operands than R can protect at once, and its rule needs only their lengths.
    let lengths = entry.operands.iter().map(|operand| match operand {
        Operand::Array(array) => array.len(),
        Operand::Scalar(..) => 1,
    });
    let lengths = counts(lengths);
    let needed = entry.operands.into_iter().filter(|_| !matches!(entry.step, Step::Stack(..)));
    let operands = needed.map(|own| Ok(operand(own)?.into())).collect::<Result<Vec<Value>>>()?;
    Ok(list!(
        kind = kind,
        name = entry.step.name(),
        shape = shape,
        result = result(entry.result)?,
        operands = operands,
        lengths = lengths,
        sources = sources.into_iter().map(numbered).collect::<Vec<f64>>(),
        is_derived = entry.is_derived
    ))
}

/// For tests: every row of the tables of operations, and every statistic.
fn tape_vocabulary() -> Result<Value> {
    Ok(list!(
        name = Op::all().map(|op| op.name).collect::<Vec<&str>>(),
        arity = Op::all().map(|op| op.arity() as i32).collect::<Vec<i32>>(),
        rule = Op::all().map(|op| op.rule.name()).collect::<Vec<&str>>(),
        statistics = STATISTICS.iter().map(|statistic| statistic.name).collect::<Vec<&str>>()
    ))
}

routines! {
    tape_begin(flat),
    tape_finish(),
    tape_end(),
    tape_set_paused(is_paused),
    tape_are_active(list),
    tape_parameter(x),
    tape_custom(x, operands),
    tape_place(x),
    tape_longest(),
    tape_entry(number),
    tape_vocabulary(),
}
