//! The external pointer behind a gpuvec. Its finalizer is what releases device memory.
//!
//! Copies of an R object share one handle. The pointer's protected field holds the values of a saved
//! array, as a plain R vector. No pointer into that is ever given out.

mod read;
mod window;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use extendr_ffi::{R_ExternalPtrProtected, R_SetExternalPtrProtected, SEXP};
use gpuvec_core::{tape, Array, DType, Device, Error};
use parking_lot::Mutex;

use crate::object::Object;
use crate::signal::Result;
use crate::{host, r, tracing};
use window::Window;

pub static TAG: r::Constant = r::Constant::new();

#[derive(Clone)]
pub enum Place {
    Device(Array),
    /// Restored from a file: the values are in the host copy until a device needs them.
    Saved,
    Freed,
}

/// Which values an array has as a test.
#[derive(Clone, Copy, Default)]
pub struct Outcomes {
    pub some_true: bool,
    pub some_false: bool,
}

impl Outcomes {
    pub fn among(values: impl IntoIterator<Item = f64>) -> Self {
        let mut found = Self::default();
        for value in values {
            found.some_true |= value != 0.0 && !value.is_nan();
            found.some_false |= value == 0.0;
            if found.some_true && found.some_false {
                break;
            }
        }
        found
    }
}

struct Contents {
    dtype: DType,
    len: usize,
    place: Mutex<Place>,
    /// Few arrays need one, and it takes an allocation.
    window: LazyLock<Window>,
    /// Whether R's own reads of this array have been counted as a fallback.
    counted: AtomicBool,
    /// How many elements R code has asked for one at a time.
    single_reads: AtomicUsize,
    /// See [`Handle::stand_for`].
    stands_for_two: AtomicBool,
    outcomes: OnceLock<Outcomes>,
    /// See [`crate::tracing`].
    stands_for_plain: bool,
}

pub struct Handle<'a> {
    pointer: SEXP,
    state: &'a Contents,
    /// The host copy of the one object that the handle came from, which is read before any other.
    own_copy: Option<SEXP>,
    /// See [`Handle::protected`].
    guard: Option<Object>,
}

/// Makes an external pointer. `host_copy` is R's `NULL` unless the place is [`Place::Saved`].
pub fn new_pointer(dtype: DType, len: usize, place: Place, host_copy: SEXP) -> Result<Object> {
    window::bound_total();
    if let Place::Device(array) = &place {
        tape::account_for(array);
    }
    let (place, counted) = (Mutex::new(place), AtomicBool::new(false));
    let state = Contents {
        dtype,
        len,
        place,
        window: LazyLock::new(Window::default),
        counted,
        single_reads: 0.into(),
        stands_for_two: false.into(),
        outcomes: OnceLock::new(),
        stands_for_plain: tracing::are_results_plain(),
    };
    Ok(r::boxed_pointer(TAG.get(), host_copy, state)?)
}

impl Handle<'_> {
    /// Fails for a finalized pointer, which another object's finalizer can bring back to life.
    ///
    /// # Safety
    /// `pointer` is a live R object, and `own_copy` a plain vector of the array's type and length.
    /// Both stay so while the handle is used.
    pub unsafe fn from_pointer(pointer: SEXP, own_copy: Option<SEXP>) -> Result<Self> {
        // SAFETY: only `new_pointer` uses the tag, and its address is null or a `Contents`.
        let state = unsafe { r::address(pointer, TAG.get()).cast::<Contents>().as_ref() };
        let state = state.ok_or(Error::Freed)?;
        if !state.stands_for_plain {
            tracing::set_results_plain(false);
        }
        Ok(Self { pointer, state, own_copy, guard: None })
    }

    /// For callers that may run the collector. A finalizer could then detach the R object that the
    /// handle came from, which would leave the pointer to be collected.
    pub fn protected(mut self) -> Self {
        // SAFETY: the pointer is live.
        self.guard = Some(unsafe { Object::new(self.pointer) });
        self
    }

    pub fn pointer(&self) -> SEXP {
        self.pointer
    }

    pub fn dtype(&self) -> DType {
        self.state.dtype
    }

    pub fn len(&self) -> usize {
        self.state.len
    }

    pub fn stands_for_plain(&self) -> bool {
        self.state.stands_for_plain
    }

    pub fn bytes(&self) -> usize {
        let parts = if self.state.stands_for_two.load(Ordering::Relaxed) { 2 } else { 1 };
        parts * self.len() * self.dtype().size()
    }

    /// Makes this part of a complex array answer for the other too: in its size, and in being
    /// counted as a fallback.
    pub fn stand_for(&self, other: &Handle) {
        self.state.stands_for_two.store(true, Ordering::Relaxed);
        other.state.counted.store(true, Ordering::Relaxed);
    }

    /// The values of an array never change, so `find` runs only the first time.
    pub fn outcomes(&self, find: impl FnOnce() -> Result<Outcomes>) -> Result<Outcomes> {
        let found = self.state.outcomes.get().copied().map_or_else(find, Ok)?;
        Ok(*self.state.outcomes.get_or_init(|| found))
    }

    pub fn place(&self) -> Place {
        self.state.place.lock().clone()
    }

    pub fn device(&self) -> Option<&'static Device> {
        match &*self.state.place.lock() {
            Place::Device(array) => Some(array.device()),
            _ => None,
        }
    }

    pub fn is_freed(&self) -> bool {
        matches!(*self.state.place.lock(), Place::Freed)
    }

    /// The array; a saved one is first uploaded to the device that `device` names.
    pub fn array(
        &self,
        device: impl FnOnce() -> gpuvec_core::Result<&'static Device>,
    ) -> Result<Array> {
        match self.place() {
            Place::Device(array) => {
                tape::take(&array);
                Ok(array)
            }
            Place::Freed => Err(Error::Freed.into()),
            Place::Saved => {
                // SAFETY: a saved handle has a host copy, which the pointer protects.
                let values = unsafe { Object::new(self.saved_copy()) };
                let array = host::upload(device()?, &values, self.dtype())?;
                // A finalizer may have freed it during the upload.
                if !self.is_freed() {
                    *self.state.place.lock() = Place::Device(array.clone());
                    self.drop_saved_copy();
                }
                Ok(array)
            }
        }
    }

    pub fn free(&self) {
        let before = std::mem::replace(&mut *self.state.place.lock(), Place::Freed);
        drop(before);
        self.clear_window();
        self.drop_saved_copy();
    }

    pub fn clear_window(&self) {
        self.state.window.clear();
    }

    fn drop_saved_copy(&self) {
        // SAFETY: the pointer is live.
        unsafe { R_SetExternalPtrProtected(self.pointer, r::nil()) };
    }

    /// R's `NULL` unless the array is [`Place::Saved`].
    #[inline]
    fn saved_copy(&self) -> SEXP {
        // SAFETY: the pointer is live.
        unsafe { R_ExternalPtrProtected(self.pointer) }
    }

    /// The host copy, if there is one that may be read.
    #[inline]
    pub fn host_copy(&self) -> Option<SEXP> {
        let copy = self.own_copy.unwrap_or_else(|| self.saved_copy());
        (copy != r::nil() && !self.is_freed()).then_some(copy)
    }
}
