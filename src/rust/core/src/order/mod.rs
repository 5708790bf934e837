//! What rests on putting values in order: sorting (`radix`), ranks and sets (`sets`), and order
//! statistics (`selection`).

mod radix;
mod selection;
mod sets;

pub use radix::{Order, Placement, Sorting};
