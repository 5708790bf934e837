//! Records the backend's work during one run of a function, and does it again on other values.
//!
//! - `recorder` stands between the engine and its backend, and `notes` lists each call as a [`Command`].
//! - `launches` and `libraries` turn each kind of call into one.
//! - `plan` drops the commands that no result needs, and lets buffers share memory.
//! - `reuse` drops repeated work. `inline`, `merge` and `patches` make one kernel of several.
//! - `postpone` brings checks and summaries together, for those to work on.
//! - `checks` decides where a replay waits.
//! - `run` replays them, as graphs where the backend has those. `repeat` does so for each iteration of a loop.
//!
//! Whatever the host has read, the function may have acted on. So each read becomes a *check*: a replay
//! goes on only if it reads the same again.

mod checks;
mod command;
mod inline;
mod launches;
mod libraries;
mod merge;
mod notes;
mod patches;
mod plan;
mod postpone;
mod recorder;
mod repeat;
mod reuse;
mod run;
mod template;

use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use checks::Expected;
use command::{Command, Operand, Role, Slots};
pub use notes::Abandoned;
use plan::Plan;
pub use recorder::Output;
pub(crate) use recorder::Recorder;
pub use repeat::Iterations;
pub use run::{is_replaying, Arguments, Outcome, Results};

use crate::graph::WeakArray;
use crate::{DType, Device};

/// The parts of a block start at multiples of this many bytes.
const PACK: usize = 32;

/// Stands for one buffer of the recorded run.
type Slot = usize;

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

struct OutputSlot {
    slot: Slot,
    dtype: DType,
    is_for_host: bool,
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
    deferred: Vec<Expected>,
    /// Those of them that are compared at the end.
    last_checks: Range<usize>,
    slots: Vec<SlotInfo>,
    parameters: Parameters,
    outputs: Vec<OutputSlot>,
    /// For an iteration of a loop: the input that each output is to the next. Otherwise it is empty.
    carried: Vec<Slot>,
    /// Its memory and graphs. A replay takes them out, and makes them if they have been released.
    instance: Mutex<Option<run::Instance>>,
}

impl Recording {
    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn launches(&self) -> usize {
        self.commands.len()
    }

    pub fn draws(&self) -> usize {
        self.parameters.keys.len() / 2
    }

    /// The label of each kernel, and then the number of each check.
    pub fn commands(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        let (mut kernels, mut checks) = (Vec::new(), Vec::new());
        for command in &self.commands {
            match command.role {
                Role::Check(number) => checks.push(number),
                Role::Compare(_) => {}
                _ => kernels.push((command.label.as_deref().unwrap_or_default(), None)),
            }
        }
        checks.extend(self.deferred.iter().map(|check| check.number));
        checks.sort_unstable();
        checks.dedup();
        kernels.into_iter().chain(checks.into_iter().map(|number| ("", Some(number))))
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
    let offset = bytes.next_multiple_of(if part > size_of::<f64>() { 256 } else { PACK });
    *bytes = offset + part.next_multiple_of(PACK);
    offset
}
