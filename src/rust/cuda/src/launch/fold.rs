//! Launches the kernels that fold lines, scan, list and tally.

use gpuvec_core::folds::{Folding, Lines, Pieces, State};
use gpuvec_core::program::Program;
use gpuvec_core::{Buffer, DType, Result};

use super::{arguments, Launcher, SCRATCH_BYTES};
use crate::context::Current;
use crate::render::{Kernel, THREADS};

const WARP: usize = 32;
/// Lines are shared among threads until there are this many. It is the same on every card, so that
/// sums are too, and their states fill half the scratch.
const BUSY_THREADS: usize = SCRATCH_BYTES / 2 / size_of::<State>();
/// A line gets another team for each this many elements to a thread.
const PART_LEN: usize = 32;
/// A team gets another thread for each this many elements.
const MEMBER_LEN: usize = 4;

/// The `Lines` struct of `lines.cu`, less what [`Round::sharing`] works out.
#[derive(Clone, Copy)]
struct Round {
    inner: usize,
    along: usize,
    outer: usize,
    longest: usize,
    bounds: u64,
    groups: usize,
}

impl Round {
    fn even(inner: usize, along: usize, outer: usize) -> Self {
        Self { inner, along, outer, longest: along, bounds: 0, groups: 0 }
    }

    /// The teams to a line, and the threads in a team.
    fn sharing(&self) -> [usize; 2] {
        let team = if self.inner > 1 {
            1
        } else {
            1 << (self.longest / MEMBER_LEN).clamp(1, WARP).ilog2()
        };
        let room = BUSY_THREADS / (self.inner * self.outer * team);
        [room.min(self.longest / (team * PART_LEN)).max(1), team]
    }
}

impl Launcher {
    pub fn fold_lines(
        &mut self,
        current: &Current,
        program: &Program,
        lines: Lines,
        how: Folding,
        out: &Buffer,
    ) -> Result<()> {
        assert_eq!(out.bytes(), lines.count() * size_of::<f64>());
        let mut round = match lines {
            Lines::Even { inner, along, outer } => Round::even(inner, along, outer),
            Lines::Ragged { bounds, longest, rows, cols } => {
                let (outer, bounds) = (lines.count(), bounds.address());
                Round { inner: 1, along: rows, outer, longest, bounds, groups: outer / cols }
            }
        };
        let (mut kernel, mut source) =
            (Kernel::Lines(program.steps.clone(), how.fold), arguments(program));
        let mut halves = [self.scratch, self.scratch + SCRATCH_BYTES as u64 / 2];
        loop {
            let (Round { inner, along, outer, bounds, groups, longest }, [parts, team]) =
                (round, round.sharing());
            let blocks = (inner * outer * parts * team).div_ceil(THREADS);
            let lines = [inner, along, outer, parts, team, bounds as usize, groups, longest]
                .map(|word| word as u64);
            let parameters: [&[u64]; 5] =
                [&source, &lines, &[how.skip_missing.into()], &[halves[0]], &[out.address()]];
            // SAFETY: the parameters are those of lines.cu, and the lines lie within their source.
            // States are written only with several parts, and then they fit in half the scratch.
            unsafe { self.kernels.launch(current, kernel, blocks, &parameters) }?;
            if parts == 1 {
                return Ok(());
            }
            (kernel, source) = (Kernel::MergeLines(how.fold), vec![halves[0]]);
            round = Round::even(inner, parts, outer);
            halves.reverse();
        }
    }

    /// # Safety
    /// `kernel` takes the program, its length and that of a piece, and then the two words of `rest`,
    /// which suit it.
    unsafe fn over_pieces(
        &mut self,
        current: &Current,
        kernel: Kernel,
        program: &Program,
        pieces: Pieces,
        rest: [u64; 2],
    ) -> Result<()> {
        let parameters: [&[u64]; 5] = [
            &arguments(program),
            &[program.len as u64],
            &[pieces.len as u64],
            &[rest[0]],
            &[rest[1]],
        ];
        // SAFETY: by the caller's promise.
        unsafe { self.kernels.launch(current, kernel, pieces.count, &parameters) }
    }

    pub fn scan(
        &mut self,
        current: &Current,
        program: &Program,
        how: Folding,
        out: &Buffer,
    ) -> Result<()> {
        const { assert!(Pieces::MAX_COUNT * size_of::<State>() <= SCRATCH_BYTES) };
        assert_eq!(out.bytes(), program.len * program.dtype().size());
        let (pieces, rest) = (Pieces::of(program.len), [self.scratch, out.address()]);
        let steps = || program.steps.clone();
        // SAFETY: the scratch has room for the totals, and `out` for the results.
        unsafe {
            if pieces.count > 1 {
                self.over_pieces(
                    current,
                    Kernel::ScanTotals(steps(), how.fold),
                    program,
                    pieces,
                    rest,
                )?;
            }
            self.over_pieces(current, Kernel::Scan(steps(), how.fold), program, pieces, rest)
        }
    }

    pub fn count(
        &mut self,
        current: &Current,
        program: &Program,
        pieces: Pieces,
        out: &Buffer,
    ) -> Result<()> {
        assert_eq!(out.bytes(), pieces.count * size_of::<f64>());
        let kernel = Kernel::Count(program.steps.clone());
        // SAFETY: `out` has room for the counts, and this kernel stores no positions.
        unsafe { self.over_pieces(current, kernel, program, pieces, [out.address(), 0]) }
    }

    pub fn list(
        &mut self,
        current: &Current,
        program: &Program,
        pieces: Pieces,
        counts: &Buffer,
        out: &Buffer,
    ) -> Result<()> {
        let kernel = Kernel::List(program.steps.clone(), DType::for_count(program.len));
        // SAFETY: the same values gave the counts, and `out` has room for their sum.
        unsafe {
            self.over_pieces(current, kernel, program, pieces, [counts.address(), out.address()])
        }
    }

    pub fn tally(&mut self, current: &Current, program: &Program, counters: &Buffer) -> Result<()> {
        let rest = [counters.address(), (counters.bytes() / size_of::<u64>()) as u64];
        let kernel = Kernel::Tally(program.steps.clone());
        // SAFETY: the kernel checks each element against the number of counters.
        unsafe { self.over_pieces(current, kernel, program, Pieces::of(program.len), rest) }
    }
}
