//! Launches the scan of long lines, and lays out the memory in which its blocks post their totals.

use gpuvec_core::backend::Carry;
use gpuvec_core::lines::Lines;
use gpuvec_core::program::Program;
use gpuvec_core::reduce::Reduction;
use gpuvec_core::{Buffer, Result};

use super::{Launcher, SCRATCH_BYTES};
use crate::context::Current;
use crate::driver::call;
use crate::render::{Kernel, THREADS};

/// In one launch, whose trees have three levels. Those above them take less than as much again.
const MAX_TILES: usize = 1 << 15;
const TICKET_BYTES: usize = 32;

impl Launcher {
    pub fn scan(
        &mut self,
        current: &Current,
        program: &Program,
        lines: Lines,
        reduction: Reduction,
        carry: Carry,
        out: &Buffer,
    ) -> Result<()> {
        assert_eq!(
            (out.bytes(), lines.elements()),
            (program.len * program.dtype().size(), program.len)
        );
        let (count, state_bytes) = (lines.count(), reduction.statistic.state_bytes);
        // The scratch holds two sets of carries, which launches read and write in turn; then the
        // ticket and the totals.
        let (scratch, ticket) = (self.scratch, 2 * count * state_bytes);
        let at = |offset: usize| scratch + offset as u64;
        assert!(ticket + TICKET_BYTES + 2 * MAX_TILES * state_bytes <= SCRATCH_BYTES);
        let tile = self.kernels.tiles.scan_items * THREADS;
        let (tiles, at_once) = (lines.along.div_ceil(tile), MAX_TILES / count);
        let kernel = |steps| Kernel::Scan {
            steps,
            statistic: reduction.statistic,
            are_rows: lines.inner > 1,
        };
        let ((steps, arguments), launches) =
            (self.source(current, program, kernel)?, tiles.div_ceil(at_once));
        let outer = |states: Option<&Buffer>| {
            assert!(states.is_none_or(|states| states.bytes() == count * state_bytes));
            states.map_or(0, Buffer::address)
        };
        for launch in 0..launches {
            let tiles = (tiles - launch * at_once).min(at_once);
            let carry = |before: usize| match before {
                0 => outer(carry.before),
                _ if before == launches => outer(carry.after),
                _ => at(before % 2 * count * state_bytes),
            };
            let status = [at(ticket), at(ticket + TICKET_BYTES), carry(launch), carry(launch + 1)];
            let shape = [lines.inner, lines.along, count, launch * at_once * tile, tiles];
            let parameters: [&[u64]; 4] =
                [&arguments, &shape.map(|size| size as u64), &status, &[out.address()]];
            // SAFETY: the parameters are those of scan.cu, and the status lies in the scratch.
            unsafe {
                if tiles > 1 {
                    let bytes = TICKET_BYTES + 2 * count * tiles * state_bytes;
                    call!(cuMemsetD8Async(at(ticket), 0xFF, bytes, current.stream))?;
                }
                self.launch_over(
                    current,
                    kernel(steps.clone()),
                    [count * tiles * tile, count * tiles],
                    &parameters,
                )?;
            }
        }
        Ok(())
    }
}
