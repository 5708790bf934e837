//! A recording of a compiled function, with what must hold for a call to replay it.

pub mod form;
pub mod warnings;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

use extendr_ffi::*;
use gpuvec_core::replay::{Arguments, Iterations, Outcome, Recording, Results};
use gpuvec_core::transfer::HostMut;
use gpuvec_core::{Array, DType, Device};

use crate::object::Object;
use crate::signal::Result;
use crate::{host, r, random_keys, session, signal, uncollected};
use form::{Form, Leaves, Supply};

pub struct Compiled {
    pub recording: Arc<Recording>,
    /// That of the arguments, and then that of each outer variable.
    pub forms: Vec<Rc<Form>>,
    /// See [`read_places`].
    pub places: SEXP,
    pub result: Rc<Form>,
    pub replays: Cell<u32>,
    /// How many replays have been given up, and the last check that failed.
    pub failures: Cell<u32>,
    pub failed_check: Cell<Option<usize>>,
    /// Greater for one that was used later.
    pub last_use: Cell<u64>,
}

pub fn tick() -> u64 {
    static CLOCK: AtomicU64 = AtomicU64::new(0);
    CLOCK.fetch_add(1, Relaxed)
}

/// The value of each of `places`, which is a list of an environment and of a name or a call to evaluate
/// there. A name that the environment itself does not have gives the symbol `.absent`.
///
/// # Safety
/// `places` is live.
pub unsafe fn read_places(places: SEXP) -> Result<Object> {
    // SAFETY: R code has made the list so, and the result is protected while R runs.
    let values = r::protect(|| unsafe {
        let absent = r::symbol(c".absent");
        let values = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, XLENGTH(places)));
        for at in 0..XLENGTH(places) {
            let [home, code] = [0, 1].map(|part| VECTOR_ELT(VECTOR_ELT(places, at), part));
            let is_there =
                TYPEOF(code) != SEXPTYPE::SYMSXP || r::R_existsVarInFrame(home, code).into();
            SET_VECTOR_ELT(values, at, if is_there { r::evaluate(code, home) } else { absent });
        }
        Rf_unprotect(1);
        values
    });
    Ok(values?)
}

struct Replayed<'a, N: Iterator<Item = &'a [u8]>> {
    arrays: std::slice::Iter<'a, Array>,
    numbers: N,
}

impl<'a, N: Iterator<Item = &'a [u8]>> Supply for Replayed<'a, N> {
    fn array(&mut self) -> Result<Array> {
        Ok(self.arrays.next().expect("there is an output for each leaf").clone())
    }

    fn numbers(&mut self, dtype: DType, len: usize, shell: SEXP) -> Result<Object> {
        let bytes = self.numbers.next().expect("there is an output for each leaf");
        let vector = host::new_vector(dtype, len, |out| {
            match out {
                HostMut::Doubles(out) if dtype == DType::Float => {
                    let floats: Vec<f32> = bytemuck::pod_collect_to_vec(bytes);
                    dtype.decode(bytemuck::cast_slice(&floats), out);
                }
                HostMut::Doubles(out) => bytemuck::cast_slice_mut(out).copy_from_slice(bytes),
                HostMut::Integers(out) => bytemuck::cast_slice_mut(out).copy_from_slice(bytes),
            }
            Result::Ok(())
        })?;
        // SAFETY: the shell is that of a form.
        unsafe { form::copy_attributes(&vector, shell, false) }?;
        Ok(vector)
    }
}

impl Compiled {
    /// The inputs of a call with these arguments, if it is one that was recorded.
    pub fn inputs(&self, arguments: &Object) -> Result<Option<Leaves>> {
        let (device, mut leaves) = (self.recording.device(), Leaves::default());
        let is_current = session::current_if_started().is_some_and(|own| std::ptr::eq(own, device));
        if !is_current || !self.forms[0].matches(arguments, device, &mut leaves)? {
            return Ok(None);
        }
        // SAFETY: the pointer that owns this keeps the places alive.
        let values = unsafe { read_places(self.places) }?;
        for (form, value) in self.forms[1..].iter().zip(values.items()) {
            if !form.matches(&value, device, &mut leaves)? {
                return Ok(None);
            }
        }
        Ok(Some(leaves))
    }

