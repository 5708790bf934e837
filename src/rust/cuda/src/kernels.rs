//! Finds a kernel in memory, on disk or by compiling it, and launches it.

use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUmodule};
use gpuvec_core::{Error, Result};
use lru::LruCache;
use once_cell::unsync::OnceCell;

use crate::compile::Compiler;
use crate::context::Current;
use crate::disk_cache::DiskCache;
use crate::driver::call;
use crate::loader::Search;
use crate::render::{Kernel, THREADS};

const MAX_LOADED: NonZeroUsize = NonZeroUsize::new(512).unwrap();
const MAX_DISK_BYTES: u64 = 64_000_000;

pub(crate) struct Kernels {
    architecture: i32,
    search: Search,
    compiler: OnceCell<Compiler>,
    disk: DiskCache,
    loaded: LruCache<Kernel, (CUmodule, CUfunction)>,
}

impl Kernels {
    pub fn new(architecture: i32, search: Search, folder: PathBuf) -> Self {
        Self {
            architecture,
            search,
            compiler: OnceCell::new(),
            disk: DiskCache { folder, max_bytes: MAX_DISK_BYTES },
            loaded: LruCache::new(MAX_LOADED),
        }
    }

    /// Launches `blocks` blocks. Each parameter is given as its 64-bit words.
    ///
    /// # Safety
    /// `parameters` match the kernel's, and all the memory that it will touch is allocated.
    pub unsafe fn launch(
        &mut self,
        current: &Current,
        kernel: Kernel,
        blocks: usize,
        parameters: &[&[u64]],
    ) -> Result<()> {
        let function = self.function(current, kernel)?;
        let blocks = u32::try_from(blocks)
            .map_err(|_| Error::Argument("the array is too large for one kernel.".to_owned()))?;
        let mut pointers: Vec<*mut c_void> =
            parameters.iter().map(|words| words.as_ptr().cast_mut().cast()).collect();
        let (threads, pointers) = (THREADS as u32, pointers.as_mut_ptr());
        // SAFETY: by the caller's promise. The driver only reads the parameters, before it returns.
        unsafe {
            call!(cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                current.stream,
                pointers,
                null_mut()
            ))
        }
    }

    fn function(&mut self, current: &Current, kernel: Kernel) -> Result<CUfunction> {
        if let Some(&(_, function)) = self.loaded.get(&kernel) {
            return Ok(function);
        }
        if self.loaded.len() == MAX_LOADED.get() {
            current.synchronize()?;
            if let Some((_, (evicted, _))) = self.loaded.pop_lru() {
                // SAFETY: the module has left the cache, and its launches have finished.
                unsafe { call!(cleanup cuModuleUnload(evicted)) }?;
            }
        }
        let cubin = self.cubin(&kernel.source())?;
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the image came from NVRTC, whole, and the pointers are to locals.
        unsafe {
            call!(cuModuleLoadData(&mut module, cubin.as_ptr().cast()))?;
            if let Err(error) =
                call!(cuModuleGetFunction(&mut function, module, c"kernel".as_ptr()))
            {
                call!(cleanup cuModuleUnload(module))?;
                return Err(error);
            }
        }
        self.loaded.put(kernel, (module, function));
        Ok(function)
    }

    fn cubin(&self, source: &str) -> Result<Vec<u8>> {
        let compiler =
            self.compiler.get_or_try_init(|| Compiler::load(&self.search, self.architecture))?;
        let identity = compiler.identity();
        let key = [identity.as_str(), source];
        if let Some(cubin) = self.disk.get(&key) {
            return Ok(cubin);
        }
        let cubin = compiler.compile(source)?;
        self.disk.put(&key, &cubin);
        Ok(cubin)
    }
}
