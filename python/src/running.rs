//! Work without the GIL, while the calling thread watches for Ctrl-C and passes progress on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bestsub::replicate::thread_pool;
use bestsub::{Control, Progress};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::raise;

/// How long Ctrl-C may go unseen.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// The threads of the last call, kept because starting them costs more than a small fit.
static IDLE: Mutex<Option<Pool>> = Mutex::new(None);

/// Each call has a pool to itself, so that calls from several Python threads keep their own time limits.
struct Pool {
    workers: ThreadPool,
    process: u32,
    asked_for: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn take(threads: usize) -> PyResult<Self> {
        let process = std::process::id();
        match lock(&IDLE).take() {
            // A forked child inherits the pool but not its threads.
            Some(pool) if pool.process != process => std::mem::forget(pool),
            Some(pool) if pool.asked_for == threads => return Ok(pool),
            _ => {}
        }
        Ok(Self { workers: thread_pool(threads).map_err(raise)?, process, asked_for: threads })
    }
}

/// The number of threads, 0 for one a core, and what to call with the unit, the count done and the total.
#[derive(FromPyObject)]
pub struct Running(usize, Option<Py<PyAny>>);

impl Running {
    /// An exception from a signal handler or from the progress call stops the work, and is raised once it has.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Control) -> bestsub::Result<T> + Send,
    ) -> PyResult<T> {
        let latest = Arc::new(Mutex::new(None));
        let observed = latest.clone();
        let control = &Control::default().observed_by(move |progress| *lock(&observed) = Some(progress));
        let pool = Pool::take(self.0)?;
        let result = py.detach(|| {
            pool.workers.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| drop(sender.send(work(control))));
                loop {
                    match receiver.recv_timeout(WATCH_INTERVAL) {
                        Ok(result) => return result.map_err(raise),
                        // The work panicked, and the scope passes that on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("no result"));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            let progress = *lock(&latest);
                            Python::attach(|py| self.watch(py, progress))
                                .inspect_err(|_| control.interrupt())?;
                        }
                    }
                }
            })
        });
        *lock(&IDLE) = Some(pool);
        result
    }

    fn watch(&self, py: Python, progress: Option<Progress>) -> PyResult<()> {
        py.check_signals()?;
        let Progress { unit, done, total } = progress.unwrap_or(Progress { unit: "", done: 0, total: 0 });
        self.1.as_ref().map_or(Ok(()), |show| show.call1(py, (unit, done, total)).map(drop))
    }
}
