//! Allocation under pressure: collect early, and when refused, try ever dearer ways to make room.

use std::sync::atomic::{AtomicBool, Ordering};

use super::policy::{Depth, Outcome, Reason};
use crate::{Buffer, Device, Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Remedy {
    Collecting,
    Spilling,
}

#[derive(Clone, Copy)]
enum Rung {
    Collect(Depth),
    Trim,
    ReleaseInputs,
    Spill,
}

/// The driver gives no figure for what it lacks, so spilling may take more than one turn.
const LADDER: [Rung; 7] = [
    Rung::Collect(Depth::Minor),
    Rung::Collect(Depth::Full),
    Rung::Trim,
    Rung::ReleaseInputs,
    Rung::Spill,
    Rung::Spill,
    Rung::Spill,
];

/// Allocations smaller than this skip the checks that ask the driver.
const LARGE: u64 = 1 << 20;
/// Pools grow in chunks, so a cache this small is not worth the wait that trimming costs.
const CACHE_SLACK: u64 = 64 << 20;
/// Spilling goes beyond what is needed by up to an eighth of the room, and at most this.
const MAX_EXTRA_SPILL: u64 = 1 << 30;

impl Device {
    /// May call the collector, and evaluate or spill other arrays.
    pub fn allocate(&'static self, bytes: usize) -> Result<Buffer> {
        Ok(self.allocate_while(bytes, || true)?.expect("the buffer is always wanted"))
    }

    /// As [`Device::allocate`], but stops making room once the buffer is no longer `wanted`.
    pub(crate) fn allocate_while(
        &'static self,
        bytes: usize,
        wanted: impl Fn() -> bool,
    ) -> Result<Option<Buffer>> {
        let request = bytes as u64;
        // A child process must not get as far as collecting.
        let backend = self.backend()?;
        if request > self.limit().min(self.memory.total) {
            return Err(self.out_of_memory(request));
        }
        if request >= LARGE && backend.cached() < request {
            self.watch_driver()?;
        }
        self.collect_early(request)?;
        let buffer =
            self.climb(request, || wanted().then(|| self.try_allocate(bytes)).transpose())?;
        if request >= LARGE {
            self.bound_cache()?;
        }
        Ok(buffer)
    }

    /// Runs a backend call that may need memory outside the ledger, for a module or a library.
    pub(crate) fn with_room<T>(&self, call: impl FnMut() -> Result<T>) -> Result<T> {
        self.climb(0, call)
    }

    /// Runs `work` with one way of making room left out.
    pub(crate) fn without<T>(&self, remedy: Remedy, work: impl FnOnce() -> T) -> T {
        struct Restore<'a>(&'a AtomicBool, bool);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.store(self.1, Ordering::Relaxed);
            }
        }
        let forbidden = &self.memory.forbidden[remedy as usize];
        let _restore = Restore(forbidden, forbidden.swap(true, Ordering::Relaxed));
        work()
    }

    fn forbids(&self, remedy: Remedy) -> bool {
        self.memory.forbidden[remedy as usize].load(Ordering::Relaxed)
    }

    /// Collects fully and returns every cached byte to the driver.
    pub fn reclaim(&self) -> Result<()> {
        self.collect(Depth::Full, Reason::Forced)?;
        self.backend()?.trim(0)
    }

    fn collect_early(&self, request: u64) -> Result<()> {
        // A forced minor collection that frees too little is followed by a full one.
        for _ in 0..2 {
            let (outstanding, now) = (self.ledger().outstanding, self.now());
            let advice = self.memory.policy.lock().advise(outstanding, request, now);
            let Some((depth, reason)) = advice else { break };
            self.collect(depth, reason)?;
        }
        self.memory.policy.lock().count_allocation(request);
        Ok(())
    }

    fn climb<T>(&self, request: u64, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let mut rungs = LADDER.into_iter();
        loop {
            match attempt() {
                Err(Error::Refused) => {}
                outcome => return outcome,
            }
            let Some(rung) = rungs.next() else { return Err(self.out_of_memory(request)) };
            match self.make_room(rung, request) {
                Ok(()) | Err(Error::Refused) => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn make_room(&self, rung: Rung, request: u64) -> Result<()> {
        let over_limit = (self.ledger().outstanding + request).saturating_sub(self.limit());
        let by_driver = over_limit == 0 || request == 0;
        match rung {
            Rung::Collect(depth) => return self.collect(depth, Reason::Forced),
            Rung::Trim => {}
            Rung::ReleaseInputs => self.release_inputs()?,
            Rung::Spill if self.forbids(Remedy::Spilling) => return Ok(()),
            Rung::Spill => {
                let needed = match by_driver {
                    true => request.saturating_sub(self.watch_driver()?).max(1),
                    false => over_limit,
                };
                let extra = (self.room() / 8).min(MAX_EXTRA_SPILL);
                self.spill(needed, extra, self.memory.runtime.spill_allowance()?)?;
            }
        }
        // The cache is outside the ledger, so trimming it helps only with the driver.
        if by_driver {
            self.backend()?.trim(0)?;
        }
        Ok(())
    }

    fn collect(&self, depth: Depth, reason: Reason) -> Result<()> {
        if self.forbids(Remedy::Collecting) {
            return Ok(());
        }
        let (before, began) = (self.ledger().outstanding, self.now());
        self.memory.runtime.collect(depth)?;
        let (after, ended) = (self.ledger().outstanding, self.now());
        let seconds = ended - began;
        self.memory.ledger.lock().count_collection(depth, reason, seconds);
        self.memory.policy.lock().record(&Outcome { depth, before, after, seconds, ended });
        Ok(())
    }

    /// Learns how much of the device other programs have left, and returns its free bytes.
    fn watch_driver(&self) -> Result<u64> {
        let backend = self.backend()?;
        let capacity = backend.capacity()?;
        let ours = self.ledger().outstanding + backend.cached();
        let reachable = capacity.usable.min(capacity.free + ours);
        self.memory.reachable.store(capacity.free + ours, Ordering::Relaxed);
        self.memory.policy.lock().set_bound(reachable / 2);
        Ok(capacity.free)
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
        let ledger = self.ledger();
        Error::OutOfMemory {
            device: self.name().to_owned(),
            requested,
            outstanding: ledger.outstanding,
            cached: self.backend().map_or(0, |backend| backend.cached()),
            limit: self.limit(),
        }
    }
}
