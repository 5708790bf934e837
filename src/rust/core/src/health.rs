//! Fatal errors, and faults injected by tests.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{Error, Result};

/// Remembers the error after which a backend can do no more work.
#[derive(Default)]
pub struct Health(OnceLock<Error>);

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    Refusal,
    Error,
    Fatal,
    Interrupt,
}

/// Sites left until the injected fault; zero when there is none.
static COUNTDOWN: AtomicU64 = AtomicU64::new(0);
static FAULT: Mutex<Fault> = Mutex::new(Fault::Error);

/// Makes the `site`th site from now fail, or with zero none. Returns whether the fault before this
/// one was never reached.
pub fn inject(site: u64, fault: Fault) -> bool {
    *FAULT.lock() = fault;
    COUNTDOWN.swap(site, Ordering::Relaxed) > 0
}

impl Health {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn is_dead(&self) -> bool {
        self.0.get().is_some()
    }

    /// A backend calls this before each allocation, copy, launch and wait.
    pub fn site(&self, call: &'static str) -> Result<()> {
        if let Some(error) = self.0.get() {
            return Err(error.clone());
        }
        let count_down = |left: u64| left.checked_sub(1);
        if COUNTDOWN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, count_down) != Ok(1) {
            return Ok(());
        }
        Err(match *FAULT.lock() {
            Fault::Refusal => Error::Refused,
            Fault::Interrupt => Error::Interrupted,
            Fault::Error => self.failure(call, "an injected fault".to_owned(), false),
            Fault::Fatal => self.failure(call, "an injected fault".to_owned(), true),
        })
    }

    /// The error for a failed call. From a fatal one on, every site fails with it.
    pub fn failure(&self, call: &'static str, detail: String, fatal: bool) -> Error {
        let error = Error::Device { call, detail, fatal };
        if fatal {
            return self.0.get_or_init(|| error).clone();
        }
        error
    }
}
