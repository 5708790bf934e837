//! R as the engine's runtime: its collector, its interrupts, and the user's say on spilling.

use std::ffi::c_int;

use extendr_ffi::{R_BaseEnv, LOGICAL_ELT, SEXPTYPE, TYPEOF, XLENGTH};
use gpuvec_core::memory::host::HostMemory;
use gpuvec_core::memory::Depth;
use gpuvec_core::runtime::Runtime;
use gpuvec_core::{Error, Result};

use crate::r;

extern "C" {
    fn R_gc();
    static R_interrupts_pending: c_int;
    static R_interrupts_suspended: c_int;
}

pub struct R;

impl Runtime for R {
    fn collect(&self, depth: Depth) -> Result<()> {
        // SAFETY: only exported functions get here, never an ALTREP method, so R's callers hold
        // nothing unprotected.
        let collection = r::protect(|| unsafe {
            match depth {
                Depth::Full => R_gc(),
                // R's C interface has no minor collection.
                Depth::Minor => {
                    let no = r::Rf_ScalarLogical(0);
                    r::evaluate(r::Rf_lang4(r::symbol(c"gc"), no, no, no), R_BaseEnv);
                }
            }
            r::nil()
        });
        collection.map(drop)
    }

    /// Allocates no R memory: the package sets the option, and so its symbol, when it loads.
    fn spill_allowance(&self) -> Result<u64> {
        // SAFETY: the value is checked to be one logical before it is read.
        let flag = unsafe {
            let value = r::Rf_GetOption1(r::symbol(c"gpuvec.spill"));
            match TYPEOF(value) {
                SEXPTYPE::NILSXP => Some(1),
                SEXPTYPE::LGLSXP if XLENGTH(value) == 1 => Some(LOGICAL_ELT(value, 0)),
                _ => None,
            }
        };
        match flag {
            Some(0) => Ok(0),
            Some(1) => Ok(HostMemory::read().spare()),
            _ => Err(Error::Argument("options(gpuvec.spill) must be TRUE or FALSE.".to_owned())),
        }
    }
}

/// Only looks. To take the interrupt would run its handlers under the engine's locks, so
/// `deliver()` does that once the call has returned.
pub fn interrupt_is_pending() -> bool {
    // SAFETY: both flags last as long as R, and a signal handler sets the first.
    unsafe {
        (&raw const R_interrupts_pending).read_volatile() != 0
            && (&raw const R_interrupts_suspended).read_volatile() == 0
    }
}
