//! Work without the GIL, while the calling thread watches for Ctrl-C and passes progress on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use bestsub::embedding::{Pool, Watch};
use bestsub::report::Pace;
use bestsub::{Control, Message, Progress};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{as_argument, raise};

/// The number of threads, 0 for one a core; what to call with the unit, the count done and the total; and what to
/// call with the note that the work will be long.
#[derive(FromPyObject)]
pub struct Running(usize, Option<Py<PyAny>>, Option<Py<PyAny>>);

impl Running {
    /// For work that is never long.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce() -> bestsub::Result<T> + Send) -> PyResult<T> {
        self.run_paced(py, |_| work())
    }

    /// The work gets its control in exchange for its pace. An exception from a signal handler or from the progress
    /// call stops it, and is raised once it has.
    pub fn run_paced<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&dyn Fn(Pace) -> Control) -> bestsub::Result<T> + Send,
    ) -> PyResult<T> {
        let (watch, pool) = (Watch::default(), Pool::take(self.0).map_err(raise)?);
        let (control, (announce, announced)) = (&watch.control, mpsc::channel());
        let begin = move |pace| {
            let _ = announce.send(pace);
            control.clone()
        };
        let (started, threads) = (Instant::now(), pool.workers.current_num_threads());
        let (mut pace, watch) = (None::<Pace>, &watch);
        let mut look = move || {
            let progress = watch.progress();
            pace = pace.take().or_else(|| announced.try_recv().ok());
            let note =
                pace.as_mut().and_then(|pace| pace.note(progress, started.elapsed().as_secs_f64(), threads));
            Python::attach(|py| self.show(py, progress, note))
        };
        let result = py.detach(|| {
            pool.workers.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| drop(sender.send(work(&begin))));
                loop {
                    match receiver.recv_timeout(Watch::INTERVAL) {
                        Ok(result) => return result.map_err(raise),
                        // The work panicked, and the scope passes that on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("no result"));
                        }
                        Err(RecvTimeoutError::Timeout) => look().inspect_err(|_| control.interrupt())?,
                    }
                }
            })
        });
        pool.keep();
        result
    }

    fn show(
        &self,
        py: Python,
        Progress { unit, done, total }: Progress,
        note: Option<Message>,
    ) -> PyResult<()> {
        py.check_signals()?;
        if let Some((say, note)) = self.2.as_ref().zip(note) {
            say.call1(py, (note.spelled(as_argument),))?;
        }
        self.1.as_ref().map_or(Ok(()), |show| show.call1(py, (unit, done, total)).map(drop))
    }
}
