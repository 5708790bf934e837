//! Makes pending expressions let go of their inputs under memory pressure.

use std::sync::Arc;

use super::walk::{Source, Walk};
use super::Array;
use crate::{Buffer, Device, Error, Result};

impl Device {
    /// Evaluates the expressions that are the last holders of their inputs. This works on a full
    /// device: each takes the place of an input of its size, or else goes by way of the host.
    pub(crate) fn release_inputs(&self) -> Result<()> {
        for array in self.arrays.newest_first().filter(Array::is_pending) {
            match evaluate_over_inputs(&array) {
                Ok(()) | Err(Error::Refused) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn evaluate_over_inputs(array: &Array) -> Result<()> {
    let walk = Walk::new(array);
    let inputs = if walk.is_resident() { private_inputs(&walk) } else { Vec::new() };
    drop(walk);
    let same_shape = |(len, buffer): &&(Option<usize>, Arc<Buffer>)| {
        *len == Some(array.len()) && buffer.bytes() == array.bytes()
    };
    if let Some((_, buffer)) = inputs.iter().find(same_shape) {
        return array.store_in(buffer);
    }
    if inputs.iter().map(|(_, buffer)| buffer.bytes()).sum::<usize>() <= array.bytes() {
        return Ok(());
    }
    drop(inputs);
    match array.device().try_allocate(array.bytes()) {
        Err(Error::Refused) => array.evaluate_through_host(),
        out => array.store_in(&Arc::new(out?)),
    }
}

/// The lengths and buffers of the inputs that can be reached only through the root. A table has no
/// length here: it is read at any position, so it cannot be overwritten on the way.
fn private_inputs(walk: &Walk) -> Vec<(Option<usize>, Arc<Buffer>)> {
    let mut shared = vec![false; walk.entries.len()];
    let mut inputs = Vec::new();
    for (index, entry) in walk.entries.iter().enumerate().rev().skip(1) {
        // The walk holds one reference to each node and each buffer.
        shared[index] |= Arc::strong_count(&entry.array.0) > entry.readers + 1;
        if shared[index] {
            entry.operands().for_each(|operand| shared[operand] = true);
        } else if let Source::Stored(buffer) = &entry.source {
            if Arc::strong_count(buffer) == 2 {
                let len = (entry.table_readers == 0).then_some(entry.array.len());
                inputs.push((len, buffer.clone()));
            }
        }
    }
    inputs
}
