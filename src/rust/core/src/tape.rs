//! The tape of reverse-mode differentiation. R code sweeps it backwards, and has the rules.
//!
//! An array is *active* if it is real and depends on a parameter that is being differentiated. Each
//! operation on one is noted with its operands, since a stored node forgets them. Differentiations
//! nest, and share the tape: each has a *level*, and an entry knows which levels it depends on.
//!
//! An operation without a hook here must not lose a derivative unnoticed. So each active array that a
//! call takes or makes is *loose* until a noted step consumes it or the call returns it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::graph::{NodeId, Primitive};
use crate::layout::Layout;
use crate::lines::Lines;
use crate::ops::Op;
use crate::order::Order;
use crate::reduce::Reduction;
use crate::subscript::Selection;
use crate::{Array, Error, Operand, Result};

/// What was done to the operands of an entry.
#[derive(Clone)]
pub enum Step {
    Parameter,
    /// Converted and recycled.
    Cast,
    Map(&'static Op),
    View(Layout),
    /// Its operands are a table and positions.
    Take,
    /// Its operands are values and a mask.
    Filter,
    /// Its operands are an array, its new values, and their positions unless those are regular.
    Assign(Option<Layout>),
    /// The rows of each operand, and the columns of all.
    Stack(Vec<usize>, usize),
    Reduce(Reduction, Lines),
    /// Its operands are values and codes. It has the number of groups and of columns.
    Groups(Reduction, [usize; 2]),
    Scan(Reduction, Lines),
    Sort(Order, Lines),
    /// As for [`Array::multiply`].
    Product([usize; 4], [bool; 2], bool),
    /// R holds its rule.
    Custom,
}

impl Step {
    /// The R function, or the row of the tables, for a step that has a choice of them.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map(op) => op.name,
            Self::Reduce(reduction, _) | Self::Groups(reduction, _) => reduction.statistic.name,
            Self::Scan(reduction, _) => reduction.scan_name(),
            _ => "",
        }
    }

    /// How many of its first operands are values. The rest only say where those go.
    fn values(&self) -> usize {
        match self {
            Self::Take | Self::Filter | Self::Groups(..) => 1,
            Self::Assign(_) => 2,
            _ => usize::MAX,
        }
    }
}

#[derive(Clone)]
pub struct Entry {
    pub step: Step,
    pub result: Array,
    pub operands: Vec<Operand>,
    /// Whether a rule made it, during a backward sweep.
    pub is_derived: bool,
    levels: u64,
}

/// Nodes are numbered on each device.
type Key = (usize, NodeId);

fn key(array: &Array) -> Key {
    (std::ptr::from_ref(array.device()).addr(), array.id())
}

struct Tape {
    entries: Vec<Entry>,
    places: BTreeMap<Key, usize>,
    loose: BTreeSet<Key>,
    /// For each level, the number of entries before it began.
    starts: Vec<usize>,
    /// A bit for each level whose function is still running.
    running: u64,
    /// The names of the steps whose derivative is zero wherever there is one.
    flat: Vec<String>,
}

/// Never locked while an operation runs.
static TAPE: Mutex<Tape> = Mutex::new(Tape {
    entries: Vec::new(),
    places: BTreeMap::new(),
    loose: BTreeSet::new(),
    starts: Vec::new(),
    running: 0,
    flat: Vec::new(),
});
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static IS_PAUSED: AtomicBool = AtomicBool::new(false);

impl Tape {
    fn levels_of(&self, array: &Array) -> u64 {
        self.places.get(&key(array)).map_or(0, |at| self.entries[*at].levels)
    }

    fn innermost(&self) -> u64 {
        1 << (self.starts.len() - 1)
    }

    fn set_running(&mut self, running: u64) {
        self.running = running;
        IS_RUNNING.store(running != 0, Relaxed);
    }

    /// Gives the place of the entry, if the result is active. It also depends on the levels `own`.
    fn push(
        &mut self,
        step: Step,
        operands: Vec<Operand>,
        result: &Array,
        own: u64,
    ) -> Option<usize> {
        let arrays = || operands.iter().filter_map(Operand::array);
        if arrays().any(|operand| operand.is(result)) {
            return None;
        }
        for operand in arrays() {
            self.loose.remove(&key(operand));
        }
        let values = operands.iter().take(step.values()).filter_map(Operand::array);
        let levels = values.fold(own, |all, operand| all | self.levels_of(operand)) & self.running;
        let is_flat = !result.dtype().is_real() || self.flat.iter().any(|name| name == step.name());
        if levels == 0 || is_flat || result.is_empty() {
            return None;
        }
        let is_derived = self.running & self.innermost() == 0;
        self.entries.push(Entry { step, result: result.clone(), operands, is_derived, levels });
        self.places.insert(key(result), self.entries.len() - 1);
        self.loose.insert(key(result));
        Some(self.entries.len() - 1)
    }
}

#[inline]
pub fn is_recording() -> bool {
    IS_RUNNING.load(Relaxed) && !IS_PAUSED.load(Relaxed)
}

/// Gives the setting that it replaces. While the tape is paused, no array is active.
pub fn set_paused(is_paused: bool) -> bool {
    let before = IS_PAUSED.load(Relaxed);
    IS_PAUSED.store(is_paused, Relaxed);
    before
}

/// Pauses the tape until it is dropped.
pub(crate) struct Pause(bool);

