//! Carries errors, warnings and messages to R as a value, for `deliver()` to raise.

use std::panic::{catch_unwind, AssertUnwindSafe};

use extendr_ffi::{R_ClassSymbol, Rf_protect, Rf_setAttrib, Rf_unprotect, SEXP};
use gpuvec_core::stats::Counter;
use gpuvec_core::{tape, Error};
use parking_lot::Mutex;

use crate::object::Object;
use crate::value::{list, Value};
use crate::{compiled, origin, r, tracing};

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Engine(Error),
    /// A subscript that is out of range, for which R has a class of error.
    OutOfBounds,
    /// Real numbers were computed from an active array by a step that the tape does not know.
    NoDerivative,
    /// The host has asked for the values of an active array.
    ActiveRead,
    /// A fallback that the user has forbidden.
    Fallback {
        message: String,
        bytes: usize,
    },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

pub enum Notice {
    FallbackWarning {
        message: String,
        bytes: usize,
    },
    /// One of base R's warnings about lengths and shapes.
    ShapeWarning(String),
    DeviceMessage(String),
}

/// More than R would show are dropped.
const MAX_NOTICES: usize = 50;
static NOTICES: Mutex<Vec<Notice>> = Mutex::new(Vec::new());

/// The signal to resume a jump. It is made beforehand, since the jump may be for want of memory.
static RESUME: r::Constant = r::Constant::new();

pub fn initialize() -> gpuvec_core::Result<()> {
    RESUME.set(classed(list!(resume = true))?.raw());
    Ok(())
}

/// Queues a notice until R code may run.
pub fn notify(notice: Notice) {
    let mut notices = NOTICES.lock();
    if notices.len() < MAX_NOTICES {
        notices.push(notice);
    }
}

/// The calls of exports so far. They measure the host's work, and unlike a clock they repeat.
pub static CALLS: Counter = Counter::new();

/// The body of every exported function. R takes the result at once, so it needs no protection.
pub fn answer(body: impl FnOnce() -> Result<Object>) -> SEXP {
    CALLS.add(1);
    let checked = || match tape::watching(body) {
        (Ok(value), true) if value.holds_reals() => Err(Failure::NoDerivative),
        (outcome, _) => outcome,
    };
    match serve(checked) {
        Ok(value) if NOTICES.lock().is_empty() => value.raw(),
        Ok(value) => signal(value.into(), None).raw(),
        Err(failure) => signal(().into(), Some(failure)).raw(),
    }
}

/// The body of every ALTREP method that can fail. There is no R wrapper to return an error to, so
/// this raises it.
///
/// # Safety
/// The frames between here and R hold nothing with a destructor.
pub unsafe fn or_raise<T>(body: impl FnOnce() -> Result<T>) -> T {
    let signal = match serve(body) {
        Ok(value) => return value,
        Err(failure) => signal(().into(), Some(failure)),
    };
    // SAFETY: by the caller's promise.
    unsafe { deliver(signal) };
    unreachable!("deliver() does not return from a failure")
}

/// Raises the queued notices now.
///
/// # Safety
/// As for [`or_raise`]; and R code may run without harm to the caller's objects.
pub unsafe fn flush_notices() {
    if !NOTICES.lock().is_empty() {
        // SAFETY: by the caller's promise.
        unsafe { deliver(signal(().into(), None)) };
    }
}

/// # Safety
/// As for [`or_raise`].
unsafe fn deliver(signal: Object) {
    // SAFETY: R's own stack protects the signal, and the `Object` is gone before any jump.
    unsafe {
        let value = Rf_protect(signal.raw());
        drop(signal);
        r::evaluate(r::Rf_lang2(r::symbol(c"deliver"), value), r::NAMESPACE.get());
        Rf_unprotect(1);
    }
}

