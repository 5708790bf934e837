//! Lists the commands of a recorded run, and follows what each buffer's values depend on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Command, Parameters, Role, Slot, SlotInfo, Slots, Source};
use crate::graph::NodeId;
use crate::memory::host;
use crate::{Array, Backend, Buffer, Launch, Result};

/// Each takes some hundred bytes of the host's memory.
const MAX_COMMANDS: usize = 500_000;
/// A longer read is no test of a few values, and would hardly be the same twice.
const MAX_CHECKED_BYTES: usize = 1 << 16;

/// What some values depend on: a bit for each plain input of whole numbers, and these two.
type Inputs = u64;
pub(super) const OTHER_INPUTS: Inputs = 1 << 63;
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

#[derive(Default)]
pub(super) struct Notes {
    /// Buffers and nodes from these on were made by the run.
    pub first_serial: u64,
    pub first_node: NodeId,
    pub by_serial: HashMap<u64, Slot>,
    pub slots: Vec<SlotInfo>,
    inputs: Vec<Inputs>,
    pub commands: Vec<Command>,
    pub checks: usize,
    pub arguments: usize,
    pub parameters: Parameters,
    uploaded: u64,
    /// Held so that nothing writes to the inputs in place.
    pub held: Vec<Arc<Buffer>>,
    pub names: HashMap<u64, String>,
    pub label: Arc<str>,
    pub labels: HashSet<Arc<str>>,
    /// The slots of the command that is being described.
    reads: Vec<Slot>,
    writes: Vec<Slot>,
    pub steps: HashSet<Arc<[crate::program::Step]>>,
    pub abandoned: Option<Abandoned>,
}

impl Notes {
    pub fn add(&mut self, buffer: &Buffer, source: Source, inputs: Inputs) -> Slot {
        self.by_serial.insert(buffer.serial(), self.slots.len());
        self.slots.push(SlotInfo { bytes: buffer.bytes(), source });
        self.inputs.push(inputs);
        self.slots.len() - 1
    }

    pub fn slot(&mut self, buffer: &Buffer) -> Slot {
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

    pub fn abandon(&mut self, reason: &'static str) {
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
pub(super) fn bit(number: usize) -> Inputs {
    1 << number.min(61)
}
