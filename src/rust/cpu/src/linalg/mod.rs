//! The CPU's work on matrices.

mod factor;
mod fourier;
mod lapack;
mod product;
mod small;

use bytemuck::{Pod, Zeroable};
use gpuvec_core::linalg::small::SmallJob;
use gpuvec_core::linalg::{Job, Linalg, Matrix, Metric, Product, Report, Transform};
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::{Buffer, DType, Result};
use rayon::prelude::*;

use crate::access::{elements, elements_mut, Reader, Writer};
use crate::tasks::TASK;
use crate::Cpu;
pub(crate) use fourier::Plan;
pub use lapack::Lapack;

/// Rows moved together, so that each cache line of the source is read once.
const BAND: usize = 16;

/// Columns of a band that are moved between two looks for an interrupt.
const STRETCH: usize = 1 << 12;

fn transpose<T: Copy + Send + Sync>(shape: [usize; 2], from: &[T], out: &mut [T]) -> Result<()> {
    let [rows, cols] = shape;
    out.par_chunks_mut(BAND * cols).enumerate().try_for_each(|(band, out)| {
        (0..cols).step_by(STRETCH).try_for_each(|first| {
            for col in first..cols.min(first + STRETCH) {
                for row in 0..out.len() / cols {
                    out[row * cols + col] = from[col * rows + band * BAND + row];
                }
            }
            check_interrupt()
        })
    })
}

fn lower_to_upper_as<T: Pod + Send + Sync>(from: Matrix, out: &Buffer) -> Result<()> {
    // SAFETY: `out` is new, so nothing else refers to it.
    let out = unsafe { elements_mut::<T>(out) };
    transpose([from.rows, from.cols], elements(from.buffer), out)?;
    for (col, column) in out.chunks_mut(from.cols).enumerate() {
        column[col + 1..].fill(Zeroable::zeroed());
    }
    Ok(())
}

impl Linalg for Cpu {
    fn factorises_floats(&self) -> bool {
        false
    }

    fn has_polar_method(&self) -> bool {
        false
    }

    fn lower_to_upper(&self, from: Matrix, out: &Buffer) -> Result<()> {
        self.health.site("transpose")?;
        self.threads.install(|| match from.dtype {
            DType::Double => lower_to_upper_as::<u64>(from, out),
            _ => lower_to_upper_as::<u32>(from, out),
        })
    }

    fn takes_zero_steps(&self) -> Result<bool> {
        Ok(true)
    }

    fn multiply(&self, product: &Product, operands: [&Buffer; 2], out: &Buffer) -> Result<()> {
        self.health.site("multiply")?;
        // SAFETY: `out` is new, so nothing else refers to it.
        let out = unsafe { elements_mut(out) };
        product::multiply(&(self.lapack)(), product, operands.map(elements), out)
    }

    fn workspace(&self, matrix: Matrix, job: Job) -> Result<usize> {
        factor::workspace(&(self.lapack)(), matrix, job)
    }

    fn run(&self, matrix: Matrix, job: Job, workspace: &Buffer) -> Result<()> {
        self.health.site("factorise")?;
        factor::run(&(self.lapack)(), matrix, job, workspace)
    }

    fn report(&self, _: Matrix, job: Job, workspace: &Buffer) -> Result<Report> {
        factor::report(job, workspace)
    }

    fn run_small(&self, job: &SmallJob) -> Result<()> {
        self.health.site("factorise")?;
        small::run(&(self.lapack)(), job)
    }

    fn distances(&self, points: Matrix, metric: Metric, out: &Buffer) -> Result<()> {
        self.health.site("distances")?;
        let Matrix { buffer, dtype, rows, cols } = points;
        let (values, out) = (Reader::new(buffer, dtype), Writer(out, dtype));
        let pairs_per_look = TASK.div_ceil(cols).next_power_of_two();
        let from_row = |first: usize| {
            let start = first * rows - first * (first + 1) / 2;
            for (index, second) in (first + 1..rows).enumerate() {
                let difference =
                    |col| values.at(col * rows + second) - values.at(col * rows + first);
                // SAFETY: each pair has an element of its own.
                unsafe { out.set(start + index, metric.of((0..cols).map(difference))) };
                if index & (pairs_per_look - 1) == 0 {
                    check_interrupt()?;
                }
            }
            Ok(())
        };
        self.threads.install(|| (0..rows).into_par_iter().try_for_each(from_row))
    }

    fn plan(&self, transform: &Transform) -> Result<usize> {
        let plan = fourier::plan(&mut self.plans.lock(), transform)?;
        Ok(fourier::spare_len(&plan) * size_of::<[f64; 2]>())
    }

    fn transform(
        &self,
        transform: &Transform,
        inverse: bool,
        [from, out]: [&Buffer; 2],
        workspace: &Buffer,
    ) -> Result<()> {
        self.health.site("transform")?;
        let plan = fourier::plan(&mut self.plans.lock(), transform)?;
        // SAFETY: both buffers are new, so nothing else refers to them.
        let (out, spare) = unsafe {
            (
                elements_mut(out),
                if workspace.bytes() > 0 { elements_mut(workspace) } else { &mut [] },
            )
        };
        self.threads.install(|| fourier::transform(&plan, inverse, elements(from), out, spare))
    }

    fn plans(&self) -> usize {
        self.plans.lock().count()
    }
}
