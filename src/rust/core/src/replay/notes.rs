//! Lists the commands of a recorded run, and follows what each buffer's values depend on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::template::Template;
use super::{Command, Operand, OutputSlot, Parameters, Role, Slot, SlotInfo, Slots, Source};
use crate::graph::NodeId;
use crate::layout::Layout;
use crate::memory::host;
use crate::program::{Program, Step};
use crate::{Array, Backend, Buffer, DType, Device, Result};

/// Each takes some hundred bytes of the host's memory.
const MAX_COMMANDS: usize = 500_000;
/// A longer read is no test of a few values, and would hardly be the same twice.
const MAX_CHECKED_BYTES: usize = 1 << 16;
/// The values of a deferred check keep their memory to the end of a replay.
const MAX_DEFERRED_BYTES: usize = 1 << 14;
/// Whole numbers are mostly keys or positions, which seldom change. So neither bound applies to them, until
/// the long reads together take this much, or the room on the device divided by `KEYS_SHARE`.
const MAX_KEY_BYTES: u64 = 256 << 20;
const KEYS_SHARE: u64 = 16;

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

/// What the host has read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    /// Logicals. A single one has few outcomes, so it is worth a check even if it depends on plain inputs
    /// alone.
    Test,
    /// Many whole numbers.
    Keys,
    Values,
}

/// The array whose values are in `buffer`.
pub(super) fn array_in(buffer: &Buffer) -> Option<Array> {
    let has_it = |array: &Array| array.stored().is_some_and(|own| std::ptr::eq(&*own, buffer));
    buffer.device().arrays.newest_first().find(has_it)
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
    key_bytes: u64,
    /// Held so that nothing writes to the inputs in place.
    pub held: Vec<Arc<Buffer>>,
    pub names: HashMap<u64, String>,
    pub label: Arc<str>,
    pub labels: HashSet<Arc<str>>,
    /// The slots of the command that is being described.
    reads: Vec<Slot>,
    writes: Vec<Slot>,
    program: Option<Template>,
    pub steps: HashSet<Arc<[Step]>>,
    pub abandoned: Option<Abandoned>,
}

impl Notes {
    pub fn add(&mut self, buffer: &Buffer, source: Source, inputs: Inputs) -> Slot {
        self.by_serial.insert(buffer.serial(), self.slots.len());
        self.new_slot(buffer.bytes(), source, inputs)
    }

    fn new_slot(&mut self, bytes: usize, source: Source, inputs: Inputs) -> Slot {
        self.slots.push(SlotInfo { bytes, source });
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
        let array = array_in(buffer);
        self.add(buffer, Source::Outer(array.as_ref().map(Array::downgrade)), OUTER_ARRAYS)
    }

    /// A buffer that the command being described reads.
    pub fn input(&mut self, buffer: &Buffer) -> Operand {
        let slot = self.slot(buffer);
        self.reads.push(slot);
        Operand::Read(self.reads.len() - 1)
    }

    /// One that it writes.
    pub fn output(&mut self, buffer: &Buffer) -> Operand {
        let mut slot = self.slot(buffer);
        match self.slots[slot].source {
            Source::Work => {}
            Source::Uploaded(_) => slot = self.copy_of_upload(slot, buffer),
            _ => self.abandon("overwrites an array that it did not make"),
        }
        self.writes.push(slot);
        Operand::Written(self.writes.len() - 1)
    }

    /// The program that it runs.
    pub fn program(&mut self, program: &Program) {
        let mut rest = program.clone();
        let inputs = std::mem::take(&mut rest.inputs);
        let inputs = inputs.iter().map(|input| (self.slot(&input.buffer), input.len)).collect();
        let steps = std::mem::take(&mut rest.steps).into();
        self.program = Some(self.shared(Template { rest, steps, inputs }));
    }

