//! Threads and memory: what cannot be had is refused before the work.

use crate::error::option_set;
use crate::{Error, Result};

/// More than any one machine has cores. Far beyond it, starting the threads exhausts the system.
const MOST_THREADS: usize = 1024;

/// A pool of this many threads, or of one for each core if that is 0.
#[doc(hidden)]
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    if threads > MOST_THREADS {
        let given = option_set("threads", threads);
        return Err(Error::input(format!("{given} is too many: the limit is {MOST_THREADS}")));
    }
    // As much stack as a main thread has.
    start(rayon::ThreadPoolBuilder::new().stack_size(8 << 20), threads)
}

pub(super) fn start(builder: rayon::ThreadPoolBuilder, threads: usize) -> Result<rayon::ThreadPool> {
    let pool = builder.num_threads(threads).build();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))
}

/// The memory for selection on n rows and p columns: the data, their standardised form and those of a fold or
/// resample, and the names and vectors of rows and columns. Peaks of 3.3 copies and 300 bytes have been measured.
pub(crate) fn working_bytes(n: usize, p: usize) -> usize {
    n.saturating_mul(p)
        .saturating_mul(4 * size_of::<f64>())
        .saturating_add(n.saturating_add(p).saturating_mul(400))
}

/// How many selections on data of this shape fit in memory at a time, up to one for each thread.
pub(crate) fn copies_in_memory(n: usize, p: usize) -> Result<usize> {
    require_memory(n, p)?;
    let fit = |&copies: &usize| is_granted(working_bytes(n, p).saturating_mul(copies));
    Ok((2..=rayon::current_num_threads()).rfind(fit).unwrap_or(1))
}

/// Refuses data of n rows and p columns if the system would not grant the memory for selection on them.
#[doc(hidden)]
pub fn require_memory(n: usize, p: usize) -> Result<()> {
    if is_granted(working_bytes(n, p)) {
        return Ok(());
    }
    let bits = (0..usize::BITS).rev().map(|bit| 1 << bit);
    let limit = bits.fold(0, |most, bit| if is_granted(most | bit) { most | bit } else { most });
    let [needed, limit] = [working_bytes(n, p), limit].map(|bytes| bytes as f64 / 1e9);
    let need = format!("a dense matrix of {n} x {p} needs about {needed:.1} GB of memory to work on");
    Err(Error::input(format!("{need}: the limit here is {limit:.1} GB")))
}

/// Reserving memory touches none of it, and fails beyond the machine's size or a cap such as `ulimit -v`.
fn is_granted(bytes: usize) -> bool {
    // The compiler would drop an allocation that nothing uses.
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}
