//! A backend together with the state that the engine keeps for it.

use crate::graph::Registry;
use crate::memory::Memory;
use crate::runtime::Runtime;
use crate::{Backend, Error, Result};

pub struct Device {
    name: String,
    backend: Box<dyn Backend>,
    process: u32,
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
        Ok(Box::leak(Box::new(Device {
            name: name.to_owned(),
            memory: Memory::new(backend.capacity()?, runtime),
            backend,
            process: std::process::id(),
            arrays: Registry::default(),
        })))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The only way to the backend. A forked child has neither the parent's CUDA context nor its
    /// threads, so it is turned away here.
    pub fn backend(&self) -> Result<&dyn Backend> {
        if std::process::id() == self.process {
            Ok(self.backend.as_ref())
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
