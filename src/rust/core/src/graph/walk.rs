//! A snapshot of the graph below one node, with each shared node listed once.

use std::sync::Arc;

use super::{Array, Extent, Operand, State, MAX_INPUTS, MAX_OPERATIONS};
use crate::ops::{Op, MAX_ARITY};
use crate::{Buffer, DType};

/// One bit per entry. The largest walk is a new node whose operands are each at the caps.
type EntrySet = u128;
const _: () = assert!(MAX_ARITY * (MAX_OPERATIONS + MAX_INPUTS) < EntrySet::BITS as usize);

/// What reading one more input costs, in the units of [`Op::cost`].
const INPUT_COST: u32 = 4;

/// Operands come before the entries that read them, so the root is last.
pub(super) struct Walk {
    pub entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub array: Array,
    pub source: Source,
    /// How many operands within this walk are this entry.
    pub readers: usize,
    below: EntrySet,
}

pub(super) enum Source {
    Stored(Arc<Buffer>),
    Spilled,
    Pending { op: Option<&'static Op>, domain: DType, args: Vec<Arg> },
}

#[derive(Clone, Copy)]
pub(super) enum Arg {
    Entry(usize),
    Scalar(f64),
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
        let mut walk = Self { entries: Vec::new() };
        walk.visit(root);
        walk
    }

    /// Recurses at most [`MAX_OPERATIONS`] deep.
    fn visit(&mut self, array: &Array) -> usize {
        if let Some(index) = self.entries.iter().position(|entry| entry.array.is(array)) {
            return index;
        }
        let state = array.0.state.lock().clone();
        let mut below = 0;
        let source = match state {
            State::Stored(buffer) => Source::Stored(buffer),
            State::Spilled(_) => Source::Spilled,
            State::Pending(expression) => {
                let args = expression.operands.iter().map(|operand| match operand {
                    Operand::Scalar(value, _) => Arg::Scalar(*value),
                    Operand::Array(array) => {
                        let index = self.visit(array);
                        self.entries[index].readers += 1;
                        below |= self.entries[index].below;
                        Arg::Entry(index)
                    }
                });
                let args = args.collect();
                Source::Pending { op: expression.op, domain: expression.domain, args }
            }
        };
        let index = self.entries.len();
        below |= 1 << index;
        self.entries.push(Entry { array: array.clone(), source, readers: 0, below });
        index
    }

    pub fn root(&self) -> usize {
        self.entries.len() - 1
    }

    pub fn is_resident(&self) -> bool {
        !self.entries.iter().any(|entry| matches!(entry.source, Source::Spilled))
    }

    /// An entry and everything below it.
    fn members(&self, index: usize) -> impl Iterator<Item = &Entry> {
        let below = self.entries[index].below;
        (0..=index)
            .filter(move |member| below >> member & 1 == 1)
            .map(|member| &self.entries[member])
    }

    pub fn extent(&self, index: usize) -> Extent {
        let mut extent = Extent::default();
        for entry in self.members(index) {
            if let Source::Pending { .. } = entry.source {
                extent.operations += 1;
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
        let best = (0..self.root()).max_by_key(|&index| {
            let operations = self.extent(index).operations;
            let shared = self.entries[index].readers > 1 && operations >= MAX_OPERATIONS / 2;
            (shared, operations)
        });
        self.entries[best.expect("one operation always fits")].array.clone()
    }

    /// The work of computing one element of an entry.
    pub fn cost(&self, index: usize) -> u32 {
        let costs = self.members(index).map(|entry| match entry.source {
            Source::Pending { op, .. } => op.map_or(1, |op| op.cost),
            _ => INPUT_COST,
        });
        costs.sum()
    }
}
