//! Machine code on the device, and a bounded set of it.

use std::borrow::Borrow;
use std::ffi::{c_void, CStr};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUmodule};
use gpuvec_core::kernel::Geometry;
use gpuvec_core::{Error, Result};
use lru::LruCache;

use crate::context::Current;
use crate::driver::{call, HEALTH};

const MAX_LOADED: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// A kernel. It stays valid until its [`Modules`] next loads another.
#[derive(Clone, Copy)]
pub(crate) struct Function(pub CUfunction);

/// Loaded kernels by their keys, each with what its owner knows of it.
pub(crate) struct Modules<K, T>(LruCache<K, (CUmodule, Function, T)>);

impl<K: Hash + Eq, T: Clone> Modules<K, T> {
    pub fn new() -> Self {
        Self(LruCache::new(MAX_LOADED))
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<(Function, T)>
    where
        K: Borrow<Q>,
    {
        self.0.get(key).map(|(_, function, known)| (*function, known.clone()))
    }

    /// The address of a `__device__` variable of a loaded kernel.
    pub fn variable(&mut self, _: &Current, key: &K, name: &CStr) -> Result<u64> {
        let (module, mut address) = (self.0.get(key).expect("the kernel is loaded").0, 0);
        // SAFETY: the module is loaded, the pointer is to a local, and the size may be null.
        unsafe { call!(cuModuleGetGlobal_v2(&mut address, null_mut(), module, name.as_ptr())) }?;
        Ok(address)
    }

    /// Loads `cubin`, which came from NVRTC, and keeps it unless `examine` fails.
    pub fn load(
        &mut self,
        current: &Current,
        key: K,
        (cubin, symbol): (&[u8], &CStr),
        examine: impl FnOnce(Function) -> Result<T>,
    ) -> Result<(Function, T)> {
        if self.0.len() == MAX_LOADED.get() {
            current.synchronize()?;
            if let Some((_, (evicted, ..))) = self.0.pop_lru() {
                crate::graph::outdate_all();
                // SAFETY: the module has left the cache, and its launches have finished.
                unsafe { call!(cleanup cuModuleUnload(evicted)) }?;
            }
        }
        let (mut module, mut function) = (null_mut(), Function(null_mut()));
        // SAFETY: the image is whole, and the pointers are to locals.
        let found = unsafe {
            call!(cuModuleLoadData(&mut module, cubin.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut function.0, module, symbol.as_ptr()))
        };
        match found.and_then(|()| examine(function)) {
            Ok(known) => {
                self.0.put(key, (module, function, known.clone()));
                Ok((function, known))
            }
            Err(error) => {
                // SAFETY: nothing of the module has been launched.
                unsafe { call!(cleanup cuModuleUnload(module)) }.and(Err(error))
            }
        }
    }
}

/// Blocks and threads along one axis.
pub(crate) fn flat_grid(blocks: usize, threads: usize) -> Geometry {
    Geometry { grid: [blocks, 1, 1], block: [threads, 1, 1], shared: 0 }
}

impl Function {
    /// Each parameter is given as its 64-bit words.
    ///
    /// # Safety
    /// `parameters` match the kernel's, and all the memory that it will touch is allocated.
    pub unsafe fn launch<'a>(
        self,
        current: &Current,
        geometry: Geometry,
        parameters: impl Iterator<Item = &'a [u64]>,
    ) -> Result<()> {
        HEALTH.site("cuLaunchKernel")?;
        // SAFETY: by the caller's promise.
        unsafe { self.queue(current, geometry, parameters) }
    }

    /// As [`Function::launch`], but it is no site for injected faults.
    ///
    /// # Safety
    /// The same.
    pub unsafe fn queue<'a>(
        self,
        current: &Current,
        Geometry { grid, block, shared }: Geometry,
        parameters: impl Iterator<Item = &'a [u64]>,
    ) -> Result<()> {
        if grid[0] > i32::MAX as usize {
            return Err(Error::Argument("the array is too large for one kernel.".to_owned()));
        }
        let mut pointers: Vec<*mut c_void> =
            parameters.map(|words| words.as_ptr().cast_mut().cast()).collect();
        let [[x, y, z], [tx, ty, tz]] = [grid, block].map(|extents| extents.map(|n| n as u32));
        let (shared, stream, pointers) = (shared as u32, current.stream, pointers.as_mut_ptr());
        // SAFETY: by the caller's promise. The driver only reads the parameters, before it returns.
        unsafe {
            call!(cleanup cuLaunchKernel(
                self.0, x, y, z, tx, ty, tz, shared, stream, pointers, null_mut()
            ))
        }
    }
}
