//! A fused elementwise computation, ready for a backend.

use std::sync::Arc;

use crate::layout::Layout;
use crate::ops::Op;
use crate::{Buffer, DType};

/// How element `i` of a program reads an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    /// At `i`.
    Full,
    /// At 0.
    Single,
    /// At `i` modulo the input's length.
    Recycled,
    /// At position `i` of a layout.
    Strided(Pattern),
}

/// Names one of a program's layouts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub layout: usize,
    pub rank: usize,
}

/// What a key finds in a table. The searches need a table of the key's type, sorted with NaN and
/// then NA last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// The element at the key, counted from one; NA if there is none.
    Element,
    /// How many elements come before the key.
    Below,
    /// How many do not come after it.
    AtMost,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Load {
        input: usize,
        access: Access,
    },
    Scalar {
        index: usize,
    },
    /// Position `i` of a layout, as a double.
    Position(Pattern),
    /// Looks up the value of the earlier step `key` in a whole input.
    Find {
        input: usize,
        lookup: Lookup,
        key: usize,
    },
    /// Converts the value of an earlier step to this step's type.
    Cast {
        from: usize,
    },
    /// `args` name earlier steps, all of one type.
    Apply {
        op: &'static Op,
        args: Vec<usize>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub dtype: DType,
    pub action: Action,
}

pub struct Input {
    pub buffer: Arc<Buffer>,
    pub len: usize,
}

/// `steps` hold no length, address or value, so they alone identify a kernel. They use inputs,
/// scalars and layouts once each and in order, and the last step is the result.
pub struct Program {
    pub steps: Vec<Step>,
    pub inputs: Vec<Input>,
    /// Each already narrowed to the type of its step.
    pub scalars: Vec<f64>,
    /// Each as long as the program.
    pub layouts: Vec<Layout>,
    pub len: usize,
}

impl Program {
    pub fn dtype(&self) -> DType {
        result_type(&self.steps)
    }
}

pub fn result_type(steps: &[Step]) -> DType {
    steps.last().expect("a program has a step").dtype
}
