//! Products, triangular systems and batches of small systems through cuBLAS.

use std::ffi::c_int;
use std::ptr::null_mut;

use cudarc::cublas::sys::cublasDiagType_t::{CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT};
use cudarc::cublas::sys::cublasFillMode_t::{CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
use cudarc::cublas::sys::cublasMath_t::{CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH};
use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::sys::cublasSideMode_t::CUBLAS_SIDE_LEFT;
use cudarc::cublas::sys::{self, cublasHandle_t, cublasOperation_t, cublasStatus_t};
use gpuvec_core::linalg::{Matrix, Product, Triangle};
use gpuvec_core::memory::host::collected;
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::{Buffer, DType, Result};
use once_cell::sync::OnceCell;

use super::parts::{budget, fits, parts, sides_at_once, Part};
use super::{attempt, check, set_up, version, Status, ALIGNMENT, MOST_FOR_HANDLE};
use crate::card::Watchdog;
use crate::context::Current;
use crate::driver::call;
use crate::errata::cublas_overreads_shared_operands;
use crate::foreign::bound;
use crate::loader::{Component, Search};

#[rustfmt::skip]
pub(crate) static CUBLAS: Component = Component {
    name: "cuBLAS",
    purpose: "which multiplies matrices",
    stem: "cublas",
    lag: 0,
    companions: &["cublasLt"],
    partner: None,
    conda_package: "libcublas",
    pip_packages: &[("nvidia-cublas", 0)],
    symbols: &[
        "cublasCreate_v2", "cublasDestroy_v2", "cublasGetProperty", "cublasSetMathMode",
        "cublasSetStream_v2", "cublasSetWorkspace_v2",
        "cublasDgemmStridedBatched_64", "cublasDgemm_v2_64",
        "cublasDgetrfBatched", "cublasDgetrsBatched", "cublasDsyrk_v2_64", "cublasDtrsm_v2_64",
        "cublasSgemmStridedBatched_64", "cublasSgemm_v2_64",
        "cublasSgetrfBatched", "cublasSgetrsBatched", "cublasSsyrk_v2_64", "cublasStrsm_v2_64",
    ],
    version: |library| version!(library, cublasGetProperty),
    oldest: &[12],
    preference: None,
    opened: OnceCell::new(),
};

/// syrk does not share a long sum among blocks, so below this order gemm is faster, by up to 70 times.
const SYRK_ORDER: usize = 1000;
/// On an H200 at order 4,096, trsm takes 0.30 ms for one column and 1.08 ms for two or four. So from
/// this order on, a few columns are solved one at a time.
const SINGLE_SIDES_ORDER: usize = 2048;
const MAX_SINGLE_SIDES: usize = 3;
/// A handle has a workspace of its own. NVIDIA advises at least this much for one.
const LEAST_WORKSPACE: u64 = 4 << 20;

impl Status for cublasStatus_t {
    const NO_MEMORY: Self = Self::CUBLAS_STATUS_ALLOC_FAILED;
    const REJECTIONS: &[Self] = &[
        Self::CUBLAS_STATUS_INVALID_VALUE,
        Self::CUBLAS_STATUS_NOT_SUPPORTED,
        Self::CUBLAS_STATUS_ARCH_MISMATCH,
    ];
    const FAILURES: &[Self] = &[
        Self::CUBLAS_STATUS_NOT_INITIALIZED,
        Self::CUBLAS_STATUS_EXECUTION_FAILED,
        Self::CUBLAS_STATUS_INTERNAL_ERROR,
    ];

    fn number(self) -> i32 {
        self as i32
    }
}

/// Calls the first function for floats and the second for doubles.
macro_rules! typed {
    ($current:expr, $dtype:expr, $single:ident | $double:ident($($argument:expr),*)) => {
        match $dtype {
            DType::Float => attempt($current, stringify!($single), || bound!(CUBLAS, $single($($argument),*))),
            DType::Double => attempt($current, stringify!($double), || bound!(CUBLAS, $double($($argument),*))),
            DType::Integer | DType::Logical => unreachable!("the engine casts these first"),
        }
    };
}

fn operation(transpose: bool) -> cublasOperation_t {
    if transpose {
        CUBLAS_OP_T
    } else {
        CUBLAS_OP_N
    }
}

pub(crate) struct Blas {
    search: Search,
    architecture: i32,
    watchdog: Option<Watchdog>,
    handle: Option<cublasHandle_t>,
    /// See [`Blas::prepare_capture`].
    workspace: Option<u64>,
    /// What the handle and its workspace hold on the device.
    pub(super) bytes: u64,
}

impl Blas {
    pub fn new(search: &Search, architecture: i32, watchdog: Option<Watchdog>) -> Self {
        Self {
            search: search.clone(),
            architecture,
            watchdog,
            handle: None,
            workspace: None,
            bytes: 0,
        }
    }

    pub fn takes_zero_steps(&self) -> Result<bool> {
        let version = &self.search.load(&CUBLAS)?.version;
        Ok(!cublas_overreads_shared_operands(version, self.architecture))
    }

    /// Sets every mode each time, so that none outlasts its call.
    fn handle(&mut self, current: &Current, tf32: bool) -> Result<cublasHandle_t> {
        self.search.load(&CUBLAS)?;
        let math = if tf32 { CUBLAS_TF32_TENSOR_OP_MATH } else { CUBLAS_DEFAULT_MATH };
        // SAFETY: the context is current, the pointer is to a local, and the handle is live.
        unsafe {
            let mut handle = self.handle.unwrap_or(null_mut());
            if handle.is_null() {
                self.bytes = set_up(current, LEAST_WORKSPACE..=MOST_FOR_HANDLE, || {
                    attempt(current, "cublasCreate", || {
                        bound!(CUBLAS, cublasCreate_v2(&mut handle))
                    })
                })?;
                self.handle = Some(handle);
            }
            let stream = current.stream.cast();
            check(current, "cublasSetStream", bound!(CUBLAS, cublasSetStream_v2(handle, stream)))?;
            check(current, "cublasSetMathMode", bound!(CUBLAS, cublasSetMathMode(handle, math)))?;
            if let Some(address) = self.workspace {
                let (address, bytes) = (address as _, self.workspace_bytes());
                let status = bound!(CUBLAS, cublasSetWorkspace_v2(handle, address, bytes));
                check(current, "cublasSetWorkspace", status)?;
            }
            Ok(handle)
        }
    }

    /// That of cuBLAS's own workspace, so that it chooses the same algorithms.
    fn workspace_bytes(&self) -> usize {
        LEAST_WORKSPACE as usize * if self.architecture >= 90 { 8 } else { 1 }
    }

    /// Gives a handle a workspace of ours. Without one, each product in a graph would allocate its own.
    pub fn prepare_capture(&mut self, _: &Current) -> Result<()> {
        if self.handle.is_some() && self.workspace.is_none() {
            let mut address = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(cuMemAlloc_v2(&mut address, self.workspace_bytes())) }?;
            self.workspace = Some(address);
            self.bytes += self.workspace_bytes() as u64;
        }
        Ok(())
    }

    pub fn release(&mut self, current: &Current) -> Result<()> {
        self.bytes = 0;
        if let Some(address) = self.workspace.take() {
            crate::graph::outdate_all();
            // SAFETY: the device is idle, and the address has just been forgotten.
            unsafe { call!(cleanup cuMemFree_v2(address)) }?;
        }
        let Some(handle) = self.handle.take() else { return Ok(()) };
        // SAFETY: the handle is live, and has just been forgotten.
        let status = unsafe { bound!(CUBLAS, cublasDestroy_v2(handle)) };
        check(current, "cublasDestroy", status)
    }

    /// Ends one part of a long call before the next is queued. Windows would time them as one.
    fn end_part(&self, current: &Current) -> Result<()> {
        match self.watchdog {
            Some(_) => current.synchronize().and_then(|()| check_interrupt()),
            None => Ok(()),
        }
    }

    /// Of a symmetric product, it may fill only the upper triangle.
    ///
    /// # Safety
    /// The buffers have the sizes that `product` gives them.
    pub unsafe fn multiply(
        &mut self,
        current: &Current,
        product: &Product,
        buffers: [&Buffer; 3],
    ) -> Result<()> {
        let (h, dtype) = (self.handle(current, product.tf32)?, product.dtype);
        let [op_a, op_b] = [product.transpose_left, product.transpose_right].map(operation);
        let [k, ldc] = [product.depth, product.rows].map(|extent| extent as i64);
        let [lda, ldb] = product.leading_dimensions().map(|extent| extent as i64);
        let budget = budget(self.watchdog, dtype);
        let is_syrk = product.symmetric && product.rows >= SYRK_ORDER && fits(product, budget);
        for (at, Part { starts, steps, rows, cols, count }) in parts(product, budget).enumerate() {
            if at > 0 {
                self.end_part(current)?;
            }
            let [a, b, c] =
                [0, 1, 2].map(|at| buffers[at].address() + (starts[at] * dtype.size()) as u64);
            let [m, n, count] = [rows, cols, count].map(|extent| extent as i64);
            let [step_a, step_b, step_c] = steps.map(|step| step as i64);
            // SAFETY: by the caller's promise. cuBLAS reads the two scalars before it returns.
            unsafe {
                match product.count {
                    1 if is_syrk => typed!(
                        current,
                        dtype,
                        cublasSsyrk_v2_64
                            | cublasDsyrk_v2_64(
                                h,
                                CUBLAS_FILL_MODE_UPPER,
                                op_a,
                                n,
                                k,
                                &1.0,
                                a as _,
                                lda,
                                &0.0,
                                c as _,
                                ldc
                            )
                    ),
                    1 => typed!(
                        current,
                        dtype,
                        cublasSgemm_v2_64
                            | cublasDgemm_v2_64(
                                h, op_a, op_b, m, n, k, &1.0, a as _, lda, b as _, ldb, &0.0,
                                c as _, ldc
                            )
                    ),
                    _ => typed!(
                        current,
                        dtype,
                        cublasSgemmStridedBatched_64
                            | cublasDgemmStridedBatched_64(
                                h, op_a, op_b, m, n, k, &1.0, a as _, lda, step_a, b as _, ldb,
                                step_b, &0.0, c as _, ldc, step_c, count
                            )
                    ),
                }
            }?;
        }
        Ok(())
    }

    pub fn substitute(
        &mut self,
        current: &Current,
        sides: Matrix,
        factor: Matrix,
        triangle: Triangle,
    ) -> Result<()> {
        assert!(factor.dtype == sides.dtype && factor.rows.min(factor.cols) >= sides.rows);
        let (h, op) = (self.handle(current, false)?, operation(triangle.transpose));
        let part = if triangle.upper { CUBLAS_FILL_MODE_UPPER } else { CUBLAS_FILL_MODE_LOWER };
        let diagonal = if triangle.unit { CUBLAS_DIAG_UNIT } else { CUBLAS_DIAG_NON_UNIT };
        let [m, lda] = [sides.rows, factor.rows].map(|extent| extent as i64);
        let at_once = match sides.rows >= SINGLE_SIDES_ORDER && sides.cols <= MAX_SINGLE_SIDES {
            true => 1,
            false => sides_at_once(sides.rows, budget(self.watchdog, sides.dtype)),
        };
        for first in (0..sides.cols).step_by(at_once) {
            if first > 0 {
                self.end_part(current)?;
            }
            let n = at_once.min(sides.cols - first) as i64;
            let a = factor.buffer.address();
            let b = sides.buffer.address() + (first * sides.rows * sides.dtype.size()) as u64;
            // SAFETY: both matrices have the extents passed. cuBLAS reads the scalar before it returns.
            unsafe {
                typed!(
                    current,
                    sides.dtype,
                    cublasStrsm_v2_64
                        | cublasDtrsm_v2_64(
                            h,
                            CUBLAS_SIDE_LEFT,
                            part,
                            op,
                            diagonal,
                            m,
                            n,
                            &1.0,
                            a as _,
                            lda,
                            b as _,
                            m
                        )
                )
            }?;
        }
        Ok(())
    }

    /// Where the reports and the pivots of a batch start in its workspace, after two addresses for
    /// each system; and where they end.
    pub fn batch_offsets(order: usize, count: usize) -> [usize; 3] {
        let reports = (2 * count * size_of::<u64>()).next_multiple_of(ALIGNMENT);
        let pivots = reports + (count * size_of::<c_int>()).next_multiple_of(ALIGNMENT);
        [reports, pivots, pivots + count * order * size_of::<c_int>()]
    }

    pub fn solve_each(
        &mut self,
        current: &Current,
        systems: Matrix,
        count: usize,
        workspace: &Buffer,
    ) -> Result<()> {
        let Matrix { buffer, dtype, rows, cols } = systems;
        let offsets = Self::batch_offsets(rows, count);
        assert!(offsets[2] <= workspace.bytes());
        let [reports, pivots, _] = offsets.map(|offset| workspace.address() + offset as u64);
        let starts = |offset: usize| {
            let start =
                move |index| buffer.address() + (offset + index * (buffer.bytes() / count)) as u64;
            (0..count).map(start)
        };
        let addresses = collected(starts(0).chain(starts(rows * rows * dtype.size())))?;
        let (a, b) = (workspace.address(), workspace.address() + (count * size_of::<u64>()) as u64);
        let [n, sides, count] = [rows, cols / count - rows, count].map(|extent| extent as c_int);
        let h = self.handle(current, false)?;
        // SAFETY: the workspace has room for its parts, and each address starts a block of `systems`.
        unsafe {
            current.write(a, bytemuck::cast_slice(&addresses))?;
            typed!(
                current,
                dtype,
                cublasSgetrfBatched
                    | cublasDgetrfBatched(h, n, a as _, n, pivots as _, reports as _, count)
            )?;
            typed!(
                current,
                dtype,
                cublasSgetrsBatched
                    | cublasDgetrsBatched(
                        h,
                        CUBLAS_OP_N,
                        n,
                        sides,
                        a as _,
                        n,
                        pivots as _,
                        b as _,
                        n,
                        &mut 0,
                        count
                    )
            )
        }
    }
}
