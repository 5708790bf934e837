//! A device's primary context and the one stream on which gpuvec works.
//!
//! Other CUDA libraries in the process share the primary context, so it is never reset or released,
//! and it is current only for the length of a call.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{CUcontext, CUresult, CUstream, CUstream_flags};
use gpuvec_core::kernel::Queue;
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::Result;

use crate::driver::{call, DeviceInfo, HEALTH};

/// A wait spins for this long, as the driver's own would, and then sleeps between looks.
const SPIN: Duration = Duration::from_millis(20);
const NAP: Duration = Duration::from_micros(200);
/// A copy looks for an interrupt after each piece of this size.
const PIECE: usize = 64 << 20;
/// The driver puts an upload of up to this size in the queue, and does not wait for earlier work.
const QUEUED_BYTES: usize = 64 << 10;

#[derive(Clone)]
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
        context.stream = context.enter()?.new_stream()?;
        Ok(context)
    }

    pub fn queue(&self, ordinal: usize) -> Queue {
        Queue { ordinal, context: self.raw as usize, stream: self.stream as usize }
    }

    pub fn enter(&self) -> Result<Current> {
        // SAFETY: the context is retained for the life of the process.
        unsafe { call!(cleanup cuCtxPushCurrent_v2(self.raw)) }?;
        Ok(Current { stream: self.stream })
    }
}

impl Current {
    /// A stream that lasts as long as the process, and waits for no other.
    pub fn new_stream(&self) -> Result<CUstream> {
        let (mut stream, flags) = (null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the pointer is to a local, and the context is current.
        unsafe { call!(cuStreamCreate(&mut stream, flags)) }?;
        Ok(stream)
    }

    /// Polls, because the driver's own wait cannot be interrupted. An interrupt leaves the queued
    /// work running.
    pub fn synchronize(&self) -> Result<()> {
        let began = Instant::now();
        while self.is_busy() {
            check_interrupt()?;
            if began.elapsed() > SPIN {
                std::thread::sleep(NAP);
            }
        }
        // This returns at once, with any error. The pool also needs it: it gives the driver back
        // only memory whose release a real wait has seen.
        // SAFETY: the stream lasts as long as the process.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    /// A library may fill its tables on the default stream, for which gpuvec's own does not wait.
    pub fn await_default_stream(&self) -> Result<()> {
        // SAFETY: null is the default stream of the current context.
        unsafe { call!(cleanup cuStreamSynchronize(null_mut())) }
    }

    /// Sends the queued work to the device, if the driver was holding it back.
    pub fn flush(&self) {
        self.is_busy();
    }

    fn is_busy(&self) -> bool {
        // SAFETY: the stream lasts as long as the process.
        unsafe {
            call!(unchecked cuStreamQuery(self.stream)).0 == CUresult::CUDA_ERROR_NOT_READY as i32
        }
    }

    pub fn free_memory(&self) -> Result<u64> {
        HEALTH.site("cuMemGetInfo_v2")?;
        self.free_memory_if_known()
    }

    /// For a caller that can do without the figure, so it is no site for injected faults.
    pub fn free_memory_if_known(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(cleanup cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free as u64)
    }

    /// # Safety
    /// `address` starts at least `bytes.len()` bytes of device memory.
    pub unsafe fn write(&self, mut address: u64, bytes: &[u8]) -> Result<()> {
        let wait = || if bytes.len() > QUEUED_BYTES { self.synchronize() } else { Ok(()) };
        for piece in bytes.chunks(PIECE) {
            // The copy would wait for queued work too, but deaf to interrupts.
            wait().and_then(|()| check_interrupt())?;
            let source = piece.as_ptr().cast();
            // SAFETY: by the caller's promise. Pageable memory is staged before the call returns.
            unsafe { call!(cuMemcpyHtoDAsync_v2(address, source, piece.len(), self.stream)) }?;
            address += piece.len() as u64;
        }
        wait()
    }

    /// # Safety
    /// `address` starts at least `bytes.len()` bytes of device memory.
    pub unsafe fn read(&self, mut address: u64, bytes: &mut [u8]) -> Result<()> {
        for piece in bytes.chunks_mut(PIECE) {
            self.synchronize().and_then(|()| check_interrupt())?;
            let target = piece.as_mut_ptr().cast();
            // SAFETY: by the caller's promise. A copy to pageable memory ends before the call does.
            unsafe { call!(cuMemcpyDtoHAsync_v2(target, address, piece.len(), self.stream)) }?;
            address += piece.len() as u64;
        }
        self.synchronize()
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut popped = null_mut();
        // SAFETY: undoes the push in `enter`. It fails only on a dead context, which the next
        // call reports.
        unsafe { call!(cleanup cuCtxPopCurrent_v2(&mut popped)) }.ok();
    }
}
