//! Work along the compressed rows or columns of a sparse matrix. R code builds the rest from other
//! primitives.

use std::ops::Range;

use crate::graph::Repeatable;
use crate::layout::Layout;
use crate::memory::host;
use crate::reduce::Reduction;
use crate::subscript::Selection;
use crate::tiles::{self, Output, Pass};
use crate::trace::Work;
use crate::transfer::Host;
use crate::{Array, Buffer, DType, Error, Launch, Result};

/// Lines of any lengths, one after the other. Line `k` has the entries from `bounds[k]` up to
/// `bounds[k + 1]`, which are doubles. The order of its sum does not depend on other lines.
///
/// A GPU cuts each line into pieces. It gives a warp a *window* of one piece's length, in which each
/// entry and each line counts as one, so no warp has much more to do than another.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    pub bounds: &'a Buffer,
    pub entries: usize,
    /// The most entries in a piece.
    pub piece: usize,
    /// For each window, a word and two partial results. It need not be initialised.
    pub workspace: &'a Buffer,
}

impl Compressed<'_> {
    pub fn lines(&self) -> usize {
        self.bounds.bytes() / size_of::<f64>() - 1
    }

    pub fn windows(&self) -> usize {
        (self.entries + self.lines()).div_ceil(self.piece)
    }
}

/// For each line, the sum of its `values`, each times the `width` neighbouring elements of `dense`
/// that its index chooses. The result has `width` neighbouring elements for each line.
#[derive(Clone, Copy)]
pub struct SparseProduct<'a> {
    pub lines: Compressed<'a>,
    /// Integers that count from one. One that is out of range may choose any elements.
    pub indices: &'a Buffer,
    pub values: &'a Buffer,
    pub dense: &'a Buffer,
    /// Of the values, the dense operand and the result.
    pub dtype: DType,
    pub width: usize,
}

impl SparseProduct<'_> {
    /// A GPU takes at most this much of the width at once.
    pub const PANEL: usize = 64;
}

const REDUCTION_PIECE: usize = 1024;
/// Shorter, since an entry is more work.
const PRODUCT_PIECE: usize = 512;

impl Array {
    /// Doubles: the reduction of each of the lines that `bounds` mark; see [`Compressed`].
    pub fn by_compressed_line(&self, bounds: &Array, reduction: Reduction) -> Result<Array> {
        assert!(!reduction.statistic.locates);
        let result = LineResult { dtype: DType::Double, width: 1, empty: reduction.of_nothing() };
        let operation = Repeatable::exact("sparse_margin", 4);
        result.run(operation, &[bounds.clone(), self.clone()], 1, move |operands| {
            let [bounds, values] = operands else { unreachable!() };
            let name = format!("sparse_{}", reduction.statistic.plural);
            let partial = reduction.statistic.state_bytes;
            with_lines(bounds, values.len(), [REDUCTION_PIECE, partial], |lines| {
                values.pass_into(&name, (DType::Double, lines.lines()), |backend, program, out| {
                    backend.launch(Launch::SparseLines { program, lines, reduction, out })
                })
            })
        })
    }

    /// See [`SparseProduct`]. This array has the values.
    pub fn sparse_product(
        &self,
        [bounds, indices]: [&Array; 2],
        dense: &Array,
        width: usize,
    ) -> Result<Array> {
        let dtype = dense.dtype();
        assert!(dtype.is_real() && indices.dtype() == DType::Integer);
        if indices.len() != self.len() || dense.is_empty() && !self.is_empty() && width > 0 {
            return Err(damaged());
        }
        let operands = [bounds.clone(), indices.clone(), self.clone(), dense.clone()];
        let operation = Repeatable::exact("sparse_product", 4 * width);
        LineResult { dtype, width, empty: 0.0 }.run(operation, &operands, 2, move |operands| {
            let [bounds, indices, values, dense] = operands else { unreachable!() };
            let (device, values) = (values.device(), &*values.cast(dtype)?.evaluate()?);
            let (entries, indices, dense) = (indices.len(), indices.evaluate()?, dense.evaluate()?);
            let partial = width.next_power_of_two().clamp(2, SparseProduct::PANEL) * dtype.size();
            with_lines(bounds, entries, [PRODUCT_PIECE, partial], |lines| {
                let out = device.allocate(lines.lines().saturating_mul(width * dtype.size()))?;
                let (indices, dense) = (&*indices, &*dense);
                let product = SparseProduct { lines, indices, values, dense, dtype, width };
                let work = || {
                    Work::on("sparse_product", &[values, dense]).plus(indices.bytes() + out.bytes())
                };
                device.launch(work, |backend| {
                    backend.launch(Launch::SparseProduct { product, out: &out })
                })?;
                Ok(Array::from_buffer(out, dtype))
            })
        })
    }
}

fn damaged() -> Error {
    Error::Argument("the arrays of this sparse matrix do not fit together.".into())
}

