//! The steps of a program that read an input out of order.

use gpuvec_core::layout::Layout;
use gpuvec_core::program::{Input, Lookup};
use gpuvec_core::{na, DType};

use crate::access::{bytes, Reader};

/// Calls `fill` for each run of `layout` in the block, with its first position and its step.
fn each_run(
    layout: &Layout,
    start: usize,
    mut out: &mut [f64],
    fill: impl Fn(usize, isize, &mut [f64]),
) {
    for (first, len) in layout.runs(start, out.len()) {
        let (run, rest) = out.split_at_mut(len);
        fill(first, layout.axes()[0].step, run);
        out = rest;
    }
}

pub fn positions(layout: &Layout, start: usize, out: &mut [f64]) {
    each_run(layout, start, out, |first, step, run| {
        for (index, out) in run.iter_mut().enumerate() {
            *out = (first as isize + index as isize * step) as f64;
        }
    });
}

pub fn strided(input: &Input, dtype: DType, layout: &Layout, start: usize, out: &mut [f64]) {
    let (reader, size) = (Reader::new(&input.buffer, dtype), dtype.size());
    each_run(layout, start, out, |first, step, run| match step {
        0 => run.fill(reader.at(first)),
        1 => dtype.decode(bytes(&input.buffer, first * size, run.len() * size), run),
        _ => run.iter_mut().enumerate().for_each(|(index, out)| {
            *out = reader.at(first.wrapping_add_signed(index as isize * step));
        }),
    });
}

/// The index of `position`, which counts from one, if an array of `len` has it.
#[inline]
pub fn index_of(position: f64, len: usize) -> Option<usize> {
    (position as usize).checked_sub(1).filter(|index| *index < len)
}

pub fn elements(table: &Input, dtype: DType, keys: &[f64], out: &mut [f64]) {
    let reader = Reader::new(&table.buffer, dtype);
    for (out, &key) in out.iter_mut().zip(keys) {
        *out = index_of(key, table.len).map_or(na::DOUBLE, |index| reader.at(index));
    }
}

/// Numbers, then NaN, then NA.
#[inline]
fn precedes(a: f64, b: f64) -> bool {
    a < b || (b.is_nan() && (!a.is_nan() || (na::is_na(b) && !na::is_na(a))))
}

pub fn search(table: &Input, dtype: DType, lookup: Lookup, keys: &[f64], out: &mut [f64]) {
    let reader = Reader::new(&table.buffer, dtype);
    for (out, &key) in out.iter_mut().zip(keys) {
        let counts = |index: usize| match lookup {
            Lookup::Below => precedes(reader.at(index), key),
            _ => !precedes(key, reader.at(index)),
        };
        let (mut first, mut len) = (0, table.len);
        while len > 1 {
            let half = len / 2;
            first += half * usize::from(counts(first + half - 1));
            len -= half;
        }
        *out = (first + usize::from(counts(first))) as f64;
    }
}
