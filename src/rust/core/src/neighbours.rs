//! Exact nearest neighbours. The points are searched in *rounds*, each as long as all before it. In a
//! round, a product of floats rules out the points that cannot beat a query's `k`th neighbour so far,
//! and only the rest are measured. `docs/neighbours-and-svd.md` has the reasoning.

use std::ops::Range;
use std::sync::Arc;

use crate::trace::Work;
use crate::{Array, Buffer, DType, Launch, Result};

/// The most coordinates in the points of one round, which bounds the time that a query can take.
const ROUND_COORDINATES: usize = 1 << 26;

/// Points in the two forms that a round reads.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub count: usize,
    /// One point after the other, each padded with zeros to [`Round::width`].
    pub coordinates: &'a Buffer,
    /// Floats, in [`Round::terms`] columns of [`Points::stride`] rows.
    pub terms: &'a Buffer,
}

impl Points<'_> {
    /// The rows of `terms` are padded to a multiple of this.
    pub const TILE: usize = 128;

    pub fn stride(&self) -> usize {
        self.count.next_multiple_of(Self::TILE)
    }
}

/// The operands of [`Launch::Neighbours`].
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub queries: Points<'a>,
    pub points: Points<'a>,
    /// An integer for each point, by which it is reported and its ties are broken. They are distinct.
    pub positions: &'a Buffer,
    /// Of the coordinates: float or double.
    pub dtype: DType,
    /// A multiple of [`Round::PACK`].
    pub width: usize,
    pub terms: usize,
    pub search: Search,
    /// The points of this round: the first, and the one after the last.
    pub span: [usize; 2],
    /// For each query in turn, its `k` nearest so far, in order: their distances as doubles, and their
    /// positions. An empty place is infinitely far, and has the greatest integer.
    pub nearest: [&'a Buffer; 2],
    /// Has, for each query, a 32-bit count and [`Search::capacity`] more words.
    pub workspace: &'a Buffer,
}

#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub k: usize,
    /// The product of a query's terms and a point's, summed in floats, does not exceed the square of
    /// `scale` times their distance, except by underflow.
    pub scale: f64,
    /// If queries are not their own neighbours, the position of the first. The others follow it.
    pub own: Option<usize>,
}

impl Round<'_> {
    /// Coordinates that are loaded together.
    pub const PACK: usize = 4;

    pub fn range(&self) -> Range<usize> {
        self.span[0]..self.span[1]
    }

    /// Panics unless the buffers have their sizes.
    pub fn check(&self) {
        for side in [self.queries, self.points] {
            assert_eq!(side.coordinates.bytes(), side.count * self.width * self.dtype.size());
            assert_eq!(side.terms.bytes(), side.stride() * self.terms * size_of::<f32>());
        }
        let (queries, places) = (self.queries.count, self.queries.count * self.search.k);
        assert_eq!(self.nearest.map(Buffer::bytes), [8 * places, 4 * places]);
        assert_eq!(self.workspace.bytes(), self.search.workspace_bytes(queries));
        assert_eq!(self.positions.bytes(), 4 * self.points.count);
        assert!(self.width.is_multiple_of(Self::PACK) && self.span[1] <= self.points.count);
    }
}

impl Search {
    /// How many candidates a query can list in a round. About `k` are expected.
    pub fn capacity(&self) -> usize {
        2 * self.k + 160
    }

    fn workspace_bytes(&self, queries: usize) -> usize {
        queries.saturating_mul(4 * (1 + self.capacity()))
    }

    /// A point whose product with a query exceeds this is farther from it than `distance`. The margins
    /// cover the rounding of the distance, and underflow in the product. `kernels/screen.cu` is the CUDA
    /// twin.
    pub fn limit(&self, distance: f64) -> f32 {
        let scaled = distance * self.scale;
        (scaled * scaled * (1.0 + 2f64.powi(-20)) + 2f64.powi(-100)) as f32
    }

