//! Runs pending nodes, and decides which of them deserve a buffer.

use std::sync::atomic::Ordering;
use std::sync::Arc;

use super::plan::plan;
use super::walk::{Source, Walk};
use super::{Array, State};
use crate::program::Program;
use crate::{stats, Buffer, Error, Result};

/// A node that costs more than this is stored when it is needed a second time. A cheaper one is
/// computed again, which beats writing it out and reading it back.
const RECOMPUTE_COST: u32 = 16;

impl Array {
    /// Gives the array its buffer, without waiting for the device. May call the collector.
    pub fn evaluate(&self) -> Result<Arc<Buffer>> {
        if let Some(buffer) = self.stored() {
            return Ok(buffer);
        }
        self.store_reread_nodes()?;
        self.store()
    }

    /// The program for one pass over all the values. May call the collector.
    pub(crate) fn program_for_pass(&self) -> Result<Program> {
        self.store_reread_nodes()?;
        let walk = Walk::new(self);
        mark_computed(&walk);
        Ok(plan(&walk))
    }

    /// The program for the array as it stands. Allocates no buffer.
    pub(crate) fn program(&self) -> Program {
        plan(&Walk::new(self))
    }

    fn store(&self) -> Result<Arc<Buffer>> {
        if let Some(buffer) = self.stored() {
            return Ok(buffer);
        }
        let device = self.device();
        let out = device.allocate(self.bytes());
        // Making room can evaluate this very array, in the place of an input.
        if let Some(buffer) = self.stored() {
            return match out {
                Ok(_) | Err(Error::OutOfMemory { .. }) => Ok(buffer),
                Err(error) => Err(error),
            };
        }
        let out = Arc::new(out?);
        device.with_room(|| self.store_in(&out))?;
        Ok(out)
    }

    /// Computes the array into `out`, and lets go of its operands.
    pub(super) fn store_in(&self, out: &Arc<Buffer>) -> Result<()> {
        let walk = Walk::new(self);
        self.device().backend()?.map(&plan(&walk), out)?;
        stats::LAUNCHES.add(1);
        mark_computed(&walk);
        let before = std::mem::replace(&mut *self.0.state.lock(), State::Stored(out.clone()));
        drop(before);
        Ok(())
    }

    /// Stores the topmost costly nodes that a kernel has computed before. Without this, a loop
    /// that extends an expression and reads it at each step would redo all earlier steps.
    fn store_reread_nodes(&self) -> Result<()> {
        let walk = Walk::new(self);
        let mut needed = vec![false; walk.entries.len()];
        needed[walk.root()] = true;
        let mut chosen = Vec::new();
        for (index, entry) in walk.entries.iter().enumerate().rev() {
            if !needed[index] || matches!(entry.source, Source::Stored(_)) {
                continue;
            }
            if entry.array.0.computed.load(Ordering::Relaxed) && walk.cost(index) > RECOMPUTE_COST {
                chosen.push(entry.array.clone());
            } else {
                entry.operands().for_each(|operand| needed[operand] = true);
            }
        }
        drop(walk);
        while let Some(array) = chosen.pop() {
            match array.store() {
                // The buffer only saves time, so the work goes on without it.
                Ok(_) | Err(Error::OutOfMemory { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn mark_computed(walk: &Walk) {
    for entry in &walk.entries {
        entry.array.0.computed.store(true, Ordering::Relaxed);
    }
}
