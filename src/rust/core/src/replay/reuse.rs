//! Finds values that a recording computes twice, and copies that it can do without.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::plan::Uses;
use super::{Command, Plan, Role, Slot, Source};
use crate::layout::Layout;
use crate::lines::Lines;
use crate::program::{Space, Step};

/// Equal numbers stand for equal contents of a buffer.
type Value = usize;
/// That of memory which nothing has written.
const UNWRITTEN: Value = 0;

/// Values that are kept for a later use may take the room on the device divided by this.
const KEPT_SHARE: u64 = 16;

/// All that decides what a command writes.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    operation: Arc<str>,
    /// The recorder gives equal steps one address.
    program: Option<(*const Step, Space, Option<Lines>, Vec<Layout>)>,
    numbers: Vec<u64>,
}

impl Key {
    fn of(command: &Command, values: &[Value], bytes: impl Fn(Slot) -> usize) -> Option<Self> {
        let operation = command.operation.clone()?;
        let operands = command.slots().flat_map(|slot| [values[slot], bytes(slot)]);
        let mut numbers: Vec<u64> = operands.map(|number| number as u64).collect();
        let program = command.program.as_ref().map(|program| {
            let (rest, lens) = (&program.rest, program.inputs.iter().map(|input| &input.1));
            numbers.extend(lens.chain(&rest.outputs).chain([&rest.len]).map(|own| *own as u64));
            numbers.extend(rest.scalars.iter().map(|scalar| scalar.to_bits()));
            (program.steps.as_ptr(), rest.output_space, rest.lines, rest.layouts.clone())
        });
        Some(Self { operation, program, numbers })
    }
}

impl Plan {
    /// The value of each slot before the first command. Equal uploads have one.
    fn first_values(&self) -> Vec<Value> {
        let mut uploads: HashMap<&[u8], Value> = HashMap::new();
        let values = self.slots.iter().enumerate().map(|(slot, info)| match &info.source {
            Source::Work => UNWRITTEN,
            Source::Uploaded(bytes) => *uploads.entry(bytes).or_insert(slot + 1),
            _ => slot + 1,
        });
        values.collect()
    }

    /// The slot that `command` copies whole.
    fn copied_by(&self, command: &Command) -> Option<Slot> {
        let from = command.program.as_ref().filter(|_| command.role == Role::Store)?.copied()?;
        (self.slots[from].bytes == self.slots[command.writes[0]].bytes).then_some(from)
    }

    /// Has each command read a value from the first slot that ends with it, and drops each check that
    /// repeats an earlier one. What computed the value again is then not needed.
    pub fn reuse_values(&mut self) {
        let (uses, mut values) = (Uses::new(self), self.first_values());
        let mut holders: HashMap<Value, Slot> = HashMap::new();
        for (slot, value) in values.iter().enumerate().filter(|(_, value)| **value != UNWRITTEN) {
            holders.entry(*value).or_insert(slot);
        }
        let (mut known, mut checked, mut next) = (HashMap::new(), HashSet::new(), values.len() + 1);
        let (mut is_kept, mut room) = (vec![false; values.len()], self.room / KEPT_SHARE);
        let mut commands = std::mem::take(&mut self.commands);
        let mut index = 0;
        commands.retain_mut(|command| {
            let (at, is_check) = (index, matches!(command.role, Role::Deferred { .. }));
            index += 1;
            if is_check && !checked.insert(values[command.reads[0]]) {
                return false;
            }
            let writes = command.writes.clone();
            for slot in command.inputs_mut().filter(|slot| !writes.contains(slot)) {
                let Some(&holder) = holders.get(&values[*slot]) else { continue };
                let is_work = matches!(self.slots[holder].source, Source::Work);
                let is_longer = is_work && uses.last[holder] < at && !is_kept[holder];
                let cost = if is_longer { self.slots[holder].bytes as u64 } else { 0 };
                // The values of a check go to a block of their own.
                if cost <= room && (!is_check || is_work && !self.results.contains(&holder)) {
                    (*slot, room) = (holder, room - cost);
                    is_kept[holder] |= is_longer;
                }
            }
            let first = match self.copied_by(command) {
                Some(from) => values[from],
                None => Key::of(command, &values, |slot| self.slots[slot].bytes)
                    .map_or(next, |key| *known.entry(key).or_insert(next)),
            };
            next += writes.len();
            for (slot, value) in writes.into_iter().zip(first..) {
                values[slot] = value;
                if uses.last_write[slot] == at && value != UNWRITTEN {
                    holders.entry(value).or_insert(slot);
                }
            }
            true
        });
        self.commands = commands;
    }

    /// Where the last use of a slot is to be copied, it takes the place of the copy. An assignment then
    /// writes in place.
    pub fn drop_last_copies(&mut self) {
        let (uses, mut names): (_, Vec<Slot>) = (Uses::new(self), (0..self.slots.len()).collect());
        for (index, mut command) in std::mem::take(&mut self.commands).into_iter().enumerate() {
            let ends_here = |from: &Slot| {
                let to = command.writes[0];
                let may_replace = match self.results.iter().position(|result| *result == to) {
                    Some(result) => self.carried.get(result) == Some(from),
                    None => matches!(self.slots[*from].source, Source::Work),
                };
                may_replace && (uses.last[*from], uses.first[to]) == (index, index)
            };
            if let Some(from) = self.copied_by(&command).filter(ends_here) {
                names[command.writes[0]] = names[from];
                continue;
            }
            command.inputs_mut().for_each(|slot| *slot = names[*slot]);
            command.writes.iter_mut().for_each(|slot| *slot = names[*slot]);
            self.commands.push(command);
        }
        self.results.iter_mut().for_each(|slot| *slot = names[*slot]);
    }
}
