//! What a whole recording shows: which commands are needed, and which buffers can share memory.

use std::collections::BTreeMap;

use super::patches::is_patch;
use super::{Command, Role, Slot, SlotInfo, Source};
use crate::trace::formula;

/// The commands of a recording, while they are optimised.
pub(super) struct Plan {
    pub commands: Vec<Command>,
    pub slots: Vec<SlotInfo>,
    pub results: Vec<Slot>,
    /// For an iteration of a loop: the input that each result replaces, and so may overwrite.
    pub carried: Vec<Slot>,
    /// The bytes that arrays may take on the device.
    pub room: u64,
}

impl Plan {
    /// Keeps the checks, and the commands that they or the results depend on.
    pub fn drop_unneeded(&mut self) {
        let mut is_needed = vec![false; self.slots.len()];
        self.results.iter().for_each(|slot| is_needed[*slot] = true);
        self.commands.reverse();
        self.commands.retain(|command| {
            let is_kept = matches!(command.role, Role::Check(_) | Role::Deferred { .. })
                || command.writes.iter().any(|slot| is_needed[*slot]);
            if is_kept {
                command.slots().for_each(|slot| is_needed[slot] = true);
            }
            is_kept
        });
        self.commands.reverse();
    }

    pub fn optimise(&mut self) {
        self.reuse_values();
        self.drop_unneeded();
        // What a short assignment stores may merge with other work, and the assignment with others.
        self.inline(|command| !is_patch(command));
        self.drop_last_copies();
        self.postpone_side_work();
        self.merge();
        self.inline(|_| true);
        self.batch_assignments();
        self.forget_unused();
    }

    /// Makes each slot that is not used an empty one, so that nothing is kept or sought for it.
    fn forget_unused(&mut self) {
        let uses = Uses::new(self);
        for (slot, info) in self.slots.iter_mut().enumerate() {
            if uses.commands[slot] == 0 && !uses.is_final(slot) && !self.carried.contains(&slot) {
                *info = SlotInfo { bytes: 0, source: Source::Work };
            }
        }
    }

    /// Labels the stores that have been rewritten. `name` gives what labels call a slot, if it has a name.
    pub fn label(&mut self, name: impl Fn(Slot) -> Option<String>) {
        for command in self.commands.iter_mut().filter(|command| command.label.is_none()) {
            command.label = command.program.as_ref().map(|program| {
                let mut unnamed = (1..).map(|number| format!(".{number}"));
                let named = |input: &(Slot, usize)| name(input.0).or_else(|| unnamed.next());
                let names: Vec<String> = program.inputs.iter().filter_map(named).collect();
                formula(&program.unbound(), &names, None).into()
            });
        }
    }
}

/// For each slot: the indices of some commands that use it, and how many do.
pub(super) struct Uses {
    pub first: Vec<usize>,
    /// Results and the values of deferred checks are used beyond the last command.
    pub last: Vec<usize>,
    pub last_write: Vec<usize>,
    pub commands: Vec<usize>,
}

impl Uses {
    pub fn new(plan: &Plan) -> Self {
        let mut uses = Self::of(&plan.commands, plan.slots.len());
        let checks = plan.commands.iter().filter(|own| matches!(own.role, Role::Deferred { .. }));
        for slot in checks.map(|check| &check.reads[0]).chain(&plan.results) {
            uses.last[*slot] = usize::MAX;
        }
        uses
    }

    pub fn of(all: &[Command], slots: usize) -> Self {
        let [mut last, mut last_write, mut commands] = [(); 3].map(|()| vec![0; slots]);
        let mut first = vec![usize::MAX; slots];
        for (index, command) in all.iter().enumerate() {
            for slot in command.slots() {
                commands[slot] += usize::from(commands[slot] == 0 || last[slot] < index);
                (first[slot], last[slot]) = (first[slot].min(index), index);
            }
            command.writes.iter().for_each(|slot| last_write[*slot] = index);
        }
        Self { first, last, last_write, commands }
    }

    pub fn is_final(&self, slot: Slot) -> bool {
        self.last[slot] == usize::MAX
    }
}

/// Memory for temporary values. Slots share a place if one is last used before the other is first.
#[derive(Default)]
pub(super) struct Places {
    pub sizes: Vec<usize>,
    pub of_slots: Vec<(Slot, usize)>,
}

impl Places {
    pub fn new(
        commands: &[Command],
        slots: &[SlotInfo],
        uses: &Uses,
        is_temporary: impl Fn(Slot) -> bool,
    ) -> Self {
        let (mut places, mut taken) = (Self::default(), vec![None; slots.len()]);
        let mut free: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, command) in commands.iter().enumerate() {
            for slot in command.slots().filter(|slot| is_temporary(*slot)) {
                if taken[slot].is_none() {
                    let bytes = slots[slot].bytes;
                    // A far larger place would be missed by the next large slot.
                    let fitting = free.range_mut(bytes..=2 * bytes).find_map(|(_, own)| own.pop());
                    let place = fitting.unwrap_or_else(|| {
                        places.sizes.push(bytes);
                        places.sizes.len() - 1
                    });
                    places.of_slots.push((slot, place));
                    taken[slot] = Some(place);
                }
            }
            for slot in command.slots().filter(|slot| uses.last[*slot] == index) {
                if let Some(place) = taken[slot].take() {
                    free.entry(places.sizes[place]).or_default().push(place);
                }
            }
        }
        places
    }
}
