//! Lists a device's arrays, so that memory pressure can find some to evict, evaluate or spill.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::series::Series;
use super::{Array, Node};

#[derive(Default)]
pub(crate) struct Registry {
    nodes: Mutex<Vec<Weak<Node>>>,
    clock: AtomicU64,
    /// The time of the last full collection.
    last_full: AtomicU64,
    /// By [`super::Recipe::series`].
    pub(super) series: Mutex<HashMap<u64, Series>>,
}

impl Registry {
    pub(super) fn add(&self, array: &Array) {
        let mut nodes = self.nodes.lock();
        if nodes.len() == nodes.capacity() {
            prune(&mut nodes);
        }
        nodes.push(Arc::downgrade(&array.0));
    }

    /// A dropped node keeps its host memory for as long as it is listed.
    pub(crate) fn forget_dropped(&self) {
        prune(&mut self.nodes.lock());
        self.series.lock().clear();
    }

    /// Notes that the arrays which exist now have survived a full collection.
    pub(crate) fn mark_survivors(&self) {
        self.last_full.store(self.tick(), Ordering::Relaxed);
    }

    pub(super) fn is_survivor(&self, array: &Array) -> bool {
        array.0.born < self.last_full.load(Ordering::Relaxed)
    }

    /// Holds only the array in hand, so the others keep their reference counts.
    pub(crate) fn newest_first(&self) -> impl Iterator<Item = Array> {
        let nodes = self.nodes.lock().clone();
        nodes.into_iter().rev().filter_map(|node| node.upgrade().map(Array))
    }

    /// A number that is greater at each call.
    pub(crate) fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed)
    }
}

fn prune(nodes: &mut Vec<Weak<Node>>) {
    nodes.retain(|node| node.strong_count() > 0);
    // Room for as many again keeps the pruning at constant cost per node.
    let kept = nodes.len();
    nodes.shrink_to(2 * kept + 1024);
    nodes.reserve(kept + 1024);
}
