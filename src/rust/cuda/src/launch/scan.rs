//! Launches a scan, and lays out the board on which its blocks post their totals.

use gpuvec_core::folds::{Folding, State};
use gpuvec_core::program::Program;
use gpuvec_core::{Buffer, Result};

use super::{Launcher, SCRATCH_BYTES};
use crate::context::Current;
use crate::driver::call;
use crate::render::{Kernel, SCAN_TILE};

/// In one launch, whose tree has three levels. Those above them take less than as much again.
const MAX_TILES: usize = 1 << 15;

// The scratch holds two carries, which launches read and write in turn; then the ticket and the totals.
const TICKET: usize = 2 * size_of::<State>();
const TOTALS: usize = 3 * size_of::<State>();
const _: () = assert!(TOTALS + 2 * MAX_TILES * size_of::<State>() <= SCRATCH_BYTES);

impl Launcher {
    pub fn scan(
        &mut self,
        current: &Current,
        program: &Program,
        how: Folding,
        out: &Buffer,
    ) -> Result<()> {
        assert_eq!(out.bytes(), program.len * program.dtype().size());
        let (scratch, tiles) = (self.scratch, program.len.div_ceil(SCAN_TILE));
        let at = |offset: usize| scratch + offset as u64;
        let ((steps, arguments), launches) =
            (self.source(current, program)?, tiles.div_ceil(MAX_TILES));
        for launch in 0..launches {
            let count = (tiles - launch * MAX_TILES).min(MAX_TILES);
            let carry = |before: usize| match before {
                _ if before == 0 || before == launches => 0,
                _ => at(before % 2 * size_of::<State>()),
            };
            let board = [at(TICKET), at(TOTALS), carry(launch), carry(launch + 1)];
            let start = (launch * MAX_TILES * SCAN_TILE) as u64;
            let parameters: [&[u64]; 5] =
                [&arguments, &[program.len as u64], &[start], &board, &[out.address()]];
            let kernel = Kernel::Scan(steps.clone(), how.fold);
            // SAFETY: the parameters are those of scan.cu, and the board lies in the scratch.
            unsafe {
                if count > 1 {
                    let bytes = TOTALS - TICKET + 2 * count * size_of::<State>();
                    call!(cuMemsetD8Async(at(TICKET), 0xFF, bytes, current.stream))?;
                }
                self.kernels.launch(current, kernel, count, &parameters)?;
            }
        }
        Ok(())
    }
}
