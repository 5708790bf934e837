//! Factorisations through cuSOLVER's 64-bit interface.

use std::ffi::c_int;
use std::ptr::null_mut;

use cudarc::cusolver::sys::cublasFillMode_t::CUBLAS_FILL_MODE_LOWER as LOWER;
use cudarc::cusolver::sys::cudaDataType_t::{CUDA_R_32F, CUDA_R_64F};
use cudarc::cusolver::sys::cusolverEigMode_t::{
    CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR,
};
use cudarc::cusolver::sys::{self, cusolverDnHandle_t, cusolverStatus_t};
use gpuvec_core::linalg::{Job, Matrix, Report};
use gpuvec_core::memory::host::{collected, zeroed};
use gpuvec_core::{Buffer, DType, Error, Result};
use once_cell::sync::OnceCell;

use super::blas::CUBLAS;
use super::{attempt, check, set_up, version, Status, ALIGNMENT, MOST_FOR_HANDLE};
use crate::context::Current;
use crate::errata::check_lu_order;
use crate::foreign::bound;
use crate::loader::{Component, Search};

#[rustfmt::skip]
pub(crate) static CUSOLVER: Component = Component {
    name: "cuSOLVER",
    purpose: "which factorises matrices",
    stem: "cusolver",
    lag: 1,
    companions: &["nvJitLink", "cusparse"],
    partner: Some(&CUBLAS),
    conda_package: "libcusolver",
    pip_packages: &[("nvidia-cusolver", 1), ("nvidia-cusparse", 1), ("nvidia-nvjitlink", 0)],
    symbols: &[
        "cusolverDnCreate", "cusolverDnDestroy", "cusolverDnSetStream", "cusolverGetProperty",
        "cusolverDnXgeqrf", "cusolverDnXgeqrf_bufferSize", "cusolverDnXgesvd",
        "cusolverDnXgesvd_bufferSize", "cusolverDnXgetrf", "cusolverDnXgetrf_bufferSize",
        "cusolverDnXpotrf", "cusolverDnXpotrf_bufferSize", "cusolverDnXsyevd",
        "cusolverDnXsyevd_bufferSize", "cusolverDnXgesvdp", "cusolverDnXgesvdp_bufferSize",
    ],
    version: |library| version!(library, cusolverGetProperty),
    oldest: &[11, 4, 2],
    preference: None,
    opened: OnceCell::new(),
};

impl Status for cusolverStatus_t {
    const NO_MEMORY: Self = Self::CUSOLVER_STATUS_ALLOC_FAILED;
    const REJECTIONS: &[Self] = &[
        Self::CUSOLVER_STATUS_INVALID_VALUE,
        Self::CUSOLVER_STATUS_NOT_SUPPORTED,
        Self::CUSOLVER_STATUS_ARCH_MISMATCH,
    ];
    const FAILURES: &[Self] = &[
        Self::CUSOLVER_STATUS_NOT_INITIALIZED,
        Self::CUSOLVER_STATUS_EXECUTION_FAILED,
        Self::CUSOLVER_STATUS_INTERNAL_ERROR,
    ];

    fn number(self) -> i32 {
        self as i32
    }
}

pub(crate) struct Solver {
    search: Search,
    handle: Option<cusolverDnHandle_t>,
    /// What the handle holds on the device.
    pub(super) bytes: u64,
    /// Kept here, since a call can return while its work is still queued.
    host_workspace: Vec<u64>,
}

/// The bytes of a workspace before cuSOLVER's own part: `info`, and then any pivots.
fn header_bytes(matrix: Matrix, job: Job) -> usize {
    let pivots = if let Job::Lu = job { matrix.rows } else { 0 };
    ALIGNMENT + (pivots * size_of::<i64>()).next_multiple_of(ALIGNMENT)
}

impl Solver {
    pub fn new(search: &Search) -> Self {
        Self { search: search.clone(), handle: None, bytes: 0, host_workspace: Vec::new() }
    }

    fn handle(&mut self, current: &Current) -> Result<cusolverDnHandle_t> {
        self.search.load(&CUBLAS)?;
        self.search.load(&CUSOLVER)?;
        let mut handle = self.handle.unwrap_or(null_mut());
        // SAFETY: the context is current, the pointer is to a local, and the handle is live.
        unsafe {
            if handle.is_null() {
                self.bytes = set_up(current, 0..=MOST_FOR_HANDLE, || {
                    attempt(current, "cusolverDnCreate", || {
                        bound!(CUSOLVER, cusolverDnCreate(&mut handle))
                    })
                })?;
                self.handle = Some(handle);
            }
            check(
                current,
                "cusolverDnSetStream",
                bound!(CUSOLVER, cusolverDnSetStream(handle, current.stream.cast())),
            )?;
        }
        Ok(handle)
    }

    /// The device must have finished its work.
    pub fn release(&mut self, current: &Current) -> Result<()> {
        (self.host_workspace, self.bytes) = (Vec::new(), 0);
        let Some(handle) = self.handle.take() else { return Ok(()) };
        // SAFETY: the handle is live, and has just been forgotten.
        let status = unsafe { bound!(CUSOLVER, cusolverDnDestroy(handle)) };
        check(current, "cusolverDnDestroy", status)
    }

    pub fn workspace(&mut self, current: &Current, matrix: Matrix, job: Job) -> Result<usize> {
        Ok(header_bytes(matrix, job) + self.call(current, matrix, job, None)?)
    }

