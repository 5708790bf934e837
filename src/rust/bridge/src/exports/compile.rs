//! Records a function for `gpu_compile()`, or an iteration of an accelerated loop, and replays it.

use std::cell::Cell;
use std::cmp::Reverse;
use std::rc::Rc;

use extendr_ffi::{Rboolean, Rf_cons, SEXP};
use gpuvec_core::replay::{Abandoned, Output};
use gpuvec_core::stats::Counter;
use gpuvec_core::transfer::Host;
use gpuvec_core::{stats, Array, DType, Device};

use super::convert::flags;
use super::routines::routines;
use crate::altrep::complex::Complex;
use crate::compiled::form::{bytes_of, copy_attributes, Form, Leaves, Supply};
use crate::compiled::{self, read_places, Compiled};
use crate::object::Object;
use crate::signal::Result;
use crate::value::{list, Value};
use crate::{altrep, host, r, session, signal, tracing};

/// After this many replays have been given up, a call is quicker in R.
const MAX_ATTEMPTS: usize = 2;

/// What an external pointer of this file points to. One that was saved and read again is empty.
fn pointee<'a, T>(pointer: &'a Object, tag: &std::ffi::CStr) -> Option<&'a T> {
    // SAFETY: each tag goes with one type, and the pointer is protected while it is borrowed.
    unsafe { r::address(pointer.raw(), r::symbol(tag)).cast::<T>().as_ref() }
}

fn form(pointer: &Object) -> &Rc<Form> {
    pointee(pointer, c"gpuvec_form").expect("the pointer is live")
}

fn recording_if_any(pointer: &Object) -> Option<&Compiled> {
    pointee(pointer, c"gpuvec_recording")
}

fn recording(pointer: &Object) -> &Compiled {
    recording_if_any(pointer).expect("the pointer is live")
}

fn form_new(described: &Object) -> Result<Object> {
    // SAFETY: a jump is held back.
    let kept = r::protect(|| unsafe { Rf_cons(r::nil(), r::nil()) })?;
    let form = Rc::new(Form::new(described, &kept)?);
    Ok(r::boxed_pointer(r::symbol(c"gpuvec_form"), kept.raw(), form)?)
}

fn form_matches(pointer: &Object, x: &Object) -> Result<bool> {
    form(pointer).matches(x, session::current()?, &mut Leaves::default())
}

fn places_read(places: &Object) -> Result<Object> {
    // SAFETY: the list is live.
    unsafe { read_places(places.raw()) }
}

/// For each place, whether its value has lost the form of the same number.
fn places_changed(places: &Object, forms: &Object) -> Result<Object> {
    let (values, device) = (places_read(places)?, session::current()?);
    let is_changed = |(value, pointer): (Object, Object)| {
        Ok(!form(&pointer).matches(&value, device, &mut Leaves::default())?)
    };
    flags(&values.items().zip(forms.items()).map(is_changed).collect::<Result<Vec<bool>>>()?)
}

/// A reference that keeps `value` for as long as `key` lives, and is saved without it.
fn weak_reference(key: &Object, value: &Object) -> Result<Object> {
    let (key, value) = (key.raw(), value.raw());
    // SAFETY: both are live, and a jump is held back.
    Ok(r::protect(|| unsafe { r::R_MakeWeakRef(key, value, r::nil(), Rboolean::FALSE) })?)
}

fn weak_value(reference: &Object) -> Result<Object> {
    let reference = reference.raw();
    // SAFETY: the reference is live, and R's objection to anything else is held back.
    Ok(r::protect(|| unsafe { r::R_WeakRefValue(reference) })?)
}

fn device() -> &'static Device {
    compiled::recorded_device().expect("a recording has been prepared")
}

fn recording_prepare() -> Result<()> {
    let device = session::current()?;
    device.backend()?;
    device.end_recording();
    compiled::set_recorded_device(Some(device));
    Ok(())
}

struct StandIns<'a> {
    arrays: std::vec::IntoIter<Array>,
    numbers: std::vec::IntoIter<Vec<u8>>,
    /// One for each input.
    names: std::vec::IntoIter<&'a str>,
}

