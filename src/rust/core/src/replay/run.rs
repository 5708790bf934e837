//! Replays a recording.
//!
//! A graph has its addresses built in. So small arrays are *staged*: copied to and from memory that the
//! recording keeps. Large ones are used where they are, and a command that meets one at a new address
//! stays out of the graphs. It has enough to do to hide a launch.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use super::plan::{Places, Uses};
use super::{add_part, Command, Expected, OutputSlot, Recording, Role, Slot, Source};
use crate::graph::NodeId;
use crate::kernel::Graph;
use crate::memory::host;
use crate::runtime::check_interrupt;
use crate::trace::{self, EventKind, Work};
use crate::{stats, Array, Backend, Buffer, Error, Launch, Result};

/// Copying this much takes the device about as long as a launch takes the host.
const MAX_STAGED_BYTES: usize = 4 << 20;
/// A graph and its two copies are three launches, so fewer commands than this gain nothing.
const LEAST_STAGING: usize = 4;
/// A result that more commands than this use is staged whatever its size, to keep them in the graphs.
const MAX_LOOSE_COMMANDS: usize = 16;

static IS_REPLAYING: AtomicBool = AtomicBool::new(false);

/// Whether the kernels that are launched now must not be interpreted.
pub fn is_replaying() -> bool {
    IS_REPLAYING.load(Ordering::Relaxed)
}

fn without_interpreter<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_REPLAYING.swap(true, Ordering::Relaxed);
    let result = work();
    IS_REPLAYING.store(before, Ordering::Relaxed);
    result
}

/// Each in the order, and of the type and length, that it had in the recorded run.
#[derive(Default)]
pub struct Arguments<'a> {
    pub arrays: &'a [Array],
    pub numbers: &'a [&'a [u8]],
    pub keys: &'a [f64],
}

#[derive(Default)]
pub struct Results {
    /// The outputs that stay on the device, in order.
    pub arrays: Vec<Array>,
    /// For a loop: how many iterations they have been through.
    pub iterations: usize,
    pub(super) downloaded: Vec<u8>,
    pub(super) ranges: Vec<Range<usize>>,
}

impl Results {
    /// The bytes of the other outputs.
    pub fn numbers(&self) -> impl Iterator<Item = &[u8]> {
        self.ranges.iter().map(|range| &self.downloaded[range.clone()])
    }
}

pub enum Outcome {
    Done(Results),
    /// The check of this number has read something else.
    Failed(usize),
    /// An array that the recording reads no longer exists.
    Stale,
    NoRoom,
}

/// An array from outside.
struct External {
    slot: Slot,
    is_staged: bool,
    /// If it is staged, the node whose values are there; otherwise its address in the graphs.
    last: Option<NodeId>,
}

struct Segment {
    commands: Range<usize>,
    graph: Option<Box<dyn Graph>>,
}

pub(super) struct Instance {
    slots: Vec<Option<Arc<Buffer>>>,
    bytes: usize,
    inputs: Vec<External>,
    /// For each slot, whether its address differs between replays.
    moves: Vec<bool>,
    pub parameters: Arc<Buffer>,
    /// The values of the deferred checks and then the outputs for the host lie together, at these ranges.
    pub downloads: (Arc<Buffer>, Vec<Range<usize>>),
    /// `None` until a replay has loaded all the kernels.
    segments: Option<Vec<Segment>>,
}

