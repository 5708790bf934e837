//! cuBLAS, cuSOLVER and cuFFT. Each is opened at its first use.

mod blas;
mod fourier;
mod solver;

use std::fmt::Debug;

use gpuvec_core::{Error, Result};

use crate::context::Current;
use crate::driver::HEALTH;
use crate::loader::{Component, Search};
pub(crate) use blas::Blas;
pub(crate) use fourier::Fourier;
pub(crate) use solver::Solver;

/// With less free memory than this, a failed call is put down to a full device.
const ROOM_FOR_KERNELS: u64 = 512 << 20;
/// The libraries ask for workspaces at multiples of this.
const ALIGNMENT: usize = 256;

pub(crate) struct Libraries {
    pub blas: Blas,
    pub solver: Solver,
    pub fourier: Fourier,
}

impl Libraries {
    pub fn new(search: &Search) -> Self {
        Self { blas: Blas::new(search), solver: Solver::new(search), fourier: Fourier::new(search) }
    }

    /// Gives the memory of the handles and plans back to the driver.
    pub fn release(&mut self, current: &Current) -> Result<()> {
        self.blas.release(current)?;
        self.solver.release(current)?;
        self.fourier.release(current)
    }
}

/// Opens some libraries, in order, the first time that it is asked to.
struct Opener {
    search: Search,
    unopened: &'static [Component],
}

impl Opener {
    fn new(search: &Search, components: &'static [Component]) -> Self {
        Self { search: search.clone(), unopened: components }
    }

    fn open(&mut self) -> Result<()> {
        while let Some((next, rest)) = self.unopened.split_first() {
            self.search.load(next)?;
            self.unopened = rest;
        }
        Ok(())
    }
}

/// What a library's functions return.
trait Status: Debug + PartialEq + Sized {
    const SUCCESS: Self;
    const NO_MEMORY: Self;
    /// Those that more memory would not cure.
    const REJECTIONS: [Self; 2];
}

/// Makes a call of a library, as a site for injected faults, and checks its status.
fn attempt<S: Status>(
    current: &Current,
    name: &'static str,
    call: impl FnOnce() -> S,
) -> Result<()> {
    HEALTH.site(name)?;
    check(current, name, call())
}

fn check<S: Status>(current: &Current, call: &'static str, status: S) -> Result<()> {
    if status == S::SUCCESS {
        return Ok(());
    }
    // A library makes its handles and loads its kernels at first use, and fails in many ways when
    // there is no room for them. A true fault shows when the stream is checked.
    current.synchronize()?;
    let full = !S::REJECTIONS.contains(&status) && current.free_memory()? < ROOM_FOR_KERNELS;
    if status == S::NO_MEMORY || full {
        return Err(Error::Refused);
    }
    Err(Error::Device { call, detail: format!("{status:?}"), fatal: false })
}