    /// As its program, the words of `buffer` in a range of bytes.
    pub fn program_reading(&mut self, buffer: &Buffer, offset: usize, bytes: usize) {
        let slot = self.slot(buffer);
        self.program = Some(self.reading(slot, offset, bytes));
    }

    fn reading(&mut self, slot: Slot, offset: usize, bytes: usize) -> Template {
        let size = DType::Integer.size();
        assert!(offset.is_multiple_of(size) && bytes.is_multiple_of(size));
        let (len, range) =
            (self.slots[slot].bytes / size, Layout::range(offset / size, bytes / size));
        self.shared(Template::loading((slot, len), DType::Integer, &range))
    }

    fn shared(&mut self, mut program: Template) -> Template {
        match self.steps.get(&program.steps) {
            Some(steps) => program.steps = steps.clone(),
            None => drop(self.steps.insert(program.steps.clone())),
        }
        program
    }

    /// Has a command of its own store each result of the program in a new slot.
    fn store_program(&mut self) -> Vec<Slot> {
        let (inputs, program) = (self.read_inputs(), self.program.take().expect("it has one"));
        let bytes = |step: &usize| program.rest.output_len() * program.steps[*step].dtype.size();
        let new = |step| self.new_slot(bytes(step), Source::Work, inputs);
        let slots: Vec<Slot> = program.rest.outputs.iter().map(new).collect();
        self.commands.push(Command::store(program, slots.clone(), None));
        slots
    }

    /// Leaves the command being described only to load what its program gives.
    pub fn compute_first(&mut self, dtype: DType, len: usize) {
        let slot = self.store_program()[0];
        self.program =
            Some(self.shared(Template::loading((slot, len), dtype, &Layout::range(0, len))));
    }

    /// Gives `buffer` a new slot, since every replay needs the upload as it was.
    fn copy_of_upload(&mut self, upload: Slot, buffer: &Buffer) -> Slot {
        let copy = self.add(buffer, Source::Work, 0);
        let program = self.reading(upload, 0, buffer.bytes());
        self.commands.push(Command::store(
            program,
            vec![copy],
            Some("a copy of plain values".into()),
        ));
        copy
    }

    /// The slot of the input that each of an iteration's `outputs` is to the next.
    pub fn replaced_inputs(&mut self, outputs: &[OutputSlot]) -> Vec<Slot> {
        let with = |test: fn(&Source) -> bool| {
            self.slots.iter().enumerate().filter(move |(_, info)| test(&info.source))
        };
        let mut arrays = with(|source| matches!(source, Source::Argument(_)));
        let mut numbers = with(|source| matches!(source, Source::Parameter(_)));
        let input = |output: &OutputSlot| {
            let (slot, info) = if output.is_for_host { numbers.next() } else { arrays.next() }?;
            (info.bytes == self.slots[output.slot].bytes).then_some(slot)
        };
        let inputs: Option<Vec<Slot>> = outputs.iter().map(input).collect();
        if inputs.is_none() {
            self.abandon("changes the type or the size of a variable's parts");
        }
        inputs.unwrap_or_default()
    }

    pub fn abandon(&mut self, reason: &'static str) {
        self.abandoned.get_or_insert(Abandoned::Because(reason));
    }

    fn read_inputs(&self) -> Inputs {
        let loaded = self.program.iter().flat_map(|own| &own.inputs).map(|input| &input.0);
        loaded.chain(&self.reads).chain(&self.writes).fold(0, |all, slot| all | self.inputs[*slot])
    }

    fn forget_command(&mut self) {
        self.reads.clear();
        self.program = None;
    }

    /// Ends the description of a command that only queues work.
    pub fn push(
        &mut self,
        role: Role,
        call: impl Fn(&dyn Backend, &Slots) -> Result<()> + Send + Sync + 'static,
    ) {
        let call = move |backend: &dyn Backend, slots: &Slots| call(backend, slots).map(|()| true);
        self.push_command(Command::new(role, Box::new(call)));
    }

