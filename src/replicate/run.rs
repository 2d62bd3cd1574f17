//! The loop: replicates in parallel, results in order.
//!
//! Each worker has a rayon pool of its own, with its share of the threads. In a shared pool, a thread that
//! waits inside one replicate could take up another, and the first one's time limit would run out unused.
//! It also makes nesting free: inside a worker with one thread, an inner loop is a plain `for`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::resources::start;
use super::{Replicate, Source};
use crate::{Control, Degeneracy, Error, Progress, Result};

/// A worker doubles its batch while a batch takes less than this, so that locking costs next to nothing.
const BATCH_TIME: Duration = Duration::from_micros(200);
const LARGEST_BATCH: usize = 32;
/// Batches for each worker that may wait for an earlier one to finish. This bounds the memory.
const WAITING_BATCHES: usize = 128;

/// Runs replicates on the threads of the current rayon pool, and folds their results in index order.
///
/// A replicate that fails with [`Error::Degenerate`] is counted and skipped; any other error ends the loop.
/// After an interruption the folded replicates are the first [`Tally::finished`], as in a shorter run.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    unit: &'static str,
    control: &'a Control,
    at_once: usize,
}

/// What became of a loop's replicates.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// Replicates that ran to their end, failures included.
    pub finished: usize,
    /// Replicates that could not be estimated, by cause.
    pub failures: BTreeMap<Degeneracy, usize>,
    /// The first of those failures.
    pub first_failure: Option<Error>,
    /// Whether the loop was interrupted before its end.
    pub interrupted: bool,
}

impl Tally {
    /// The number of results that were folded.
    pub fn succeeded(&self) -> usize {
        self.finished - self.failures.values().sum::<usize>()
    }
}

impl<'a> Loop<'a> {
    /// A loop that reports its progress to `control` in `unit`s, such as "replicates".
    pub fn new(unit: &'static str, control: &'a Control) -> Self {
        Self { unit, control, at_once: usize::MAX }
    }

    /// Runs no more than this many replicates at a time, which then share the threads.
    pub(crate) fn at_once(self, at_once: usize) -> Self {
        Self { at_once, ..self }
    }

    /// Runs `work` on each replicate of the source.
    pub fn over<T: Send>(
        self,
        source: &dyn Source,
        work: impl Fn(Replicate, &Control) -> Result<T> + Sync,
        fold: impl FnMut(usize, T) -> Result<()> + Send,
    ) -> Result<Tally> {
        let draw_and_work =
            |index, control: &Control| source.draw(index)?.lend(index, |replicate| work(replicate, control));
        self.run(source.count(), draw_and_work, fold)
    }

    /// Runs `work` on each index below `count`. The control that it is given reports no progress.
    pub fn run<T: Send>(
        self,
        count: usize,
        work: impl Fn(usize, &Control) -> Result<T> + Sync,
        fold: impl FnMut(usize, T) -> Result<()> + Send,
    ) -> Result<Tally> {
        let threads = rayon::current_num_threads();
        let workers = threads.min(count).min(self.at_once).max(1);
        let backlog = Backlog {
            claimed: 0,
            done: 0,
            waiting: BTreeMap::new(),
            stopped: false,
            error: None,
            tally: Tally::default(),
            fold,
        };
        let queue = Queue { plan: self, count, workers, backlog: Mutex::new(backlog), room: Condvar::new() };
        self.control.report(Progress { unit: self.unit, done: 0, total: count });
        if workers == 1 {
            queue.serve(&work);
        } else {
            in_separate_pools(threads, workers, || queue.serve(&work))?;
        }
        let Backlog { error, mut tally, .. } =
            queue.backlog.into_inner().unwrap_or_else(PoisonError::into_inner);
        tally.interrupted = tally.finished < count;
        error.map_or(Ok(tally), Err)
    }
}

fn in_separate_pools(threads: usize, workers: usize, serve: impl Fn() + Sync) -> Result<()> {
    let pools = (0..workers)
        .map(|worker| start(Default::default(), (threads + worker) / workers))
        .collect::<Result<Vec<_>>>()?;
    serve_in_each(&pools, &serve);
    Ok(())
}

