//! Host memory for buffers. Large blocks are kept for reuse, because the page faults of a fresh
//! one cost more than most kernels.

use std::alloc::{alloc_zeroed, dealloc, Layout};
use std::collections::VecDeque;

use gpuvec_core::{Error, Result};
use parking_lot::Mutex;

/// The system allocator reuses smaller blocks well enough.
const LEAST_CACHED: usize = 1 << 20;

#[derive(Default)]
pub struct Heap(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    /// Addresses and sizes, oldest first.
    blocks: VecDeque<(u64, usize)>,
    bytes: u64,
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, align_of::<f64>()).ok()
}

/// # Safety
/// The block came from [`Heap::allocate`] with this size, and is not used again.
unsafe fn free(address: u64, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: by the caller's promise.
        unsafe { dealloc(address as *mut u8, layout) }
    }
}

impl Heap {
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        assert!(bytes > 0);
        if bytes >= LEAST_CACHED {
            let mut cache = self.0.lock();
            let found = cache.blocks.iter().rposition(|&(_, size)| size == bytes);
            if let Some((address, _)) = found.and_then(|index| cache.blocks.remove(index)) {
                cache.bytes -= bytes as u64;
                return Ok(address);
            }
            // Giving up as much as is taken keeps the process from growing on a miss.
            let keep = cache.bytes.saturating_sub(bytes as u64);
            cache.trim(keep);
        }
        // SAFETY: the size is not zero. Zeroing lets slices over the block be made soundly.
        match unsafe { alloc_zeroed(layout(bytes).ok_or(Error::Refused)?) } as u64 {
            0 => Err(Error::Refused),
            address => Ok(address),
        }
    }

    /// # Safety
    /// The block came from [`Heap::allocate`] with this size, and is not used again.
    pub unsafe fn release(&self, address: u64, bytes: usize) {
        if bytes < LEAST_CACHED {
            // SAFETY: by the caller's promise.
            return unsafe { free(address, bytes) };
        }
        let mut cache = self.0.lock();
        cache.blocks.push_back((address, bytes));
        cache.bytes += bytes as u64;
    }

    pub fn cached(&self) -> u64 {
        self.0.lock().bytes
    }

    pub fn trim(&self, keep: u64) {
        self.0.lock().trim(keep);
    }
}

impl Cache {
    fn trim(&mut self, keep: u64) {
        while self.bytes > keep {
            let Some((address, bytes)) = self.blocks.pop_front() else { break };
            self.bytes -= bytes as u64;
            // SAFETY: cached blocks were released by their buffers, and this one has left the cache.
            unsafe { free(address, bytes) };
        }
    }
}
