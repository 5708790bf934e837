//! Transposes. Each waits as a view, so that a product can read its source instead. Anything else
//! that uses it has it stored first, by a kernel whose reads and writes are both coalesced.

use super::{Array, Expression, Kind, Operand, State};
use crate::layout::{Axis, Layout};
use crate::Result;

impl Array {
    pub fn transpose(&self, [rows, cols]: [usize; 2]) -> Result<Array> {
        assert_eq!(rows * cols, self.len());
        if rows <= 1 || cols <= 1 {
            return Ok(self.clone());
        }
        match self.transposed_from() {
            Some((source, shape)) if shape == [cols, rows] => return Ok(source),
            _ => {}
        }
        let axes = [Axis { extent: cols, step: rows as isize }, Axis { extent: rows, step: 1 }];
        let kind = Kind::View(Layout::new(0, axes).into());
        let view = self.reader(self.len(), kind, self.dtype(), None)?;
        if let State::Pending(expression) = &mut *view.0.state.lock() {
            expression.transposes = Some([rows, cols]);
        }
        Ok(view)
    }

    /// For a pending transpose: its source, and the rows and columns of that.
    pub(crate) fn transposed_from(&self) -> Option<(Array, [usize; 2])> {
        match &*self.0.state.lock() {
            State::Pending(Expression { transposes: Some(shape), operands, .. }) => {
                let [Operand::Array(source)] = &operands[..] else { return None };
                Some((source.clone(), *shape))
            }
            _ => None,
        }
    }
}