fn serve_in_each(pools: &[rayon::ThreadPool], serve: &(impl Fn() + Sync)) {
    if let Some((pool, rest)) = pools.split_first() {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| serve());
            serve_in_each(rest, serve);
        });
    }
}

struct Queue<'a, T, F> {
    plan: Loop<'a>,
    count: usize,
    workers: usize,
    backlog: Mutex<Backlog<T, F>>,
    room: Condvar,
}

struct Backlog<T, F> {
    claimed: usize,
    /// Finished replicates, waiting ones included.
    done: usize,
    /// Finished batches by first index.
    waiting: BTreeMap<usize, Vec<Result<T>>>,
    stopped: bool,
    error: Option<Error>,
    tally: Tally,
    fold: F,
}

impl<T, F: FnMut(usize, T) -> Result<()>> Queue<'_, T, F> {
    fn serve(&self, work: &impl Fn(usize, &Control) -> Result<T>) {
        let _release = StopOnExit(self);
        let control = self.plan.control.silent();
        let mut size = 1;
        while let Some(batch) = self.claim(size) {
            let (first, started) = (batch.start, Instant::now());
            // What ends after an interruption may have been cut short, so it is no result.
            let whole = |index| Some(work(index, &control)).filter(|_| !control.is_interrupted());
            let results = batch.map_while(whole).collect();
            size =
                if started.elapsed() < BATCH_TIME { LARGEST_BATCH.min(2 * size) } else { size.div_ceil(2) };
            self.hand_in(first, results);
        }
    }

    fn claim(&self, size: usize) -> Option<Range<usize>> {
        let full = |backlog: &mut Backlog<T, F>| {
            !backlog.stopped && backlog.waiting.len() >= WAITING_BATCHES * self.workers
        };
        let mut backlog = self.room.wait_while(self.lock(), full).unwrap_or_else(PoisonError::into_inner);
        let (first, left) = (backlog.claimed, self.count - backlog.claimed);
        if backlog.stopped || left == 0 || self.plan.control.is_interrupted() {
            return None;
        }
        backlog.claimed += size.min(left.div_ceil(2 * self.workers));
        Some(first..backlog.claimed)
    }

    fn hand_in(&self, first: usize, results: Vec<Result<T>>) {
        let mut backlog = self.lock();
        backlog.done += results.len();
        let was_full = backlog.waiting.len() >= WAITING_BATCHES * self.workers;
        backlog.waiting.insert(first, results);
        if backlog.error.is_none() {
            backlog.error = backlog.fold_ready().err();
            backlog.stopped |= backlog.error.is_some();
        }
        if was_full {
            self.room.notify_all();
        }
        self.plan.control.report(Progress { unit: self.plan.unit, done: backlog.done, total: self.count });
    }
}

impl<T, F> Queue<'_, T, F> {
    /// A poisoned lock means that a worker panicked, and its pool passes that panic on.
    fn lock(&self) -> MutexGuard<'_, Backlog<T, F>> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, F: FnMut(usize, T) -> Result<()>> Backlog<T, F> {
    fn fold_ready(&mut self) -> Result<()> {
        while let Some(results) = self.waiting.remove(&self.tally.finished) {
            for result in results {
                match result {
                    Ok(value) => (self.fold)(self.tally.finished, value)?,
                    Err(failure @ Error::Degenerate { cause, .. }) => {
                        *self.tally.failures.entry(cause).or_default() += 1;
                        self.tally.first_failure.get_or_insert(failure);
                    }
                    Err(error) => return Err(error),
                }
                self.tally.finished += 1;
            }
        }
        Ok(())
    }
}

/// A worker leaves only when no more should be claimed, or by a panic. Either way nobody may go on waiting.
struct StopOnExit<'q, 'a, T, F>(&'q Queue<'a, T, F>);

impl<T, F> Drop for StopOnExit<'_, '_, T, F> {
    fn drop(&mut self) {
        self.0.lock().stopped = true;
        self.0.room.notify_all();
    }
}