    /// `None` if the replay was given up. R's generator is then as it was.
    pub fn replay(&self, inputs: &Leaves) -> Result<Option<Object>> {
        let draws = self.recording.draws();
        let seed = (draws > 0).then(random_keys::Seed::save).transpose()?;
        let numbers: Vec<&[u8]> = inputs.numbers.iter().map(Vec::as_slice).collect();
        let keys = random_keys::next(draws)?;
        let arguments = Arguments { arrays: &inputs.arrays, numbers: &numbers, keys: &keys };
        match self.recording.replay(&arguments)? {
            Outcome::Done(results) => {
                self.replays.set(self.replays.get().saturating_add(1));
                self.last_use.set(tick());
                return self.value_of(&results).map(Some);
            }
            Outcome::Failed(check) => self.failed_check.set(Some(check)),
            Outcome::Stale | Outcome::NoRoom => {}
        }
        self.failures.set(self.failures.get().saturating_add(1));
        seed.map_or(Ok(()), random_keys::Seed::restore)?;
        Ok(None)
    }

    /// For the recording of an iteration. Gives how many of `count` were done, and the result of the last.
    /// R's generator is as it would be after those.
    pub fn repeat(
        &self,
        inputs: &Leaves,
        count: usize,
        counters: &[u8],
    ) -> Result<Option<(usize, Object)>> {
        let draws = self.recording.draws();
        let seed = (draws > 0).then(random_keys::Seed::save).transpose()?;
        let keys = random_keys::next(draws * count)?;
        seed.map_or(Ok(()), random_keys::Seed::restore)?;
        let numbers: Vec<&[u8]> = inputs.numbers.iter().map(Vec::as_slice).collect();
        let arguments = Arguments { arrays: &inputs.arrays, numbers: &numbers, keys: &[] };
        match self.recording.repeat(&arguments, &Iterations { count, counters, keys: &keys })? {
            Outcome::Done(results) if results.iterations > 0 => {
                let value = self.value_of(&results)?;
                random_keys::next(draws * results.iterations)?;
                Ok(Some((results.iterations, value)))
            }
            _ => Ok(None),
        }
    }

    fn value_of(&self, results: &Results) -> Result<Object> {
        let mut supply = Replayed { arrays: results.arrays.iter(), numbers: results.numbers() };
        self.result.build(&mut supply)
    }
}

thread_local! {
    static RECORDED_DEVICE: Cell<Option<&'static Device>> = const { Cell::new(None) };
}
static NOTED_CHECKS: AtomicUsize = AtomicUsize::new(0);
/// The count of [`signal::CALLS`] at which the recording is abandoned.
static LAST_CALL: AtomicU64 = AtomicU64::new(u64::MAX);
static IS_ITERATION: AtomicBool = AtomicBool::new(false);

/// That of the recording in progress.
pub fn recorded_device() -> Option<&'static Device> {
    RECORDED_DEVICE.get()
}

pub fn set_recorded_device(device: Option<&'static Device>) {
    RECORDED_DEVICE.set(device);
    NOTED_CHECKS.store(0, Relaxed);
    describe_run(u64::MAX, false);
}

pub fn describe_run(max_calls: u64, is_iteration: bool) {
    LAST_CALL.store(signal::CALLS.get().saturating_add(max_calls), Relaxed);
    IS_ITERATION.store(is_iteration, Relaxed);
}

/// Whether the recording in progress is that of an iteration of a loop.
#[inline]
pub fn is_iteration() -> bool {
    IS_ITERATION.load(Relaxed)
}

/// For the end of a call from R, while R's stack is still that of the call. Has R note where the checks
/// come from that the call has recorded, and ends a recording that has had too many calls.
#[inline]
pub fn note_call() -> gpuvec_core::Result<()> {
    let Some(device) = recorded_device() else { return Ok(()) };
    if signal::CALLS.get() > LAST_CALL.load(Relaxed) {
        LAST_CALL.store(u64::MAX, Relaxed);
        device.abandon_recording("does much of its work on plain numbers")?;
    }
    let count = device.recorded_checks();
    if count > NOTED_CHECKS.load(Relaxed) {
        NOTED_CHECKS.store(count, Relaxed);
        uncollected::run(|| {
            // SAFETY: the call protects its argument, and is protected while it runs.
            unsafe {
                let call = r::Rf_lang2(r::symbol(c"note_checks"), r::Rf_ScalarReal(count as f64));
                r::evaluate(call, r::NAMESPACE.get());
            }
        })?;
    }
    Ok(())
}
