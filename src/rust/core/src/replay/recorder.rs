//! Lists the commands of a recorded run, and follows what each buffer's values depend on.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{
    add_part, merge, plan, Command, Parameters, Recording, Role, Slot, SlotInfo, Slots, Source,
};
use crate::graph::NodeId;
use crate::memory::host;
use crate::trace::Work;
use crate::transfer::Host;
use crate::{Array, Backend, Buffer, DType, Device, Error, Launch, Result};

/// Each takes some hundred bytes of the host's memory.
const MAX_COMMANDS: usize = 500_000;
/// A longer read is no test of a few values, and would hardly be the same twice.
const MAX_CHECKED_BYTES: usize = 1 << 16;

/// What some values depend on: a bit for each plain input of whole numbers, and these two.
type Inputs = u64;
const OTHER_INPUTS: Inputs = 1 << 63;
/// They are the same in every replay.
const OUTER_ARRAYS: Inputs = 1 << 62;

/// Why a run cannot be replayed.
#[derive(Clone)]
pub enum Abandoned {
    /// The host has read values that depend only on these plain inputs, which are whole numbers. They are
    /// most likely sizes, and as constants they would need no check.
    ReadsNumbers(Vec<usize>),
    /// What the function does, as in "it ...".
    Because(&'static str),
}

pub struct Output {
    pub array: Array,
    pub is_for_host: bool,
}

/// The backend, as the engine sees it while a run is recorded.
pub(crate) struct Recorder {
    pub(super) backend: &'static dyn Backend,
    is_on: AtomicBool,
    notes: Mutex<Notes>,
}

#[derive(Default)]
pub(super) struct Notes {
    /// Buffers and nodes from these on were made by the run.
    first_serial: u64,
    first_node: NodeId,
    by_serial: HashMap<u64, Slot>,
    slots: Vec<SlotInfo>,
    inputs: Vec<Inputs>,
    commands: Vec<Command>,
    checks: usize,
    arguments: usize,
    parameters: Parameters,
    uploaded: u64,
    /// Held so that nothing writes to the inputs in place.
    held: Vec<Arc<Buffer>>,
    names: HashMap<u64, String>,
    label: Arc<str>,
    labels: HashSet<Arc<str>>,
    /// The slots of the command that is being described.
    reads: Vec<Slot>,
    writes: Vec<Slot>,
    pub(super) steps: HashSet<Arc<[crate::program::Step]>>,
    abandoned: Option<Abandoned>,
}

impl Notes {
    fn add(&mut self, buffer: &Buffer, source: Source, inputs: Inputs) -> Slot {
        self.by_serial.insert(buffer.serial(), self.slots.len());
        self.slots.push(SlotInfo { bytes: buffer.bytes(), source });
        self.inputs.push(inputs);
        self.slots.len() - 1
    }

    fn slot(&mut self, buffer: &Buffer) -> Slot {
        if let Some(slot) = self.by_serial.get(&buffer.serial()) {
            return *slot;
        }
        if buffer.serial() >= self.first_serial || buffer.bytes() == 0 {
            return self.add(buffer, Source::Work, 0);
        }
        let has_it = |array: &Array| array.stored().is_some_and(|own| std::ptr::eq(&*own, buffer));
        let array = buffer.device().arrays.newest_first().find(has_it);
        self.add(buffer, Source::Outer(array.as_ref().map(Array::downgrade)), OUTER_ARRAYS)
    }

    /// A buffer that the command being described reads.
    pub fn input(&mut self, buffer: &Buffer) -> Slot {
        let slot = self.slot(buffer);
        self.reads.push(slot);
        slot
    }

    /// One that it writes.
    pub fn output(&mut self, buffer: &Buffer) -> Slot {
        let mut slot = self.slot(buffer);
        match self.slots[slot].source {
            Source::Work => {}
            Source::Uploaded(_) => slot = self.copy_of_upload(slot, buffer),
            _ => self.abandon("overwrites an array that it did not make"),
        }
        self.writes.push(slot);
        slot
    }

