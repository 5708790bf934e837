//! Pending nodes that rearrange or search another array, and those that count positions.

use std::sync::Arc;

use super::evaluate::RECOMPUTE_COST;
use super::walk::{Arg, Source, Walk};
use super::{Array, Expression, Kind, Operand, State};
use crate::layout::{Axis, Layout, MAX_RANK};
use crate::program::Lookup;
use crate::{DType, Device, Result};

/// A view of at most this fraction of a pending array computes only its own elements.
const SMALL_SHARE: usize = 8;

impl Array {
    /// The positions of `layout`, as doubles.
    pub fn positions(device: &'static Device, layout: &Layout) -> Result<Array> {
        let axes = layout.axes();
        if axes.len() <= MAX_RANK {
            let kind = Kind::Positions(Arc::new(layout.clone()));
            return Self::pending(device, layout.len(), kind, DType::Double, Vec::new());
        }
        // The sum of two layouts, each of which stands still along the other's axes.
        let (first, rest) = axes.split_at(MAX_RANK - 1);
        let still =
            |axes: &[Axis]| Axis { extent: axes.iter().map(|a| a.extent).product(), step: 0 };
        let fast = Layout::new(layout.offset(), first.iter().copied().chain([still(rest)]));
        let slow = Layout::new(layout.offset(), [still(first)].into_iter().chain(rest.to_vec()));
        let slow = Self::positions(device, &slow)?.with("-", layout.offset() as f64)?;
        Self::positions(device, &fast)?.with("+", &slow)
    }

    /// R's `seq_along`.
    pub fn numbering(&self) -> Result<Array> {
        Self::positions(self.device(), &Layout::range(1, self.len()))?.cast(self.index_type())
    }

    /// The type in which R gives positions in this array.
    pub fn index_type(&self) -> DType {
        DType::for_count(self.len())
    }

    /// The elements at the positions of `layout`.
    pub fn view(&self, layout: &Layout) -> Result<Array> {
        assert!(layout.fits(self.len()));
        if layout.is_empty() {
            return Self::filled(self.device(), self.dtype(), 0, 0.0);
        }
        if *layout == Layout::range(0, self.len()) {
            return Ok(self.clone());
        }
        if layout.axes().len() > MAX_RANK {
            return self.take(&Self::positions(self.device(), layout)?.with("+", 1.0)?);
        }
        if let Some(array) = self.view_of_inputs(layout)? {
            return Ok(array);
        }
        self.reader(layout.len(), Kind::View(Arc::new(layout.clone())), self.dtype(), None)
    }

    /// For a pending view: its table and its layout.
    pub(crate) fn viewed_from(&self) -> Option<(Array, Layout)> {
        match &*self.0.state.lock() {
            State::Pending(Expression { kind: Kind::View(layout), operands, .. }) => {
                let [Operand::Array(table)] = &operands[..] else { return None };
                Some((table.clone(), Layout::clone(layout)))
            }
            _ => None,
        }
    }

    /// R's `rep_len`. Only an array that is not empty can grow.
    pub fn recycled(&self, len: usize) -> Result<Array> {
        if len <= self.len() {
            return self.view(&Layout::range(0, len));
        }
        assert!(!self.is_empty());
        Self::pending(self.device(), len, Kind::Convert, self.dtype(), vec![self.into()])
    }

    /// The elements at `positions`, which count from one; NA where there is none.
    pub fn take(&self, positions: &Array) -> Result<Array> {
        self.find(Lookup::Element, positions)
    }

    pub fn find(&self, lookup: Lookup, keys: &Array) -> Result<Array> {
        self.device().require_same("[", keys.device())?;
        let (domain, in_empty) = match lookup {
            Lookup::Element if keys.dtype().is_real() => (DType::Double, crate::na::DOUBLE),
            Lookup::Element => (DType::Integer, crate::na::DOUBLE),
            Lookup::Below | Lookup::AtMost => (self.dtype(), 0.0),
        };
        if self.is_empty() || keys.is_empty() {
            return Self::filled(self.device(), self.found_type(lookup), keys.len(), in_empty);
        }
        self.reader(keys.len(), Kind::Find(lookup), domain, Some(keys))
    }

