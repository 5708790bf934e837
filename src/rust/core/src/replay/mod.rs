//! Records the backend's work during one run of a function, and does it again on other values.
//!
//! - `recorder` stands between the engine and its backend, and `notes` lists each call as a [`Command`].
//! - `launches` and `libraries` turn each kind of call into one.
//! - `plan` drops the commands that no result needs, and lets buffers share memory.
//! - `merge` makes one kernel of several elementwise ones.
//! - `run` replays them, as graphs where the backend has those.
//!
//! Whatever the host has read, the function may have acted on. So each read becomes a *check*: a replay
//! goes on only if it reads the same again.

mod launches;
mod libraries;
mod merge;
mod notes;
mod plan;
mod recorder;
mod run;

use std::ops::Index;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub use notes::Abandoned;
pub use recorder::Output;
pub(crate) use recorder::Recorder;
pub use run::{is_replaying, Arguments, Outcome, Results};

use crate::graph::WeakArray;
use crate::{Backend, Buffer, DType, Device, Result};

/// Stands for one buffer of the recorded run.
type Slot = usize;

/// The buffer of each slot, in a replay.
struct Slots(Vec<Option<Arc<Buffer>>>);

impl Index<Slot> for Slots {
    type Output = Arc<Buffer>;

    fn index(&self, slot: Slot) -> &Arc<Buffer> {
        self.0[slot].as_ref().expect("each slot that a command uses has a buffer")
    }
}

/// Where a slot's values come from.
enum Source {
    /// Commands write them.
    Work,
    /// The array of this number among the [`Arguments`].
    Argument(usize),
    /// This offset in the block of plain numbers and keys, which each replay uploads.
    Parameter(usize),
    /// An array that existed before the recording, unless no array had the buffer.
    Outer(Option<WeakArray>),
    Uploaded(Vec<u8>),
}

struct SlotInfo {
    bytes: usize,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It only queues work, so a graph can hold it.
    Kernel,
    /// A call of a library that may wait, or that keeps state between calls.
    Library,
    /// With its number among the checks of the recorded run.
    Check(usize),
}

/// False if a check has failed.
type Call = Box<dyn Fn(&dyn Backend, &Slots) -> Result<bool> + Send + Sync>;

struct Command {
    call: Call,
    role: Role,
    reads: Vec<Slot>,
    /// It may read these too.
    writes: Vec<Slot>,
    /// What a profile would call it.
    label: Arc<str>,
    /// What it launches, if that may merge with its neighbours.
    store: Option<Arc<launches::Store>>,
}

impl Command {
    fn slots(&self) -> impl Iterator<Item = Slot> + '_ {
        self.reads.iter().chain(&self.writes).copied()
    }
}

/// Where a replay puts its plain numbers and the keys of its draws.
#[derive(Default)]
struct Parameters {
    bytes: usize,
    numbers: Vec<usize>,
    keys: Vec<usize>,
}

pub struct Recording {
    device: &'static Device,
    commands: Vec<Command>,
    slots: Vec<SlotInfo>,
    parameters: Parameters,
    /// With the type of each, and whether it goes to the host.
    outputs: Vec<(Slot, DType, bool)>,
    /// Its memory and graphs. A replay takes them out, and makes them if they have been released.
    instance: Mutex<Option<run::Instance>>,
}

impl Recording {
    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn draws(&self) -> usize {
        self.parameters.keys.len() / 2
    }

    /// The label of each command, and the number of each that is a check.
    pub fn commands(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        self.commands.iter().map(|command| match command.role {
            Role::Check(number) => (&*command.label, Some(number)),
            _ => (&*command.label, None),
        })
    }

    /// The bytes that it holds on the device now.
    pub fn bytes(&self) -> usize {
        self.instance.lock().as_ref().map_or(0, run::Instance::bytes)
    }

    /// Says whether it held any memory.
    pub fn release(&self) -> bool {
        let instance = self.instance.lock().take();
        instance.is_some()
    }
}

/// The recordings of a device.
#[derive(Default)]
pub(crate) struct Recordings(Mutex<Vec<Weak<Recording>>>);

impl Recordings {
    fn add(&self, recording: &Arc<Recording>) {
        let mut all = self.0.lock();
        all.retain(|recording| recording.strong_count() > 0);
        all.push(Arc::downgrade(recording));
    }

    /// Says whether any held memory. Their next replays allocate it again.
    pub fn release(&self) -> bool {
        let all: Vec<Arc<Recording>> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        all.iter().filter(|recording| recording.release()).count() > 0
    }
}

/// Adds room for a part to a block of `bytes`, and gives its offset. Libraries choose their kernels by
/// the alignment of an operand, so an array gets that of a buffer of its own.
fn add_part(bytes: &mut usize, part: usize) -> usize {
    const PACK: usize = 32;
    let offset = bytes.next_multiple_of(if part > size_of::<f64>() { 256 } else { PACK });
    *bytes = offset + part.next_multiple_of(PACK);
    offset
}