    /// Gives `buffer` a new slot, since every replay needs the upload as it was.
    fn copy_of_upload(&mut self, upload: Slot, buffer: &Buffer) -> Slot {
        let copy = self.add(buffer, Source::Work, 0);
        let call = Box::new(move |backend: &dyn Backend, slots: &Slots| {
            backend.run(Launch::Copy { pairs: &[[&slots[upload], &slots[copy]]] }).map(|()| true)
        });
        let (reads, writes, label) = (vec![upload], vec![copy], "a copy of plain values".into());
        self.commands.push(Command { call, role: Role::Kernel, reads, writes, label, store: None });
        copy
    }

    fn abandon(&mut self, reason: &'static str) {
        self.abandoned.get_or_insert(Abandoned::Because(reason));
    }

    fn read_inputs(&self) -> Inputs {
        self.reads.iter().chain(&self.writes).fold(0, |all, slot| all | self.inputs[*slot])
    }

    /// Ends the description of a command that only queues work.
    pub fn push(
        &mut self,
        role: Role,
        call: impl Fn(&dyn Backend, &Slots) -> Result<()> + Send + Sync + 'static,
    ) {
        self.push_call(role, Box::new(move |backend, slots| call(backend, slots).map(|()| true)));
    }

    fn push_call(&mut self, role: Role, call: super::Call) {
        self.push_with(|label, reads, writes| Command {
            call,
            role,
            reads,
            writes,
            label,
            store: None,
        });
    }

    /// `command` is given the label, and the slots that were read and written.
    pub fn push_with(&mut self, command: impl FnOnce(Arc<str>, Vec<Slot>, Vec<Slot>) -> Command) {
        let inputs = self.read_inputs();
        self.writes.iter().for_each(|slot| self.inputs[*slot] = inputs);
        let (reads, writes) = (std::mem::take(&mut self.reads), std::mem::take(&mut self.writes));
        self.commands.push(command(self.label.clone(), reads, writes));
        if self.commands.len() > MAX_COMMANDS {
            self.abandon("makes over 500,000 launches");
        }
    }

    /// Ends the description of a command that gave the host `found`. `call` reads the same again.
    pub fn check<T: PartialEq + Send + Sync + 'static>(
        &mut self,
        found: T,
        call: impl Fn(&dyn Backend, &Slots) -> Result<T> + Send + Sync + 'static,
    ) {
        if self.read_inputs() & !OUTER_ARRAYS == 0 && self.writes.is_empty() {
            return self.reads.clear();
        }
        let call =
            Box::new(
                move |backend: &dyn Backend, slots: &Slots| Ok(call(backend, slots)? == found),
            );
        self.push_call(Role::Check(self.checks), call);
        self.checks += 1;
    }

    /// As [`Notes::check`], for values of an array. A test has few outcomes, so it is worth a check even
    /// if it depends on plain inputs alone.
    pub fn check_bytes(
        &mut self,
        (found, is_test): (&[u8], bool),
        read: impl Fn(&dyn Backend, &Slots, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) {
        match self.read_inputs() {
            0 | OUTER_ARRAYS => self.reads.clear(),
            inputs if inputs < OUTER_ARRAYS && !(is_test && found.len() <= size_of::<i32>()) => {
                let numbers =
                    (0..self.parameters.numbers.len()).filter(|at| inputs & bit(*at) != 0);
                self.abandoned.get_or_insert(Abandoned::ReadsNumbers(numbers.collect()));
            }
            _ if found.len() > MAX_CHECKED_BYTES => self.abandon("copies an array to the host"),
            _ => {
                let len = found.len();
                self.check(found.to_vec(), move |backend, slots| {
                    let mut words = vec![0u64; len.div_ceil(size_of::<u64>())];
                    let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..len];
                    read(backend, slots, bytes).map(|()| bytes.to_vec())
                });
            }
        }
    }

    /// Keeps the bytes of an upload, for the replays to start from.
    pub fn upload(&mut self, buffer: &Buffer, offset: usize, bytes: &[u8]) {
        self.uploaded += bytes.len() as u64;
        if self.uploaded > buffer.device().room() / 4 {
            return self.abandon("uploads over a quarter of the device's memory");
        }
        if !self.by_serial.contains_key(&buffer.serial()) {
            let Ok(values) = host::zeroed(buffer.bytes()) else {
                return self.abandon("uploads more than the host can keep a copy of");
            };
            self.add(buffer, Source::Uploaded(values), 0);
        }
        match &mut self.slots[self.by_serial[&buffer.serial()]].source {
            Source::Uploaded(values) => values[offset..][..bytes.len()].copy_from_slice(bytes),
            _ => self.abandon(TOO_LARGE),
        }
    }
}

