//! Threads and memory: what cannot be had is refused before the work.

use std::sync::LazyLock;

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
    Ok((*MEMORY / working_bytes(n, p).max(1)).min(rayon::current_num_threads()))
}

/// Refuses data of n rows and p columns if there is not the memory for selection on them.
#[doc(hidden)]
pub fn require_memory(n: usize, p: usize) -> Result<()> {
    if working_bytes(n, p) <= *MEMORY {
        return Ok(());
    }
    let [needed, limit] = [working_bytes(n, p), *MEMORY].map(|bytes| bytes as f64 / 1e9);
    let need = format!("a dense matrix of {n} x {p} needs about {needed:.1} GB of memory to work on");
    Err(Error::input(format!("{need}: the limit here is {limit:.1} GB")))
}

/// The bytes that the process may have: the least of the machine's memory, its container's, and a cap by `ulimit`.
static MEMORY: LazyLock<usize> = LazyLock::new(|| {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // A system that does not tell reports 0.
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let container = machine.and_then(|_| system.cgroup_limits()).map(|limits| limits.total_memory);
    let limits = machine.into_iter().chain(container);
    #[cfg(unix)]
    let limits =
        limits.chain([rlimit::Resource::AS, rlimit::Resource::DATA].iter().flat_map(|cap| cap.get_soft()));
    limits.min().and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX)
});