impl Instance {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// May call the collector.
    fn new(recording: &Recording) -> Result<Self> {
        let Recording { device, commands, slots: infos, outputs, carried, .. } = recording;
        let (mut slots, mut total) = (vec![None; infos.len()], 0);
        let mut allocate = |bytes: usize| {
            total += bytes;
            device.allocate(bytes).map(Arc::new)
        };
        let stages = |slot: Slot| {
            commands.len() >= LEAST_STAGING && infos[slot].bytes <= MAX_STAGED_BYTES
                || carried.contains(&slot)
        };
        let (mut moves, mut inputs) = (vec![false; infos.len()], Vec::new());

        let (uses, mut bytes, mut parts) = (Uses::of(commands, infos.len()), 0, Vec::new());
        for check in &recording.deferred {
            let offset = add_part(&mut bytes, check.bytes.len());
            parts.push((check.slot, offset..offset + check.bytes.len()));
        }
        for &OutputSlot { slot, is_for_host, .. } in outputs {
            let size = infos[slot].bytes;
            if !carried.is_empty() {
                slots[slot] = (!carried.contains(&slot)).then(|| allocate(size)).transpose()?;
            } else if is_for_host {
                let offset = add_part(&mut bytes, size);
                parts.push((slot, offset..offset + size));
            } else if stages(slot) || uses.commands[slot] > MAX_LOOSE_COMMANDS {
                slots[slot] = Some(allocate(size)?);
            } else {
                moves[slot] = true;
            }
        }
        let downloads = allocate(bytes)?;
        for (slot, range) in &parts {
            slots[*slot] = Some(downloads.part(range.start, range.len()).into());
        }

        let parameters = allocate(recording.parameters.bytes)?;
        for (slot, info) in infos.iter().enumerate() {
            slots[slot] = match &info.source {
                Source::Work => continue,
                Source::Parameter(offset) => Some(parameters.part(*offset, info.bytes).into()),
                Source::Uploaded(values) => {
                    let buffer = allocate(info.bytes)?;
                    device.explain(buffer.write(EventKind::Upload, 0, values))?;
                    Some(buffer)
                }
                Source::Argument(_) | Source::Outer(_) => {
                    inputs.push(External { slot, is_staged: stages(slot), last: None });
                    stages(slot).then(|| allocate(info.bytes)).transpose()?
                }
            };
        }

        let is_temporary = |slot: Slot| {
            matches!(infos[slot].source, Source::Work) && slots[slot].is_none() && !moves[slot]
        };
        let Places { sizes, of_slots } = Places::new(commands, infos, &uses, is_temporary);
        let places = sizes.into_iter().map(allocate).collect::<Result<Vec<_>>>()?;
        for (slot, place) in of_slots {
            slots[slot] = Some(places[place].part(0, infos[slot].bytes).into());
        }
        let downloads = (downloads, parts.into_iter().map(|part| part.1).collect());
        Ok(Self { slots, bytes: total, inputs, moves, parameters, downloads, segments: None })
    }

    pub fn buffer(&self, slot: Slot) -> &Buffer {
        self.slots[slot].as_ref().expect("the slot has a buffer")
    }

    /// Downloads these parts of the block, in one copy. Gives the bytes, and the range of each part there.
    fn download(&self, parts: Range<usize>) -> Result<(Vec<u8>, Vec<Range<usize>>)> {
        let (block, ranges) = (&self.downloads.0, &self.downloads.1[parts]);
        let start = ranges.first().map_or(0, |first| first.start);
        let mut bytes = host::zeroed(ranges.last().map_or(0, |last| last.end) - start)?;
        if !bytes.is_empty() {
            block.read(EventKind::Download, start, &mut bytes)?;
        }
        Ok((bytes, ranges.iter().map(|range| range.start - start..range.end - start).collect()))
    }

    /// Gives the inputs and the outputs their slots. `given` has an array and its buffer for each input.
    pub fn bind(
        &mut self,
        backend: &dyn Backend,
        given: &[(Array, Arc<Buffer>)],
        outputs: &[(Slot, Arc<Buffer>)],
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for (input, (array, buffer)) in self.inputs.iter_mut().zip(given) {
            let now = if input.is_staged { array.id() } else { buffer.address() };
            let before = input.last.replace(now);
            if !input.is_staged {
                self.slots[input.slot] = Some(buffer.clone());
                if before.is_some_and(|before| before != now) && !self.moves[input.slot] {
                    (self.moves[input.slot], self.segments) = (true, None);
                }
            } else if before != Some(now) {
                pairs.push((buffer, input.slot));
            }
        }
        for (slot, buffer) in outputs.iter().filter(|(slot, _)| self.moves[*slot]) {
            self.slots[*slot] = Some(buffer.clone());
        }
        copy(backend, pairs.into_iter().map(|(from, slot)| [&**from, self.buffer(slot)]))
    }

