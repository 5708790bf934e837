//! What the host knows of an array's values, so that it need not wait for the device to say it again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use super::Array;
use crate::layout::Layout;
use crate::transfer::Host;
use crate::{DType, Result};

static ARE_USED: AtomicBool = AtomicBool::new(true);

/// Work that is recorded will run on other values, so it must ask the device each time.
pub fn use_facts(are_used: bool) {
    ARE_USED.store(are_used, Ordering::Relaxed);
}

#[derive(Default)]
pub(super) struct Facts {
    indices: Option<IndexBounds>,
    /// The latest mask that was counted among the elements, and the count of each of its pieces.
    counted: Option<(Layout, Vec<f64>)>,
}

/// Each value is NA, or a whole number from one to `greatest`. A flag that is false says nothing.
#[derive(Clone, Copy)]
pub struct IndexBounds {
    pub greatest: usize,
    pub lacks_na: bool,
    pub is_distinct: bool,
}

impl Array {
    fn with_facts<T>(&self, work: impl FnOnce(&mut Option<Box<Facts>>) -> Option<T>) -> Option<T> {
        ARE_USED.load(Ordering::Relaxed).then(|| work(&mut self.0.facts.lock()))?
    }

    fn learn(&self, note: impl FnOnce(&mut Facts)) {
        self.with_facts(|facts| {
            note(facts.get_or_insert_default());
            Some(())
        });
    }

    pub fn index_bounds(&self) -> Option<IndexBounds> {
        self.with_facts(|facts| facts.as_ref()?.indices)
    }

    /// The caller vouches for `bounds`.
    pub fn with_index_bounds(self, bounds: Option<IndexBounds>) -> Self {
        if bounds.is_some() {
            self.learn(|facts| facts.indices = bounds);
        }
        self
    }

    /// The counts of this mask's pieces, and their values on the host. `count` finds them, unless it
    /// has just done so for the same mask or the same slice of an array.
    pub(crate) fn piece_counts(
        &self,
        count: impl FnOnce() -> Result<Array>,
    ) -> Result<(Array, Vec<f64>)> {
        let whole = || (self.clone(), Layout::range(0, self.len()));
        let (source, layout) = self.viewed_from().unwrap_or_else(whole);
        let known = source.with_facts(|facts| {
            let (counted, values) = facts.as_ref()?.counted.as_ref()?;
            (*counted == layout).then(|| values.clone())
        });
        if let Some(values) = known {
            let host = Host::Doubles(&values);
            return Ok((Self::from_host(self.device(), DType::Double, host)?, values));
        }
        // Holding the source would keep its memory from the search for room.
        let weak = Arc::downgrade(&source.0);
        drop(source);
        let counts = count()?;
        let values = counts.to_doubles()?;
        if let Some(source) = weak.upgrade().map(Array) {
            source.learn(|facts| facts.counted = Some((layout, values.clone())));
        }
        Ok((counts, values))
    }
}