pub(super) const TOO_LARGE: &str = "works on more than the device holds";

/// The last is shared by all the plain inputs from there on.
fn bit(number: usize) -> Inputs {
    1 << number.min(61)
}

impl Recorder {
    pub fn new(backend: &'static dyn Backend) -> Self {
        Self { backend, is_on: AtomicBool::new(false), notes: Mutex::default() }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// Describes a call that has succeeded. If that abandons the recording, it fails, so that the run ends
    /// early.
    pub(super) fn note(&self, describe: impl FnOnce(&mut Notes)) -> Result<()> {
        let mut notes = self.notes.lock();
        if notes.abandoned.is_some() {
            return Ok(());
        }
        describe(&mut notes);
        match notes.abandoned {
            Some(_) => Err(Error::Argument("a compiled function cannot record this.".to_owned())),
            None => Ok(()),
        }
    }

    pub(super) fn refuse(&self, reason: &'static str) -> Result<()> {
        self.note(|notes| notes.abandon(reason))
    }

    /// Names the commands that follow.
    pub fn label(&self, work: &Work) {
        let notes = &mut *self.notes.lock();
        let label: Arc<str> = work.named_text(&notes.names).into();
        notes.label = notes.labels.get(&label).cloned().unwrap_or(label);
        notes.labels.insert(notes.label.clone());
    }

    /// Runs `work` without recording it.
    fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_on = self.is_on.swap(false, Ordering::Relaxed);
        let result = work();
        self.is_on.store(was_on, Ordering::Relaxed);
        result
    }
}

impl Array {
    /// Whether a run is being recorded that did not make this array.
    pub fn predates_recording(&self) -> bool {
        let recorder = &self.device().recorder;
        recorder.is_on() && self.id() < recorder.notes.lock().first_node
    }

    /// A run that is being recorded may be repeated by R, so it must not free what it was given.
    pub fn check_may_free(&self) -> Result<()> {
        match self.predates_recording() {
            true => self.device().recorder.refuse("frees an array that it did not make"),
            false => Ok(()),
        }
    }

    /// Gives an outer array its name in labels, and its values if there is room for them, so that no
    /// replay computes them again.
    pub fn prepare_as_outer(&self, name: &str) -> Result<()> {
        let device = self.device();
        if self.stored().is_none() && device.can_spare(self.bytes(), device.live_estimate()) {
            self.evaluate()?;
        }
        let names = self.stored().map(|buffer| (buffer.serial(), name.to_owned()));
        device.recorder.notes.lock().names.extend(names);
        Ok(())
    }
}

/// The inputs of a recording are added before it starts, in the order that a replay will give them.
impl Device {
    pub fn is_recording(&self) -> bool {
        self.recorder.is_on()
    }

    /// Gives the array that stands for `array` in the run. It has a buffer of its own over the same memory,
    /// so that it is told apart from an outer variable with the same values.
    pub fn add_argument(&self, array: &Array, name: &str) -> Result<Array> {
        let (whole, mut notes) = (array.evaluate()?, self.recorder.notes.lock());
        let buffer = Arc::new(whole.part(0, whole.bytes()));
        let number = notes.arguments;
        notes.add(&buffer, Source::Argument(number), OTHER_INPUTS);
        notes.arguments += 1;
        notes.names.insert(buffer.serial(), name.to_owned());
        drop(notes);
        Ok(Array::from_buffer(buffer, array.dtype()))
    }

    /// As [`Device::add_argument`], for plain numbers.
    pub fn add_numbers(&'static self, dtype: DType, values: Host, name: &str) -> Result<Array> {
        let array = Array::from_host(self, dtype, values)?;
        let are_whole =
            !matches!(values, Host::Doubles(all) if all.iter().any(|own| own.fract() != 0.0));
        let (buffer, notes) = (array.evaluate()?, &mut *self.recorder.notes.lock());
        let offset = add_part(&mut notes.parameters.bytes, buffer.bytes());
        let inputs = if are_whole { bit(notes.parameters.numbers.len()) } else { OTHER_INPUTS };
        notes.add(&buffer, Source::Parameter(offset), inputs);
        notes.parameters.numbers.push(offset);
        notes.names.insert(buffer.serial(), name.to_owned());
        notes.held.push(buffer);
        Ok(array)
    }

