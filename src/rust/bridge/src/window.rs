//! A cached range of an array, for R code that reads one element at a time.
//!
//! Each miss doubles the range. So a glance costs little, and any pattern of reads moves at most
//! about twice the array. The memory is Rust's, because `Elt` must not allocate R's.

use std::ops::Range;
use std::sync::{Arc, Weak};

use gpuvec_core::{Array, Error, Result};
use parking_lot::Mutex;

use crate::host::Element;

const FIRST_LEN: usize = 4096;
/// Once windows have fetched this much, the next new array clears them all.
const MAX_FETCHED_BYTES: usize = 256 << 20;

#[derive(Default, Clone)]
pub struct Window(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    range: Range<usize>,
    /// Elements of either C type, aligned for both.
    words: Vec<u64>,
}

/// The windows that have grown past their first size, and the bytes that they have fetched.
static GROWN: Mutex<(Vec<Weak<Mutex<Contents>>>, usize)> = Mutex::new((Vec::new(), 0));

impl Window {
    /// Fills `out` from element `start` on, if all of that is in the window.
    #[inline]
    pub fn read<T: Element>(&self, start: usize, out: &mut [T]) -> bool {
        let Contents { range, words } = &*self.0.lock();
        let covered = range.start <= start && start + out.len() <= range.end;
        if covered {
            out.copy_from_slice(&bytemuck::cast_slice(words)[start - range.start..][..out.len()]);
        }
        covered
    }

    /// Moves and grows the window to cover `wanted`.
    pub fn fetch<T: Element>(&self, array: &Array, wanted: Range<usize>) -> Result<()> {
        let before = std::mem::take(&mut *self.0.lock()).range.len();
        let len = (2 * before).max(FIRST_LEN).max(wanted.len()).min(array.len());
        let start = wanted.start.min(array.len() - len);
        let bytes = len * size_of::<T>();
        let mut words =
            bytemuck::try_zeroed_vec(bytes.div_ceil(8)).map_err(|()| Error::Device {
                call: "copying an array to the host",
                detail: "the host is out of memory".to_owned(),
                fatal: false,
            })?;
        array.read(start, T::host_mut(&mut bytemuck::cast_slice_mut(&mut words)[..len]))?;
        *self.0.lock() = Contents { range: start..start + len, words };
        if len > FIRST_LEN {
            let (windows, fetched) = &mut *GROWN.lock();
            windows.push(Arc::downgrade(&self.0));
            *fetched += bytes;
        }
        Ok(())
    }

    pub fn clear(&self) {
        *self.0.lock() = Contents::default();
    }
}

/// R's collector cannot see windows, so those of dead arrays would otherwise pile up.
pub fn bound_total() {
    let (windows, fetched) = &mut *GROWN.lock();
    if *fetched > MAX_FETCHED_BYTES {
        windows
            .drain(..)
            .filter_map(|window| window.upgrade())
            .for_each(|open| Window(open).clear());
        *fetched = 0;
    }
}