impl Supply for StandIns<'_> {
    fn array(&mut self) -> Result<Array> {
        let array = self.arrays.next().expect("the form has matched");
        Ok(device().add_argument(&array, self.names.next().unwrap_or_default())?)
    }

    fn numbers(&mut self, dtype: DType, _: usize, shell: SEXP) -> Result<Object> {
        let bytes = self.numbers.next().expect("the form has matched");
        let name = self.names.next().unwrap_or_default();
        let array = match dtype.is_real() {
            true => device().add_numbers(
                dtype,
                Host::Doubles(&bytemuck::pod_collect_to_vec(&bytes)),
                name,
            ),
            false => device().add_numbers(
                dtype,
                Host::Integers(&bytemuck::pod_collect_to_vec(&bytes)),
                name,
            ),
        }?;
        tracing::set_results_plain(true);
        // SAFETY: the shell is that of a form.
        altrep::wrap_with(array, |object| unsafe { copy_attributes(object, shell, true) })
    }
}

/// `x`, with a stand-in for each input of its form. `NULL` if some array is on another device.
fn recording_inputs(pointer: &Object, x: &Object, names: &Object) -> Result<Object> {
    let mut leaves = Leaves::default();
    if !form(pointer).matches(x, device(), &mut leaves)? {
        return Ok(Object::null());
    }
    Array::evaluate_together(&leaves.arrays)?;
    let (arrays, numbers) = (leaves.arrays.into_iter(), leaves.numbers.into_iter());
    let names = names.texts().collect::<Vec<&str>>().into_iter();
    let value = form(pointer).build(&mut StandIns { arrays, numbers, names })?;
    Ok(Object::list(&[value])?)
}

fn recording_outer(x: &Object, name: &Object) -> Result<()> {
    let arrays = match (Complex::of(x)?, altrep::handle_of(x)?) {
        (Some(complex), _) => complex.arrays(session::current)?.into(),
        (_, Some(handle)) if !handle.is_freed() => vec![handle.array(session::current)?],
        _ => Vec::new(),
    };
    Ok(arrays.iter().try_for_each(|array| array.prepare_as_outer(name.text()))?)
}

/// It is abandoned after `max_calls` calls of exports.
fn recording_start(max_calls: &Object, is_iteration: &Object) -> Result<()> {
    compiled::describe_run(host::scalar(max_calls)? as u64, is_iteration.flag()?);
    device().start_recording();
    Ok(())
}

/// The outputs of the recorded run itself.
struct Outputs(std::vec::IntoIter<(Array, bool)>);

impl Supply for Outputs {
    fn array(&mut self) -> Result<Array> {
        Ok(self.0.next().expect("there is an output for each leaf").0)
    }

    fn numbers(&mut self, dtype: DType, len: usize, shell: SEXP) -> Result<Object> {
        let array = self.array()?;
        let vector = host::new_vector(dtype, len, |out| array.read(0, out))?;
        // SAFETY: the shell is that of a form.
        unsafe { copy_attributes(&vector, shell, false) }?;
        Ok(vector)
    }
}

/// The recording and the plain result, or `NULL` if the recording was abandoned. `forms` has that of the result, then that of the arguments, and
/// then one for each of the `places`.
fn recording_finish(result: &Object, forms: &Object, places: &Object) -> Result<Object> {
    let mut all: Vec<Rc<Form>> = forms.items().map(|pointer| form(&pointer).clone()).collect();
    let (result_form, mut found) = (all.remove(0), Vec::new());
    result_form.outputs(result, &mut found)?;
    let output = |(array, is_for_host)| Output { array, is_for_host };
    let outputs = found.iter().cloned().map(output).collect();
    let Some(recording) = device().finish_recording(outputs, compiled::is_iteration())? else {
        return Ok(Object::null());
    };
    let value = result_form.build(&mut Outputs(found.into_iter()))?;
    let compiled = Compiled {
        recording,
        forms: all,
        places: places.raw(),
        result: result_form,
        replays: Cell::new(0),
        failures: Cell::new(0),
        failed_check: Cell::new(None),
        last_use: Cell::new(compiled::tick()),
    };
    let kept = Object::list(&[forms.share(), places.share()])?;
    let pointer = r::boxed_pointer(r::symbol(c"gpuvec_recording"), kept.raw(), compiled)?;
    Ok(Object::list(&[pointer, value])?)
}

