//! A backend together with the state that the engine keeps for it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::Once;

use crate::graph::Registry;
use crate::memory::Memory;
use crate::replay::{Recorder, Recordings};
use crate::runtime::Runtime;
use crate::{Backend, Error, Result};

/// A number that differs in a forked child. Unlike the process's id, it takes no system call to read.
fn forks() -> u32 {
    static FORKS: AtomicU32 = AtomicU32::new(0);
    static WATCH: Once = Once::new();
    extern "C" fn count() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler only adds to an atomic, and this library is never unmapped.
    WATCH.call_once(|| assert_eq!(unsafe { libc::pthread_atfork(None, None, Some(count)) }, 0));
    FORKS.load(Ordering::Relaxed)
}

pub struct Device {
    name: String,
    backend: &'static dyn Backend,
    pub(crate) recorder: Recorder,
    pub(crate) recordings: Recordings,
    /// [`forks`] when it started.
    forks: u32,
    pub(crate) memory: Memory,
    pub(crate) arrays: Registry,
}

impl Device {
    /// A device lasts as long as the process, because finalizers may release buffers at any time.
    pub fn start(
        name: &str,
        backend: Box<dyn Backend>,
        runtime: Box<dyn Runtime>,
    ) -> Result<&'static Device> {
        let memory = Memory::new(backend.capacity()?, runtime);
        let backend: &'static dyn Backend = Box::leak(backend);
        Ok(Box::leak(Box::new(Device {
            name: name.to_owned(),
            memory,
            backend,
            recorder: Recorder::new(backend),
            recordings: Recordings::default(),
            forks: forks(),
            arrays: Registry::default(),
        })))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The only way to the backend. A forked child has neither the parent's CUDA context nor its
    /// threads, so it is turned away here.
    pub fn backend(&self) -> Result<&dyn Backend> {
        if forks() == self.forks {
            Ok(if self.recorder.is_on() { &self.recorder } else { self.backend })
        } else {
            Err(Error::Fork)
        }
    }

    /// Fails unless `other` is this device.
    pub(crate) fn require_same(&self, operation: &str, other: &Device) -> Result<()> {
        if std::ptr::eq(self, other) {
            return Ok(());
        }
        Err(Error::Argument(format!(
            "`{operation}`: the operands are on different devices, {} and {}. \
             as_gpu() moves an array to the current device.",
            self.name, other.name
        )))
    }
}
