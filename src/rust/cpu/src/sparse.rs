//! Reductions and products along the compressed lines of a sparse matrix.

use std::ops::Range;

use gpuvec_core::memory::host;
use gpuvec_core::program::Program;
use gpuvec_core::reduce::Reduction;
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::sparse::{Compressed, SparseProduct};
use gpuvec_core::{na, Buffer, DType, Result};
use rayon::ThreadPool;

use crate::access::{elements, Reader, Writer};
use crate::interpret::run_interruptibly;
use crate::tasks::{each, TASK};

/// A product keeps this many sums of a line at once.
const PANEL: usize = SparseProduct::PANEL;

struct Bounds<'a> {
    bounds: &'a [f64],
    entries: usize,
}

impl<'a> Bounds<'a> {
    fn of(lines: Compressed<'a>) -> Self {
        Self { bounds: elements(lines.bounds), entries: lines.entries }
    }

    /// The entries of some lines. They exist, whatever the bounds hold.
    fn entries(&self, lines: Range<usize>) -> Range<usize> {
        let [start, end] = [lines.start, lines.end].map(|at| self.bounds[at] as usize);
        start.min(end).min(self.entries)..end.min(self.entries)
    }

    /// Gives `work` runs of whole lines, each with about `size` entries and lines together.
    fn each_run(
        &self,
        threads: &ThreadPool,
        size: usize,
        work: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (count, mut starts) = (self.bounds.len() - 1, vec![0]);
        for line in 1..count {
            let run = starts[starts.len() - 1]..line;
            if run.len() + self.entries(run).len() >= size {
                starts.push(line);
            }
        }
        starts.push(count);
        each(threads, starts.len() - 1, |at| work(starts[at]..starts[at + 1])).map(drop)
    }
}

pub fn lines(
    threads: &ThreadPool,
    program: &Program,
    lines: Compressed,
    reduction: Reduction,
    out: &Buffer,
) -> Result<()> {
    let bounds = Bounds::of(lines);
    bounds.each_run(threads, TASK, |run| {
        // The values are gathered first, so that each line's sum starts at its own first entry.
        let all = bounds.entries(run.clone());
        let mut values = host::zeroed::<f64>(all.len())?;
        run_interruptibly(program, all.clone(), |at, block| {
            values[at - all.start..][..block.len()].copy_from_slice(block);
        })?;
        let mut states = reduction.states(run.len());
        for (at, line) in run.enumerate() {
            let own = bounds.entries(line..line + 1);
            let own = own.start.saturating_sub(all.start)..own.end.saturating_sub(all.start);
            states.add_along(at, 0, values.get(own).unwrap_or(&[]));
            // SAFETY: tasks write different elements, and `out` is new.
            unsafe { Writer(out, DType::Double).set(line, states.result(at)) };
        }
        Ok(())
    })
}

pub fn product(threads: &ThreadPool, product: SparseProduct, out: &Buffer) -> Result<()> {
    match product.dtype {
        DType::Float => product_of::<f32>(threads, product, out),
        _ => product_of::<f64>(threads, product, out),
    }
}

fn product_of<T: bytemuck::Pod + Into<f64> + Sync>(
    threads: &ThreadPool,
    product: SparseProduct,
    out: &Buffer,
) -> Result<()> {
    let (SparseProduct { dtype, width, .. }, bounds) = (product, Bounds::of(product.lines));
    let (values, dense) = (elements::<T>(product.values), elements::<T>(product.dense));
    let (indices, last) = (elements::<i32>(product.indices), dense.len() / width - 1);
    let row = |entry: usize| (indices[entry] as usize).wrapping_sub(1).min(last) * width;
    let readers = [product.values, product.dense].map(|buffer| Reader::new(buffer, dtype));
    let panel = |line: usize, first: usize| {
        let (mut sums, entries) = ([0.0; PANEL], bounds.entries(line..line + 1));
        let sums = &mut sums[..PANEL.min(width - first)];
        for entry in entries.clone() {
            if entry % TASK == 0 {
                check_interrupt()?;
            }
            let value: f64 = values[entry].into();
            for (sum, factor) in sums.iter_mut().zip(&dense[row(entry) + first..]) {
                *sum += value * (*factor).into();
            }
        }
        for (col, sum) in (first..).zip(sums.iter_mut()).filter(|(_, sum)| sum.is_nan()) {
            let factors = |entry| [readers[0].at(entry), readers[1].at(row(entry) + col)];
            let has_na = entries.clone().flat_map(factors).any(na::is_na);
            *sum = if has_na { na::DOUBLE } else { f64::NAN };
        }
        // SAFETY: tasks write different lines, and `out` is new.
        unsafe { Writer(out, dtype).set_all(line * width + first, sums) };
        Ok(())
    };
    bounds.each_run(threads, (8 * TASK).div_ceil(width), |mut run| {
        run.try_for_each(|line| (0..width).step_by(PANEL).try_for_each(|first| panel(line, first)))
    })
}
