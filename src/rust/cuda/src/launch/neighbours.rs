//! Launches a round of the search for nearest neighbours: the screen, and then the merge.

use gpuvec_core::neighbours::{Points, Round};
use gpuvec_core::Result;

use super::Launcher;
use crate::context::Current;
use crate::driver::call;
use crate::render::{Kernel, SCREEN_DEPTH, THREADS, WARP};

/// About how many columns of terms a block multiplies, over all its tiles, if there are blocks enough.
const BLOCK_TERMS: usize = 1024;
/// Operations on floats in the time of one on doubles, on the cards that have watchdogs.
const FLOATS_TO_A_DOUBLE: usize = 32;

/// The `Round` struct of `round.cuh`.
fn words(round: &Round) -> Vec<u64> {
    let of_side = |side: Points| {
        [side.count as u64, side.stride() as u64, side.coordinates.address(), side.terms.address()]
    };
    let Round { width, terms, search, span: [begin, end], .. } = *round;
    let counts = round.workspace.address();
    let parts: [&[u64]; 7] = [
        &of_side(round.queries),
        &of_side(round.points),
        &[round.positions.address()],
        &[width, terms, search.k, search.own.unwrap_or(0), begin, end].map(|word| word as u64),
        &[search.scale.to_bits()],
        &round.nearest.map(|list| list.address()),
        &[counts, counts + 4 * round.queries.count as u64, search.capacity() as u64],
    ];
    parts.concat()
}

impl Launcher {
    pub fn neighbours(&mut self, current: &Current, round: &Round) -> Result<()> {
        round.check();
        let (queries, is_screened) = (round.queries.count, round.span[0] > 0);
        if is_screened {
            self.screen(current, round)?;
        }
        // At worst, every point is measured.
        let elements = (queries * round.range().len()).saturating_mul(round.width);
        let load = [elements, queries.div_ceil(THREADS / WARP)];
        let parameters: [&[u64]; 2] = [&words(round), &[is_screened.into()]];
        // SAFETY: the parameters are those of nearest.cu, and the sizes have been checked.
        unsafe { self.launch_over(current, Kernel::Nearest(round.dtype), load, &parameters) }
    }

    fn screen(&mut self, current: &Current, round: &Round) -> Result<()> {
        let ([begin, end], terms) = (round.span, round.terms);
        let query_tiles = round.queries.stride() / Points::TILE;
        let tiles = end.div_ceil(Points::TILE) - begin / Points::TILE;
        let stretch = (query_tiles * tiles / (8 * self.card.wave())).min(BLOCK_TERMS / terms);
        let stretch = stretch.clamp(1, tiles.min(16));
        let pairs = query_tiles * tiles * Points::TILE.pow(2);
        let elements = (pairs / FLOATS_TO_A_DOUBLE).saturating_mul(terms);
        let load = [elements, query_tiles * tiles.div_ceil(stretch)];
        // Equal slabs need the least padding.
        let kernel = Kernel::Screen(terms.div_ceil(terms.div_ceil(SCREEN_DEPTH)));
        let (counts, bytes) = (round.workspace.address(), 4 * round.queries.count);
        // SAFETY: the counts start the workspace, the parameters are those of screen.cu, and the caller
        // has checked the sizes.
        unsafe {
            call!(cuMemsetD8Async(counts, 0, bytes, current.stream))?;
            self.launch_over(current, kernel, load, &[&words(round), &[stretch as u64]])
        }
    }
}
