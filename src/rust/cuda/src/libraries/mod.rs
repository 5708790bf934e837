//! cuBLAS, cuSOLVER and cuFFT. Each is opened at its first use, unless [`warm_up`] has done that.

mod blas;
mod fourier;
mod parts;
mod solver;
pub(crate) mod warm_up;

use std::fmt::Debug;
use std::ops::RangeInclusive;

use gpuvec_core::{Error, Result};

use crate::card::Watchdog;
use crate::context::Current;
use crate::driver::HEALTH;
use crate::foreign::Code;
use crate::loader::Search;
pub(crate) use blas::{Blas, CUBLAS};
pub(crate) use fourier::{Fourier, CUFFT};
pub(crate) use solver::{Solver, CUSOLVER};

/// With less free memory than this, a failed call is put down to a full device.
const ROOM_FOR_KERNELS: u64 = 512 << 20;
/// The libraries ask for workspaces at multiples of this.
const ALIGNMENT: usize = 256;
/// No handle is taken to hold more than this.
const MOST_FOR_HANDLE: u64 = 128 << 20;

pub(crate) struct Libraries {
    pub blas: Blas,
    pub solver: Solver,
    pub fourier: Fourier,
}

impl Libraries {
    pub fn new(search: &Search, architecture: i32, watchdog: Option<Watchdog>) -> Self {
        Self {
            blas: Blas::new(search, architecture, watchdog),
            solver: Solver::new(search),
            fourier: Fourier::new(search),
        }
    }

    /// What the handles and plans hold on the device.
    pub fn bytes(&self) -> u64 {
        self.blas.bytes + self.solver.bytes + self.fourier.bytes
    }

    /// Gives the memory of the handles and plans back to the driver.
    pub fn release(&mut self, current: &Current) -> Result<()> {
        self.blas.release(current)?;
        self.solver.release(current)?;
        self.fourier.release(current)
    }
}

/// Has a library `make` a handle or a plan, and waits until that is ready on the device.
///
/// Gives the bytes that it took from the driver, since no library says. Other programs may take or free
/// memory meanwhile, so the figure is kept within what is `plausible`.
fn set_up(
    current: &Current,
    plausible: RangeInclusive<u64>,
    make: impl FnOnce() -> Result<()>,
) -> Result<u64> {
    let before = current.free_memory()?;
    make()?;
    current.await_default_stream()?;
    let taken = before.saturating_sub(current.free_memory_if_known().unwrap_or(before));
    Ok(taken.clamp(*plausible.start(), *plausible.end()))
}

/// The three parts of a library's version, from its function for properties.
macro_rules! version {
    ($library:expr, $function:ident) => {{
        use sys::libraryPropertyType::{MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL};
        let part = |property| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            unsafe { $crate::foreign::invoke!($library, sys::$function(property, &mut value)) };
            value
        };
        [MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL].map(part).to_vec()
    }};
}
use version;

/// What a library's functions return.
trait Status: Debug + Copy + 'static {
    const NO_MEMORY: Self;
    /// Those that more memory would not cure.
    const REJECTIONS: &[Self];
    /// The others that a message names. The rest go by their numbers.
    const FAILURES: &[Self];

    fn number(self) -> i32;
}

/// Makes a call of a library, as a site for injected faults, and checks its status.
fn attempt<S: Status>(
    current: &Current,
    name: &'static str,
    call: impl FnOnce() -> Code<S>,
) -> Result<()> {
    HEALTH.site(name)?;
    check(current, name, call())
}

fn check<S: Status>(current: &Current, call: &'static str, status: Code<S>) -> Result<()> {
    if status.is_success() {
        return Ok(());
    }
    // A library makes its handles and loads its kernels at first use, and fails in many ways when
    // there is no room for them. A true fault shows when the stream is checked.
    current.synchronize()?;
    let among = |list: &[S]| list.iter().copied().find(|known| known.number() == status.0);
    let full = among(S::REJECTIONS).is_none() && current.free_memory()? < ROOM_FOR_KERNELS;
    if status.0 == S::NO_MEMORY.number() || full {
        return Err(Error::Refused);
    }
    let known = among(S::REJECTIONS).or(among(S::FAILURES));
    let detail = known.map_or(format!("status {}", status.0), |known| format!("{known:?}"));
    Err(Error::Device { call, detail, fatal: false })
}
