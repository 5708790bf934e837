//! Who holds a node or its buffer. Writing in place, spilling and releasing inputs all ask here.
//!
//! A node is held by R's handles, by the pending and evicted nodes that read it, and by operations in progress.
//! A buffer is held by its node, by programs about to run, and by holds of the C interface. Anything
//! that merely remembers a node must do so weakly, or it turns all three off.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::{Array, Node, Registry, Source, Walk};
use crate::Buffer;

/// Unlike an address, it is never used again on its device.
pub(crate) type NodeId = u64;

/// Remembers an array without holding it.
#[derive(Clone)]
pub struct WeakArray(Weak<Node>);

impl WeakArray {
    pub fn upgrade(&self) -> Option<Array> {
        self.0.upgrade().map(Array)
    }

    pub fn is(&self, array: &Array) -> bool {
        std::ptr::eq(self.0.as_ptr(), Arc::as_ptr(&array.0))
    }
}

impl Registry {
    /// The nodes that nothing but pending and evicted nodes hold.
    pub(crate) fn orphans(&self) -> HashSet<NodeId> {
        let mut readers = HashMap::new();
        for operand in self.newest_first().flat_map(|array| array.held_nodes()) {
            *readers.entry(operand.id()).or_insert(0) += 1;
        }
        // The iterator holds one more.
        let is_orphan = |array: &Array| readers.get(&array.id()) == Some(&(array.holders() - 1));
        self.newest_first().filter(is_orphan).map(|array| array.id()).collect()
    }
}

impl Array {
    pub(crate) fn id(&self) -> NodeId {
        self.0.born
    }

    pub fn downgrade(&self) -> WeakArray {
        WeakArray(Arc::downgrade(&self.0))
    }

    /// The operands of a pending array, or the inputs of an evicted one.
    pub(crate) fn held_nodes(&self) -> Vec<Array> {
        match self.eviction() {
            Some(eviction) => eviction.inputs.clone(),
            None => self.operation().map_or(Vec::new(), |(_, operands)| operands),
        }
    }

    pub(super) fn holders(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    pub(crate) fn pins(&self) -> usize {
        self.0.pins.load(Ordering::Relaxed)
    }

    /// The buffer, if only this node holds it.
    pub(super) fn unshared_buffer(&self) -> Option<Arc<Buffer>> {
        self.stored().filter(|buffer| Arc::strong_count(buffer) == 2 && !buffer.is_part())
    }

    /// The buffer, if no operation is using it.
    pub(super) fn idle_buffer(&self) -> Option<Arc<Buffer>> {
        self.unshared_buffer().filter(|buffer| buffer.bytes() > 0 && self.pins() == 0)
    }

    /// The buffer, if no operation is using it but the caller, which has pinned it.
    pub(super) fn buffer_in_sole_use(&self) -> Option<Arc<Buffer>> {
        self.unshared_buffer().filter(|_| self.pins() == 1)
    }

    /// The buffer, if nothing but the caller can ever read it.
    pub(super) fn buffer_of_temporary(&self) -> Option<Arc<Buffer>> {
        self.idle_buffer().filter(|_| self.holders() == 1)
    }

    /// The buffers that evaluating this array would release.
    pub(crate) fn private_inputs(&self) -> Vec<Arc<Buffer>> {
        let walk = Walk::new(self);
        let (mut shared, mut inputs) = (vec![false; walk.entries.len()], Vec::new());
        for (index, entry) in walk.entries.iter().enumerate().rev().skip(1) {
            // The walk holds one reference to each node and each buffer.
            shared[index] |= entry.array.holders() > entry.readers + 1;
            match &entry.source {
                _ if shared[index] => entry.operands().for_each(|operand| shared[operand] = true),
                Source::Stored(buffer) if Arc::strong_count(buffer) == 2 && !buffer.is_part() => {
                    inputs.push(buffer.clone());
                }
                _ => {}
            }
        }
        inputs
    }
}
