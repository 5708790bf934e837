//! While a function is recorded or differentiated, values that would be plain stay on the device.
//! Their handles are marked. A result gets the mark if its export met no handle without one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gpuvec_core::{DType, Operand};

use crate::altrep::handle_of;
use crate::object::Object;
use crate::signal::Result;

static IS_TRACING: AtomicBool = AtomicBool::new(false);
/// Whether the export that is running has met an array which the user would see as a gpuvec.
static MET_GPUVEC: AtomicBool = AtomicBool::new(false);

pub fn is_tracing() -> bool {
    IS_TRACING.load(Relaxed)
}

pub fn set_tracing(is_on: bool) {
    IS_TRACING.store(is_on, Relaxed);
    gpuvec_core::use_facts(!is_on);
}

/// Runs one export. R code that it calls back has no say in the mark of its result.
pub fn within_export<T>(body: impl FnOnce() -> T) -> T {
    let outer = MET_GPUVEC.load(Relaxed);
    MET_GPUVEC.store(false, Relaxed);
    let result = body();
    MET_GPUVEC.store(outer, Relaxed);
    result
}

/// Says what the export's results stand for, unless it goes on to meet a gpuvec.
pub fn set_results_plain(are_plain: bool) {
    MET_GPUVEC.store(!are_plain, Relaxed);
}

pub fn are_results_plain() -> bool {
    is_tracing() && !MET_GPUVEC.load(Relaxed)
}

/// Whether `x` is on the device, and stands for one plain number.
pub fn is_traced_scalar(x: &Object) -> Result<bool> {
    Ok(is_tracing() && handle_of(x)?.is_some_and(|x| x.stands_for_plain() && x.len() == 1))
}

/// As a plain scalar does, a traced one leaves a float a float. `items` are those of the `operands`.
pub fn narrow_scalars<'a>(
    items: impl IntoIterator<Item = &'a Object>,
    operands: &mut [Operand],
) -> Result<()> {
    if !is_tracing() {
        return Ok(());
    }
    let (mut scalars, mut widest) = (Vec::new(), DType::Logical);
    for (item, operand) in items.into_iter().zip(operands) {
        let Operand::Array(array) = operand else { continue };
        if is_traced_scalar(item)? {
            scalars.push(array);
        } else {
            widest = widest.max(array.dtype());
        }
    }
    if widest == DType::Float {
        for scalar in scalars.into_iter().filter(|scalar| scalar.dtype() == DType::Double) {
            *scalar = scalar.cast(DType::Float)?;
        }
    }
    Ok(())
}