/// A partial result takes `partial` bytes.
fn with_lines(
    bounds: &Array,
    entries: usize,
    [piece, partial]: [usize; 2],
    work: impl FnOnce(Compressed) -> Result<Array>,
) -> Result<Array> {
    let windows = (entries + bounds.len() - 1).div_ceil(piece);
    let (device, bounds) = (bounds.device(), bounds.evaluate()?);
    let workspace = device.allocate(windows * (size_of::<u64>() + 2 * partial))?;
    work(Compressed { bounds: &bounds, entries, piece, workspace: &workspace })
}

/// What an operation gives for each line.
#[derive(Clone, Copy)]
struct LineResult {
    dtype: DType,
    width: usize,
    /// For a line without entries.
    empty: f64,
}

impl LineResult {
    /// The `operands` are the bounds, then `streamed` arrays with an element for each entry, and then
    /// those that every tile needs whole. `at_once` gets the same, with one entry at least.
    fn run(
        self,
        operation: Repeatable,
        operands: &[Array],
        streamed: usize,
        at_once: impl Fn(&[Array]) -> Result<Array> + Clone + Send + Sync + 'static,
    ) -> Result<Array> {
        let (bounds, device) = (&operands[0], operands[0].device());
        operands.iter().try_for_each(|other| device.require_same("%*%", other.device()))?;
        if bounds.is_empty() || bounds.dtype() != DType::Double {
            return Err(damaged());
        }
        let len = (bounds.len() - 1).saturating_mul(self.width);
        if len == 0 || operands[1].is_empty() {
            return Array::filled(device, self.dtype, len, self.empty);
        }
        let bytes = len.saturating_mul(self.dtype.size());
        operation.run(operands, bytes, move |operands| {
            let tiled = || self.in_tiles(operands, streamed, &at_once);
            tiles::whole_or_tiled(operands, bytes, || at_once(operands), tiled)
        })
    }

    /// A tile has whole lines, so the result has the same bits as without tiles.
    fn in_tiles(
        self,
        operands: &[Array],
        streamed: usize,
        at_once: impl Fn(&[Array]) -> Result<Array>,
    ) -> Result<Array> {
        let (device, (streamed, whole)) = (operands[0].device(), operands[1..].split_at(streamed));
        let bounds = operands[0].to_doubles()?;
        if !bounds.is_sorted() || bounds[bounds.len() - 1] != streamed[0].len() as f64 {
            return Err(damaged());
        }
        let _resident = whole.iter().map(Array::evaluate).collect::<Result<Vec<_>>>()?;
        let pass = Pass::new(streamed)?;
        let mut output = Output::new(device, self.dtype, (bounds.len() - 1) * self.width)?;
        let entries = |lines: &Range<usize>| {
            Layout::range(
                bounds[lines.start] as usize,
                (bounds[lines.end] - bounds[lines.start]) as _,
            )
        };
        let place = |lines: &Range<usize>| {
            Selection::Regular(Layout::range(lines.start * self.width, lines.len() * self.width))
        };
        let blocks = blocks(&bounds, self.width, pass.tile_len());
        let (empty, blocks): (Vec<_>, Vec<_>) = blocks.partition(|lines| entries(lines).is_empty());
        for lines in &empty {
            let values = Array::filled(device, self.dtype, lines.len() * self.width, self.empty)?;
            output.put_tile(&place(lines), &values)?;
        }
        let tiles: Vec<_> = blocks.iter().map(|own| vec![entries(own); streamed.len()]).collect();
        pass.run(&tiles, |index, tile| {
            let lines = &blocks[index];
            let own = bounds[lines.start..=lines.end].iter().map(|end| end - bounds[lines.start]);
            let own = host::collected(own)?;
            let own = Array::from_host(device, DType::Double, Host::Doubles(&own))?;
            output.put_tile(&place(lines), &at_once(&[&[own], tile, whole].concat())?)
        })?;
        Ok(output.finish())
    }
}

/// Runs of lines that have at most `most` entries and results together, unless one line has more.
fn blocks(bounds: &[f64], width: usize, most: usize) -> impl Iterator<Item = Range<usize>> + '_ {
    let (lines, mut first) = (bounds.len() - 1, 0);
    std::iter::from_fn(move || {
        let start = first;
        let size = |end: usize| (bounds[end] - bounds[start]) as usize + (end - start) * width;
        first = (start + 1..lines).find(|end| size(end + 1) > most).unwrap_or(lines);
        (start < lines).then_some(start..first)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_has_whole_lines_and_at_least_one() {
        let bounds = [0.0, 2.0, 4.0, 40.0, 40.0, 40.0, 41.0];
        assert!(super::blocks(&bounds, 1, 6).eq([0..2, 2..3, 3..6]));
        assert!(super::blocks(&bounds, 3, 6).eq([0..1, 1..2, 2..3, 3..5, 5..6]));
    }
}
