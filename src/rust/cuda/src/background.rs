//! Work on threads of its own, which the process waits for before it exits.

use std::sync::mpsc::{channel, Receiver};

use gpuvec_core::memory::host;
use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};

use crate::signals::InterruptHandler;

static RUNNING: Mutex<usize> = Mutex::new(0);
static FINISHED: Condvar = Condvar::new();
static MAX_RUNNING: Lazy<usize> =
    Lazy::new(|| std::thread::available_parallelism().map_or(1, |n| (n.get() / 2).clamp(1, 4)));

/// Counts one job while it lives.
struct Turn;

impl Turn {
    fn take() -> Option<Self> {
        let mut running = RUNNING.lock();
        (*running < *MAX_RUNNING).then(|| {
            *running += 1;
            Self
        })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *RUNNING.lock() -= 1;
        FINISHED.notify_all();
    }
}

/// `exit` drops a thread's own variables before it runs the destructors of libraries, which would pull
/// NVRTC's state from under a job. It holds the process's id, since a forked child has no jobs.
struct Exit(u32);

impl Drop for Exit {
    fn drop(&mut self) {
        if self.0 == std::process::id() {
            FINISHED.wait_while(&mut RUNNING.lock(), |running| *running > 0);
        }
    }
}

thread_local! {
    static EXIT: Exit = Exit(std::process::id());
}

/// Starts the job that `make` gives, which may use NVRTC. `None` if there is no thread for it now.
pub fn start<T: Send + 'static, Job: FnOnce() -> T + Send + 'static>(
    make: impl FnOnce() -> Job,
) -> Option<Receiver<T>> {
    let turn = Turn::take()?;
    EXIT.try_with(|_| ()).ok()?;
    let (job, handler, (sender, receiver)) = (make(), InterruptHandler::of_host(), channel());
    let work = move || {
        sender.send(job()).ok();
        drop((handler, turn));
    };
    host::spawn("gpuvec-compile".to_owned(), work).ok().map(|()| receiver)
}