    pub fn run(
        &mut self,
        current: &Current,
        matrix: Matrix,
        job: Job,
        workspace: &Buffer,
    ) -> Result<()> {
        self.call(current, matrix, job, Some(workspace)).map(drop)
    }

    pub fn report(
        current: &Current,
        matrix: Matrix,
        job: Job,
        workspace: &Buffer,
    ) -> Result<Report> {
        assert!(header_bytes(matrix, job) <= workspace.bytes());
        let mut header = zeroed::<i64>(header_bytes(matrix, job) / size_of::<i64>())?;
        // SAFETY: the workspace holds the header.
        unsafe { current.read(workspace.address(), bytemuck::cast_slice_mut(&mut header)) }?;
        let info = bytemuck::cast_slice::<_, c_int>(&header)[0];
        let info = usize::try_from(info).map_err(|_| {
            let detail = format!("it refused argument {}", -info);
            Error::Device { call: "cuSOLVER", detail, fatal: false }
        })?;
        // A column of NaNs has no greatest element, and its pivot may be any number.
        let pivots = header[ALIGNMENT / size_of::<i64>()..].iter().zip(1..=matrix.rows);
        let pivots = pivots.map(|(pivot, row)| (*pivot as usize).clamp(row, matrix.rows));
        Ok(Report { info, pivots: collected(pivots)? })
    }

    /// Gives the bytes that cuSOLVER wants on the device, and runs the job if there is a workspace.
    fn call(
        &mut self,
        current: &Current,
        matrix: Matrix,
        job: Job,
        workspace: Option<&Buffer>,
    ) -> Result<usize> {
        let h = self.handle(current)?;
        let (m, n, a) = (matrix.rows as i64, matrix.cols as i64, matrix.buffer.address());
        let t = if matrix.dtype == DType::Float { CUDA_R_32F } else { CUDA_R_64F };
        let (info, header) = (workspace.map_or(0, Buffer::address), header_bytes(matrix, job));
        let (mut on_device, mut on_host) = (0, 0);
        // Null stands for the default parameters.
        macro_rules! solve {
            ($query:ident, $run:ident($($operand:expr),* $(; $pivots:expr)?) $(, $last:expr)?) => {{
                let status = bound!(CUSOLVER, $query(h, null_mut(), $($operand,)* t, &mut on_device, &mut on_host));
                check(current, stringify!($query), status)?;
                if let Some(workspace) = workspace {
                    assert!(header + on_device <= workspace.bytes());
                    let (work, host) = (info + header as u64, self.host_room(current, on_host)?);
                    attempt(current, stringify!($run), || bound!(CUSOLVER, $run(
                        h, null_mut(), $($operand,)* $($pivots,)? t, work as _, on_device, host as _,
                        on_host, info as _, $($last,)?
                    )))?;
                }
            }};
        }
        // SAFETY: the buffers of a job have the sizes that it needs, and the workspaces are checked.
        unsafe {
            match job {
                Job::Cholesky => {
                    solve!(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf(LOWER, n, t, a as _, n))
                }
                Job::Lu => {
                    check_lu_order(&self.search.load(&CUSOLVER)?.version, matrix.rows)?;
                    let pivots = info + ALIGNMENT as u64;
                    solve!(cusolverDnXgetrf_bufferSize, cusolverDnXgetrf(n, n, t, a as _, n; pivots as _))
                }
                Job::Qr { tau } => {
                    let tau = tau.address();
                    solve!(
                        cusolverDnXgeqrf_bufferSize,
                        cusolverDnXgeqrf(m, n, t, a as _, m, t, tau as _)
                    )
                }
                Job::Svd { values, wanted, vectors } => {
                    let (s, [u, vt]) = (values.address(), vectors.map(Buffer::address));
                    let letter = b"NSA"[wanted as usize] as i8;
                    solve!(
                        cusolverDnXgesvd_bufferSize,
                        cusolverDnXgesvd(
                            letter, letter, m, n, t, a as _, m, t, s as _, t, u as _, m, t,
                            vt as _, n
                        )
                    )
                }
                Job::Polar { values, vectors } => {
                    let (s, [u, v]) = (values.address(), vectors.map(Buffer::address));
                    let (mode, thin, mut perturbation) = (CUSOLVER_EIG_MODE_VECTOR, 1, 0.0);
                    solve!(
                        cusolverDnXgesvdp_bufferSize,
                        cusolverDnXgesvdp(
                            mode, thin, m, n, t, a as _, m, t, s as _, t, u as _, m, t, v as _, n
                        ),
                        &raw mut perturbation
                    )
                }
                Job::Eigen { values, vectors } => {
                    let mode =
                        if vectors { CUSOLVER_EIG_MODE_VECTOR } else { CUSOLVER_EIG_MODE_NOVECTOR };
                    let w = values.address();
                    solve!(
                        cusolverDnXsyevd_bufferSize,
                        cusolverDnXsyevd(mode, LOWER, n, t, a as _, n, t, w as _)
                    )
                }
                Job::Substitute { .. } | Job::SolveEach { .. } => unreachable!("cuBLAS does these"),
            }
        }
        Ok(on_device)
    }

    fn host_room(&mut self, current: &Current, bytes: usize) -> Result<*mut u64> {
        let words = bytes.div_ceil(size_of::<u64>());
        if words > self.host_workspace.len() {
            current.synchronize()?;
            self.host_workspace = zeroed(words)?;
        }
        Ok(self.host_workspace.as_mut_ptr())
    }
}