    /// As [`Notes::push`], for a command whose results depend only on its operands and on `operation`.
    pub fn push_repeatable(
        &mut self,
        role: Role,
        operation: impl std::fmt::Debug,
        call: impl Fn(&dyn Backend, &Slots) -> Result<()> + Send + Sync + 'static,
    ) {
        self.push(role, call);
        self.commands.last_mut().expect("it was pushed").operation =
            Some(format!("{operation:?}").into());
    }

    /// Ends the description of a [`crate::Launch::Store`].
    pub fn push_store(&mut self) {
        let program = self.program.clone().expect("it has one");
        self.push_command(Command::store(program, Vec::new(), None));
    }

    /// Gives `command` the label and the operands that have been described.
    fn push_command(&mut self, command: Command) {
        let inputs = self.read_inputs();
        self.writes.iter().for_each(|slot| self.inputs[*slot] = inputs);
        let (reads, writes) = (std::mem::take(&mut self.reads), std::mem::take(&mut self.writes));
        let (program, label) = (self.program.take(), Some(self.label.clone()));
        self.commands.push(Command { program, reads, writes, label, ..command });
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
            return self.forget_command();
        }
        let call =
            Box::new(
                move |backend: &dyn Backend, slots: &Slots| Ok(call(backend, slots)? == found),
            );
        self.push_command(Command::new(Role::Check(self.checks), call));
        self.checks += 1;
    }

    /// Tells keys from other values, and counts their bytes.
    pub fn classify(
        &mut self,
        found: &[u8],
        device: &Device,
        dtype: impl FnOnce() -> Option<DType>,
    ) -> Read {
        let total = self.key_bytes + found.len() as u64;
        if found.len() <= MAX_DEFERRED_BYTES
            || total > MAX_KEY_BYTES.min(device.room() / KEYS_SHARE)
        {
            return Read::Values;
        }
        let is_whole = |bytes: &[u8]| bytemuck::pod_read_unaligned::<f64>(bytes).fract() == 0.0;
        let are_keys = match dtype() {
            Some(DType::Integer) => true,
            Some(DType::Double) => found.chunks_exact(size_of::<f64>()).all(is_whole),
            _ => false,
        };
        if !are_keys {
            return Read::Values;
        }
        self.key_bytes = total;
        Read::Keys
    }

    /// As [`Notes::check`], for results of the program.
    pub fn check_bytes(
        &mut self,
        (found, kind): (&[u8], Read),
        read: impl Fn(&dyn Backend, &Slots, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) {
        match self.read_inputs() {
            0 | OUTER_ARRAYS => self.forget_command(),
            inputs
                if inputs < OUTER_ARRAYS
                    && !(kind == Read::Test && found.len() <= size_of::<i32>()) =>
            {
                let numbers =
                    (0..self.parameters.numbers.len()).filter(|at| inputs & bit(*at) != 0);
                self.abandoned.get_or_insert(Abandoned::ReadsNumbers(numbers.collect()));
            }
            _ if found.len() > MAX_CHECKED_BYTES && kind != Read::Keys => {
                self.abandon("copies an array to the host")
            }
            _ if self.may_defer(found, kind) => self.defer_check(found),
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

    /// Whether `found` is all that the program gives, and may be kept.
    fn may_defer(&self, found: &[u8], kind: Read) -> bool {
        let program = self.program.as_ref().expect("it has one");
        let bytes = program.rest.outputs.len() * program.rest.output_len() * program.dtype().size();
        found.len() == bytes && (bytes <= MAX_DEFERRED_BYTES || kind == Read::Keys)
    }

    fn defer_check(&mut self, found: &[u8]) {
        let slots = self.store_program();
        for (slot, bytes) in slots.iter().zip(found.chunks(found.len() / slots.len())) {
            let role = Role::Deferred { number: self.checks, bytes: bytes.to_vec() };
            self.reads.push(*slot);
            self.push_command(Command::new(role, Box::new(|_, _| Ok(true))));
        }
        self.checks += 1;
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
