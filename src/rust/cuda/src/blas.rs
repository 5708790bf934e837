//! Matrix products through cuBLAS.

use std::ptr::null_mut;

use cudarc::cublas::sys::{self, cublasHandle_t, cublasOperation_t, cublasStatus_t};
use gpuvec_core::matrix::Product;
use gpuvec_core::{Buffer, DType, Error, Result};

use crate::context::Current;
use crate::driver::HEALTH;
use crate::loader::{Component, Search};

#[rustfmt::skip]
const CUBLAS: Component = Component {
    title: "cuBLAS, which multiplies matrices,",
    stem: "cublas",
    companion: "cublasLt",
    conda_package: "libcublas",
    pip_package: "nvidia-cublas",
    symbols: &[
        "cublasCreate_v2", "cublasDestroy_v2", "cublasDgemm_v2_64", "cublasGetProperty",
        "cublasSetStream_v2", "cublasSgemm_v2_64",
    ],
    bound: sys::culib,
    major: || {
        let mut major = 0;
        // SAFETY: called only once cuBLAS is loaded; the pointer is to a local.
        unsafe { sys::cublasGetProperty(sys::libraryPropertyType::MAJOR_VERSION, &mut major) };
        major
    },
};

/// With less free memory than this, a failed product is put down to a full device.
const ROOM_FOR_KERNELS: u64 = 512 << 20;

/// The handle is made at the first product. Its default math mode does not use TF32.
pub(crate) struct Blas {
    search: Search,
    loaded: bool,
    handle: Option<cublasHandle_t>,
}

impl Blas {
    pub fn new(search: Search) -> Self {
        Self { search, loaded: false, handle: None }
    }

    fn handle(&mut self, current: &Current) -> Result<cublasHandle_t> {
        if let Some(handle) = self.handle {
            return Ok(handle);
        }
        if !self.loaded {
            self.search.load(&CUBLAS)?;
            self.loaded = true;
        }
        HEALTH.site("cublasCreate")?;
        let mut handle = null_mut();
        // SAFETY: the context is current, and the pointer is to a local.
        unsafe {
            match sys::cublasCreate_v2(&mut handle) {
                // With a working context, this is how cuBLAS reports a full device.
                cublasStatus_t::CUBLAS_STATUS_NOT_INITIALIZED => return Err(Error::Refused),
                status => check("cublasCreate", status)?,
            }
            if let Err(error) =
                check("cublasSetStream", sys::cublasSetStream_v2(handle, current.stream.cast()))
            {
                sys::cublasDestroy_v2(handle);
                return Err(error);
            }
        }
        Ok(*self.handle.insert(handle))
    }

    /// Gives the handle's workspace back to the driver.
    pub fn release(&mut self, _: &Current) -> Result<()> {
        // SAFETY: the handle is live, and is forgotten here.
        let destroy = |handle| check("cublasDestroy", unsafe { sys::cublasDestroy_v2(handle) });
        self.handle.take().map_or(Ok(()), destroy)
    }

    /// # Safety
    /// The buffers have the sizes that `product` gives them.
    pub unsafe fn gemm(
        &mut self,
        current: &Current,
        product: &Product,
        [left, right, out]: [&Buffer; 3],
    ) -> Result<()> {
        let handle = self.handle(current)?;
        HEALTH.site("cublasGemm")?;
        let [op_a, op_b] = [product.transpose_left, product.transpose_right].map(|transpose| {
            if transpose {
                cublasOperation_t::CUBLAS_OP_T
            } else {
                cublasOperation_t::CUBLAS_OP_N
            }
        });
        let [m, n, k] = [product.rows, product.cols, product.depth].map(|extent| extent as i64);
        let [lda, ldb] = product.leading_dimensions().map(|extent| extent as i64);
        let (a, b, c) = (left.address(), right.address(), out.address());
        // SAFETY: by the caller's promise. cuBLAS reads the two scalars before it returns.
        let status = unsafe {
            match product.dtype {
                DType::Float => sys::cublasSgemm_v2_64(
                    handle, op_a, op_b, m, n, k, &1.0, a as _, lda, b as _, ldb, &0.0, c as _, m,
                ),
                DType::Integer | DType::Logical => unreachable!("the engine casts these first"),
                DType::Double => sys::cublasDgemm_v2_64(
                    handle, op_a, op_b, m, n, k, &1.0, a as _, lda, b as _, ldb, &0.0, c as _, m,
                ),
            }
        };
        match status {
            // cuBLAS loads its kernels at first use, and fails like this when there is no room
            // for them. A true fault shows when the stream is checked.
            cublasStatus_t::CUBLAS_STATUS_EXECUTION_FAILED
            | cublasStatus_t::CUBLAS_STATUS_INTERNAL_ERROR
            | cublasStatus_t::CUBLAS_STATUS_NOT_INITIALIZED => {
                current.synchronize()?;
                if current.free_memory()? < ROOM_FOR_KERNELS {
                    return Err(Error::Refused);
                }
                check("cublasGemm", status)
            }
            _ => check("cublasGemm", status),
        }
    }
}

fn check(call: &'static str, status: cublasStatus_t) -> Result<()> {
    match status {
        cublasStatus_t::CUBLAS_STATUS_SUCCESS => Ok(()),
        cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED => Err(Error::Refused),
        _ => Err(Error::Device { call, detail: format!("{status:?}"), fatal: false }),
    }
}
