//! Random draws. Each takes a key from R's generator, and is then a function of that key and of the
//! position of the element.

use gpuvec_core::layout::Layout;
use gpuvec_core::{na, Array, DType, Operand};

use super::convert::{result, shared_device, stretched};
use super::routines::routines;
use crate::object::Object;
use crate::rules::{invalid, warn, Vector};
use crate::signal::Result;
use crate::{host, random_keys, tracing};

/// `names` are rows of the table of operations: a draw, and perhaps one that transforms it. The last
/// takes the `parameters`. `like` is an array whose device the result should share, or `NULL`.
fn random_draw(names: &Object, parameters: &Object, len: &Object, like: &Object) -> Result<Object> {
    let (parameters, len): (Vec<Object>, _) = (parameters.items().collect(), host::scalar(len)?);
    let vectors: Option<Vec<Vector>> = parameters.iter().map(Vector::real).collect();
    let vectors = vectors.ok_or_else(|| invalid("the parameters must be numeric."))?;
    let (device, len) = (shared_device([like].into_iter().chain(&parameters))?, len as usize);
    tracing::set_results_plain(false);
    if len > 0 && vectors.iter().any(|parameter| parameter.len == 0) {
        warn("NAs produced");
        return result(Array::filled(device, DType::Double, len, na::DOUBLE)?);
    }
    let mut operands = vec![Operand::Array(Array::positions(device, &Layout::range(0, len))?)];
    for half in random_keys::next(1)? {
        let is_input = device.is_recording();
        operands.push(if is_input { Operand::Array(device.add_key(half)?) } else { half.into() });
    }
    let names: Vec<&str> = names.texts().collect();
    if let [standard, _] = names[..] {
        operands = vec![Operand::Array(Array::apply(standard, operands)?)];
    }
    for parameter in &parameters {
        operands.push(stretched(parameter, len, device)?);
    }
    result(Array::apply(names[names.len() - 1], operands)?)
}

routines! {
    random_draw(names, parameters, len, like),
}
