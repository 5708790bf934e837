//! A device's primary context and the one stream on which gpuvec works.
//!
//! Other CUDA libraries in the process share the primary context, so it is never reset or released,
//! and it is current only for the length of a call.

use std::ptr::null_mut;

use cudarc::driver::sys::{CUcontext, CUstream, CUstream_flags};
use gpuvec_core::Result;

use crate::driver::{call, require_healthy, DeviceInfo};

pub(crate) struct Context {
    raw: CUcontext,
    stream: CUstream,
}

/// Proof that the context is current on this thread.
pub(crate) struct Current {
    pub stream: CUstream,
}

impl Context {
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        let mut context = Self { raw: null_mut(), stream: null_mut() };
        // SAFETY: the pointer is to a field, and the handle came from the driver.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context.raw, device.handle)) }?;
        let _current = context.enter()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a field, and the context is current.
        unsafe { call!(cuStreamCreate(&mut context.stream, flags)) }?;
        Ok(context)
    }

    pub fn enter(&self) -> Result<Current> {
        require_healthy()?;
        // SAFETY: the context is retained for the life of the process.
        unsafe { call!(cuCtxPushCurrent_v2(self.raw)) }?;
        Ok(Current { stream: self.stream })
    }
}

impl Current {
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream lasts as long as the process.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    pub fn free_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free as u64)
    }

    /// # Safety
    /// `address` starts at least `bytes.len()` bytes of device memory.
    pub unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let source = bytes.as_ptr().cast();
        // SAFETY: by the caller's promise; and the wait below keeps `bytes` borrowed long enough.
        unsafe { call!(cuMemcpyHtoDAsync_v2(address, source, bytes.len(), self.stream)) }?;
        self.synchronize()
    }

    /// # Safety
    /// `address` starts at least `bytes.len()` bytes of device memory.
    pub unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let target = bytes.as_mut_ptr().cast();
        // SAFETY: by the caller's promise; and the wait below keeps `bytes` borrowed long enough.
        unsafe { call!(cuMemcpyDtoHAsync_v2(target, address, bytes.len(), self.stream)) }?;
        self.synchronize()
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut popped = null_mut();
        // SAFETY: undoes the push in `enter`. It fails only on a dead context, which the next
        // call reports.
        unsafe { call!(cuCtxPopCurrent_v2(&mut popped)) }.ok();
    }
}