    /// Half of the key of a draw, as an array for which each replay has another value.
    pub fn add_key(&'static self, half: f64) -> Result<Array> {
        let (array, buffer) = self.recorder.paused(|| {
            let array = Array::from_host(self, DType::Double, Host::Doubles(&[half]))?;
            array.evaluate().map(|buffer| (array, buffer))
        })?;
        let notes = &mut *self.recorder.notes.lock();
        let offset = add_part(&mut notes.parameters.bytes, buffer.bytes());
        notes.add(&buffer, Source::Parameter(offset), OTHER_INPUTS);
        notes.parameters.keys.push(offset);
        notes.names.insert(buffer.serial(), "key".to_owned());
        // Held, it is never spilled, and so never restored as a constant.
        notes.held.push(buffer);
        Ok(array)
    }

    pub fn start_recording(&self) {
        let mut notes = self.recorder.notes.lock();
        (notes.first_serial, notes.first_node) = (Buffer::next_serial(), self.arrays.tick());
        self.recorder.is_on.store(true, Ordering::Relaxed);
    }

    /// How many checks the run has had so far.
    pub fn recorded_checks(&self) -> usize {
        self.recorder.notes.lock().checks
    }

    /// Ends any recording, and gives the reason if it was abandoned.
    pub fn end_recording(&self) -> Option<Abandoned> {
        self.take_notes().abandoned
    }

    fn take_notes(&self) -> Notes {
        self.recorder.is_on.store(false, Ordering::Relaxed);
        std::mem::take(&mut *self.recorder.notes.lock())
    }

    /// Evaluates the `outputs`, and ends the recording. If that was abandoned, it gives `None` and leaves the
    /// reason for [`Device::end_recording`].
    pub fn finish_recording(&'static self, outputs: Vec<Output>) -> Result<Option<Arc<Recording>>> {
        let arrays: Vec<Array> = outputs.iter().map(|output| output.array.clone()).collect();
        arrays.iter().try_for_each(|array| self.require_same("gpu_compile", array.device()))?;
        Array::evaluate_together(&arrays)?;
        let mut slots: Vec<(Slot, DType, bool)> = Vec::new();
        for Output { array, is_for_host } in outputs {
            // A replay gives each output new memory.
            let own_slot = |buffer: &Buffer| {
                let mut notes = self.recorder.notes.lock();
                let slot = notes.slot(buffer);
                let is_new = matches!(notes.slots[slot].source, Source::Work);
                (is_new && slots.iter().all(|output| output.0 != slot)).then_some(slot)
            };
            let slot = match own_slot(&*array.evaluate()?) {
                Some(slot) => slot,
                None => {
                    let copy =
                        if array.is_empty() { self.allocate(0)?.into() } else { array.copy()? };
                    self.recorder.notes.lock().slot(&copy)
                }
            };
            slots.push((slot, array.dtype(), is_for_host));
        }
        let mut notes = self.recorder.notes.lock();
        let commands = plan::needed(std::mem::take(&mut notes.commands), notes.slots.len(), &slots);
        let is_lost = |slot: Slot| matches!(notes.slots[slot].source, Source::Outer(None));
        if commands.iter().flat_map(Command::slots).any(is_lost) {
            notes.abandon("uses memory that belongs to no array");
        }
        if notes.abandoned.is_some() {
            return Ok(None);
        }
        drop(notes);
        let Notes { slots: mut all, parameters, by_serial, mut names, .. } = self.take_notes();
        let named = |(serial, slot): (u64, Slot)| Some((slot, names.remove(&serial)?));
        let names: HashMap<Slot, String> = by_serial.into_iter().filter_map(named).collect();
        let results: Vec<Slot> = slots.iter().map(|output| output.0).collect();
        let commands =
            merge::merged(commands, all.len(), &results, |slot| names.get(&slot).cloned());
        plan::forget_unused(&mut all, &commands, &slots);
        let instance = Mutex::new(None);
        let recording =
            Recording { device: self, commands, slots: all, parameters, outputs: slots, instance };
        let recording = Arc::new(recording);
        self.recordings.add(&recording);
        Ok(Some(recording))
    }
}
