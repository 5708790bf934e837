//! Launches the kernels on the compressed lines of a sparse matrix.

use gpuvec_core::program::Program;
use gpuvec_core::reduce::Reduction;
use gpuvec_core::sparse::{Compressed, SparseProduct};
use gpuvec_core::{Buffer, Result};

use super::Launcher;
use crate::context::Current;
use crate::render::{Kernel, THREADS, WARP};

impl Launcher {
    /// Both launches of `sparse.cuh`. A partial result takes `partial` bytes, and an entry is as much
    /// work as `weight` elements.
    ///
    /// # Safety
    /// `kernel` takes a `Compressed` and then `rest`, whose memory suits `lines`.
    unsafe fn over_windows(
        &mut self,
        current: &Current,
        kernel: Kernel,
        lines: Compressed,
        [partial, weight]: [usize; 2],
        rest: &[&[u64]],
    ) -> Result<()> {
        let windows = lines.windows();
        assert!(lines.workspace.bytes() >= windows * (size_of::<u64>() + 2 * partial));
        let [count, entries, piece] = [lines.lines(), lines.entries, lines.piece].map(|n| n as u64);
        let (bounds, workspace) = (lines.bounds.address(), lines.workspace.address());
        let launches = if lines.entries > lines.piece { 2 } else { 1 };
        for is_merging in 0..launches {
            let matrix = [bounds, count, entries, piece, windows as u64, workspace, is_merging];
            let elements = if is_merging == 0 { windows * lines.piece } else { windows };
            let size = [elements * weight, windows.div_ceil(THREADS / WARP)];
            // SAFETY: by the caller's promise, and the workspace has been checked.
            unsafe {
                self.launch_over(current, kernel.clone(), size, &[&[&matrix[..]], rest].concat())?;
            }
        }
        Ok(())
    }

    pub fn sparse_lines(
        &mut self,
        current: &Current,
        program: &Program,
        lines: Compressed,
        reduction: Reduction,
        out: &Buffer,
    ) -> Result<()> {
        assert!(program.len == lines.entries && out.bytes() == lines.lines() * size_of::<f64>());
        let kernel = |steps| Kernel::SparseLines(steps, reduction);
        let (steps, arguments) = self.source(current, program, kernel)?;
        let kernel = kernel(steps);
        let rest: [&[u64]; 2] = [&arguments, &[out.address()]];
        // SAFETY: the parameters are those of sparse_lines.cu, and the sizes have been checked.
        unsafe {
            self.over_windows(current, kernel, lines, [reduction.statistic.state_bytes, 1], &rest)
        }
    }

    pub fn sparse_product(
        &mut self,
        current: &Current,
        product: SparseProduct,
        out: &Buffer,
    ) -> Result<()> {
        let SparseProduct { lines, indices, values, dense, dtype, width } = product;
        let (size, depth) = (dtype.size(), dense.bytes() / dtype.size() / width);
        assert!(indices.bytes() == lines.entries * size_of::<i32>() && depth > 0);
        assert!(values.bytes() == lines.entries * size);
        assert!(out.bytes() == lines.lines() * width * size);
        for first in (0..width).step_by(SparseProduct::PANEL) {
            let cols = (width - first).next_power_of_two().clamp(2, SparseProduct::PANEL);
            let addresses = [indices, values, dense, out].map(Buffer::address);
            let shape = [depth, width, first, cols.ilog2() as usize - 1].map(|n| n as u64);
            let (kernel, panel) = (Kernel::SparseProduct(dtype), [addresses, shape].concat());
            // SAFETY: the parameters are those of sparse_product.cu, and the sizes have been checked.
            unsafe { self.over_windows(current, kernel, lines, [cols * size, cols], &[&panel]) }?;
        }
        Ok(())
    }
}
