//! Device memory: who holds it (`ledger`), when to collect (`policy`), and what to do when it
//! runs out (`ladder`).

mod buffer;
mod ladder;
mod ledger;
mod policy;
pub mod size;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

pub use buffer::Buffer;
pub use ledger::Ledger;
pub use policy::Depth;
use policy::Policy;

use crate::backend::Capacity;
use crate::{Device, Result};

/// Runs the host's garbage collector and its finalizers. Those drop buffers and may use the
/// engine, so no lock is held across a call.
pub type Collector = Box<dyn Fn(Depth) -> Result<()> + Send + Sync>;

pub(crate) struct Memory {
    total: u64,
    limit: AtomicU64,
    ledger: Mutex<Ledger>,
    policy: Mutex<Policy>,
    collector: Collector,
    /// The zero of the policy's clock.
    started: Instant,
}

impl Memory {
    pub fn new(capacity: Capacity, collector: Collector) -> Self {
        Self {
            total: capacity.total,
            limit: AtomicU64::new(capacity.usable),
            ledger: Mutex::default(),
            policy: Mutex::new(Policy::new(capacity.usable / 2)),
            collector,
            started: Instant::now(),
        }
    }
}

impl Device {
    pub fn ledger(&self) -> Ledger {
        *self.memory.ledger.lock()
    }

    pub fn limit(&self) -> u64 {
        self.memory.limit.load(Ordering::Relaxed)
    }

    /// A limit below the bytes outstanding takes effect at the next allocation.
    pub fn set_limit(&self, limit: size::Size) {
        self.memory.limit.store(limit.of(self.memory.total), Ordering::Relaxed);
    }
}
