//! Finds one of gpuvec's own kernels in memory, on disk or by compiling it, and launches it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError};

use gpuvec_core::trace::{self, EventKind, Work};
use gpuvec_core::Result;
use lru::LruCache;
use once_cell::unsync::OnceCell;

use crate::background;
use crate::compile::Compiler;
use crate::context::Current;
use crate::disk_cache::DiskCache;
use crate::loader::Search;
use crate::module::{flat_grid, Function, Modules};
use crate::render::{Kernel, Tiles};

const MAX_DISK_BYTES: u64 = 64_000_000;
const MAX_REQUESTED: NonZeroUsize = NonZeroUsize::new(64).unwrap();

pub(crate) struct Kernels {
    architecture: i32,
    pub tiles: Tiles,
    search: Search,
    compiler: OnceCell<Compiler>,
    disk: DiskCache,
    loaded: Modules<Kernel, ()>,
    /// Those that another thread is compiling, or has compiled.
    requested: LruCache<Kernel, Receiver<Result<Vec<u8>>>>,
}

impl Kernels {
    pub fn new(architecture: i32, tiles: Tiles, search: Search, folder: PathBuf) -> Self {
        Self {
            architecture,
            tiles,
            search,
            compiler: OnceCell::new(),
            disk: DiskCache { folder, max_bytes: MAX_DISK_BYTES },
            loaded: Modules::new(),
            requested: LruCache::new(MAX_REQUESTED),
        }
    }

    /// Launches `blocks` blocks.
    ///
    /// # Safety
    /// As for [`Function::launch`].
    pub unsafe fn launch(
        &mut self,
        current: &Current,
        kernel: Kernel,
        blocks: usize,
        parameters: &[&[u64]],
    ) -> Result<()> {
        let threads = kernel.threads();
        // SAFETY: by the caller's promise.
        unsafe { self.launch_with(current, kernel, [blocks, threads], parameters) }
    }

    /// For a kernel whose blocks may have fewer threads than [`Kernel::threads`].
    ///
    /// # Safety
    /// As for [`Function::launch`].
    pub unsafe fn launch_with(
        &mut self,
        current: &Current,
        kernel: Kernel,
        [blocks, threads]: [usize; 2],
        parameters: &[&[u64]],
    ) -> Result<()> {
        let function = self.function(current, kernel)?;
        // SAFETY: by the caller's promise.
        unsafe { function.launch(current, flat_grid(blocks, threads), parameters.iter().copied()) }
    }

    /// The form of `kernel` that runs as several launches, and the address of its `slice`.
    pub fn sliced(&mut self, current: &Current, kernel: Kernel) -> Result<(Function, u64)> {
        let kernel = Kernel::Sliced(Box::new(kernel));
        let function = self.function(current, kernel.clone())?;
        Ok((function, self.loaded.variable(current, &kernel, c"slice")?))
    }

    /// Whether to launch `kernel` now. If that would have to wait for NVRTC, another thread compiles
    /// it for a later call. One that fails there is left for its launch to report.
    pub fn is_ready(&mut self, current: &Current, kernel: Kernel) -> Result<bool> {
        if self.loaded.get(&kernel).is_some() {
            return Ok(true);
        }
        let Some(outcome) = self.requested.get(&kernel).map(Receiver::try_recv) else {
            let (compiler, disk, tiles) = (self.compiler()?, &self.disk, self.tiles);
            let request = background::start(|| {
                let (compiler, disk, kernel) = (compiler.clone(), disk.clone(), kernel.clone());
                move || cached(&compiler, &disk, &kernel.source(tiles), Compiler::compile)
            });
            request.map(|request| self.requested.put(kernel, request));
            return Ok(false);
        };
        if matches!(outcome, Err(TryRecvError::Empty)) {
            return Ok(false);
        }
        self.requested.pop(&kernel);
        if let Ok(Ok(cubin)) = outcome {
            self.load(current, kernel, &cubin)?;
        }
        Ok(true)
    }

    fn function(&mut self, current: &Current, kernel: Kernel) -> Result<Function> {
        if let Some((function, ())) = self.loaded.get(&kernel) {
            return Ok(function);
        }
        let timed = |compiler: &Compiler, source: &str| {
            trace::host_span(EventKind::Compile, || Work::new("", 0), || compiler.compile(source))
        };
        let cubin = cached(self.compiler()?, &self.disk, &kernel.source(self.tiles), timed)?;
        self.load(current, kernel, &cubin)
    }

    fn load(&mut self, current: &Current, kernel: Kernel, cubin: &[u8]) -> Result<Function> {
        Ok(self.loaded.load(current, kernel, (cubin, c"kernel"), |_| Ok(()))?.0)
    }

    fn compiler(&self) -> Result<&Compiler> {
        self.compiler.get_or_try_init(|| Compiler::load(&self.search, self.architecture))
    }
}

/// The CUBIN of `source`, from the disk or else from `compile`.
fn cached(
    compiler: &Compiler,
    disk: &DiskCache,
    source: &str,
    compile: impl FnOnce(&Compiler, &str) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let identity = compiler.identity();
    let key = [identity.as_str(), source];
    if let Some(cubin) = disk.get(&key) {
        return Ok(cubin);
    }
    let cubin = compile(compiler, source)?;
    disk.put(&key, &cubin);
    Ok(cubin)
}
