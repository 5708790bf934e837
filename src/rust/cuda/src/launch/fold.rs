//! Launches the kernels that fold lines and groups, list and tally.

use gpuvec_core::folds::{Folding, Grouping, Lines, Pieces, State};
use gpuvec_core::program::{Program, Step};
use gpuvec_core::{Buffer, DType, Result};

use super::{Launcher, SCRATCH_BYTES};
use crate::context::Current;
use crate::render::{Kernel, THREADS, WARP};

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
        let round = match lines {
            Lines::Even { inner, along, outer } => Round::even(inner, along, outer),
            Lines::Ragged { bounds, longest, rows, cols } => {
                let (outer, bounds) = (lines.count(), bounds.address());
                Round { inner: 1, along: rows, outer, longest, bounds, groups: outer / cols }
            }
        };
        let (steps, arguments) = self.source(current, program)?;
        let kernel = Kernel::Lines(steps, how.fold);
        // SAFETY: the lines lie within the program.
        unsafe { self.fold_rounds(current, (kernel, arguments), round, how, out) }
    }

    pub fn fold_groups(
        &mut self,
        current: &Current,
        program: &Program,
        grouping: &Grouping,
        how: Folding,
        out: &Buffer,
    ) -> Result<()> {
        let Grouping { codes, groups, cols, parts, states } = *grouping;
        assert_eq!(
            (out.bytes(), program.len),
            (groups * cols * size_of::<f64>(), grouping.rows() * cols)
        );
        assert_eq!(states.bytes(), groups * cols * parts * size_of::<State>());
        let (steps, arguments) = self.source(current, program)?;
        let slots = Grouping::slots(groups);
        let copies = 1 << (slots / groups).min(WARP).ilog2();
        let sizes = [grouping.rows(), groups, parts, copies].map(|size| size as u64);
        let parameters: [&[u64]; 5] = [
            &arguments,
            &sizes,
            &[codes.address()],
            &[how.skip_missing.into()],
            &[states.address()],
        ];
        let kernel = Kernel::Groups(steps, how.fold, slots);
        let merging = (Kernel::MergeLines(how.fold), vec![states.address()]);
        // SAFETY: the parameters are those of groups.cu, which checks each code and fills `states`.
        unsafe {
            self.kernels.launch(current, kernel, parts * cols, &parameters)?;
            self.fold_rounds(current, merging, Round::even(groups, parts, cols), how, out)
        }
    }

    /// Folds lines with a kernel of `lines.cu`, and then the states that it leaves.
    ///
    /// # Safety
    /// The lines of `round` lie within `source`, and `out` has a double for each.
    unsafe fn fold_rounds(
        &mut self,
        current: &Current,
        (mut kernel, mut source): (Kernel, Vec<u64>),
        mut round: Round,
        how: Folding,
        out: &Buffer,
    ) -> Result<()> {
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
    /// `kernel` takes the program, its length and that of a piece, and then the words of `rest`,
    /// which suit it.
    unsafe fn over_pieces<const N: usize>(
        &mut self,
        current: &Current,
        kernel: impl FnOnce(Vec<Step>) -> Kernel,
        program: &Program,
        pieces: Pieces,
        rest: &[u64; N],
    ) -> Result<()> {
        let (steps, arguments) = self.source(current, program)?;
        let sizes = [program.len as u64, pieces.len as u64];
        let words = sizes.chunks(1).chain(rest.chunks(1));
        let parameters: Vec<&[u64]> = [&arguments[..]].into_iter().chain(words).collect();
        // SAFETY: by the caller's promise.
        unsafe { self.kernels.launch(current, kernel(steps), pieces.count, &parameters) }
    }

    pub fn count(
        &mut self,
        current: &Current,
        program: &Program,
        pieces: Pieces,
        out: &Buffer,
    ) -> Result<()> {
        assert_eq!(out.bytes(), pieces.count * size_of::<f64>());
        // SAFETY: `out` has room for the counts, and this kernel stores no positions.
        unsafe { self.over_pieces(current, Kernel::Count, program, pieces, &[out.address(), 0, 0]) }
    }

    pub fn list(
        &mut self,
        current: &Current,
        program: &Program,
        pieces: Pieces,
        counts: &Buffer,
        values: Option<(&Buffer, DType)>,
        out: &Buffer,
    ) -> Result<()> {
        assert!(values.is_none_or(|(values, dtype)| values.bytes() == program.len * dtype.size()));
        let kernel = |steps| match values {
            None => Kernel::List(steps, DType::for_count(program.len)),
            Some((_, dtype)) => Kernel::Filter(steps, dtype),
        };
        let values = values.map_or(0, |(values, _)| values.address());
        // SAFETY: the same values gave the counts, and `out` has room for their sum.
        unsafe {
            self.over_pieces(
                current,
                kernel,
                program,
                pieces,
                &[counts.address(), values, out.address()],
            )
        }
    }

    pub fn tally(&mut self, current: &Current, program: &Program, counters: &Buffer) -> Result<()> {
        let rest = [counters.address(), (counters.bytes() / size_of::<u64>()) as u64];
        // SAFETY: the kernel checks each element against the number of counters.
        unsafe { self.over_pieces(current, Kernel::Tally, program, Pieces::of(program.len), &rest) }
    }
}
