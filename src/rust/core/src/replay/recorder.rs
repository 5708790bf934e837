//! Starts a recording, takes its inputs and outputs, and ends it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::notes::{bit, Abandoned, Notes, OTHER_INPUTS};
use super::{add_part, Command, OutputSlot, Plan, Recording, Role, Slot, Source};
use crate::trace::Work;
use crate::transfer::Host;
use crate::{Array, Backend, Buffer, DType, Device, Error, Result};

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

impl crate::Device {
    /// A number for the run that is being recorded, if one is.
    pub(crate) fn recording_id(&self) -> Option<u64> {
        self.recorder.is_on().then(|| self.recorder.notes.lock().first_node)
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

    /// Makes the run fail. `reason` is what it does, as in "it ...".
    pub fn abandon_recording(&self, reason: &'static str) -> Result<()> {
        self.recorder.refuse(reason)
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
    /// reason for [`Device::end_recording`]. In an iteration of a loop, the outputs replace the first arrays
    /// and the first plain numbers among the inputs.
    pub fn finish_recording(
        &'static self,
        outputs: Vec<Output>,
        is_iteration: bool,
    ) -> Result<Option<Arc<Recording>>> {
        let arrays: Vec<Array> = outputs.iter().map(|output| output.array.clone()).collect();
        arrays.iter().try_for_each(|array| self.require_same("gpu_compile", array.device()))?;
        Array::evaluate_together(&arrays)?;
        let mut slots: Vec<OutputSlot> = Vec::new();
        for Output { array, is_for_host } in outputs {
            // A replay gives each output new memory.
            let own_slot = |buffer: &Buffer| {
                let mut notes = self.recorder.notes.lock();
                let slot = notes.slot(buffer);
                let is_new = matches!(notes.slots[slot].source, Source::Work);
                (is_new && slots.iter().all(|output| output.slot != slot)).then_some(slot)
            };
            let slot = match own_slot(&*array.evaluate()?) {
                Some(slot) => slot,
                None => {
                    let copy =
                        if array.is_empty() { self.allocate(0)?.into() } else { array.copy()? };
                    self.recorder.notes.lock().slot(&copy)
                }
            };
            slots.push(OutputSlot { slot, dtype: array.dtype(), is_for_host });
        }
        let mut notes = self.recorder.notes.lock();
        let mut plan = Plan {
            carried: if is_iteration { notes.replaced_inputs(&slots) } else { Vec::new() },
            commands: std::mem::take(&mut notes.commands),
            slots: std::mem::take(&mut notes.slots),
            results: slots.iter().map(|output| output.slot).collect(),
            room: self.room(),
        };
        plan.drop_unneeded();
        let is_lost = |slot: Slot| matches!(plan.slots[slot].source, Source::Outer(None));
        if plan.commands.iter().flat_map(Command::slots).any(is_lost) {
            notes.abandon("uses memory that belongs to no array");
        }
        if notes.abandoned.is_some() {
            return Ok(None);
        }
        drop(notes);
        let Notes { parameters, by_serial, mut names, .. } = self.take_notes();
        let named = |(serial, slot): (u64, Slot)| Some((slot, names.remove(&serial)?));
        let names: HashMap<Slot, String> = by_serial.into_iter().filter_map(named).collect();
        plan.optimise();
        plan.label(|slot| names.get(&slot).cloned());
        let (deferred, last_checks) = plan.place_checks();
        let Plan { commands, slots: all, results, carried, .. } = plan;
        slots.iter_mut().zip(results).for_each(|(output, slot)| output.slot = slot);
        if let Some(gpu) = self.backend()?.gpu() {
            let stores = commands.iter().filter(|command| command.role == Role::Store);
            let mut programs = stores.filter_map(|command| command.program.as_ref());
            programs.try_for_each(|program| gpu.anticipate(&program.unbound()))?;
        }
        let recording = Recording {
            device: self,
            commands,
            deferred,
            last_checks,
            slots: all,
            parameters,
            outputs: slots,
            carried,
            instance: Mutex::new(None),
        };
        let recording = Arc::new(recording);
        self.recordings.add(&recording);
        Ok(Some(recording))
    }
}
