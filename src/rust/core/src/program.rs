//! A fused elementwise computation, ready for a backend.

use std::sync::Arc;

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

/// `steps` hold no length, address or value, so they alone identify a kernel. They use inputs and
/// scalars once each and in order, and the last step is the result.
pub struct Program {
    pub steps: Vec<Step>,
    pub inputs: Vec<Input>,
    /// Each already narrowed to the type of its step.
    pub scalars: Vec<f64>,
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
