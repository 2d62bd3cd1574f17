//! When to stop, and whom to tell.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Limits on solving one data set. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Wall-clock time for all sizes together.
    pub time: Option<Duration>,
    /// Wall-clock time for each size.
    pub time_per_size: Option<Duration>,
    /// Counted effort for all sizes together, a unit being about a CPU second. Results under this limit
    /// depend neither on the clock nor on the number of threads.
    pub work: Option<f64>,
}

/// How far a long computation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is counted, in the plural: "sizes", "replicates".
    pub unit: &'static str,
    /// How many are finished.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// The caller's line to running work: interruption goes in, progress comes out. Clones share both.
#[derive(Clone, Default)]
pub struct Control {
    interrupted: Arc<AtomicBool>,
    deadline: Option<Instant>,
    observer: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Control {
    /// Sends progress to `observer`, which any thread may call.
    pub fn observed_by(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// The same interruption without the progress, for work nested in a loop that reports its own.
    pub fn silent(&self) -> Self {
        Self { observer: None, ..self.clone() }
    }

    /// The same again, but also interrupted once so many seconds have passed.
    pub fn silent_for(&self, seconds: f64) -> Self {
        let deadline =
            Duration::try_from_secs_f64(seconds).ok().and_then(|time| Instant::now().checked_add(time));
        Self { deadline: deadline.into_iter().chain(self.deadline).min(), ..self.silent() }
    }

    /// Asks the work to stop and return what it has.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// Whether [`interrupt`](Self::interrupt) was called.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Tells the observer, if there is one.
    pub fn report(&self, progress: Progress) {
        if let Some(observer) = &self.observer {
            observer(progress);
        }
    }
}
