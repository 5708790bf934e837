//! Transposes, and products through the host's BLAS.

use std::borrow::Cow;
use std::ffi::{c_char, c_int};

use bytemuck::Pod;
use gpuvec_core::matrix::Product;
use gpuvec_core::{na, DType, Error, Result};
use rayon::prelude::*;

/// Fortran's `dgemm`, with the hidden lengths of its two character arguments.
pub type Dgemm = unsafe extern "C" fn(
    transpose_a: &c_char,
    transpose_b: &c_char,
    m: &c_int,
    n: &c_int,
    k: &c_int,
    alpha: &f64,
    a: *const f64,
    lda: &c_int,
    b: *const f64,
    ldb: &c_int,
    beta: &f64,
    c: *mut f64,
    ldc: &c_int,
    transpose_a_len: usize,
    transpose_b_len: usize,
);

/// Rows moved together, so that each cache line of the source is read once.
const BAND: usize = 16;

pub fn transpose<T: Pod + Send + Sync>([rows, cols]: [usize; 2], from: &[u8], out: &mut [u8]) {
    let (from, out): (&[T], &mut [T]) = (bytemuck::cast_slice(from), bytemuck::cast_slice_mut(out));
    out.par_chunks_mut(BAND * cols).enumerate().for_each(|(band, out)| {
        for col in 0..cols {
            for row in 0..out.len() / cols {
                out[row * cols + col] = from[col * rows + band * BAND + row];
            }
        }
    });
}

/// The BLAS that ships with R has no single precision, so floats are multiplied as doubles.
pub fn multiply(
    dgemm: Dgemm,
    product: &Product,
    operands: [&[u8]; 2],
    out: &mut [u8],
) -> Result<()> {
    let (left, right) =
        (doubles(product.dtype, operands[0])?, doubles(product.dtype, operands[1])?);
    if product.dtype == DType::Double {
        multiply_doubles(dgemm, product, [&left, &right], bytemuck::cast_slice_mut(out));
    } else {
        let mut wide = zeros(product.rows * product.cols)?;
        multiply_doubles(dgemm, product, [&left, &right], &mut wide);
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

fn multiply_doubles(dgemm: Dgemm, product: &Product, [left, right]: [&[f64]; 2], out: &mut [f64]) {
    let Product { rows, cols, depth, .. } = *product;
    assert_eq!([left.len(), right.len(), out.len()], [rows * depth, depth * cols, rows * cols]);
    let extent = |value: usize| c_int::try_from(value).expect("extents fit in 32 bits");
    let flag = |transpose: bool| (if transpose { b'T' } else { b'N' }) as c_char;
    let [lda, ldb] = product.leading_dimensions().map(extent);
    // SAFETY: the assertion above ties the three slices to the extents passed.
    unsafe {
        dgemm(
            &flag(product.transpose_left),
            &flag(product.transpose_right),
            &extent(rows),
            &extent(cols),
            &extent(depth),
            &1.0,
            left.as_ptr(),
            &lda,
            right.as_ptr(),
            &ldb,
            &0.0,
            out.as_mut_ptr(),
            &extent(rows),
            1,
            1,
        );
    }
    if out.iter().any(|value| value.is_nan()) {
        settle_missing(product, [left, right], out);
    }
    if product.symmetric {
        for col in 0..cols {
            for row in 0..col {
                out[row * rows + col] = out[col * rows + row];
            }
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
