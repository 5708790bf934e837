//! Reads a handle's values from the nearest place: its host copy, its window, or the device.

use std::sync::atomic::Ordering;

use extendr_ffi::DATAPTR_RO;
use gpuvec_core::transfer::HostMut;
use gpuvec_core::{Array, Error};

use super::{Handle, Place};
use crate::fallback;
use crate::host::{self, Element};
use crate::object::Object;
use crate::signal::Result;

/// Who reads, when R gives no name.
const SOME_FUNCTION: &str = "An R function";

impl Handle<'_> {
    /// See [`Array::prepare_read`]. Not for ALTREP methods.
    pub fn prepare_read(&self, whole: bool) -> Result<()> {
        match (self.place(), self.host_copy()) {
            (Place::Device(array), None) => Ok(array.prepare_read(whole)?),
            _ => Ok(()),
        }
    }

    /// A new plain vector of all the values. Never calls the collector for the device's sake.
    pub fn download(&self) -> Result<Object> {
        if self.is_freed() {
            return Err(Error::Freed.into());
        }
        host::new_vector(self.dtype(), self.len(), |out| match out {
            HostMut::Doubles(out) => self.read_exactly(0, out),
            HostMut::Integers(out) => self.read_exactly(0, out),
        })
    }

    /// Governs a read by R itself, which is counted once for each array. One value is no fallback:
    /// that is how `if (x)` reads.
    pub fn count_fallback(&self) -> Result<()> {
        if self.len() <= 1 || self.is_freed() {
            return Ok(());
        }
        if self.state.counted.load(Ordering::Relaxed) {
            return fallback::permit(SOME_FUNCTION, self.bytes());
        }
        fallback::record(SOME_FUNCTION, self.bytes())?;
        self.state.counted.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Reads without fetching anything beyond `out`.
    pub fn read_exactly<T: Element>(&self, start: usize, out: &mut [T]) -> Result<()> {
        if !self.read_cached(start, out) {
            self.resident()?.read(start, T::host_mut(out))?;
        }
        Ok(())
    }

    /// A read by R itself, through the window.
    #[inline]
    pub fn read_ahead<T: Element>(&self, start: usize, out: &mut [T]) -> Result<()> {
        if !self.read_cached(start, out) {
            self.count_fallback()?;
            self.state.window.fetch::<T>(&self.resident()?, start..start + out.len())?;
            assert!(self.state.window.read(start, out));
        }
        Ok(())
    }

    #[inline]
    fn read_cached<T: Element>(&self, start: usize, out: &mut [T]) -> bool {
        assert!(start + out.len() <= self.len() && (size_of::<T>() == 8) == self.dtype().is_real());
        if out.is_empty() {
            return true;
        }
        let Some(copy) = self.host_copy() else { return self.state.window.read(start, out) };
        // SAFETY: the copy is a plain vector of `T` with the handle's length.
        out.copy_from_slice(unsafe {
            std::slice::from_raw_parts(DATAPTR_RO(copy).cast::<T>().add(start), out.len())
        });
        true
    }

    /// For callers that found no host copy, and so no saved array.
    fn resident(&self) -> Result<Array> {
        match self.place() {
            Place::Device(array) => Ok(array),
            _ => Err(Error::Freed.into()),
        }
    }
}
