//! Makes pending nodes: types, lengths, and the caps on what one kernel may hold.

use super::walk::Walk;
use super::{Array, Expression, Extent, Kind, Operand, State};
use crate::memory::Remedy;
use crate::ops::Op;
use crate::{DType, Device, Error, Result};

pub const MAX_OPERATIONS: usize = 48;
const MAX_INPUTS: usize = 12;

/// An expression may always read this many inputs, whatever their size.
const FREE_INPUTS: usize = 3;
/// With more, it may pin at most the room on the device divided by this.
const PINNED_SHARE: u64 = 4;

const TINY_LEN: usize = 256;
const LARGE_BYTES: usize = 1 << 20;

impl Array {
    /// Applies the operation that R calls `name`, recycling the operands. It runs nothing, except
    /// to evaluate a shorter operand or part of an expression that has outgrown a kernel.
    pub fn apply(name: &str, mut operands: Vec<Operand>) -> Result<Array> {
        let mut op = Op::find(name, operands.len())?;
        let domain = op.rule.domain(common_type(&operands));
        if name == "^" && matches!(operands[1], Operand::Scalar(2.0, _)) {
            op = Op::find("*", 2)?;
            operands[1] = operands[0].clone();
        } else if name == "pnorm" && are_scalars(&operands[1..], &[0.0, 1.0, 1.0, 0.0]) {
            op = Op::find(name, 1)?;
            operands.truncate(1);
        }

        let Some(first) = arrays(&operands).next() else {
            return Err(Error::Argument(format!("`{name}` needs an operand on the device.")));
        };
        let device = first.device();
        arrays(&operands).try_for_each(|array| device.require_same(name, array.device()))?;
        let len = match arrays(&operands).any(Array::is_empty) {
            true => 0,
            false => arrays(&operands).map(Array::len).fold(0, usize::max),
        };
        Self::applied(device, len, op, domain, operands)
    }

    /// `op` in the type `domain`, on operands of `device` that are recycled to `len`.
    pub(crate) fn applied(
        device: &'static Device,
        len: usize,
        op: &'static Op,
        domain: DType,
        operands: Vec<Operand>,
    ) -> Result<Array> {
        Self::pending(device, len, Kind::Apply(op), domain, operands)
    }

    pub(crate) fn map(&self, name: &str) -> Result<Array> {
        Self::apply(name, vec![self.into()])
    }

    pub(crate) fn with(&self, name: &str, other: impl Into<Operand>) -> Result<Array> {
        Self::apply(name, vec![self.into(), other.into()])
    }

    /// `yes` where this logical array is true, `no` where it is false, and otherwise NA.
    pub(crate) fn choose(&self, yes: impl Into<Operand>, no: impl Into<Operand>) -> Result<Array> {
        Self::apply("ifelse", vec![self.into(), yes.into(), no.into()])
    }

    /// An NA that leaves the type of an operation as this array's.
    pub(crate) fn missing(&self) -> Operand {
        Operand::Scalar(crate::na::DOUBLE, self.dtype())
    }

    pub fn cast(&self, dtype: DType) -> Result<Array> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        Self::pending(self.device(), self.len(), Kind::Convert, dtype, vec![self.into()])
    }

    pub fn filled(device: &'static Device, dtype: DType, len: usize, value: f64) -> Result<Array> {
        Self::pending(device, len, Kind::Convert, dtype, vec![value.into()])
    }

    pub(super) fn pending(
        device: &'static Device,
        len: usize,
        kind: Kind,
        domain: DType,
        operands: Vec<Operand>,
    ) -> Result<Array> {
        // A forked child hears of it here, rather than when it returns the result.
        device.backend()?;
        let dtype = match (&kind, arrays(&operands).next()) {
            (Kind::Apply(op), _) => op.rule.result(domain),
            (Kind::Find(lookup), Some(table)) => table.found_type(*lookup),
            _ => domain,
        };
        if len == 0 {
            return Ok(Array::from_buffer(device.allocate(0)?, dtype));
        }
        let patterns = kind.is_pattern().into();
        let mut extent = Extent { operations: 1, patterns, ..Extent::default() };
        for operand in arrays(&operands) {
            if operand.len() < len && operand.is_pending() || operand.transposed_from().is_some() {
                operand.evaluate()?;
            }
            let below = operand.extent();
            extent.operations += below.operations;
            extent.inputs += below.inputs;
            extent.patterns += below.patterns;
            extent.pinned += below.pinned;
        }
        let expression = Expression { kind, domain, operands, extent, transposes: None };
        let array = Array::new(device, dtype, len, State::Pending(expression));
        if !extent.fits(device) {
            array.shrink_to_fit()?;
        }
        Ok(array)
    }

    pub(super) fn extent(&self) -> Extent {
        match &*self.0.state.lock() {
            State::Pending(expression) => expression.extent,
            _ => Extent { inputs: 1, pinned: self.bytes(), ..Extent::default() },
        }
    }

    /// Measures the expression exactly, and evaluates parts of it until it fits.
    fn shrink_to_fit(&self) -> Result<()> {
        loop {
            let walk = Walk::new(self);
            let extent = walk.extent(walk.root());
            if let State::Pending(expression) = &mut *self.0.state.lock() {
                expression.extent = extent;
            }
            let device = self.device();
            if extent.fits(device) || extent.operations == 1 {
                return Ok(());
            }
            let part = walk.best_cut();
            drop(walk);
            if !extent.fits_kernel() {
                part.evaluate()?;
                continue;
            }
            if !part.unpin_inputs()? {
                return Ok(());
            }
        }
    }

    /// Evaluates a few elements of large arrays at once, so that they do not keep those alive.
    pub(crate) fn detached_if_tiny(self) -> Result<Array> {
        if self.len() <= TINY_LEN && self.extent().pinned >= LARGE_BYTES {
            self.unpin_inputs()?;
        }
        Ok(self)
    }

    /// Evaluates this node if there is room, and says whether there was. Its inputs may be live
    /// anyway, so unpinning them is not worth a spill or an error.
    fn unpin_inputs(&self) -> Result<bool> {
        let device = self.device();
        if !device.can_spare(self.bytes(), device.live_estimate()) {
            return Ok(false);
        }
        match device.without(Remedy::Spilling, || self.evaluate()) {
            Err(Error::OutOfMemory { .. }) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }
}

impl Extent {
    fn fits_kernel(&self) -> bool {
        self.operations <= MAX_OPERATIONS && self.inputs + self.patterns <= MAX_INPUTS
    }

    fn fits(&self, device: &Device) -> bool {
        let pins_little = self.pinned as u64 <= device.room() / PINNED_SHARE;
        self.fits_kernel() && (self.inputs <= FREE_INPUTS || pins_little)
    }
}

fn arrays(operands: &[Operand]) -> impl Iterator<Item = &Array> {
    operands.iter().filter_map(Operand::array)
}

fn are_scalars(operands: &[Operand], values: &[f64]) -> bool {
    let is = |(operand, value): (&Operand, &f64)| matches!(operand, Operand::Scalar(own, _) if own == value);
    operands.len() == values.len() && operands.iter().zip(values).all(is)
}

fn common_type(operands: &[Operand]) -> DType {
    let of_arrays = arrays(operands).map(Array::dtype).fold(DType::Logical, DType::max);
    if of_arrays == DType::Float {
        return of_arrays;
    }
    operands.iter().map(Operand::dtype).fold(of_arrays, DType::max)
}
