//! Device memory: who holds it (`ledger`), when to collect (`policy`, `garbage`), and what to do when it
//! runs out (`ladder`).

mod buffer;
mod garbage;
pub mod host;
mod ladder;
mod ledger;
mod policy;
pub mod size;
mod spilled;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

pub use buffer::Buffer;
pub(crate) use ladder::Remedy;
pub use ledger::Ledger;
pub use policy::Depth;
use policy::Policy;
pub(crate) use spilled::Spilled;

use crate::backend::Capacity;
use crate::runtime::Runtime;
use crate::Device;

pub(crate) struct Memory {
    total: u64,
    limit: AtomicU64,
    /// The bytes that other programs had left to this one at the last look.
    reachable: AtomicU64,
    ledger: Mutex<Ledger>,
    policy: Mutex<Policy>,
    runtime: Box<dyn Runtime>,
    /// By [`Remedy`].
    forbidden: [AtomicBool; 2],
    /// The zero of the policy's clock.
    started: Instant,
}

impl Memory {
    pub fn new(capacity: Capacity, runtime: Box<dyn Runtime>) -> Self {
        Self {
            total: capacity.total,
            limit: AtomicU64::new(capacity.usable),
            reachable: AtomicU64::new(capacity.free),
            ledger: Mutex::default(),
            policy: Mutex::new(Policy::new(capacity.usable / 2)),
            runtime,
            forbidden: Default::default(),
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

    /// The most that arrays can take, by the limit and by what other programs leave.
    pub(crate) fn room(&self) -> u64 {
        self.limit().min(self.memory.reachable.load(Ordering::Relaxed))
    }

    /// A limit below the bytes outstanding takes effect at the next allocation.
    pub fn set_limit(&self, limit: size::Size) {
        self.memory.limit.store(limit.of(self.memory.total), Ordering::Relaxed);
    }
}
