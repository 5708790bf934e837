//! Reads a pending array whose inputs do not fit on the device together, a piece at a time.

use std::ops::Range;

use super::walk::{Arg, Source, Walk};
use super::{Array, Operand};
use crate::transfer::Upload;
use crate::Result;

impl Array {
    /// Fills `out` with the elements from `start` on. No input is restored whole.
    pub(crate) fn compute_in_pieces(&self, start: usize, out: &mut [u8]) -> Result<()> {
        let walk = Walk::new(self);
        let inputs = walk.extent(walk.root()).inputs.max(1);
        // The pieces of all inputs, as doubles, take a quarter of the device.
        let count = (self.device().room() as usize / (4 * 8 * inputs)).clamp(1, 1 << 20);
        drop(walk);
        let size = self.dtype().size();
        for (index, piece) in out.chunks_mut(count * size).enumerate() {
            let first = start + index * count;
            self.slice(first..first + piece.len() / size)?.compute_range(0, piece)?;
        }
        Ok(())
    }

    /// The same expression, over copies of the parts of its inputs that `range` needs.
    fn slice(&self, range: Range<usize>) -> Result<Array> {
        // Without the buffers, so that the inputs can be spilled to make room for the copies.
        let steps = Walk::new(self).entries.into_iter().map(|entry| match entry.source {
            Source::Pending { op, domain, args } => (entry.array, Some((op, domain, args))),
            _ => (entry.array, None),
        });
        let mut slices: Vec<Array> = Vec::new();
        for (array, expression) in steps.collect::<Vec<_>>() {
            slices.push(match expression {
                None => array.copy_recycled(range.clone())?,
                Some((op, domain, args)) => {
                    let operands = args.iter().map(|arg| match *arg {
                        Arg::Entry(index) => Operand::from(&slices[index]),
                        Arg::Scalar(value) => value.into(),
                    });
                    Array::pending(self.device(), range.len(), op, domain, operands.collect())?
                }
            });
        }
        Ok(slices.pop().expect("a walk has a root"))
    }

    fn copy_recycled(&self, range: Range<usize>) -> Result<Array> {
        let size = self.dtype().size();
        let mut words = vec![0u64; range.len()];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..range.len() * size];
        // One period is read, in at most two parts; the rest repeats it.
        let (at, period) = (range.start % self.len(), self.len().min(range.len()) * size);
        let (head, tail) = bytes[..period].split_at_mut(period.min((self.len() - at) * size));
        self.read_bytes(at, head)?;
        self.read_bytes(0, tail)?;
        for index in period..bytes.len() {
            bytes[index] = bytes[index - period];
        }
        let mut upload = Upload::new(self.device(), self.dtype(), range.len())?;
        upload.write(bytes)?;
        Ok(upload.finish())
    }
}
