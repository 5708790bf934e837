//! The owner of one allocation.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;

use crate::trace::{EventKind, Work};
use crate::{stats, Device, Error, Result};

static SERIALS: AtomicU64 = AtomicU64::new(0);

/// Bytes on a device, entered in its ledger until the buffer is dropped.
pub struct Buffer {
    device: &'static Device,
    address: u64,
    bytes: usize,
    serial: u64,
    /// The buffer that this is a part of, which alone is in the ledger.
    whole: Option<Arc<Buffer>>,
}

impl Buffer {
    /// Meaningful to the backend alone; zero for an empty buffer.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// Unlike an address, it is never used again.
    pub(crate) fn serial(&self) -> u64 {
        self.serial
    }

    pub(crate) fn next_serial() -> u64 {
        SERIALS.fetch_add(1, Ordering::Relaxed)
    }

    /// Some of the same memory. Kernels may touch the bytes after it, up to a multiple of 32.
    pub(crate) fn part(self: &Arc<Self>, offset: usize, bytes: usize) -> Self {
        assert!(offset + bytes <= self.bytes && offset.is_multiple_of(32));
        let (address, whole) = (self.address + offset as u64, Some(self.clone()));
        Self { device: self.device, address, bytes, serial: Self::next_serial(), whole }
    }

    pub(crate) fn is_part(&self) -> bool {
        self.whole.is_some()
    }

    /// Copies from the host and counts the bytes; `offset` is in bytes.
    pub(crate) fn write(&self, why: EventKind, offset: usize, bytes: &[u8]) -> Result<()> {
        let work = || Work::copy_of(self, bytes.len());
        self.device.span(why, work, || self.device.backend()?.write(self, offset, bytes))?;
        stats::BYTES_TO_DEVICE.add(bytes.len());
        Ok(())
    }

    /// Copies to the host and counts the bytes; `offset` is in bytes.
    pub(crate) fn read(&self, why: EventKind, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let len = bytes.len();
        let work = || Work::copy_of(self, len);
        self.device.span(why, work, || {
            stats::WAITS.add(1);
            self.device.backend()?.read(self, offset, bytes)
        })?;
        stats::BYTES_TO_HOST.add(len);
        Ok(())
    }
}

impl Device {
    /// Allocates if there is room now, and otherwise answers [`Error::Refused`].
    pub(crate) fn try_allocate(&'static self, bytes: usize) -> Result<Buffer> {
        let mut address = 0;
        if bytes > 0 {
            if self.excess(bytes as u64) > 0 {
                return Err(Error::Refused);
            }
            address = self.backend()?.allocate(bytes)?;
            self.memory.ledger.lock().enter(bytes as u64);
        }
        Ok(Buffer { device: self, address, bytes, serial: Buffer::next_serial(), whole: None })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.bytes == 0 || self.is_part() {
            return;
        }
        // In a forked child the memory is the parent's, and stays.
        if let Ok(backend) = self.device.backend() {
            // SAFETY: `try_allocate` is the only maker of buffers, and each is dropped once.
            unsafe { backend.release(self.address, self.bytes) };
        }
        self.device.memory.ledger.lock().strike(self.bytes as u64);
    }
}
