//! Joins the engine to R.
//!
//! R leaves a call by `longjmp`, which would skip Rust's destructors. So each call into R that can
//! fail goes through [`r::protect`], and errors travel back as values for R code to raise.

mod altrep;
mod attributes;
mod callable;
mod compiled;
mod convert;
mod exports;
mod fallback;
mod handle;
mod host;
mod object;
mod origin;
mod r;
mod random_keys;
mod rules;
mod runtime;
mod session;
mod signal;
mod tracing;
mod uncollected;
mod uploads;
mod value;
