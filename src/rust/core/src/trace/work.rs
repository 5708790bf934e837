//! What an event did: its text, its operands, and the bytes that it had to move.

use std::collections::HashMap;

use super::formula::{formula, placeholder};
use crate::program::{Action, Lookup, Program};
use crate::Buffer;

pub struct Work {
    /// Has a [`placeholder`] for each operand that is not named yet.
    pub text: String,
    /// The serial numbers of those.
    operands: Vec<u64>,
    /// The least that it can read and write: each operand and result once.
    pub bytes: usize,
}

impl Work {
    pub fn new(text: impl Into<String>, bytes: usize) -> Self {
        Self { text: text.into(), operands: Vec::new(), bytes }
    }

    /// `name(operands...)`, which reads all of each.
    pub(crate) fn on(name: &str, operands: &[&Buffer]) -> Self {
        let mut work = Self::new("", 0);
        let texts: Vec<String> = operands.iter().map(|buffer| work.read_all(buffer)).collect();
        Self { text: format!("{name}({})", texts.join(", ")), ..work }
    }

    /// The values of `program`; as the argument of the function `within`, if there is one.
    pub(crate) fn pass(within: Option<&str>, program: &Program) -> Self {
        let mut work = Self::new("", 0);
        let inputs: Vec<String> =
            program.inputs.iter().map(|input| work.operand(&input.buffer)).collect();
        for step in &program.steps {
            let (input, reads) = match step.action {
                Action::Load { input, .. }
                | Action::Find { input, lookup: Lookup::Element, .. } => {
                    (input, program.len_of(step.space))
                }
                Action::Find { input, .. } => (input, usize::MAX),
                _ => continue,
            };
            let input = &program.inputs[input];
            work.bytes += input.buffer.bytes() / input.len.max(1) * input.len.min(reads);
        }
        Self { text: formula(program, &inputs, within), ..work }
    }

    /// With `bytes` more read or written.
    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }

    /// With just `bytes` moved.
    pub(crate) fn moving(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    /// All or part of one buffer.
    pub(crate) fn copy_of(buffer: &Buffer, bytes: usize) -> Self {
        Self { text: placeholder(0), operands: vec![buffer.serial()], bytes }
    }

    fn read_all(&mut self, buffer: &Buffer) -> String {
        if !self.operands.contains(&buffer.serial()) {
            self.bytes += buffer.bytes();
        }
        self.operand(buffer)
    }

    fn operand(&mut self, buffer: &Buffer) -> String {
        let known = self.operands.iter().position(|serial| *serial == buffer.serial());
        placeholder(known.unwrap_or_else(|| {
            self.operands.push(buffer.serial());
            self.operands.len() - 1
        }))
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.text == other.text && self.operands == other.operands
    }

    pub(super) fn name_operands(&mut self, names: &HashMap<u64, String>) {
        self.text = self.named_text(names);
        self.operands.clear();
    }

    /// Operands without a name, or with one that is taken, become `.1`, `.2` and so on.
    pub(crate) fn named_text(&self, names: &HashMap<u64, String>) -> String {
        let mut text = self.text.clone();
        let (mut taken, mut unnamed) = (Vec::new(), 0);
        for (index, serial) in self.operands.iter().enumerate() {
            let name = names.get(serial).filter(|name| !taken.contains(name));
            taken.extend(name);
            unnamed += usize::from(name.is_none());
            let name = name.cloned().unwrap_or_else(|| format!(".{unnamed}"));
            text = text.replace(&placeholder(index), &name);
        }
        text
    }
}
