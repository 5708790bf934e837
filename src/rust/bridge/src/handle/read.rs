//! Reads a handle's values from the nearest place: its host copy, its window, or the device.

use std::sync::atomic::Ordering;

use extendr_ffi::DATAPTR_RO;
use gpuvec_core::transfer::HostMut;
use gpuvec_core::{tape, Array, Error};

use super::{Handle, Place};
use crate::fallback;
use crate::host::{self, Element};
use crate::object::Object;
use crate::signal::{Failure, Result};

/// One copy from a device takes about as long as adding this many elements to it.
const ELEMENTS_PER_COPY: usize = 4096;
/// Up to this many single elements are no sign of a loop.
const FEW_READS: usize = 16;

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
        if self.is_counted() {
            return fallback::permit(None, self.bytes());
        }
        fallback::record(None, self.bytes())?;
        self.state.counted.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn is_counted(&self) -> bool {
        self.state.counted.load(Ordering::Relaxed)
    }

    /// One element for R code, which may be in a loop. Once the copies have cost as much as one of the
    /// whole array would, it comes through the window. Not for ALTREP methods.
    pub fn read_one<T: Element>(&self, at: usize, out: &mut [T]) -> Result<()> {
        if self.read_cached(at, out) {
            return Ok(());
        }
        self.prepare_read(false)?;
        let reads = self.state.single_reads.fetch_add(1, Ordering::Relaxed);
        if reads > FEW_READS.max(self.len() / ELEMENTS_PER_COPY) && self.host_copy().is_none() {
            self.state.window.fetch::<T>(&self.resident()?, at..at + 1)?;
        }
        self.read_exactly(at, out)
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
            Place::Device(array) if tape::is_active(&array) => Err(Failure::ActiveRead),
            Place::Device(array) => Ok(array),
            _ => Err(Error::Freed.into()),
        }
    }
}
