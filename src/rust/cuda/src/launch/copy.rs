//! Launches the kernel that copies several buffers.

use gpuvec_core::{Buffer, Result};

use super::Launcher;
use crate::context::Current;
use crate::render::{Kernel, MAX_COPIES, THREADS};

const WORD_BYTES: usize = 16;
const WORDS_PER_THREAD: usize = 4;

impl Launcher {
    pub fn copy(&mut self, current: &Current, pairs: &[[&Buffer; 2]]) -> Result<()> {
        for pairs in pairs.chunks(MAX_COPIES) {
            let (mut copies, mut most) = ([0; 3 * MAX_COPIES], 0);
            for (copy, [from, to]) in copies.chunks_mut(3).zip(pairs) {
                assert_eq!(from.bytes(), to.bytes());
                let words = from.bytes().div_ceil(WORD_BYTES);
                copy.copy_from_slice(&[from.address(), to.address(), words as u64]);
                most = most.max(words);
            }
            let blocks = most.div_ceil(THREADS * WORDS_PER_THREAD).clamp(1, self.card.wave());
            let parameters: [&[u64]; 2] = [&copies, &[blocks as u64]];
            // SAFETY: the parameters are those of copy.cu, and every buffer is padded to a whole word.
            unsafe {
                self.kernels.launch(current, Kernel::Copy, blocks * pairs.len(), &parameters)
            }?;
        }
        Ok(())
    }
}
