//! Running counts for the whole process.

use std::sync::atomic::{AtomicU64, Ordering};

pub struct Counter(AtomicU64);

impl Counter {
    #[expect(clippy::new_without_default, reason = "counters are statics")]
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Fused programs and matrix operations run.
pub static LAUNCHES: Counter = Counter::new();
/// Launches of the interpreting kernel.
pub static INTERPRETED: Counter = Counter::new();
/// Times that the host needed a value from the device, and so waited for it.
pub static WAITS: Counter = Counter::new();
/// Passes over arrays that did not fit on a device.
pub(crate) static TILED_PASSES: Counter = Counter::new();
/// Kernels compiled; those found in a cache do not count.
pub static COMPILES: Counter = Counter::new();
pub static BYTES_TO_DEVICE: Counter = Counter::new();
pub static BYTES_TO_HOST: Counter = Counter::new();
