//! Fourier transforms through cuFFT. A plan keeps only its tables, and borrows its workspace.

use std::ptr::null_mut;

use cudarc::cufft::sys::{self, cufftHandle, cufftResult, cufftType};
use gpuvec_core::linalg::{PlanCache, Transform};
use gpuvec_core::{Buffer, Error, Result};
use once_cell::sync::OnceCell;

use super::{attempt, check, set_up, version, Status};
use crate::compile::NVRTC;
use crate::context::Current;
use crate::foreign::bound;
use crate::loader::{Component, Search};

#[rustfmt::skip]
pub(crate) static CUFFT: Component = Component {
    name: "cuFFT",
    purpose: "which computes Fourier transforms",
    stem: "cufft",
    lag: 1,
    companions: &["nvJitLink"],
    partner: None,
    conda_package: "libcufft",
    pip_packages: &[("nvidia-cufft", 1), ("nvidia-nvjitlink", 0)],
    symbols: &[
        "cufftCreate", "cufftDestroy", "cufftExecZ2Z", "cufftGetProperty", "cufftMakePlanMany64",
        "cufftSetAutoAllocation", "cufftSetStream", "cufftSetWorkArea",
    ],
    version: |library| version!(library, cufftGetProperty),
    oldest: &[11],
    preference: None,
    opened: OnceCell::new(),
};

impl Status for cufftResult {
    const NO_MEMORY: Self = Self::CUFFT_ALLOC_FAILED;
    const REJECTIONS: &[Self] = &[
        Self::CUFFT_INVALID_VALUE,
        Self::CUFFT_NOT_SUPPORTED,
        Self::CUFFT_INVALID_SIZE,
        Self::CUFFT_NOT_IMPLEMENTED,
        Self::CUFFT_MISSING_DEPENDENCY,
    ];
    const FAILURES: &[Self] = &[
        Self::CUFFT_INTERNAL_ERROR,
        Self::CUFFT_EXEC_FAILED,
        Self::CUFFT_SETUP_FAILED,
        Self::CUFFT_NVRTC_FAILURE,
        Self::CUFFT_NVJITLINK_FAILURE,
    ];

    fn number(self) -> i32 {
        self as i32
    }
}

#[derive(Clone, Copy)]
struct Plan {
    handle: cufftHandle,
    workspace: usize,
    /// What its tables hold on the device.
    bytes: u64,
}

impl Plan {
    fn new(current: &Current, transform: &Transform) -> Result<Self> {
        // cuFFT's last extent varies fastest.
        let mut extents: Vec<i64> = transform.extents.iter().rev().map(|x| *x as i64).collect();
        let (rank, size, count) =
            (extents.len() as i32, extents.iter().product(), transform.count as i64);
        let (mut handle, mut workspace) = (0, 0);
        // A prime extent has a few tables of complex numbers, of up to four times its length.
        let most = (8 << 20) + 256 * transform.extents.iter().sum::<usize>() as u64;
        // SAFETY: the context is current, every pointer is to a local, and null means packed data.
        unsafe {
            attempt(current, "cufftCreate", || bound!(CUFFT, cufftCreate(&mut handle)))?;
            let made = attempt(current, "cufftSetAutoAllocation", || {
                bound!(CUFFT, cufftSetAutoAllocation(handle, 0))
            })
            .and_then(|()| {
                set_up(current, 0..=most, || {
                    attempt(current, "cufftMakePlanMany64", || {
                        let (n, packed, kind) =
                            (extents.as_mut_ptr(), null_mut(), cufftType::CUFFT_Z2Z);
                        let bytes = &mut workspace;
                        bound!(
                            CUFFT,
                            cufftMakePlanMany64(
                                handle, rank, n, packed, 1, size, packed, 1, size, kind, count,
                                bytes,
                            )
                        )
                    })
                })
            });
            let bytes = made.inspect_err(|_| _ = bound!(CUFFT, cufftDestroy(handle)))?;
            Ok(Self { handle, workspace, bytes })
        }
    }

    /// Its tables go with it, so the device must have finished its transforms.
    fn destroy(self, current: &Current) -> Result<()> {
        crate::graph::outdate_all();
        // SAFETY: the plan is live, and has left the cache.
        check(current, "cufftDestroy", unsafe { bound!(CUFFT, cufftDestroy(self.handle)) })
    }
}

pub(crate) struct Fourier {
    search: Search,
    plans: PlanCache<Plan>,
    /// What they hold on the device.
    pub(super) bytes: u64,
}

impl Fourier {
    pub fn new(search: &Search) -> Self {
        Self { search: search.clone(), plans: PlanCache::default(), bytes: 0 }
    }

    pub fn plans(&self) -> usize {
        self.plans.count()
    }

    /// The device must have finished its work.
    pub fn release(&mut self, current: &Current) -> Result<()> {
        self.bytes = 0;
        self.plans.drain().try_for_each(|plan| plan.destroy(current))
    }

    fn plan(&mut self, current: &Current, transform: &Transform) -> Result<Plan> {
        // cuFFT may compile kernels of its own, and finds NVRTC only if it is open.
        self.search.load(&NVRTC).ok();
        self.search.load(&CUFFT)?;
        if !self.plans.has(transform) {
            // This also ends a capture, in which no plan can be made.
            current.synchronize()?;
        }
        let (mut made, mut freed) = (0, 0);
        let discard = |plan: Plan| {
            freed += plan.bytes;
            plan.destroy(current)
        };
        let make = || Plan::new(current, transform).inspect(|plan| made = plan.bytes);
        let plan = self.plans.get_or_make(transform, discard, make).copied();
        self.bytes = self.bytes + made - freed;
        plan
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
        let Plan { handle, workspace: needed, .. } = self.plan(current, transform)?;
        if needed > workspace.bytes() {
            // The plan was released to make room, and cuFFT has now chosen another.
            return Err(Error::Refused);
        }
        let (from, out, sign) = (from.address(), out.address(), if inverse { 1 } else { -1 });
        // SAFETY: the sizes are checked above. A complex transform leaves its input as it is.
        unsafe {
            check(
                current,
                "cufftSetStream",
                bound!(CUFFT, cufftSetStream(handle, current.stream.cast())),
            )?;
            if needed > 0 {
                check(
                    current,
                    "cufftSetWorkArea",
                    bound!(CUFFT, cufftSetWorkArea(handle, workspace.address() as _)),
                )?;
            }
            attempt(current, "cufftExecZ2Z", || {
                bound!(CUFFT, cufftExecZ2Z(handle, from as _, out as _, sign))
            })
        }
    }
}
