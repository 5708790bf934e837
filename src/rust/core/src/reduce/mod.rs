//! Reductions of a whole array: `partial` folds values, `summary` gives R's answers from the fold.

mod partial;
mod summary;

pub use partial::{Partial, Reduction};
pub use summary::{Extremes, Missing};
