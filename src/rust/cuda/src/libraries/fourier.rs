//! Fourier transforms through cuFFT. A plan keeps only its tables, and borrows its workspace.

use std::ptr::null_mut;

use cudarc::cufft::sys::{self, cufftHandle, cufftResult, cufftType};
use gpuvec_core::linalg::{PlanCache, Transform};
use gpuvec_core::{Buffer, Error, Result};

use super::{attempt, check, Opener, Status};
use crate::context::Current;
use crate::loader::{Component, Search};

#[rustfmt::skip]
const CUFFT: Component = Component {
    title: "cuFFT, which computes Fourier transforms,",
    stem: "cufft",
    lag: 1,
    companions: &["nvJitLink"],
    conda_package: "libcufft",
    pip_packages: &[("nvidia-cufft", 1), ("nvidia-nvjitlink", 0)],
    symbols: &[
        "cufftCreate", "cufftDestroy", "cufftExecZ2Z", "cufftGetProperty", "cufftMakePlanMany64",
        "cufftSetAutoAllocation", "cufftSetStream", "cufftSetWorkArea",
    ],
    bound: sys::culib,
    major: || {
        let mut major = 0;
        // SAFETY: called only once cuFFT is loaded; the pointer is to a local.
        unsafe { sys::cufftGetProperty(sys::libraryPropertyType::MAJOR_VERSION, &mut major) };
        major
    },
};

impl Status for cufftResult {
    const SUCCESS: Self = Self::CUFFT_SUCCESS;
    const NO_MEMORY: Self = Self::CUFFT_ALLOC_FAILED;
    const REJECTIONS: [Self; 2] = [Self::CUFFT_INVALID_VALUE, Self::CUFFT_NOT_SUPPORTED];
}

#[derive(Clone, Copy)]
struct Plan {
    handle: cufftHandle,
    workspace: usize,
}

impl Plan {
    fn new(current: &Current, transform: &Transform) -> Result<Self> {
        // cuFFT's last extent varies fastest.
        let mut extents: Vec<i64> = transform.extents.iter().rev().map(|x| *x as i64).collect();
        let (rank, size, count) =
            (extents.len() as i32, extents.iter().product(), transform.count as i64);
        let (mut handle, mut workspace) = (0, 0);
        // SAFETY: the context is current, every pointer is to a local, and null means packed data.
        unsafe {
            attempt(current, "cufftCreate", || sys::cufftCreate(&mut handle))?;
            let made = attempt(current, "cufftSetAutoAllocation", || {
                sys::cufftSetAutoAllocation(handle, 0)
            })
            .and_then(|()| {
                attempt(current, "cufftMakePlanMany64", || {
                    let (n, packed, kind) =
                        (extents.as_mut_ptr(), null_mut(), cufftType::CUFFT_Z2Z);
                    let bytes = &mut workspace;
                    sys::cufftMakePlanMany64(
                        handle, rank, n, packed, 1, size, packed, 1, size, kind, count, bytes,
                    )
                })
            });
            made.inspect_err(|_| _ = sys::cufftDestroy(handle))?;
        }
        Ok(Self { handle, workspace })
    }

    /// Its tables go with it, so the device must have finished its transforms.
    fn destroy(self, current: &Current) -> Result<()> {
        // SAFETY: the plan is live, and has left the cache.
        check(current, "cufftDestroy", unsafe { sys::cufftDestroy(self.handle) })
    }
}

pub(crate) struct Fourier {
    opener: Opener,
    plans: PlanCache<Plan>,
}

impl Fourier {
    pub fn new(search: &Search) -> Self {
        Self { opener: Opener::new(search, &[CUFFT]), plans: PlanCache::default() }
    }

    pub fn plans(&self) -> usize {
        self.plans.count()
    }

    /// The device must have finished its work.
    pub fn release(&mut self, current: &Current) -> Result<()> {
        self.plans.drain().try_for_each(|plan| plan.destroy(current))
    }

    fn plan(&mut self, current: &Current, transform: &Transform) -> Result<Plan> {
        self.opener.open()?;
        if !self.plans.has(transform) {
            current.synchronize()?;
        }
        let make = || Plan::new(current, transform);
        self.plans.get_or_make(transform, |plan| plan.destroy(current), make).copied()
    }

    pub fn workspace(&mut self, current: &Current, transform: &Transform) -> Result<usize> {
        Ok(self.plan(current, transform)?.workspace)
    }

    pub fn transform(
        &mut self,
        current: &Current,
        transform: &Transform,
        inverse: bool,
        [from, out, workspace]: [&Buffer; 3],
    ) -> Result<()> {
        let len = transform.extents.iter().product::<usize>() * transform.count;
        assert_eq!([from.bytes(), out.bytes()], [len * size_of::<[f64; 2]>(); 2]);
        let Plan { handle, workspace: needed } = self.plan(current, transform)?;
        if needed > workspace.bytes() {
            // The plan was released to make room, and cuFFT has now chosen another.
            return Err(Error::Refused);
        }
        let (from, out, sign) = (from.address(), out.address(), if inverse { 1 } else { -1 });
        // SAFETY: the sizes are checked above. A complex transform leaves its input as it is.
        unsafe {
            check(current, "cufftSetStream", sys::cufftSetStream(handle, current.stream.cast()))?;
            if needed > 0 {
                check(
                    current,
                    "cufftSetWorkArea",
                    sys::cufftSetWorkArea(handle, workspace.address() as _),
                )?;
            }
            attempt(current, "cufftExecZ2Z", || {
                sys::cufftExecZ2Z(handle, from as _, out as _, sign)
            })
        }
    }
}
