//! The CUDA backend. It builds without CUDA, and opens the driver, NVRTC and cuBLAS when each is
//! first needed.

mod backend;
mod blas;
pub mod compile;
mod context;
mod disk_cache;
pub mod driver;
mod kernels;
mod launch;
pub mod loader;
mod pool;
pub mod render;

pub use backend::{Cuda, Settings};