    /// Lets go of what [`Instance::bind`] took.
    pub fn unbind(&mut self, outputs: &[(Slot, Arc<Buffer>)]) {
        let inputs = self.inputs.iter().filter(|input| !input.is_staged).map(|input| input.slot);
        for slot in inputs.chain(outputs.iter().map(|own| own.0).filter(|slot| self.moves[*slot])) {
            self.slots[slot] = None;
        }
    }

    /// For staged inputs that have been overwritten.
    pub fn forget_values(&mut self, slots: &[Slot]) {
        let inputs = self.inputs.iter_mut().filter(|input| slots.contains(&input.slot));
        inputs.for_each(|input| input.last = None);
    }

    /// Gives the number of a check that fails.
    pub fn run(&mut self, recording: &Recording) -> Result<Option<usize>> {
        let all = [Segment { commands: 0..recording.commands.len(), graph: None }];
        // A profile times each command.
        let segments = self.segments.as_deref().filter(|_| !trace::is_on()).unwrap_or(&all);
        let (mut is_outdated, interpreted) = (self.segments.is_none(), stats::INTERPRETED.get());
        for Segment { commands, graph } in segments {
            if let Some(graph) = graph {
                if graph.launch()? {
                    stats::LAUNCHES.add(commands.len());
                    continue;
                }
                is_outdated = true;
            }
            for command in &recording.commands[commands.clone()] {
                check_interrupt()?;
                if let Role::Compare(checks) = &command.role {
                    let (bytes, ranges) = self.download(checks.clone())?;
                    match first_failure(&recording.deferred[checks.clone()], &bytes, &ranges) {
                        None => continue,
                        failure => return Ok(failure),
                    }
                }
                let work = || Work::new(command.label.as_deref().unwrap_or_default(), 0);
                let call = |backend: &dyn Backend| command.run(backend, &self.slots);
                let agrees = recording.device.try_launch(EventKind::Kernel, work, call)?;
                if let (false, &Role::Check(number)) = (agrees, &command.role) {
                    return Ok(Some(number));
                }
            }
        }
        if is_outdated && stats::INTERPRETED.get() == interpreted {
            let backend = recording.device.backend()?;
            self.segments =
                Some(without_interpreter(|| self.captured(backend, &recording.commands))?);
        }
        Ok(None)
    }

    fn captured(&self, backend: &dyn Backend, all: &[Command]) -> Result<Vec<Segment>> {
        let fits = |command: &Command| {
            command.role.only_queues() && !command.slots().any(|slot| self.moves[slot])
        };
        let mut segments: Vec<Segment> = Vec::new();
        for run in all.chunk_by(|before, after| fits(before) == fits(after)) {
            let queue = || run.iter().try_for_each(|own| own.run(backend, &self.slots).map(drop));
            let gpu = backend.gpu().filter(|_| run.len() > 1 && fits(&run[0]));
            let graph = gpu.map(|gpu| gpu.capture(&queue)).transpose()?.flatten();
            let start = segments.last().map_or(0, |last| last.commands.end);
            segments.push(Segment { commands: start..start + run.len(), graph });
        }
        Ok(segments)
    }
}

/// The number of the first check whose range of `bytes` differs.
pub(super) fn first_failure(
    checks: &[Expected],
    bytes: &[u8],
    ranges: &[Range<usize>],
) -> Option<usize> {
    let mut pairs = checks.iter().zip(ranges);
    pairs.find(|(check, range)| check.bytes != bytes[(*range).clone()]).map(|own| own.0.number)
}

pub(super) fn copy<'a>(
    backend: &dyn Backend,
    pairs: impl Iterator<Item = [&'a Buffer; 2]>,
) -> Result<()> {
    let pairs: Vec<[&Buffer; 2]> = pairs.filter(|[from, _]| from.bytes() > 0).collect();
    if !pairs.is_empty() {
        backend.run(Launch::Copy { pairs: &pairs })?;
        stats::LAUNCHES.add(1);
    }
    Ok(())
}