    pub(super) fn found_type(&self, lookup: Lookup) -> DType {
        match lookup {
            Lookup::Element => self.dtype(),
            Lookup::Below | Lookup::AtMost => self.index_type(),
        }
    }

    /// A node that has this array as its table.
    pub(super) fn reader(
        &self,
        len: usize,
        kind: Kind,
        domain: DType,
        keys: Option<&Array>,
    ) -> Result<Array> {
        if self.is_pending() {
            self.evaluate()?;
        }
        let operands = [self].into_iter().chain(keys).map(Operand::from).collect();
        let reader = Self::pending(self.device(), len, kind, domain, operands)?;
        self.note_reader(&reader);
        Ok(reader)
    }

    /// The same expression over views of its inputs, where that is possible and spares a buffer.
    fn view_of_inputs(&self, layout: &Layout) -> Result<Option<Array>> {
        if !self.is_pending() {
            return Ok(None);
        }
        let walk = Walk::new(self);
        let cheap = walk.cost(walk.root()) <= RECOMPUTE_COST;
        let generated = walk.extent(walk.root()).inputs == 0 && layout.len() <= self.len();
        let regular = walk.entries.iter().all(|entry| match &entry.source {
            Source::Pending { kind: Kind::View(own) | Kind::Positions(own), .. } => {
                own.at(layout).is_some()
            }
            Source::Pending { .. } => true,
            _ => {
                entry.readers == entry.table_readers || [1, self.len()].contains(&entry.array.len())
            }
        });
        if !regular || !(cheap || generated || layout.len() <= self.len() / SMALL_SHARE) {
            return Ok(None);
        }
        let device = self.device();
        let composed = |own: &Layout| own.at(layout).expect("it is regular");
        let rebuilt = rebuild(walk, layout.len(), |input, kind| match kind {
            None if input.len() == 1 => Ok(input.clone()),
            None => input.view(layout),
            Some(Kind::View(own)) => input.view(&composed(own)),
            Some(Kind::Positions(own)) => Self::positions(device, &composed(own)),
            Some(_) => unreachable!("only nodes with a layout are leaves"),
        });
        rebuilt.map(Some)
    }
}

/// The expression of `walk` at `len` other indices. `leaf` gives the new values of an input; or, with
/// its kind, of a view of that input or of a node of positions.
pub(super) fn rebuild(
    walk: Walk,
    len: usize,
    leaf: impl Fn(&Array, Option<&Kind>) -> Result<Array>,
) -> Result<Array> {
    // Without the buffers, so that the inputs can be spilled meanwhile.
    let entries = walk.entries.into_iter().map(|entry| match entry.source {
        Source::Pending { kind, domain, args } => (entry.array, Some((kind, domain, args))),
        _ => (entry.array, None),
    });
    let entries: Vec<_> = entries.collect();
    let mut rebuilt: Vec<Option<Array>> = vec![None; entries.len()];
    for (index, (array, expression)) in entries.iter().enumerate() {
        let Some((kind, domain, args)) = expression else { continue };
        let mut operands = Vec::new();
        for arg in &args[kind.tables()..] {
            operands.push(match *arg {
                Arg::Scalar(value) => value.into(),
                Arg::Entry(below) => Operand::Array(match &rebuilt[below] {
                    Some(array) => array.clone(),
                    None => rebuilt[below].insert(leaf(&entries[below].0, None)?).clone(),
                }),
            });
        }
        let table = || match args[0] {
            Arg::Entry(table) => &entries[table].0,
            Arg::Scalar(_) => unreachable!("a table is an array"),
        };
        rebuilt[index] = Some(match (kind, &operands[..]) {
            (Kind::Positions(_), _) => leaf(array, Some(kind))?,
            (Kind::View(_), _) => leaf(table(), Some(kind))?,
            (Kind::Find(lookup), [Operand::Array(keys)]) => table().find(*lookup, keys)?,
            _ => Array::pending(array.device(), len, kind.clone(), *domain, operands)?,
        });
    }
    Ok(rebuilt.pop().flatten().expect("the root is pending"))
}