/// Runs one call from R.
#[inline]
fn serve<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = tracing::within_export(|| without_panic(body));
    // R code could start another jump while one is held back.
    if !matches!(outcome, Err(Failure::Engine(Error::Unwinding))) {
        origin::note_if_needed()?;
        compiled::note_call()?;
    }
    outcome
}

/// A panic reaches the user as an R error, so it is printed too only for someone who wants a backtrace.
pub fn quieten_panics() {
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
}

fn without_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
        let detail = format!("{text}. This is a bug in gpuvec; please report it");
        Err(Error::Device { call: "an internal check", detail, fatal: false }.into())
    })
}

fn signal(value: Value, failure: Option<Failure>) -> Object {
    // SAFETY: the constant is kept for as long as the package is loaded.
    let resume = || unsafe { Object::new(RESUME.get()) };
    // Notices wait out a jump, since their handlers could start another.
    if matches!(failure, Some(Failure::Engine(Error::Unwinding))) {
        return resume();
    }
    let notices = std::mem::take(&mut *NOTICES.lock());
    let mut conditions: Vec<Value> = notices.into_iter().map(describe_notice).collect();
    conditions.extend(failure.map(describe_failure));
    classed(list!(value = value, conditions = conditions, resume = false))
        .unwrap_or_else(|_| resume())
}

fn classed(fields: Value) -> gpuvec_core::Result<Object> {
    let (signal, class) = (fields.to_object()?, Object::strings(&["gpuvec_signal"])?);
    // SAFETY: both are live, and a failure to allocate is held back.
    r::protect(|| unsafe { Rf_setAttrib(signal.raw(), R_ClassSymbol, class.raw()) })?;
    Ok(signal)
}

fn condition(level: &str, kind: &str, message: String, fields: Value) -> Value {
    list!(level = level, kind = kind, message = message, fields = fields)
}

fn describe_notice(notice: Notice) -> Value {
    match notice {
        Notice::FallbackWarning { message, bytes } => {
            condition("warning", "fallback", message, list!(bytes = bytes as f64))
        }
        Notice::ShapeWarning(message) => condition("warning", "shape", message, list!()),
        Notice::DeviceMessage(message) => condition("message", "device", message, list!()),
    }
}

fn describe_failure(failure: Failure) -> Value {
    let error = match failure {
        Failure::Engine(error) => error,
        Failure::OutOfBounds => {
            let (message, classes) = ("subscript out of bounds", "subscriptOutOfBoundsError");
            return list!(level = "error", kind = "argument", message = message, classes = classes);
        }
        Failure::NoDerivative => {
            let message = "this call has no derivative. ?gpu_gradient lists those that have.";
            return condition("error", "gradient", message.to_owned(), list!());
        }
        Failure::ActiveRead => {
            let message = "this call reads a value that depends on the parameters, and its \
                           derivative would be lost on the host. See ?gpu_gradient.";
            return condition("error", "gradient", message.to_owned(), list!());
        }
        Failure::Fallback { message, bytes } => {
            return condition("error", "fallback", message, list!(bytes = bytes as f64));
        }
    };
    let message = error.to_string();
    let (kind, fields) = match error {
        Error::OutOfMemory { device, requested, outstanding, cached, limit, host_spare } => (
            "oom",
            list!(
                device = device,
                requested = requested as f64,
                outstanding = outstanding as f64,
                cached = cached as f64,
                limit = limit as f64,
                host_spare = host_spare.map(|bytes| bytes as f64)
            ),
        ),
        Error::Refused => ("oom", list!()),
        Error::Freed => ("freed", list!()),
        Error::Fork => ("fork", list!()),
        Error::Device { fatal, .. } => ("device", list!(fatal = fatal)),
        Error::Interrupted | Error::Unwinding => ("interrupted", list!()),
        Error::Unavailable(_) => ("unavailable", list!()),
        Error::Compile { log } => ("compile", list!(log = log)),
        Error::Argument(_) => ("argument", list!()),
    };
    condition("error", kind, message, fields)
}
