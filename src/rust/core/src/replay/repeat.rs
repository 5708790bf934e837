//! Replays the recording of one iteration of a loop many times, each on the results of the last.
//!
//! The *carried* values stay in the recording's own memory. The iterations run in chunks, with one wait
//! for the checks of a whole chunk. A copy of the carried values from before each chunk lets the loop go
//! back to any iteration since.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::run::{copy, first_failure, Arguments, Instance, Outcome, Results};
use super::{Recording, Slot, PACK};
use crate::memory::host;
use crate::runtime::check_interrupt;
use crate::trace::EventKind;
use crate::{Array, Buffer, Result};

/// Chunks double in length until one takes this long. A failed check wastes the rest of its chunk.
const CHUNK_TIME: Duration = Duration::from_millis(1);
const MAX_CHUNK: usize = 1024;
/// Whatever their time, they grow until a checkpoint copies no more than this for each iteration.
const SAVED_BYTES: usize = 128 << 10;
/// The most that the checks of a chunk may take, unless one iteration's take more.
const MAX_LOG_BYTES: usize = 1 << 20;

/// What differs between the iterations, besides the carried values.
pub struct Iterations<'a> {
    pub count: usize,
    /// The loop's variable in each, or nothing. Among the plain inputs it follows the carried ones.
    pub counters: &'a [u8],
    /// Those of the first iteration's draws, then those of the second's, and so on.
    pub keys: &'a [f64],
}

/// The carried values after `done` iterations.
struct Checkpoint {
    done: usize,
    buffers: Vec<Arc<Buffer>>,
}

struct Repetition<'a> {
    recording: &'a Recording,
    instance: &'a mut Instance,
    /// The parts of the block of parameters that change, and a table with a row of them for each iteration.
    parameters: Vec<Buffer>,
    table: Arc<Buffer>,
    /// A copy of the block of checks for each iteration of a chunk.
    log: Arc<Buffer>,
    max_chunk: usize,
}

impl<'a> Repetition<'a> {
    fn new(recording: &'a Recording, instance: &'a mut Instance, all: &Iterations) -> Result<Self> {
        let (device, offsets) = (recording.device, &recording.parameters);
        let carried_numbers = recording.outputs.iter().filter(|output| output.is_for_host).count();
        let size = all.counters.len() / all.count;
        let counter_part = (size > 0).then(|| (offsets.numbers[carried_numbers], size));
        let parts =
            counter_part.into_iter().chain(offsets.keys.iter().map(|at| (*at, size_of::<f64>())));
        let parameters: Vec<Buffer> =
            parts.map(|(offset, bytes)| instance.parameters.part(offset, bytes)).collect();

        let mut rows = host::zeroed::<u8>(all.count * parameters.len() * PACK)?;
        let (mut cells, keys) = (rows.chunks_mut(PACK), offsets.keys.len());
        for at in 0..all.count {
            let counter = (size > 0).then(|| &all.counters[at * size..][..size]);
            let keys = all.keys[at * keys..][..keys].iter().map(bytemuck::bytes_of);
            for (values, cell) in counter.into_iter().chain(keys).zip(&mut cells) {
                cell[..values.len()].copy_from_slice(values);
            }
        }
        let table = Arc::new(device.allocate(rows.len())?);
        if !rows.is_empty() {
            table.write(EventKind::Upload, 0, &rows)?;
        }

        let max_chunk = recording.max_chunk().min(all.count);
        let log = Arc::new(device.allocate(max_chunk * instance.downloads.0.bytes())?);
        Ok(Self { recording, instance, parameters, table, log, max_chunk })
    }

    fn inputs(&self) -> impl Iterator<Item = &Buffer> {
        self.recording.carried.iter().map(|slot| self.instance.buffer(*slot))
    }

    fn new_checkpoint(&self) -> Result<Checkpoint> {
        let room = |input: &Buffer| self.recording.device.allocate(input.bytes()).map(Arc::new);
        Ok(Checkpoint { done: 0, buffers: self.inputs().map(room).collect::<Result<_>>()? })
    }

    fn save(&self, checkpoint: &mut Checkpoint, done: usize) -> Result<()> {
        checkpoint.done = done;
        let pairs = self.inputs().zip(&checkpoint.buffers).map(|(from, to)| [from, &**to]);
        copy(self.recording.device.backend()?, pairs)
    }

    fn restore(&self, checkpoint: &Checkpoint) -> Result<()> {
        let pairs = checkpoint.buffers.iter().zip(self.inputs()).map(|(from, to)| [&**from, to]);
        copy(self.recording.device.backend()?, pairs)
    }

    /// One launch between two iterations. It logs the checks of the one that has `ended`, which counts
    /// from the start of the chunk, and carries its results over. It gives the `next` its parameters.
    fn pass_on(&self, ended: Option<usize>, next: Option<usize>) -> Result<()> {
        let (recording, checks) = (self.recording, &*self.instance.downloads.0);
        let logged = ended.map(|at| self.log.part(at * checks.bytes(), checks.bytes()));
        let cell = |row: usize, (at, own): (usize, &Buffer)| {
            self.table.part((row * self.parameters.len() + at) * PACK, own.bytes())
        };
        let row = |row: usize| self.parameters.iter().enumerate().map(move |own| cell(row, own));
        let cells: Vec<Buffer> = next.into_iter().flat_map(row).collect();
        let moved = recording.moved().filter(|_| ended.is_some());
        let pairs = (moved.map(|slots| slots.map(|slot| self.instance.buffer(slot))))
            .chain(logged.iter().map(|to| [checks, to]))
            .chain(cells.iter().zip(&self.parameters).map(|(from, to)| [from, to]));
        copy(recording.device.backend()?, pairs)
    }

