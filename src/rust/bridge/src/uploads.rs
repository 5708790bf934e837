//! Keeps the uploads of large plain operands while accelerated code runs, so that one that is used again
//! is uploaded once.
//!
//! An entry holds its vector, so R copies that before it changes it. C code may still write in place,
//! which the entry's [`Watch`] notices.
//!
//! A loop may also make the same tiny operand at each step. The latest few are known by their bytes.

use std::cell::RefCell;

use extendr_ffi::SEXP;
use gpuvec_core::{Array, DType, Device, Result};
use twox_hash::XxHash3_64;

use crate::altrep::watch::{bytes_of, divided, Watch};
use crate::altrep::wrapper;
use crate::object::Object;
use crate::{host, session, tracing};

/// A smaller upload takes about as long as a watch does, and may have no whole page to watch.
const LEAST_BYTES: usize = 128 << 10;
/// A larger upload takes several threads, and is quicker than a comparison.
const MOST_COMPARED: usize = 32 << 20;
const MOST_ENTRIES: usize = 16;
const TINY_BYTES: usize = 2048;
const MOST_TINY: usize = 8;

struct Entry {
    vector: SEXP,
    array: Array,
    watch: Watch,
    /// The digests of what lies outside the watched pages.
    ends: [u64; 2],
}

// Each vector here is a plain one of numbers, and an entry's watch keeps its own alive.
impl Entry {
    fn new(vector: &Object, array: Array) -> Result<Self> {
        let vector = vector.raw();
        // SAFETY: see above.
        let (pages, ends) = unsafe { divided(vector) };
        // SAFETY: these are the vector's pages.
        let watch = unsafe { Watch::new(vector, pages) }?;
        watch.lock();
        Ok(Self { vector, array, watch, ends: ends.map(XxHash3_64::oneshot) })
    }

    fn is_unchanged(&self) -> bool {
        // SAFETY: see above.
        let (_, ends) = unsafe { divided(self.vector) };
        self.watch.is_locked() && ends.map(XxHash3_64::oneshot) == self.ends
    }

    /// R copies a vector to change its attributes, as a model does with each factor.
    fn is_copy_of(&self, other: &Object, dtype: DType) -> bool {
        let is_alike = self.array.dtype() == dtype && self.array.bytes() <= MOST_COMPARED;
        // SAFETY: see above.
        is_alike && unsafe { bytes_of(self.vector) == bytes_of(other.raw()) }
    }
}

thread_local! {
    /// The least recently used comes first. It is never dropped, since R may be gone by then.
    static ENTRIES: &'static RefCell<Vec<Entry>> = Box::leak(Box::default());
    /// The same, for tiny uploads and their bytes.
    static TINY: &'static RefCell<Vec<(Vec<u8>, Array)>> = Box::leak(Box::default());
}

pub fn forget() {
    drop(ENTRIES.with(|entries| entries.take()));
    drop(TINY.with(|tiny| tiny.take()));
}

/// Host data as an array of its own `dtype`.
pub fn operand(device: &'static Device, vector: &Object, dtype: DType) -> Result<Array> {
    let upload = || host::upload(device, vector, dtype);
    let is_tiny = session::is_accelerating()
        && !tracing::is_tracing()
        && (1..=TINY_BYTES).contains(&(host::describe(vector)?.1 * dtype.size()));
    let Some(plain) = is_tiny.then(|| wrapper::ordinary(vector)).flatten() else {
        return kept_or(device, vector, upload);
    };
    // SAFETY: it is a plain vector of numbers, which `plain` keeps alive.
    let bytes = unsafe { bytes_of(plain.raw()) }.to_vec();
    let is_same = |(own, array): &(Vec<u8>, Array)| {
        *own == bytes && array.dtype() == dtype && std::ptr::eq(array.device(), device)
    };
    let earlier = TINY.with(|tiny| {
        let mut tiny = tiny.borrow_mut();
        let at = tiny.iter().position(is_same);
        at.map(|at| tiny.remove(at).1)
    });
    let array = earlier.map_or_else(upload, Ok)?;
    TINY.with(|tiny| {
        let mut tiny = tiny.borrow_mut();
        tiny.push((bytes, array.clone()));
        if tiny.len() > MOST_TINY {
            tiny.remove(0);
        }
    });
    Ok(array)
}

/// The array that is kept for `vector`, or else that of `make`, which has the same values and type.
pub fn kept_or(
    device: &'static Device,
    vector: &Object,
    make: impl FnOnce() -> Result<Array>,
) -> Result<Array> {
    let (dtype, len) = host::describe(vector)?;
    // A quarter of the device, for all the entries.
    let room = device.limit() as usize / 4;
    let is_kept =
        session::is_accelerating() && (LEAST_BYTES..=room).contains(&(len * dtype.size()));
    let Some(vector) = is_kept.then(|| wrapper::ordinary(vector)).flatten() else { return make() };
    let earlier = ENTRIES.with(|entries| {
        let mut entries = entries.borrow_mut();
        let at = entries.iter().position(|entry| entry.vector == vector.raw());
        let at = at.or_else(|| entries.iter().position(|entry| entry.is_copy_of(&vector, dtype)));
        at.map(|at| entries.remove(at))
    });
    let is_valid =
        |entry: &Entry| entry.is_unchanged() && std::ptr::eq(entry.array.device(), device);
    let entry = match earlier.filter(is_valid) {
        Some(entry) => entry,
        // This may run the collector, and so any R code. No entry is borrowed meanwhile.
        None => Entry::new(&vector, make()?)?,
    };
    let array = entry.array.clone();
    ENTRIES.with(|entries| {
        let mut entries = entries.borrow_mut();
        entries.push(entry);
        let bytes =
            |entries: &[Entry]| entries.iter().map(|entry| entry.array.bytes()).sum::<usize>();
        while entries.len() > MOST_ENTRIES || bytes(&entries) > room {
            entries.remove(0);
        }
    });
    Ok(array)
}
