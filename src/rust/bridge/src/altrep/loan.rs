//! The host copy that a sealed vector lends to C code.
//!
//! R asks for a writable pointer even to read, and never writes to a sealed vector. But packages
//! such as data.table write in place, and a request does not say which it is. So the copy belongs to
//! the one object, and its digest tells afterwards. A vector whose copy has changed is detached;
//! the handle, which other objects share, never changes.
//!
//! The loan is the vector's `data2`: a pair of the values and a raw vector that holds a [`Record`].
//! Each function here is given a live vector of one of our classes, which every `unsafe` block
//! relies on.

use extendr_ffi::*;
use twox_hash::XxHash3_64;

use crate::object::Object;
use crate::r;
use crate::signal::Result;

/// C code may keep its pointer and write later, between calls of an R function for one. So at every
/// use a copy of up to this many bytes is checked in whole, and a longer one at [`SAMPLES`] places.
const ALWAYS_CHECKED: usize = 32 << 10;
const SAMPLES: usize = 256;

#[derive(Clone, Copy)]
struct Record {
    /// Of the values as they are on the device.
    digest: u64,
    sample: Option<u64>,
    /// Whether a writable pointer has ever been lent.
    writable: bool,
    /// Whether the next check must be of all the values.
    suspect: bool,
}

unsafe fn of(vector: SEXP) -> Option<SEXP> {
    // SAFETY: see the module's note.
    unsafe { Some(R_altrep_data2(vector)).filter(|loan| TYPEOF(*loan) == SEXPTYPE::LISTSXP) }
}

unsafe fn record<'a>(loan: SEXP) -> &'a mut Record {
    // SAFETY: `lend` wrote a record there, and R aligns the data of a vector for doubles.
    unsafe { &mut *RAW(CDR(loan)).cast() }
}

/// `values` is a plain vector of one of the four types.
unsafe fn bytes<'a>(values: SEXP) -> &'a [u8] {
    // SAFETY: by the caller's promise. An empty vector has no valid pointer, so none is taken.
    unsafe {
        let width = match TYPEOF(values) {
            SEXPTYPE::CPLXSXP => 16,
            SEXPTYPE::REALSXP => 8,
            _ => 4,
        };
        match XLENGTH(values) as usize {
            0 => &[],
            len => std::slice::from_raw_parts(DATAPTR_RO(values).cast(), len * width),
        }
    }
}

/// A digest of evenly spaced words, with the first and the last; or none, if the copy is short.
fn sample(bytes: &[u8]) -> Option<u64> {
    if bytes.len() <= ALWAYS_CHECKED {
        return None;
    }
    let last = bytes.len() / 8 - 1;
    let words: [[u8; 8]; SAMPLES] =
        std::array::from_fn(|index| bytes.as_chunks().0[index * last / (SAMPLES - 1)]);
    Some(XxHash3_64::oneshot(words.as_flattened()))
}

/// Whether gpuvec made this vector, which is not detached, and not R as a duplicate.
pub unsafe fn is_sealed(vector: SEXP) -> bool {
    // SAFETY: see the module's note.
    unsafe { R_altrep_data2(vector) == r::nil() || of(vector).is_some() }
}

/// The values that the vector has lent, if any.
#[inline]
pub unsafe fn values(vector: SEXP) -> Option<SEXP> {
    // SAFETY: see the module's note.
    unsafe { of(vector).map(|loan| CAR(loan)) }
}

/// The `data2` of a duplicate: a list, which keeps any lent values alive. R's wrapper swaps a vector
/// for its duplicate when it is asked for a writable pointer, while an earlier pointer may be in use.
pub unsafe fn for_duplicate(vector: SEXP) -> SEXP {
    // SAFETY: see the module's note; R protects the vector that it duplicates.
    unsafe {
        if let Some(loan) = of(vector) {
            // C code that duplicates a vector may be about to write to the original.
            let record = record(loan);
            record.suspect = record.writable;
        }
        let list = Rf_allocVector(SEXPTYPE::VECSXP, 1);
        SET_VECTOR_ELT(list, 0, values(vector).unwrap_or(r::nil()));
        list
    }
}

/// The values of a sealed vector for C code to point into. The first time, `download` makes them.
pub unsafe fn lend(
    vector: SEXP,
    writable: bool,
    download: impl FnOnce() -> Result<Object>,
) -> Result<SEXP> {
    // SAFETY: see the module's note. `Rf_cons` protects its arguments, and the raw vector has room
    // for a record.
    unsafe {
        if of(vector).is_none() {
            let own = download()?;
            let (values, size) = (own.raw(), size_of::<Record>() as isize);
            let loan = r::protect(|| Rf_cons(values, Rf_allocVector(SEXPTYPE::RAWSXP, size)))?;
            let (digest, sample) = (XxHash3_64::oneshot(bytes(values)), sample(bytes(values)));
            let record = Record { digest, sample, writable: false, suspect: false };
            RAW(CDR(loan.raw())).cast::<Record>().write(record);
            R_set_altrep_data2(vector, loan.raw());
        }
        let loan = R_altrep_data2(vector);
        let record = record(loan);
        record.writable |= writable;
        record.suspect |= writable;
        Ok(CAR(loan))
    }
}

/// The lent values, if C code has changed them. Long ones are read in whole once after each request for a
/// writable pointer, and so not at each step of a loop that stays on the device.
#[inline]
pub unsafe fn changed(vector: SEXP) -> Option<SEXP> {
    // SAFETY: see the module's note.
    unsafe {
        let loan = of(vector).filter(|loan| record(*loan).writable)?;
        let (record, bytes) = (record(loan), bytes(CAR(loan)));
        let in_whole = record.suspect || record.sample.is_none();
        let differs = sample(bytes) != record.sample
            || (in_whole && XxHash3_64::oneshot(bytes) != record.digest);
        record.suspect &= differs;
        differs.then(|| CAR(loan))
    }
}