    /// The distances and positions of the `k` nearest points for each query in turn, nearest first. Each
    /// side is its coordinates and its terms, as matrices with a row for each point. All are finite, and
    /// none is empty.
    pub fn run(
        self,
        sides: [[&Array; 2]; 2],
        positions: &Array,
        cols: usize,
    ) -> Result<[Array; 2]> {
        let (device, dtype) = (positions.device(), sides[0][0].dtype());
        for array in sides.as_flattened() {
            device.require_same("gpu_knn", array.device())?;
        }
        let counts = sides.map(|[coordinates, _]| coordinates.len() / cols);
        let (width, terms) = (cols.next_multiple_of(Round::PACK), sides[0][1].len() / counts[0]);
        let laid_out = |side: usize| {
            let ([coordinates, own_terms], count) = (sides[side], counts[side]);
            let coordinates = coordinates.cast(dtype)?.transpose([count, cols])?;
            let stride = count.next_multiple_of(Points::TILE);
            Result::Ok([
                padded(&coordinates, [cols, count], width)?,
                padded(&own_terms.cast(DType::Float)?, [count, terms], stride)?,
            ])
        };
        let buffers = [laid_out(0)?, laid_out(1)?];
        let [queries, points] = [0, 1].map(|side| {
            let [coordinates, terms] = &buffers[side];
            Points { count: counts[side], coordinates, terms }
        });
        let positions = &positions.cast(DType::Integer)?.evaluate()?;
        let empty = |dtype, value| Array::filled(device, dtype, counts[0] * self.k, value)?.copy();
        let distances = empty(DType::Double, f64::INFINITY)?;
        let found = empty(DType::Integer, i32::MAX.into())?;
        let workspace = &device.allocate(self.workspace_bytes(counts[0]))?;

        for span in rounds(counts[1], self.k, width) {
            let (search, nearest) = (self, [&*distances, &*found]);
            #[rustfmt::skip]
            let round = Round {
                queries, points, positions, dtype, width, terms, search, span, nearest, workspace,
            };
            let work = || Work::on("gpu_knn", &[queries.terms, points.terms]);
            device.launch(work, |backend| backend.launch(Launch::Neighbours(round)))?;
        }
        Ok([
            Array::from_buffer(distances, DType::Double),
            Array::from_buffer(found, DType::Integer),
        ])
    }
}

/// The matrix, with rows of zeros below it up to `height`.
fn padded(matrix: &Array, [rows, cols]: [usize; 2], height: usize) -> Result<Arc<Buffer>> {
    if height == rows {
        return matrix.evaluate();
    }
    let zeros = Array::filled(matrix.device(), matrix.dtype(), (height - rows) * cols, 0.0)?;
    Array::stack(&[(matrix.clone(), rows), (zeros, height - rows)], cols)?.evaluate()
}

/// The first round fills every list, even that of a query which meets itself.
fn rounds(points: usize, k: usize, width: usize) -> impl Iterator<Item = [usize; 2]> {
    let longest = (ROUND_COORDINATES / width).max(Points::TILE);
    let first = [0, points.min((k + 1).next_multiple_of(32))];
    std::iter::successors(Some(first), move |&[_, seen]| {
        (seen < points).then(|| [seen, points.min(seen + seen.min(longest))])
    })
}

/// The distance that `dist` gives, unless the squares would overflow or vanish. `kernels/nearest.cu` is
/// the CUDA twin.
pub fn distance<T: Copy + Into<f64>>(from: &[T], to: &[T]) -> f64 {
    let squares = |before: f64, after: f64| {
        let difference = |(a, b): (&T, &T)| ((*a).into() * before - (*b).into() * before) * after;
        from.iter().zip(to).map(difference).fold(0.0, |total, part| total + part * part)
    };
    let (total, large) = (squares(1.0, 1.0), 2f64.powi(600));
    if total.is_infinite() {
        squares(1.0 / large, 1.0).sqrt() * large
    } else if total < 2f64.powi(-900) {
        squares(1.0, large).sqrt() / large
    } else {
        total.sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_double_until_they_are_the_longest() {
        assert!(rounds(5, 4, 4).eq([[0, 5]]));
        assert!(rounds(200, 32, 4).eq([[0, 64], [64, 128], [128, 200]]));
        assert!(rounds(500, 100, 1 << 30).eq([[0, 128], [128, 256], [256, 384], [384, 500]]));
    }
}