impl Recording {
    /// Changes no array, whatever the outcome. May call the collector.
    pub fn replay(&self, arguments: &Arguments) -> Result<Outcome> {
        self.with_instance(arguments, |instance, given| self.replay_on(instance, given))
    }

    /// Calls `work` with the instance, which has its parameters, and with an array and its buffer for each of
    /// its inputs.
    pub(super) fn with_instance(
        &self,
        arguments: &Arguments,
        work: impl FnOnce(&mut Instance, &[(Array, Arc<Buffer>)]) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let attempt = || {
            // It is put back only after a replay that leaves it as it should be.
            let kept = self.instance.lock().take();
            let mut instance = kept.map_or_else(|| Instance::new(self), Ok)?;
            Array::evaluate_together(arguments.arrays)?;
            let mut given = Vec::with_capacity(instance.inputs.len());
            for input in &instance.inputs {
                let array = match &self.slots[input.slot].source {
                    Source::Argument(number) => Some(arguments.arrays[*number].clone()),
                    Source::Outer(array) => array.as_ref().and_then(|array| array.upgrade()),
                    _ => unreachable!("no other slot is an input"),
                };
                let Some(array) = array else { return Ok(Outcome::Stale) };
                let buffer = array.evaluate()?;
                given.push((array, buffer));
            }
            self.upload_parameters(&instance.parameters, arguments)?;
            let outcome = work(&mut instance, &given)?;
            *self.instance.lock() = Some(instance);
            Ok(outcome)
        };
        match attempt() {
            Err(Error::Refused | Error::OutOfMemory { .. }) => Ok(Outcome::NoRoom),
            outcome => outcome,
        }
    }

    fn replay_on(
        &self,
        instance: &mut Instance,
        given: &[(Array, Arc<Buffer>)],
    ) -> Result<Outcome> {
        let on_device = || self.outputs.iter().filter(|output| !output.is_for_host);
        let room = |slot: Slot| Ok((slot, Arc::new(self.device.allocate(self.slots[slot].bytes)?)));
        let outputs = on_device().map(|output| room(output.slot)).collect::<Result<Vec<_>>>()?;

        let backend = self.device.backend()?;
        instance.bind(backend, given, &outputs)?;
        let failure = without_interpreter(|| instance.run(self));
        instance.unbind(&outputs);
        if let Some(check) = failure? {
            return Ok(Outcome::Failed(check));
        }

        let staged = outputs.iter().filter(|(slot, _)| !instance.moves[*slot]);
        copy(backend, staged.map(|(slot, out)| [instance.buffer(*slot), &**out]))?;
        let checks = &self.deferred[self.last_checks.clone()];
        let (downloaded, ranges) =
            instance.download(self.last_checks.start..instance.downloads.1.len())?;
        if let Some(check) = first_failure(checks, &downloaded, &ranges) {
            return Ok(Outcome::Failed(check));
        }
        let array = |((_, buffer), output): ((Slot, Arc<Buffer>), &OutputSlot)| {
            Array::from_buffer(buffer, output.dtype)
        };
        let arrays = outputs.into_iter().zip(on_device()).map(array).collect();
        let ranges = ranges[checks.len()..].to_vec();
        Ok(Outcome::Done(Results { arrays, iterations: 1, downloaded, ranges }))
    }

    fn upload_parameters(&self, block: &Buffer, arguments: &Arguments) -> Result<()> {
        if block.bytes() == 0 {
            return Ok(());
        }
        let mut bytes = host::zeroed(block.bytes())?;
        let numbers = self.parameters.numbers.iter().zip(arguments.numbers.iter().copied());
        let keys = self.parameters.keys.iter().zip(arguments.keys.iter().map(bytemuck::bytes_of));
        for (offset, values) in numbers.chain(keys) {
            bytes[*offset..][..values.len()].copy_from_slice(values);
        }
        block.write(EventKind::Upload, 0, &bytes)
    }
}
