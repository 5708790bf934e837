//! A record of what ran and how long it took, kept while the user asks for a profile.

mod formula;
mod work;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub(crate) use formula::formula;
pub use work::Work;

use crate::stats::WAITS;
use crate::{Array, Device, Result};

/// Later events are only counted, so that a long loop cannot fill the host.
pub const MAX_EVENTS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Kernel,
    Compile,
    Upload,
    Download,
    Collection,
    Spill,
    Restore,
    Fallback,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Compile => "compile",
            Self::Upload => "upload",
            Self::Download => "download",
            Self::Collection => "collection",
            Self::Spill => "spill",
            Self::Restore => "restore",
            Self::Fallback => "fallback",
        }
    }
}

pub struct Event {
    pub kind: EventKind,
    pub work: Work,
    /// Both count from the start of the trace, and leave out its pauses.
    pub start: Duration,
    pub end: Duration,
    /// The device's bytes outstanding at the end.
    pub outstanding: u64,
    /// How often the host waited for a value from the device.
    pub waits: u64,
    /// What [`set_origin`] was given; zero before that.
    pub origin: usize,
}

pub struct Trace {
    pub events: Vec<Event>,
    /// Events beyond [`MAX_EVENTS`].
    pub dropped: usize,
    /// How many of the events have an origin.
    with_origin: usize,
    /// What the user last called each buffer, by its serial number.
    names: HashMap<u64, String>,
    /// At the end of the last event on a device.
    outstanding: u64,
    /// The process's count of waits at the end of the last event.
    waits: u64,
    /// Moves on by the length of each pause.
    zero: Instant,
}

static ON: AtomicBool = AtomicBool::new(false);
/// Locked only to read or add to it.
static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Ordering::Relaxed)
}

fn with<T>(use_it: impl FnOnce(&mut Trace) -> T) -> Option<T> {
    TRACE.lock().as_mut().map(use_it)
}

/// `device` is the one in use, if there is one yet.
pub fn start(device: Option<&Device>) -> Result<()> {
    device.map(|device| device.backend()?.synchronize()).transpose()?;
    let outstanding = device.map_or(0, |device| device.ledger().outstanding);
    *TRACE.lock() = Some(Trace::new(outstanding));
    ON.store(true, Ordering::Relaxed);
    Ok(())
}

/// The trace, and how long it ran.
pub fn stop() -> Option<(Trace, Duration)> {
    ON.store(false, Ordering::Relaxed);
    let trace = TRACE.lock().take()?;
    let elapsed = trace.zero.elapsed();
    Some((trace, elapsed))
}

/// Runs `work` with neither the clock nor the record going.
pub fn paused<T>(work: impl FnOnce() -> T) -> T {
    let (was_on, began) = (ON.swap(false, Ordering::Relaxed), Instant::now());
    let result = work();
    if was_on {
        ON.store(with(|trace| trace.zero += began.elapsed()).is_some(), Ordering::Relaxed);
    }
    result
}

/// Whether there are events that [`set_origin`] has not seen.
#[inline]
pub fn has_news() -> bool {
    is_on() && with(|trace| trace.with_origin < trace.events.len()) == Some(true)
}

/// From now on, work that reads `array` calls it `name`.
pub fn name(array: &Array, name: &str) {
    if let Some(buffer) = array.stored() {
        with(|trace| trace.names.insert(buffer.serial(), name.to_owned()));
    }
}

/// Gives the new events their origin, and their operands the names that those have now.
pub fn set_origin(origin: usize) {
    with(|trace| {
        for event in &mut trace.events[trace.with_origin..] {
            event.origin = origin;
            event.work.name_operands(&trace.names);
        }
        trace.with_origin = trace.events.len();
    });
}

/// Times `run`, which does not use the device, and records it if it succeeds.
pub fn host_span<T>(
    kind: EventKind,
    describe: impl FnOnce() -> Work,
    run: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if !is_on() {
        return run();
    }
    let start = with(|trace| trace.zero.elapsed()).unwrap_or_default();
    let result = run()?;
    if let Some(end) = with(|trace| trace.zero.elapsed()) {
        let work = describe();
        with(|trace| trace.add(kind, work, start, end));
    }
    Ok(result)
}

/// Records an event that takes no time of its own.
pub fn mark(kind: EventKind, describe: impl FnOnce() -> Work) {
    if is_on() {
        with(|trace| {
            let now = trace.zero.elapsed();
            trace.add(kind, describe(), now, now);
        });
    }
}

impl Device {
    /// Times `run` until the device has finished it, and records it if it succeeds.
    #[inline]
    pub(crate) fn span<T>(
        &self,
        kind: EventKind,
        describe: impl FnOnce() -> Work,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !is_on() {
            return run();
        }
        // Callers count on work that is queued being done, so a failed wait must not fail them. An
        // interrupt or a fatal error is still there for the next call to find.
        let wait = || drop(self.backend().and_then(|backend| backend.synchronize()));
        wait();
        host_span(kind, describe, || {
            let result = run()?;
            wait();
            let outstanding = self.ledger().outstanding;
            with(|trace| trace.outstanding = outstanding);
            Ok(result)
        })
    }
}

impl Trace {
    fn new(outstanding: u64) -> Self {
        let (events, names, zero) = (Vec::new(), HashMap::new(), Instant::now());
        Self { events, dropped: 0, with_origin: 0, names, outstanding, waits: WAITS.get(), zero }
    }

    fn add(&mut self, kind: EventKind, work: Work, start: Duration, end: Duration) {
        let (outstanding, waits) = (self.outstanding, WAITS.get() - self.waits);
        self.waits += waits;
        // One transfer may come in many pieces.
        let is_piece = |last: &&mut Event| {
            matches!(kind, EventKind::Upload | EventKind::Download)
                && last.kind == kind
                && last.work.is_like(&work)
        };
        if let Some(last) = self.events[self.with_origin..].last_mut().filter(is_piece) {
            (last.end, last.work.bytes) = (end, last.work.bytes + work.bytes);
            last.waits += waits;
        } else if self.events.len() < MAX_EVENTS {
            // What happened within this event, as a compilation does in a launch, comes before it.
            let start = self.events.last().map_or(start, |last| start.max(last.end));
            self.events.push(Event { kind, work, start, end, outstanding, waits, origin: 0 });
        } else {
            self.dropped += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_beyond_the_most_are_only_counted() {
        let mut trace = Trace::new(0);
        for _ in 0..MAX_EVENTS + 3 {
            trace.add(EventKind::Kernel, Work::new("", 0), Duration::ZERO, Duration::ZERO);
        }
        assert_eq!((trace.events.len(), trace.dropped), (MAX_EVENTS, 3));
    }
}
