//! Transposes and products of column-major matrices.

use crate::reduce::Missing;
use crate::{Array, DType, Result};

/// `out = op(left) op(right)`, where `op(left)` is `rows` by `depth` and `op(right)` is `depth` by
/// `cols`. Each extent fits in an `i32` by the time a backend sees it.
#[derive(Debug, Clone, Copy)]
pub struct Product {
    pub dtype: DType,
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub transpose_left: bool,
    pub transpose_right: bool,
    /// The operands are one matrix, once transposed; the result must be symmetric to the bit.
    pub symmetric: bool,
}

impl Product {
    /// The leading dimensions of the left and right operands as they are stored.
    pub fn leading_dimensions(&self) -> [usize; 2] {
        [
            if self.transpose_left { self.depth } else { self.rows },
            if self.transpose_right { self.cols } else { self.depth },
        ]
    }

    /// For each operand, the steps in memory to the next row or column of the result, and to the
    /// next term of a sum.
    pub fn strides(&self) -> [[usize; 2]; 2] {
        let [left, right] = self.leading_dimensions();
        [
            if self.transpose_left { [left, 1] } else { [1, left] },
            if self.transpose_right { [1, right] } else { [right, 1] },
        ]
    }
}

impl Array {
    pub fn transpose(&self, rows: usize, cols: usize) -> Result<Array> {
        assert_eq!(rows * cols, self.len());
        if rows <= 1 || cols <= 1 {
            return Ok(self.clone());
        }
        let (device, dtype) = (self.device(), self.dtype());
        let from = self.evaluate()?;
        let out = device.allocate(self.bytes())?;
        device.launch(|backend| backend.transpose(dtype, [rows, cols], &from, &out))?;
        Ok(Array::from_buffer(out, dtype))
    }

    /// The matrix product; see [`Product`] for the extents and the two transposes.
    pub fn multiply(
        &self,
        right: &Array,
        [rows, depth, cols]: [usize; 3],
        [transpose_left, transpose_right]: [bool; 2],
    ) -> Result<Array> {
        assert_eq!((rows * depth, depth * cols), (self.len(), right.len()));
        let device = self.device();
        device.require_same("%*%", right.device())?;
        let dtype = match self.dtype().max(right.dtype()) {
            DType::Float => DType::Float,
            _ => DType::Double,
        };
        if self.is_empty() || right.is_empty() {
            return Array::filled(device, dtype, rows * cols, 0.0);
        }
        let same = self.is(right);
        let left = self.cast(dtype)?;
        let right = if same { left.clone() } else { right.cast(dtype)? };
        if depth > i32::MAX as usize {
            // Only two long vectors get here, and BLAS cannot count their elements.
            let terms = Array::apply("*", vec![(&left).into(), (&right).into()])?;
            return Array::filled(device, dtype, 1, terms.sum(Missing::Propagate)?);
        }

        let symmetric = same && transpose_left != transpose_right && rows == cols;
        let product =
            Product { dtype, rows, cols, depth, transpose_left, transpose_right, symmetric };
        // Computing one operand may need the room of the other, so neither is held until both exist.
        for operand in [&left, &right].into_iter().filter(|operand| operand.is_pending()) {
            operand.evaluate()?;
        }
        let (left, right) = (left.evaluate()?, right.evaluate()?);
        let out = device.allocate((rows * cols).saturating_mul(dtype.size()))?;
        device.launch(|backend| backend.multiply(&product, &left, &right, &out))?;
        Ok(Array::from_buffer(out, dtype))
    }
}
