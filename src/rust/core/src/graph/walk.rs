//! A snapshot of the graph below one node, with each shared node listed once.

use std::ops::Deref;
use std::sync::atomic::Ordering;
use std::sync::Arc;

use super::{Array, Expression, Extent, Kind, Operand, State, MAX_OPERATIONS};
use crate::ops::OPERAND_NAMES;
use crate::program::Lookup;
use crate::{Buffer, DType};

/// What reading one more input costs, in the units of [`crate::ops::Op::cost`].
const INPUT_COST: u32 = 4;
/// Reads at scattered positions waste most of each cache line, and a search makes many.
const SCATTERED_COST: u32 = 16;
const SEARCH_COST: u32 = 64;

/// Operands come before the entries that read them, so the root is last.
pub(super) struct Walk {
    pub entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub array: Array,
    pub source: Source,
    /// How many operands within this walk are this entry.
    pub readers: usize,
    /// How many of those read it as a table.
    pub table_readers: usize,
}

pub(super) enum Source {
    Stored(Arc<Buffer>),
    /// Spilled or overwritten.
    Away,
    Pending {
        kind: Kind,
        domain: DType,
        args: Args,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Arg {
    Entry(usize),
    Scalar(f64),
}

/// The operands of an entry. They are kept in place, since one evaluation takes several walks.
pub(super) struct Args {
    len: usize,
    items: [Arg; OPERAND_NAMES.len()],
}

impl Deref for Args {
    type Target = [Arg];

    fn deref(&self) -> &[Arg] {
        &self.items[..self.len]
    }
}

impl Entry {
    /// The entries that this one reads directly.
    pub fn operands(&self) -> impl Iterator<Item = usize> + '_ {
        let args = match &self.source {
            Source::Pending { args, .. } => &args[..],
            _ => &[],
        };
        args.iter().filter_map(|arg| match arg {
            Arg::Entry(index) => Some(*index),
            Arg::Scalar(_) => None,
        })
    }
}

impl Walk {
    pub fn new(root: &Array) -> Self {
        let extent = root.extent();
        let mut walk = Self { entries: Vec::with_capacity(extent.operations + extent.inputs) };
        walk.visit(root);
        walk
    }

    /// Recurses at most [`MAX_OPERATIONS`] deep.
    fn visit(&mut self, array: &Array) -> usize {
        let index = array.0.walked_at.load(Ordering::Relaxed);
        if self.entries.get(index).is_some_and(|entry| entry.array.is(array)) {
            return index;
        }
        let source = match &*array.0.state.lock() {
            State::Stored(buffer) => Source::Stored(buffer.clone()),
            State::Spilled(_) | State::Overwritten(_) => Source::Away,
            State::Pending(Expression { kind, domain, operands, .. }) => {
                let mut items = [Arg::Scalar(0.0); OPERAND_NAMES.len()];
                for (at, operand) in operands.iter().enumerate() {
                    items[at] = match operand {
                        Operand::Scalar(value, _) => Arg::Scalar(*value),
                        Operand::Array(array) => {
                            let index = self.visit(array);
                            self.entries[index].readers += 1;
                            self.entries[index].table_readers += usize::from(at < kind.tables());
                            Arg::Entry(index)
                        }
                    };
                }
                let args = Args { len: operands.len(), items };
                Source::Pending { kind: kind.clone(), domain: *domain, args }
            }
        };
        let index = self.entries.len();
        array.0.walked_at.store(index, Ordering::Relaxed);
        self.entries.push(Entry { array: array.clone(), source, readers: 0, table_readers: 0 });
        index
    }

    pub fn root(&self) -> usize {
        self.entries.len() - 1
    }

    pub fn is_resident(&self) -> bool {
        !self.entries.iter().any(|entry| matches!(entry.source, Source::Away))
    }

    /// An entry and everything below it.
    fn members(&self, index: usize) -> impl Iterator<Item = &Entry> {
        let mut reached = vec![false; index + 1];
        reached[index] = true;
        (0..=index).rev().filter_map(move |member| {
            let entry = reached[member].then(|| &self.entries[member])?;
            entry.operands().for_each(|operand| reached[operand] = true);
            Some(entry)
        })
    }

    pub fn extent(&self, index: usize) -> Extent {
        let mut extent = Extent::default();
        for entry in self.members(index) {
            if let Source::Pending { kind, .. } = &entry.source {
                extent.operations += 1;
                extent.patterns += usize::from(kind.is_pattern());
            } else {
                extent.inputs += 1;
                extent.pinned += entry.array.bytes();
            }
        }
        extent
    }

    /// The part of an oversized expression to evaluate: the largest, but by preference a large one
    /// that is read twice. In `x <- x + h * sin(x)` that is an earlier `x`; a cut at `sin(x)` would
    /// leave all of `x` to be computed again.
    pub fn best_cut(&self) -> Array {
        // The largest part is always an operand of the root.
        let is_operand = |index: usize| self.entries[self.root()].operands().any(|at| at == index);
        let candidates =
            (0..self.root()).filter(|&index| self.entries[index].readers > 1 || is_operand(index));
        let best = candidates.max_by_key(|&index| {
            let operations = self.extent(index).operations;
            let shared = self.entries[index].readers > 1 && operations >= MAX_OPERATIONS / 2;
            (shared, operations)
        });
        self.entries[best.expect("one operation always fits")].array.clone()
    }

    /// The work of computing one element of an entry.
    pub fn cost(&self, index: usize) -> u32 {
        let costs = self.members(index).map(|entry| match &entry.source {
            Source::Pending { kind: Kind::Apply(op), .. } => op.cost,
            Source::Pending { kind: Kind::Find(Lookup::Element), .. } => SCATTERED_COST,
            Source::Pending { kind: Kind::Find(_), .. } => SEARCH_COST,
            Source::Pending { .. } => 1,
            _ => INPUT_COST,
        });
        costs.sum()
    }
}
