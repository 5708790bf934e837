//! Launches the kernels of the radix sort.

use gpuvec_core::folds::Pieces;
use gpuvec_core::order::{Order, Sorting};
use gpuvec_core::{na, Buffer, DType, Result};

use super::{Launcher, SCRATCH_BYTES};
use crate::context::Current;
use crate::driver::call;
use crate::render::{Kernel, SortStage};

const BYTES: usize = 256;
const _: () = assert!(BYTES * (Pieces::MAX_COUNT + 1) * size_of::<u64>() <= SCRATCH_BYTES);

impl Launcher {
    /// The `Pass` struct of `sort.cu`, whose table is the scratch.
    fn pass(
        &self,
        buffers: [u64; 4],
        len: usize,
        dtype: DType,
        order: Order,
        shift: u32,
    ) -> Vec<u64> {
        let pieces = Pieces::of(len);
        let [na_key, nan_key] = [na::DOUBLE, f64::NAN].map(|value| order.key(dtype, value));
        let sizes = [len, pieces.len, pieces.count].map(|size| size as u64);
        [
            &buffers[..],
            &sizes,
            &[shift.into(), self.scratch, order.descending.into(), na_key, nan_key],
        ]
        .concat()
    }

    pub fn varying_bits(
        &mut self,
        current: &Current,
        values: &Buffer,
        dtype: DType,
        order: Order,
    ) -> Result<u64> {
        let len = values.bytes() / dtype.size();
        let pass = self.pass([values.address(), 0, 0, 0], len, dtype, order, 0);
        let (kernel, mut bits) = (Kernel::Sort(SortStage::Survey, dtype, 0), [0; 8]);
        // SAFETY: the parameter is that of sort.cu, and this stage writes one word of the scratch.
        unsafe {
            call!(cuMemsetD8Async(self.scratch, 0, bits.len(), current.stream))?;
            self.kernels.launch(current, kernel, Pieces::of(len).count, &[&pass])?;
            current.read(self.scratch, &mut bits)?;
        }
        Ok(u64::from_ne_bytes(bits))
    }

    pub fn sort_by_byte(&mut self, current: &Current, sorting: &Sorting, shift: u32) -> Result<()> {
        let (Sorting { dtype, order, values, payload }, len) = (*sorting, sorting.count());
        let addresses = |(dtype, pair): (DType, [&Buffer; 2])| {
            assert_eq!(pair.map(Buffer::bytes), [len * dtype.size(); 2]);
            pair.map(Buffer::address)
        };
        let ([from, to], moved) = (addresses((dtype, values)), payload.map_or([0; 2], addresses));
        let pass = self.pass([from, to, moved[0], moved[1]], len, dtype, order, shift);
        let (pieces, payload_size) =
            (Pieces::of(len).count, payload.map_or(4, |(dtype, _)| dtype.size()));
        let stages = [
            Some((Kernel::Sort(SortStage::Count, dtype, 0), pieces)),
            (pieces > 1).then_some((Kernel::Sort(SortStage::Place, DType::Integer, 0), BYTES)),
            Some((Kernel::Sort(SortStage::Deal, dtype, payload_size), pieces)),
        ];
        for (kernel, blocks) in stages.into_iter().flatten() {
            // SAFETY: the parameter is that of sort.cu, the sizes are checked above, and the scratch
            // has room for the table.
            unsafe { self.kernels.launch(current, kernel, blocks, &[&pass]) }?;
        }
        Ok(())
    }
}
