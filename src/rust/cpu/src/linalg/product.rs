//! Products through the host's BLAS.

use std::borrow::Cow;

use gpuvec_core::linalg::{Product, Routine};
use gpuvec_core::{na, DType, Error, Result};

use super::lapack::{flag, int, Lapack};

/// The BLAS that ships with R has no single precision, so floats are multiplied as doubles.
pub fn multiply(
    blas: &Lapack,
    product: &Product,
    operands: [&[u8]; 2],
    out: &mut [u8],
) -> Result<()> {
    let (left, right) =
        (doubles(product.dtype, operands[0])?, doubles(product.dtype, operands[1])?);
    if product.dtype == DType::Double {
        multiply_each(blas, product, [&left, &right], bytemuck::cast_slice_mut(out));
    } else {
        let mut wide = zeros(out.len() / product.dtype.size())?;
        multiply_each(blas, product, [&left, &right], &mut wide);
        product.dtype.encode(&wide, out);
    }
    Ok(())
}

fn zeros(len: usize) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| Error::Refused)?;
    values.resize(len, 0.0);
    Ok(values)
}

fn doubles(dtype: DType, bytes: &[u8]) -> Result<Cow<'_, [f64]>> {
    if dtype == DType::Double {
        return Ok(Cow::Borrowed(bytemuck::cast_slice(bytes)));
    }
    let mut values = zeros(bytes.len() / dtype.size())?;
    dtype.decode(bytes, &mut values);
    Ok(Cow::Owned(values))
}

fn multiply_each(blas: &Lapack, product: &Product, operands: [&[f64]; 2], out: &mut [f64]) {
    let (sizes, rows) = (product.sizes(), product.rows);
    for (index, out) in out.chunks_mut(sizes[2]).enumerate() {
        let operands =
            [0, 1].map(|at| &operands[at][index * product.batch_steps[at]..][..sizes[at]]);
        multiply_one(blas, product, operands, out);
        if product.symmetric {
            for col in 0..rows {
                for row in 0..col {
                    out[row * rows + col] = out[col * rows + row];
                }
            }
        }
        if out.iter().any(|value| value.is_nan()) {
            settle_missing(product, operands, out);
        }
    }
}

fn multiply_one(blas: &Lapack, product: &Product, operands: [&[f64]; 2], out: &mut [f64]) {
    assert_eq!([operands[0].len(), operands[1].len(), out.len()], product.sizes());
    let [m, n, k] = &[product.rows, product.cols, product.depth].map(int);
    let [lda, ldb] = &product.leading_dimensions().map(int);
    let [op_a, op_b] = &[product.transpose_left, product.transpose_right].map(|on| flag(on, b"TN"));
    let ([a, b], c) = (operands.map(<[f64]>::as_ptr), out.as_mut_ptr());
    // SAFETY: the assertion above ties the three slices to the extents passed.
    unsafe {
        match product.routine() {
            Routine::Dot => *c = (blas.dot)(k, a, &1, b, &1),
            Routine::Gemv { operand, shape, transpose } => {
                let ([m, n], op) = (&shape.map(int), &flag(transpose, b"TN"));
                let (a, x) = if operand == 0 { (a, b) } else { (b, a) };
                (blas.gemv)(op, m, n, &1.0, a, m, x, &1, &0.0, c, &1, 1);
            }
            // The reference syrk skips zeros, and would miss the NaN that one makes with Inf.
            Routine::Syrk if operands[0].iter().all(|value| value.is_finite()) => {
                (blas.syrk)(&flag(true, b"UL"), op_a, n, k, &1.0, a, lda, &0.0, c, m, 1, 1);
            }
            _ => (blas.gemm)(op_a, op_b, m, n, k, &1.0, a, lda, b, ldb, &0.0, c, m, 1, 1),
        }
    }
}

/// Replaces whatever NaN the BLAS gave with NA or a plain NaN.
fn settle_missing(product: &Product, [left, right]: [&[f64]; 2], out: &mut [f64]) {
    let lines_with_na = |values: &[f64], lines: usize, [line_step, term_step]: [usize; 2]| {
        let has_na = |line: usize| {
            (0..product.depth).any(|term| na::is_na(values[line * line_step + term * term_step]))
        };
        (0..lines).map(has_na).collect::<Vec<bool>>()
    };
    let [left_strides, right_strides] = product.strides();
    let rows = lines_with_na(left, product.rows, left_strides);
    let cols = lines_with_na(right, product.cols, right_strides);
    for (index, value) in out.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
        let holds_na = rows[index % product.rows] || cols[index / product.rows];
        *value = if holds_na { na::DOUBLE } else { f64::NAN };
    }
}
