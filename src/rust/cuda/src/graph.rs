//! CUDA graphs: launches that are captured once, and then queued together by one call.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::sys::{CUgraphExec, CUstreamCaptureMode};
use gpuvec_core::kernel;
use gpuvec_core::{Error, Result};

use crate::context::{Context, Current};
use crate::driver::{call, driver, HEALTH};

static EPOCH: AtomicU64 = AtomicU64::new(0);

/// To be called before a module or a library's memory is released, since a graph may use it.
pub(crate) fn outdate_all() {
    EPOCH.fetch_add(1, Ordering::Relaxed);
}

pub(crate) struct Graph {
    context: Context,
    executable: CUgraphExec,
    epoch: u64,
}

// SAFETY: these are handles of the driver, and core launches a graph from one thread at a time.
unsafe impl Send for Graph {}

impl Graph {
    /// `None` if `queue` does something that a graph cannot hold, such as wait. Nothing is run.
    pub fn capture(context: &Context, queue: &dyn Fn() -> Result<()>) -> Result<Option<Self>> {
        let (current, epoch) = (context.enter()?, EPOCH.load(Ordering::Relaxed));
        match executable_of(&current, queue) {
            Ok(executable) => Ok(Some(Self { context: context.clone(), executable, epoch })),
            Err(Error::Refused | Error::Device { fatal: false, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn executable_of(current: &Current, queue: &dyn Fn() -> Result<()>) -> Result<CUgraphExec> {
    // Other threads may be compiling and loading kernels, or belong to another library.
    let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    let (mut graph, mut executable) = (null_mut(), null_mut());
    // SAFETY: the pointers are to locals, the capture is always ended, and its graph is destroyed once.
    unsafe {
        call!(cuStreamBeginCapture_v2(current.stream, mode))?;
        let queued = queue();
        let ended = call!(cleanup cuStreamEndCapture(current.stream, &mut graph));
        let made = queued
            .and(ended)
            .and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
        if !graph.is_null() {
            call!(cleanup cuGraphDestroy(graph))?;
        }
        made.map(|()| executable)
    }
}

impl kernel::Graph for Graph {
    fn launch(&self) -> Result<bool> {
        if self.epoch != EPOCH.load(Ordering::Relaxed) {
            return Ok(false);
        }
        // SAFETY: its modules are still loaded, and core keeps the buffers that it was captured with.
        unsafe { call!(cuGraphLaunch(self.executable, self.context.enter()?.stream)) }?;
        Ok(true)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // A forked child must not call the driver.
        if driver().is_ok() && !HEALTH.is_dead() {
            // SAFETY: the graph is not used again. The driver lets a launch that is under way finish.
            let destroy =
                |_: Current| unsafe { call!(cleanup cuGraphExecDestroy(self.executable)) };
            self.context.enter().and_then(destroy).ok();
        }
    }
}
