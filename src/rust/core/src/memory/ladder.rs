//! Allocation under pressure: collect early, and when refused, try ever dearer ways to make room.

use super::policy::{Depth, Outcome, Reason};
use crate::{Buffer, Device, Error, Result};

#[derive(Clone, Copy)]
enum Rung {
    Collect(Depth),
    Trim,
    ReleaseInputs,
}

const LADDER: [Rung; 4] =
    [Rung::Collect(Depth::Minor), Rung::Collect(Depth::Full), Rung::Trim, Rung::ReleaseInputs];

/// Allocations smaller than this skip the check of the cache's size.
const LARGE: u64 = 1 << 20;
/// Pools grow in chunks, so a cache this small is not worth the wait that trimming costs.
const CACHE_SLACK: u64 = 64 << 20;

impl Device {
    /// May call the collector, and evaluate pending arrays.
    pub fn allocate(&'static self, bytes: usize) -> Result<Buffer> {
        let request = bytes as u64;
        if request > self.limit() {
            return Err(self.out_of_memory(request));
        }
        // A child process must not get as far as collecting.
        self.backend()?;
        // A forced minor collection that frees too little is followed by a full one.
        for _ in 0..2 {
            let (outstanding, now) = (self.ledger().outstanding, self.now());
            let advice = self.memory.policy.lock().advise(outstanding, request, now);
            let Some((depth, reason)) = advice else { break };
            self.collect(depth, reason)?;
        }
        let buffer = self.climb(&LADDER, request, || self.try_allocate(bytes))?;
        if request >= LARGE {
            self.bound_cache()?;
        }
        Ok(buffer)
    }

    /// Runs a backend call that may need memory outside the ledger, for a module or a library.
    pub(crate) fn with_room<T>(&self, call: impl FnMut() -> Result<T>) -> Result<T> {
        self.climb(&LADDER, 0, call)
    }

    /// As [`Device::with_room`], for callers that must not run the collector.
    pub(crate) fn with_trimmed_cache<T>(&self, call: impl FnMut() -> Result<T>) -> Result<T> {
        self.climb(&[Rung::Trim], 0, call)
    }

    /// Collects fully and returns every cached byte to the driver.
    pub fn reclaim(&self) -> Result<()> {
        self.collect(Depth::Full, Reason::Forced)?;
        self.backend()?.trim(0)
    }

    fn climb<T>(
        &self,
        rungs: &[Rung],
        request: u64,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let mut rungs = rungs.iter();
        loop {
            match attempt() {
                Err(Error::Refused) => {}
                outcome => return outcome,
            }
            match rungs.next() {
                Some(Rung::Collect(depth)) => self.collect(*depth, Reason::Forced)?,
                Some(Rung::Trim) => self.backend()?.trim(0)?,
                Some(Rung::ReleaseInputs) => {
                    self.pending.release_inputs()?;
                    self.backend()?.trim(0)?;
                }
                None => return Err(self.out_of_memory(request)),
            }
        }
    }

    fn collect(&self, depth: Depth, reason: Reason) -> Result<()> {
        let (before, began) = (self.ledger().outstanding, self.now());
        (self.memory.collector)(depth)?;
        let (after, ended) = (self.ledger().outstanding, self.now());
        let seconds = ended - began;
        self.memory.ledger.lock().count_collection(depth, reason, seconds);
        self.memory.policy.lock().record(&Outcome { depth, before, after, seconds, ended });
        Ok(())
    }

    /// Cached bytes are lost to other programs, so they count against the limit and the bound.
    fn bound_cache(&self) -> Result<()> {
        let backend = self.backend()?;
        let ceiling = self.memory.policy.lock().ceiling().min(self.limit());
        let keep = ceiling.saturating_sub(self.ledger().outstanding);
        if backend.cached() > keep + CACHE_SLACK {
            backend.trim(keep.max(1))?;
        }
        Ok(())
    }

    fn now(&self) -> f64 {
        self.memory.started.elapsed().as_secs_f64()
    }

    fn out_of_memory(&self, requested: u64) -> Error {
        Error::OutOfMemory {
            device: self.name().to_owned(),
            requested,
            outstanding: self.ledger().outstanding,
            cached: self.backend().map_or(0, |backend| backend.cached()),
            limit: self.limit(),
        }
    }
}
