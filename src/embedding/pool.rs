//! Threads for a call from an interpreter, whose own thread stays free to watch for Ctrl-C.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::ThreadPool;

use crate::replicate::thread_pool;
use crate::{Control, Progress, Result};

/// The threads of the last call, kept because starting them costs more than a small fit.
static IDLE: Mutex<Option<Pool>> = Mutex::new(None);

/// Each call has a pool to itself, so that calls which overlap keep their own time limits.
pub struct Pool {
    /// The threads.
    pub workers: ThreadPool,
    process: u32,
    asked_for: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// So many threads, or one for each core if that is 0.
    pub fn take(threads: usize) -> Result<Self> {
        let process = std::process::id();
        match lock(&IDLE).take() {
            // A forked child inherits the pool but not its threads.
            Some(pool) if pool.process != process => std::mem::forget(pool),
            Some(pool) if pool.asked_for == threads => return Ok(pool),
            _ => {}
        }
        Ok(Self { workers: thread_pool(threads)?, process, asked_for: threads })
    }

    /// Leaves the threads for the next call.
    pub fn keep(self) {
        *lock(&IDLE) = Some(self);
    }
}

/// A control whose progress is asked for, since only the interpreter's thread may show it.
pub struct Watch {
    /// What the work is given.
    pub control: Control,
    latest: Arc<Mutex<Progress>>,
}

impl Default for Watch {
    fn default() -> Self {
        let latest = Arc::new(Mutex::new(Progress { unit: "", done: 0, total: 0 }));
        let observed = latest.clone();
        Self { control: Control::default().observed_by(move |progress| *lock(&observed) = progress), latest }
    }
}

impl Watch {
    /// How long Ctrl-C may go unseen.
    pub const INTERVAL: Duration = Duration::from_millis(50);

    /// The last report, or a total of 0 before the first.
    pub fn progress(&self) -> Progress {
        *lock(&self.latest)
    }
}
