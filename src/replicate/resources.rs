//! Threads and memory: what cannot be had is refused before the work.

use std::fmt::Display;

use crate::error::option_set;
use crate::{Error, Result};

/// More than any one machine has cores. Far beyond it, starting the threads exhausts the system.
const MOST_THREADS: usize = 1024;

/// A pool of this many threads, or of one for each core if that is 0.
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    if threads > MOST_THREADS {
        let given = option_set("threads", threads);
        return Err(Error::input(format!("{given} is too many: the limit is {MOST_THREADS}")));
    }
    // As much stack as a main thread has.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))
}

/// The memory for selection on n rows and p columns: the data, their standardised form and those of a fold or
/// resample, and the names and vectors of rows and columns. Peaks of 3.3 copies and 300 bytes have been measured.
pub fn working_bytes(n: usize, p: usize) -> usize {
    n.saturating_mul(p)
        .saturating_mul(4 * size_of::<f64>())
        .saturating_add(n.saturating_add(p).saturating_mul(400))
}

/// How many times the system would grant these bytes, up to once for each thread. Not even once is an error.
///
/// Reserving memory touches none of it, and fails beyond the machine's size or a cap such as `ulimit -v`.
pub(crate) fn copies_in_memory(bytes: usize, what: impl Display) -> Result<usize> {
    require_memory(bytes, what)?;
    Ok((2..=rayon::current_num_threads())
        .rfind(|&copies| is_granted(bytes.saturating_mul(copies)))
        .unwrap_or(1))
}

/// Refuses work that needs more bytes than the system would grant.
pub fn require_memory(bytes: usize, what: impl Display) -> Result<()> {
    if is_granted(bytes) {
        return Ok(());
    }
    let bits = (0..usize::BITS).rev().map(|bit| 1 << bit);
    let limit = bits.fold(0, |most, bit| if is_granted(most | bit) { most | bit } else { most });
    let [needed, limit] = [bytes, limit].map(|bytes| bytes as f64 / 1e9);
    Err(Error::input(format!("{what} needs about {needed:.1} GB of memory: the limit here is {limit:.1} GB")))
}

fn is_granted(bytes: usize) -> bool {
    // The compiler would drop an allocation that nothing uses.
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}
