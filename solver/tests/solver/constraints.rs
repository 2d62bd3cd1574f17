//! Side constraints, and lists of near-best subsets, against brute force.

use bestsub_solver::{Constraint, Constraints, Highs, Limits, Native, Status, Strategy};

use crate::cases::Case;
use crate::checks::{Tally, check_choice, check_margin, check_sizes, for_seeds, long_run, mostly_proved};

fn attack(seed: u64) -> Tally {
    let case = match seed % 3 {
        0 => Case::aliased(seed),
        1 => Case::ordinary(seed).constrained(seed),
        _ => Case::hostile(seed).constrained(seed),
    };
    let (case, strategy) =
        (case.with_rules(seed), [Strategy::Quickest, Strategy::Diagonal][seed as usize % 2]);
    let solutions = match seed % 5 {
        0 => check_choice(&strategy, &case, seed / 5, &Limits::default()),
        1 => check_margin(&strategy, &case, seed / 5),
        _ => check_sizes(&strategy, &case, &Limits::default()),
    };
    Tally::of(&case, &solutions)
}

/// The presolve may set a copy aside only where the rules do not tell it from its original.
fn attack_copies(seed: u64) -> Tally {
    let mut case = Case::correlated(seed, 30, 10, 1 + seed as usize % 6, 2.0);
    for copy in 0..1 + seed as usize % 4 {
        let (from, to) = ((seed as usize + 3 * copy) % 10, (seed as usize / 10 + copy) % 10);
        case.x[to] = if copy == 3 { vec![1.0; 30] } else { case.x[from].clone() };
    }
    let case = case.with_rules(seed);
    let solutions = if seed.is_multiple_of(5) {
        check_choice(&Native, &case, seed / 5, &Limits::default())
    } else {
        check_sizes(&Native, &case, &Limits::default())
    };
    Tally::of(&case, &solutions)
}

fn attack_highs(seed: u64) {
    let case = Case::correlated(seed, 30, 8, 5, 1.0).constrained(seed).with_rules(seed);
    let (highs, limits) =
        (Highs { screening: seed.is_multiple_of(2), ..Highs::default() }, Limits::default());
    let solutions = if seed.is_multiple_of(3) {
        check_choice(&highs, &case, seed / 3, &limits)
    } else {
        check_sizes(&highs, &case, &limits)
    };
    assert!(solutions.iter().all(|solution| solution.certificate.status == Status::Optimal), "{solutions:?}");
}

#[test]
fn the_native_search_keeps_them() {
    mostly_proved(0..900, attack);
}

#[test]
fn they_may_tell_copies_apart() {
    mostly_proved(0..900, attack_copies);
}

#[test]
#[cfg_attr(not(feature = "highs"), ignore)]
fn highs_keeps_them() {
    for_seeds(0..24, attack_highs);
}

#[test]
fn every_subset_within_a_margin_is_listed() {
    mostly_proved(0..300, |seed| {
        let case = if seed % 2 == 0 { Case::aliased(seed) } else { Case::ordinary(seed).constrained(seed) };
        Tally::of(&case, &check_margin(&Native, &case, seed / 2))
    });
}

#[test]
fn a_contradiction_is_traced_to_the_rules_that_make_it() {
    let rules = vec![
        Constraint::at_most_one(&[0, 1]),
        Constraint::at_least_one(&[4, 5]),
        Constraint::requires(2, &[0]),
        Constraint::budget(&[(3, 2.0), (4, 1.0)], 1.5),
        Constraint::at_least_one(&[2, 3]),
    ];
    let constraints = Constraints::new(6, rules).unwrap();
    assert_eq!(constraints.conflict(&[]), None);
    assert_eq!(constraints.conflict(&[1]), Some(vec![0, 2, 3, 4]));
    assert_eq!(constraints.conflict(&[3]), Some(vec![3]));
}

#[test]
#[ignore = "a long run; BESTSUB_PROBLEMS sets its length, and a tenth as many go to HiGHS"]
fn withstand_many_random_problems() {
    mostly_proved(long_run(), attack);
    mostly_proved(long_run(), attack_copies);
    for_seeds(long_run().start..long_run().start + long_run().count() as u64 / 10, attack_highs);
}
