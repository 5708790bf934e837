//! What a whole recording shows: which commands are needed, and which buffers can share memory.

use std::collections::BTreeMap;

use super::{Command, Role, Slot, SlotInfo, Source};
use crate::DType;

/// The checks, and the commands that they or the outputs depend on.
pub(super) fn needed(
    all: Vec<Command>,
    slots: usize,
    outputs: &[(Slot, DType, bool)],
) -> Vec<Command> {
    let mut is_needed = vec![false; slots];
    outputs.iter().for_each(|output| is_needed[output.0] = true);
    let mut keeps = |command: &Command| {
        let is_kept = matches!(command.role, Role::Check(_))
            || command.writes.iter().any(|slot| is_needed[*slot]);
        if is_kept {
            command.slots().for_each(|slot| is_needed[slot] = true);
        }
        is_kept
    };
    let mut kept: Vec<Command> = all.into_iter().rev().filter(|own| keeps(own)).collect();
    kept.reverse();
    kept
}

/// Makes each slot that is not used an empty one, so that nothing is kept or sought for it.
pub(super) fn forget_unused(
    slots: &mut [SlotInfo],
    commands: &[Command],
    outputs: &[(Slot, DType, bool)],
) {
    let mut is_used = vec![false; slots.len()];
    let used = commands.iter().flat_map(Command::slots).chain(outputs.iter().map(|own| own.0));
    used.for_each(|slot| is_used[slot] = true);
    for (slot, _) in slots.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
        *slot = SlotInfo { bytes: 0, source: Source::Work };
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
        is_temporary: impl Fn(Slot) -> bool,
    ) -> Self {
        let mut last_uses = vec![0; slots.len()];
        for (index, command) in commands.iter().enumerate() {
            command.slots().for_each(|slot| last_uses[slot] = index);
        }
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
            for slot in command.slots().filter(|slot| last_uses[*slot] == index) {
                if let Some(place) = taken[slot].take() {
                    free.entry(places.sizes[place]).or_default().push(place);
                }
            }
        }
        places
    }
}
