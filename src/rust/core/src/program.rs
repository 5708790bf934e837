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
    Recycled(Width),
    /// At position `i` of a layout.
    Strided(Pattern),
}

/// Whether indices fit in 31 bits. A GPU divides those in fewer instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Width {
    Narrow,
    Wide,
}

impl Width {
    const NARROW_LEN: usize = 1 << 31;

    fn of(len: usize) -> Self {
        if len <= Self::NARROW_LEN {
            Self::Narrow
        } else {
            Self::Wide
        }
    }

    /// For both the indices and the positions.
    pub fn of_layout(layout: &Layout) -> Self {
        if layout.fits(Self::NARROW_LEN) {
            Self::of(layout.len())
        } else {
            Self::Wide
        }
    }
}

/// Names one of a program's layouts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub layout: usize,
    pub rank: usize,
    pub width: Width,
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

impl Action {
    /// The steps whose values it reads.
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Find { key: step, .. } | Self::Cast { from: step } => std::slice::from_ref(step),
            Self::Apply { args, .. } => args,
            _ => &[],
        }
    }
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

    pub(crate) fn new(len: usize) -> Self {
        Self {
            steps: Vec::new(),
            inputs: Vec::new(),
            scalars: Vec::new(),
            layouts: Vec::new(),
            len,
        }
    }

    pub(crate) fn push(&mut self, dtype: DType, action: Action) -> usize {
        self.steps.push(Step { dtype, action });
        self.steps.len() - 1
    }

    pub(crate) fn input(&mut self, input: Input) -> usize {
        self.inputs.push(input);
        self.inputs.len() - 1
    }

    pub(crate) fn pattern(&mut self, layout: &Layout) -> Pattern {
        self.layouts.push(layout.clone());
        let (rank, width) = (layout.axes().len(), Width::of_layout(layout));
        Pattern { layout: self.layouts.len() - 1, rank, width }
    }

    pub(crate) fn load(&mut self, input: Input, dtype: DType) -> usize {
        let access = match input.len {
            len if len == self.len => Access::Full,
            1 => Access::Single,
            len => Access::Recycled(Width::of(len.max(self.len))),
        };
        let input = self.input(input);
        self.push(dtype, Action::Load { input, access })
    }

    pub(crate) fn scalar(&mut self, value: f64, dtype: DType) -> usize {
        self.scalars.push(dtype.narrow(value));
        self.push(dtype, Action::Scalar { index: self.scalars.len() - 1 })
    }

    pub(crate) fn convert(&mut self, from: usize, dtype: DType) -> usize {
        if self.steps[from].dtype == dtype {
            return from;
        }
        self.push(dtype, Action::Cast { from })
    }
}

pub fn result_type(steps: &[Step]) -> DType {
    steps.last().expect("a program has a step").dtype
}
