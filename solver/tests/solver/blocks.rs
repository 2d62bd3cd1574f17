//! The block bound against brute force, on problems that would otherwise be too small to reach it.

use bestsub_solver::{Backend, Control, Limits, Native, Strategy};

use crate::cases::Case;
use crate::checks::{Tally, check_choice, check_margin, check_sizes, long_run, mostly_proved};

/// One problem, as sizes or under a criterion, perhaps with constraints, and again under a limit.
fn attack(seed: u64) -> Tally {
    let case =
        if seed.is_multiple_of(5) { Case::for_blocks(seed).with_rules(seed) } else { Case::for_blocks(seed) };
    let check = |limits: &Limits| match seed % 7 {
        0..=2 => check_sizes(&Strategy::Blocks, &case, limits),
        3..=5 => check_choice(&Strategy::Blocks, &case, seed / 7, limits),
        _ => check_margin(&Strategy::Blocks, &case, seed / 7),
    };
    if seed.is_multiple_of(4) {
        check(&Limits { work: Some(2e-5 * (1 + seed % 29) as f64), ..Limits::default() });
    }
    Tally::of(&case, &check(&Limits::default()))
}

#[test]
fn never_claims_falsely() {
    mostly_proved(0..1200, attack);
    // A column that is almost all of a dependence, so that leaving out another turns the span.
    attack(53897);
}

#[test]
fn proves_a_dozen_full_sets_of_dummies_alike_on_any_number_of_threads() {
    let mut case = Case::correlated(5, 400, 2, 2, 0.2);
    for (factor, levels) in [3, 4, 5, 6, 7, 8, 3, 4, 14, 20, 5, 6].into_iter().enumerate() {
        let level = Vec::from_iter(
            Case::correlated(factor as u64, 400, 2, 1, 1.0)
                .y
                .iter()
                .map(|z| (z.abs() * 1e3) as usize % levels),
        );
        case.x.extend((0..levels).map(|own| level.iter().map(|&level| f64::from(level == own)).collect()));
    }
    let case = Case::plain(case.x, case.y, 15);
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let limits = Limits { work: Some(3.0), ..Limits::default() };
        let solutions = pool
            .install(|| case.with_problem(|problem| Native.solve(problem, &limits, &Control::default())))
            .unwrap();
        Vec::from_iter(
            solutions.into_iter().map(|own| (own.best, own.certificate.status.name(), own.certificate.nodes)),
        )
    };
    let single = run(1);
    assert!(single.iter().all(|answer| answer.1 == "optimal"), "{single:?}");
    assert_eq!(single, run(3));
}

#[test]
#[ignore = "a long run; BESTSUB_PROBLEMS sets its length"]
fn withstands_many_random_problems() {
    mostly_proved(long_run(), attack);
}
