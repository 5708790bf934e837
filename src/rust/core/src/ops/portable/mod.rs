//! Mathematics that is written once for both backends. The CPU runs these files as they are, and the
//! CUDA backend translates them (`cuda/src/render/portable.rs`). So they keep to a subset of Rust:
//!
//! - constants and functions of `f64` and `bool`, each with a name of its own, and no recursion;
//! - `let` without shadowing, assignment, `if`, `while`, `for _ in 0..n`, `for term in TERMS`,
//!   `break` and `return`; an `if` whose value is used further holds no statements;
//! - operators, closures on `f64`, and calls of each other and of [`builtin`], but no methods.
//!
//! A function is compiled apart from its callers on a GPU, unless it is `#[inline]`. Every loop has a
//! bound, since a GPU also runs the padding after an array. Only draws see missing operands.

// Declared outside the macro, where rustfmt finds them.
mod beta;
mod builtin;
mod closed;
mod continuous;
mod counts;
mod draws;
mod gamma;
mod hypergeometric;
mod incomplete;
mod polygamma;
mod probability;
mod saddle;
mod search;

macro_rules! files {
    ($($name:ident),*) => {
        $(pub use $name::*;)*

        /// The text of each file.
        pub const PORTABLE_SOURCES: &[&str] = &[$(include_str!(concat!(stringify!($name), ".rs"))),*];
    };
}

files!(
    beta,
    closed,
    continuous,
    counts,
    draws,
    gamma,
    hypergeometric,
    incomplete,
    polygamma,
    probability,
    saddle,
    search
);

use builtin::*;
