//! The CPU time of a piece of work.

use std::cell::Cell;

use cpu_time::ThreadTime;

thread_local! {
    /// Seconds that other programs have worked for this thread.
    static ELSEWHERE: Cell<f64> = const { Cell::new(0.0) };
}

/// Counts the work of another program as this thread's.
pub(crate) fn charge(seconds: f64) {
    ELSEWHERE.set(ELSEWHERE.get() + seconds);
}

/// The CPU seconds so far of this thread and its pool. Each worker of a loop has a pool to itself.
pub(crate) fn cpu_seconds() -> f64 {
    let own = || ThreadTime::now().as_duration().as_secs_f64() + ELSEWHERE.get();
    let outside = if rayon::current_thread_index().is_none() { own() } else { 0.0 };
    outside + rayon::broadcast(|_| own()).iter().sum::<f64>()
}
