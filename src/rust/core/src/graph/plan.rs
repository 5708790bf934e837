//! Turns a walk into a program, with every conversion made explicit.

use super::walk::{Arg, Source, Walk};
use crate::program::{Access, Action, Input, Program, Step};
use crate::DType;

pub(super) fn plan(walk: &Walk) -> Program {
    let mut program = Program {
        steps: Vec::new(),
        inputs: Vec::new(),
        scalars: Vec::new(),
        len: walk.entries[walk.root()].array.len(),
    };
    let mut step_of_entry = Vec::with_capacity(walk.entries.len());
    for entry in &walk.entries {
        let (dtype, len) = (entry.array.dtype(), entry.array.len());
        let step = match &entry.source {
            Source::Stored(buffer) => program.load(Input { buffer: buffer.clone(), len }, dtype),
            Source::Spilled => unreachable!("inputs are restored before planning"),
            Source::Pending { op, domain, args } => {
                let args = args.iter().map(|arg| match *arg {
                    Arg::Entry(index) => program.convert(step_of_entry[index], *domain),
                    Arg::Scalar(value) => program.scalar(value, *domain),
                });
                let args: Vec<usize> = args.collect();
                match op {
                    Some(op) => program.push(dtype, Action::Apply { op, args }),
                    None => args[0],
                }
            }
        };
        step_of_entry.push(step);
    }
    program
}

impl Program {
    fn push(&mut self, dtype: DType, action: Action) -> usize {
        self.steps.push(Step { dtype, action });
        self.steps.len() - 1
    }

    fn load(&mut self, input: Input, dtype: DType) -> usize {
        let access = match input.len {
            len if len == self.len => Access::Full,
            1 => Access::Single,
            _ => Access::Recycled,
        };
        self.inputs.push(input);
        self.push(dtype, Action::Load { input: self.inputs.len() - 1, access })
    }

    fn scalar(&mut self, value: f64, dtype: DType) -> usize {
        self.scalars.push(dtype.narrow(value));
        self.push(dtype, Action::Scalar { index: self.scalars.len() - 1 })
    }

    fn convert(&mut self, from: usize, dtype: DType) -> usize {
        if self.steps[from].dtype == dtype {
            return from;
        }
        self.push(dtype, Action::Cast { from })
    }
}
