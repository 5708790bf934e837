//! Keeps Ctrl-C from ending the process while NVRTC runs.
//!
//! Some versions install a handler for `SIGINT` while they parse, and it exits. Blocking the
//! signal would only send it to another thread, so a thread of our own puts the host's handler back.

use std::ptr::{null, null_mut};
use std::sync::mpsc::{channel, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::Duration;

use gpuvec_core::memory::host;
use libc::{sigaction, SIGINT};
use parking_lot::Mutex;

/// NVRTC's handler stays for about this long.
const PERIOD: Duration = Duration::from_micros(100);

fn current() -> sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed();
        sigaction(SIGINT, null(), &mut action);
        action
    }
}

fn restore(action: &sigaction) {
    if current().sa_sigaction != action.sa_sigaction {
        // SAFETY: this was the process's action a moment ago.
        unsafe { sigaction(SIGINT, action, null_mut()) };
    }
}

/// The action from before any of the work that is now in progress.
#[derive(Clone)]
pub struct InterruptHandler(Arc<sigaction>);

impl InterruptHandler {
    /// Work for another thread must take this first, since R has another handler while it sleeps.
    pub fn of_host() -> Self {
        static SHARED: Mutex<Weak<sigaction>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock();
        let action = shared.upgrade().unwrap_or_else(|| Arc::new(current()));
        *shared = Arc::downgrade(&action);
        Self(action)
    }
}

/// Runs `work`, and undoes what it does to the handler of `SIGINT`.
pub fn keeping_interrupt_handler<T>(work: impl FnOnce() -> T) -> T {
    let handler = InterruptHandler::of_host();
    let original = *handler.0;
    // Each channel only tells its receiver when the sender is gone.
    let ((working, work_ends), (guarding, guard_ends)) = (channel::<()>(), channel::<()>());
    // Without a thread, the work still gets done.
    host::spawn("gpuvec-signals".to_owned(), move || {
        while work_ends.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
            restore(&original);
        }
        drop(guarding);
    })
    .ok();
    let result = work();
    drop(working);
    guard_ends.recv().ok();
    restore(&original);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    extern "C" fn intruder(_: i32) {}

    #[test]
    fn the_handler_is_back_before_the_work_ends() {
        let original = current().sa_sigaction;
        let intruder: extern "C" fn(i32) = intruder;
        let came_back = keeping_interrupt_handler(|| {
            // SAFETY: the handler does nothing.
            unsafe { libc::signal(SIGINT, intruder as usize) };
            (0..10_000).any(|_| {
                std::thread::sleep(Duration::from_millis(1));
                current().sa_sigaction == original
            })
        });
        assert!(came_back);
    }
}
