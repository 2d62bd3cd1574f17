//! Work without the GIL, while the calling thread watches for Ctrl-C and passes progress on.

use std::sync::mpsc::{self, RecvTimeoutError};

use bestsub::embedding::{Pool, Watch};
use bestsub::{Control, Progress};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::raise;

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
        let (watch, pool) = (Watch::default(), Pool::take(self.0).map_err(raise)?);
        let control = &watch.control;
        let result = py.detach(|| {
            pool.workers.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| drop(sender.send(work(control))));
                loop {
                    match receiver.recv_timeout(Watch::INTERVAL) {
                        Ok(result) => return result.map_err(raise),
                        // The work panicked, and the scope passes that on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("no result"));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.watch(py, watch.progress()))
                                .inspect_err(|_| control.interrupt())?;
                        }
                    }
                }
            })
        });
        pool.keep();
        result
    }

    fn watch(&self, py: Python, Progress { unit, done, total }: Progress) -> PyResult<()> {
        py.check_signals()?;
        self.1.as_ref().map_or(Ok(()), |show| show.call1(py, (unit, done, total)).map(drop))
    }
}