    /// Gives the first iteration of the `chunk` that failed a check, or else its end.
    fn run(&mut self, chunk: Range<usize>) -> Result<usize> {
        self.pass_on(None, Some(chunk.start))?;
        let mut end = chunk.start;
        while end < chunk.end && self.instance.run(self.recording)?.is_none() {
            check_interrupt()?;
            end += 1;
            self.pass_on(Some(end - 1 - chunk.start), Some(end).filter(|end| *end < chunk.end))?;
        }
        let (last, (block, ranges)) = (&self.recording.last_checks, &self.instance.downloads);
        if last.is_empty() || end == chunk.start {
            return Ok(end);
        }
        let mut log = host::zeroed((end - chunk.start) * block.bytes())?;
        self.log.read(EventKind::Download, 0, &mut log)?;
        let (checks, ranges) = (&self.recording.deferred[last.clone()], &ranges[last.clone()]);
        let has_failed = |bytes: &[u8]| first_failure(checks, bytes, ranges).is_some();
        Ok(log.chunks(block.bytes()).position(has_failed).map_or(end, |at| chunk.start + at))
    }

    /// The carried values before the last of the iterations that pass their checks.
    fn advance(&mut self, count: usize) -> Result<Checkpoint> {
        let (mut older, mut newer) = (self.new_checkpoint()?, self.new_checkpoint()?);
        self.save(&mut newer, 0)?;
        let (mut len, least) = (1, self.inputs().map(Buffer::bytes).sum::<usize>() / SAVED_BYTES);
        let passed = loop {
            let (start, began) = (newer.done, Instant::now());
            // The very last is a chunk of its own, which spares going back.
            let end = (start + len).min(count - 1).max(start + 1);
            let passed = self.run(start..end)?;
            if passed < end || passed == count {
                break passed;
            }
            std::mem::swap(&mut older, &mut newer);
            self.save(&mut newer, passed)?;
            if len < least {
                len = self.max_chunk.min(least).min(8 * len);
            } else if began.elapsed() < CHUNK_TIME {
                len = self.max_chunk.min(2 * len);
            }
        };
        let wanted = passed.saturating_sub(1);
        let mut checkpoint = if newer.done <= wanted { newer } else { older };
        if checkpoint.done < wanted {
            self.restore(&checkpoint)?;
            // A user's kernel need not give the same again.
            if self.run(checkpoint.done..wanted)? == wanted {
                self.save(&mut checkpoint, wanted)?;
            }
        }
        Ok(checkpoint)
    }
}

impl Recording {
    /// The slot of each result that is not computed in place, and that of its input.
    fn moved(&self) -> impl Iterator<Item = [Slot; 2]> + '_ {
        let pairs = self.outputs.iter().zip(&self.carried).map(|(own, input)| [own.slot, *input]);
        pairs.filter(|[from, to]| from != to)
    }

    /// The bytes that each iteration copies, to the next and to checkpoints.
    pub fn copied_bytes(&self) -> usize {
        let bytes = |slot: &Slot| self.slots[*slot].bytes;
        let saved = self.carried.iter().map(bytes).sum::<usize>() / self.max_chunk();
        saved + self.moved().map(|[from, _]| bytes(&from)).sum::<usize>()
    }

    fn max_chunk(&self) -> usize {
        let may_run_on = self.last_checks.is_empty()
            || self.commands.iter().all(|command| command.role.is_harmless());
        let checked = self.deferred.iter().map(|check| check.bytes.len().max(PACK)).sum::<usize>();
        if may_run_on {
            (MAX_LOG_BYTES / checked.max(1)).clamp(1, MAX_CHUNK)
        } else {
            1
        }
    }

    /// For the recording of an iteration. It stops one short of the last iteration that passes its checks,
    /// and so at least one short of the end: [`Results::iterations`] says where. Changes no array. May call
    /// the collector.
    pub fn repeat(&self, arguments: &Arguments, iterations: &Iterations) -> Result<Outcome> {
        self.with_instance(arguments, |instance, given| {
            instance.bind(self.device.backend()?, given, &[])?;
            let Checkpoint { done, buffers } =
                Repetition::new(self, instance, iterations)?.advance(iterations.count)?;
            instance.unbind(&[]);
            instance.forget_values(&self.carried);
            let mut results = Results { iterations: done, ..Results::default() };
            for (buffer, output) in buffers.into_iter().zip(&self.outputs) {
                if output.is_for_host {
                    let start = results.downloaded.len();
                    let mut bytes = host::zeroed(buffer.bytes())?;
                    buffer.read(EventKind::Download, 0, &mut bytes)?;
                    results.downloaded.append(&mut bytes);
                    results.ranges.push(start..results.downloaded.len());
                } else {
                    results.arrays.push(Array::from_buffer(buffer, output.dtype));
                }
            }
            Ok(Outcome::Done(results))
        })
    }
}