/// Ends the recording. If it was abandoned, this gives the reason, or else the plain inputs that the host has
/// read, counted from one.
fn recording_end() -> Result<Value> {
    let abandoned = compiled::recorded_device().and_then(Device::end_recording);
    compiled::set_recorded_device(None);
    Ok(match abandoned {
        None => Value::Null,
        Some(Abandoned::Because(reason)) => reason.into(),
        Some(Abandoned::ReadsNumbers(inputs)) => {
            Value::Doubles(inputs.iter().map(|at| *at as f64 + 1.0).collect())
        }
    })
}

fn recording_info(pointer: &Object) -> Result<Value> {
    let own = recording(pointer);
    Ok(list!(
        replays = f64::from(own.replays.get()),
        failures = f64::from(own.failures.get()),
        failed_check = own.failed_check.get().map(|check| check as f64 + 1.0),
        last_use = own.last_use.get() as f64,
        draws = own.recording.draws() as f64,
        launches = own.recording.launches() as f64,
        copied_bytes = own.recording.copied_bytes() as f64,
        bytes = own.recording.bytes() as f64
    ))
}

/// The label of each command; and its number among the checks, from one, or NA for a kernel.
fn recording_commands(pointer: &Object) -> Result<Value> {
    let (labels, checks): (Vec<&str>, Vec<Option<usize>>) =
        recording(pointer).recording.commands().unzip();
    let number = |check: Option<usize>| check.map_or(gpuvec_core::na::DOUBLE, |at| at as f64 + 1.0);
    Ok(list!(label = labels, check = checks.into_iter().map(number).collect::<Vec<f64>>()))
}

fn recording_release(pointer: &Object) -> Result<bool> {
    Ok(recording_if_any(pointer).is_some_and(|own| own.recording.release()))
}

/// A list of the result, or `NULL` if no recording serves. `reference` is a weak one to the function's state.
fn compiled_call(reference: &Object, arguments: &Object) -> Result<Object> {
    let state = weak_value(reference)?;
    if state.is_null() || tracing::is_tracing() || compiled::recorded_device().is_some() {
        return Ok(Object::null());
    }
    let state = state.raw();
    // SAFETY: the state is an environment with that variable, and a jump is held back.
    let pointers = r::protect(|| unsafe { r::evaluate(r::symbol(c"pointers"), state) })?;
    let mut pointers: Vec<Object> = pointers.items().collect();
    pointers.sort_by_key(|pointer| Reverse(recording(pointer).last_use.get()));
    let mut attempts = 0;
    for own in pointers.iter().map(recording) {
        let Some(inputs) = own.inputs(arguments)? else { continue };
        if let Some(result) = own.replay(&inputs)? {
            return Ok(Object::list(&[result])?);
        }
        attempts += 1;
        if attempts == MAX_ATTEMPTS {
            break;
        }
    }
    Ok(Object::null())
}

/// Replays up to `count` iterations. `counters` has the loop's variable in each, or is `NULL`. It gives a
/// list of how many were done and of the result of the last, or `NULL` if none was.
fn recording_repeat(
    pointer: &Object,
    arguments: &Object,
    count: &Object,
    counters: &Object,
) -> Result<Object> {
    let own = recording(pointer);
    let Some(inputs) = own.inputs(arguments)? else { return Ok(Object::null()) };
    let counters = if counters.is_null() { Vec::new() } else { bytes_of(counters)? };
    Ok(match own.repeat(&inputs, host::scalar(count)? as usize, &counters)? {
        Some((done, value)) => Object::list(&[Value::from(done as f64).into_object()?, value])?,
        None => Object::null(),
    })
}

/// The calls of other exports so far, and the launches.
fn work_counts() -> Result<Value> {
    static OWN_CALLS: Counter = Counter::new();
    OWN_CALLS.add(1);
    Ok(vec![(signal::CALLS.get() - OWN_CALLS.get()) as f64, stats::LAUNCHES.get() as f64].into())
}

routines! {
    form_new(described),
    form_matches(pointer, x),
    places_read(places),
    places_changed(places, forms),
    weak_reference(key, value),
    weak_value(reference),
    recording_prepare(),
    recording_inputs(pointer, x, names),
    recording_outer(x, name),
    recording_start(max_calls, is_iteration),
    recording_finish(result, forms, places),
    recording_end(),
    recording_info(pointer),
    recording_commands(pointer),
    recording_release(pointer),
    recording_repeat(pointer, arguments, count, counters),
    compiled_call(reference, arguments),
    work_counts(),
}
