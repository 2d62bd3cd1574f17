//! The loop: order, failures, interruption, nesting and bounded memory.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bestsub::replicate::{Loop, Tally};
use bestsub::{Control, Degeneracy, Error, Result};

fn collect(
    threads: usize,
    count: usize,
    control: &Control,
    work: impl Fn(usize, &Control) -> Result<usize> + Sync,
) -> (Result<Tally>, Vec<(usize, usize)>) {
    let mut folded = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let tally = pool.install(|| {
        Loop::new("things", control).run(count, &work, |index, value| {
            folded.push((index, value));
            Ok(())
        })
    });
    (tally, folded)
}

#[test]
fn results_are_folded_in_order_and_failures_counted() {
    let work = |index: usize, _: &Control| match index % 100 {
        7 => Err(Error::Degenerate { cause: Degeneracy::Separation, message: index.to_string().into() }),
        50 => {
            std::thread::sleep(Duration::from_millis(1));
            Ok(index * index)
        }
        _ => Ok(index * index),
    };
    let expected: Vec<_> =
        (0..2000).filter(|index| index % 100 != 7).map(|index| (index, index * index)).collect();
    for threads in [1, 2, 7] {
        let (tally, folded) = collect(threads, 2000, &Control::default(), work);
        let tally = tally.unwrap();
        assert_eq!(folded, expected);
        assert_eq!((tally.finished, tally.succeeded(), tally.interrupted), (2000, 1980, false));
        assert_eq!(tally.failures[&Degeneracy::Separation], 20);
        assert_eq!(tally.first_failure.unwrap().to_string(), "7");
    }
}

#[test]
fn the_first_error_ends_the_loop() {
    let work = |index: usize, _: &Control| {
        if index < 300 { Ok(index) } else { Err(Error::Failed(index.to_string())) }
    };
    let (tally, folded) = collect(4, usize::MAX / 2, &Control::default(), work);
    assert_eq!((tally.unwrap_err().to_string(), folded.len()), ("300".into(), 300));
}

#[test]
fn an_interruption_leaves_a_shorter_run_without_cut_replicates() {
    for threads in [1, 3] {
        let (tally, folded) = collect(threads, 100_000, &Control::default(), |index, control| {
            if index == 500 {
                control.interrupt();
            }
            Ok(if control.is_interrupted() { usize::MAX } else { index })
        });
        let tally = tally.unwrap();
        assert!(tally.interrupted && tally.finished <= 500);
        assert_eq!(folded, (0..tally.finished).map(|index| (index, index)).collect::<Vec<_>>());
    }
}

#[test]
fn nested_loops_work_and_only_the_outer_one_reports() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    let control = Control::default().observed_by(move |progress| seen.lock().unwrap().push(progress));
    let (_, folded) = collect(8, 3, &control, |outer, control| {
        let mut sum = 0;
        let add = |_, value| {
            sum += value;
            Ok(())
        };
        Loop::new("inner things", control).run(100, |inner, _| Ok(outer * inner), add)?;
        Ok(sum)
    });
    assert_eq!(folded, [(0, 0), (1, 4950), (2, 9900)]);
    let reports = reports.lock().unwrap();
    assert!(reports.iter().all(|progress| (progress.unit, progress.total) == ("things", 3)));
    assert!(reports.is_sorted_by_key(|progress| progress.done) && reports.last().unwrap().done == 3);
}

#[test]
fn a_slow_replicate_does_not_let_results_pile_up() {
    let (started, ahead) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (tally, _) = collect(2, 100_000, &Control::default(), |index, _| {
        if index == 0 {
            std::thread::sleep(Duration::from_millis(200));
            ahead.store(started.load(SeqCst), SeqCst);
        }
        Ok(started.fetch_add(1, SeqCst))
    });
    assert_eq!(tally.unwrap().finished, 100_000);
    assert!(ahead.into_inner() < 10_000);
}

#[test]
#[should_panic(expected = "a replicate panics")]
fn a_panic_reaches_the_caller_and_hangs_nobody() {
    let _ = collect(3, 1_000_000, &Control::default(), |index, _| {
        assert!(index > 0, "a replicate panics");
        Ok(index)
    });
}
