//! Keeps track of pending nodes, so that memory pressure can make them let go of their inputs.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::walk::{Source, Walk};
use super::{Array, Node};
use crate::{Buffer, Error, Result};

#[derive(Default)]
pub(crate) struct PendingList(Mutex<Vec<Weak<Node>>>);

fn still_pending(node: &Weak<Node>) -> Option<Array> {
    node.upgrade().map(Array).filter(|array| array.stored().is_none())
}

impl PendingList {
    pub(super) fn add(&self, array: &Array) {
        let mut nodes = self.0.lock();
        if nodes.len() == nodes.capacity() {
            nodes.retain(|node| still_pending(node).is_some());
            // Room for as many again keeps the pruning at constant cost per node.
            let kept = nodes.len();
            nodes.shrink_to(2 * kept + 1024);
            nodes.reserve(kept + 1024);
        }
        nodes.push(Arc::downgrade(&array.0));
    }

    /// Evaluates the expressions that are the last holders of their inputs. Each takes the place
    /// of such an input where one has its size, so this works on a full device.
    pub fn release_inputs(&self) -> Result<()> {
        let nodes = self.0.lock().clone();
        for array in nodes.iter().rev().filter_map(still_pending) {
            match evaluate_over_inputs(&array) {
                Ok(()) | Err(Error::Refused) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn evaluate_over_inputs(array: &Array) -> Result<()> {
    let inputs = private_inputs(&Walk::new(array));
    let same_shape = |(len, buffer): &&(usize, Arc<Buffer>)| {
        *len == array.len() && buffer.bytes() == array.bytes()
    };
    if let Some((_, buffer)) = inputs.iter().find(same_shape) {
        return array.store_in(buffer);
    }
    if inputs.iter().map(|(_, buffer)| buffer.bytes()).sum::<usize>() > array.bytes() {
        return array.store_in(&Arc::new(array.device().try_allocate(array.bytes())?));
    }
    Ok(())
}

/// The lengths and buffers of the inputs that can be reached only through the root.
fn private_inputs(walk: &Walk) -> Vec<(usize, Arc<Buffer>)> {
    let mut shared = vec![false; walk.entries.len()];
    let mut inputs = Vec::new();
    for (index, entry) in walk.entries.iter().enumerate().rev().skip(1) {
        // The walk holds one reference to each node and each buffer.
        shared[index] |= Arc::strong_count(&entry.array.0) > entry.readers + 1;
        if shared[index] {
            entry.operands().for_each(|operand| shared[operand] = true);
        } else if let Source::Stored(buffer) = &entry.source {
            if Arc::strong_count(buffer) == 2 {
                inputs.push((entry.array.len(), buffer.clone()));
            }
        }
    }
    inputs
}