impl Pause {
    pub fn new() -> Option<Self> {
        is_recording().then(|| Self(set_paused(true)))
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        set_paused(self.0);
    }
}

/// Notes `operation` as one step. It runs with the tape paused, so a method can pass a call of itself.
pub(crate) fn record(
    step: Step,
    operands: Vec<Operand>,
    operation: impl FnOnce() -> Result<Array>,
) -> Result<Array> {
    let mut result = {
        let _pause = Pause::new();
        operation()?
    };
    // A view of a view may give back an earlier array, which has its own entry or is a constant.
    let is_operand = operands.iter().filter_map(Operand::array).any(|array| array.is(&result));
    let newest = operands.iter().filter_map(Operand::array).map(Array::id).max();
    if !is_operand && newest.is_some_and(|newest| result.id() < newest) {
        result = result.alias()?;
    }
    TAPE.lock().push(step, operands, &result, 0);
    Ok(result)
}

#[inline]
pub fn is_active(array: &Array) -> bool {
    is_recording() && {
        let tape = TAPE.lock();
        tape.levels_of(array) & tape.running != 0
    }
}

/// Says that a call has taken `array` as an argument.
#[inline]
pub fn take(array: &Array) {
    if is_active(array) {
        TAPE.lock().loose.insert(key(array));
    }
}

/// Says that a call returns `array`, or that its result does not depend on it.
#[inline]
pub fn account_for(array: &Array) {
    if is_recording() {
        TAPE.lock().loose.remove(&key(array));
    }
}

/// Runs one call from R, and says whether it left an active array loose.
#[inline]
pub fn watching<T>(call: impl FnOnce() -> T) -> (T, bool) {
    if !is_recording() {
        return (call(), false);
    }
    let outer = std::mem::take(&mut TAPE.lock().loose);
    let outcome = call();
    (outcome, !std::mem::replace(&mut TAPE.lock().loose, outer).is_empty())
}

/// Starts a level, inside any that have not ended.
pub fn begin(flat: Vec<String>) -> Result<()> {
    let mut tape = TAPE.lock();
    if tape.starts.len() == u64::BITS as usize {
        return Err(Error::Argument("derivatives are nested too deeply.".to_owned()));
    }
    let start = tape.entries.len();
    tape.starts.push(start);
    let running = tape.running | tape.innermost();
    tape.set_running(running);
    tape.flat = flat;
    Ok(())
}

/// The values of `array`, as a parameter of the innermost level.
pub fn parameter(array: &Array) -> Result<Array> {
    let (own, mut tape) = (array.alias()?, TAPE.lock());
    let level = tape.innermost();
    tape.push(Step::Parameter, vec![array.into()], &own, level);
    Ok(own)
}

/// The values of `result`, which were computed from `operands` while the tape was paused; and the place
/// of their entry, if they are active.
pub fn custom(result: &Array, operands: Vec<Operand>) -> Result<(Array, Option<usize>)> {
    let own = result.alias()?;
    let place = TAPE.lock().push(Step::Custom, operands, &own, 0);
    Ok((own, place))
}

/// Says that the function of the innermost level has returned. From now on, only work that depends on
/// an outer level is noted.
pub fn finish() {
    let mut tape = TAPE.lock();
    let running = tape.running & !tape.innermost();
    tape.set_running(running);
}

/// Ends the innermost level.
pub fn end() {
    finish();
    let mut tape = TAPE.lock();
    let level = tape.innermost();
    let start = tape.starts.pop().expect("a level has begun");
    tape.entries[start..].iter_mut().for_each(|entry| entry.levels &= !level);
    if tape.starts.is_empty() {
        tape.places.clear();
        let entries = std::mem::take(&mut tape.entries);
        drop(tape);
        drop(entries);
    }
}

/// The place of the entry for `array`, if that depends on the innermost level.
pub fn place_of(array: &Array) -> Option<usize> {
    let tape = TAPE.lock();
    let depends = |at: &usize| tape.entries[*at].levels & tape.innermost() != 0;
    tape.places.get(&key(array)).copied().filter(depends)
}

/// With the place of each operand through which it depends on the innermost level.
pub fn entry(place: usize) -> (Entry, Vec<Option<usize>>) {
    let entry = TAPE.lock().entries[place].clone();
    let source = |(at, operand): (usize, &Operand)| {
        operand.array().filter(|_| at < entry.step.values()).and_then(place_of)
    };
    let sources = entry.operands.iter().enumerate().map(source).collect();
    (entry, sources)
}

/// The length of the longest array that the innermost level has noted.
pub fn longest() -> usize {
    let tape = TAPE.lock();
    let start = *tape.starts.last().expect("a level has begun");
    tape.entries[start..].iter().map(|entry| entry.result.len()).max().unwrap_or(0)
}

impl Array {
    /// Another node for the same values.
    fn alias(&self) -> Result<Array> {
        let _pause = Pause::new();
        match self.stored().filter(|buffer| buffer.bytes() == self.bytes()) {
            Some(buffer) => Ok(Self::from_buffer(buffer, self.dtype())),
            None => Self::pending(
                self.device(),
                self.len(),
                Primitive::Cast,
                self.dtype(),
                vec![self.into()],
            ),
        }
    }

    /// This array with `values` of its type at the positions of `layout`, which are distinct.
    pub fn placed(&self, layout: &Layout, values: &Array) -> Result<Array> {
        self.clone().assigned(self.len(), &Selection::Regular(layout.clone()), values)
    }
}
