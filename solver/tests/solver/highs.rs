//! The mixed-integer back end against brute force.

use std::collections::BTreeMap;
use std::time::Duration;

use bestsub_solver::{Backend, Control, Highs, Limits, Observations, Refit, Solution, Standardised, Status};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::cases::{Case, mix, normals};
use crate::checks::{check_choice, check_sizes, for_seeds};
use crate::truth::Truth;

fn statuses(backend: &Highs, case: &Case) -> Vec<Status> {
    let solutions = check_sizes(backend, case, &Limits::default());
    solutions.iter().for_each(|solution| check_box(case, solution));
    solutions.iter().map(|solution| solution.certificate.status).collect()
}

fn check_proved(backend: &Highs, case: &Case) {
    let statuses = statuses(backend, case);
    assert!(statuses.iter().all(|&status| status == Status::Optimal), "{statuses:?}");
}

/// Proved bounds hold the best subset's coefficients. No subset inside an assumed box is below the bound for it.
fn check_box(case: &Case, solution: &Solution) {
    let certificate = &solution.certificate;
    let Some(bounds) = &certificate.coefficient_bounds else { return };
    let (x, weights) = (case.x.concat(), case.weights.as_deref());
    let data = Standardised::new(Observations {
        weights,
        intercept: case.intercept,
        ..Observations::new(&x, &case.y)
    })
    .unwrap();
    let is_inside = |terms: &[usize]| {
        let columns = case.candidates.columns_of(terms);
        let (_, coefficients) = data.unscale(&columns, &Refit::new(&data, &columns, case.ridge).coefficients);
        columns.iter().zip(coefficients).all(|(&j, b)| (bounds.lower[j]..=bounds.upper[j]).contains(&b))
    };
    if bounds.proved {
        assert_eq!(certificate.lower_bound_within_bounds, None);
        return assert!(
            certificate.status != Status::Optimal || is_inside(&solution.best.terms),
            "{solution:?}"
        );
    }
    let (truth, bound) = (Truth::of(case), certificate.lower_bound_within_bounds.unwrap());
    let below = truth
        .of_size(solution.best.terms.len())
        .filter(|rival| rival.objective < bound * (1.0 - certificate.tolerance));
    for rival in below.filter(|_| !truth.is_borderline) {
        assert!(!is_inside(&rival.terms), "{rival:?} is below {solution:?}");
    }
}

/// A problem with more rows than columns, on which HiGHS takes milliseconds.
fn full_rank(seed: u64, snr: f64) -> Case {
    Case::correlated(seed, 30, 10, 6, snr)
}

/// Aliased factors, with rows to spare.
fn dummy_coded(seed: u64) -> Case {
    (100 * seed..).map(Case::aliased).find(|case| case.y.len() > 2 * case.x.len()).unwrap()
}

/// A hostile problem, cut down to what HiGHS solves quickly even in an assumed box.
fn hostile(seed: u64) -> Case {
    let Case { mut x, y, .. } = Case::hostile(seed);
    x.truncate(9);
    Case::plain(x, y, 5)
}

#[test]
fn proves_ordinary_problems_with_and_without_screening() {
    for_seeds(0..24, |seed| {
        let backend = Highs { screening: seed % 2 == 0, ..Highs::default() };
        check_proved(&backend, &full_rank(seed, [0.05, 0.5, 5.0][seed as usize % 3]));
    });
}

#[test]
fn proves_at_extreme_signal_and_scale() {
    for_seeds(0..12, |seed| {
        let mut case = full_rank(seed, [1e4, 1e6, 1e8][seed as usize % 3]);
        case.y = mix(&[([1e-12, 1e-6, 1.0, 1e12][seed as usize % 4], &case.y)]);
        check_proved(&Highs::default(), &case);
    });
}

#[test]
fn proves_under_constraints() {
    for_seeds(0..24, |seed| check_proved(&Highs::default(), &full_rank(seed, 0.5).constrained(seed)));
}

#[test]
fn a_ridge_term_restores_the_proof_where_columns_outnumber_rows() {
    for_seeds(0..4, |seed| {
        check_proved(&Highs::default(), &Case { ridge: 0.2, ..Case::correlated(seed, 8, 14, 4, 1.0) })
    });
}

#[test]
fn claims_only_the_box_without_full_rank() {
    for_seeds(0..8, |seed| {
        let mut case = Case::correlated(seed, 8, 9, 3, 1.0);
        if seed % 2 == 0 {
            case = Case::correlated(seed, 30, 8, 3, 1.0);
            let noise = normals(&mut ChaCha8Rng::seed_from_u64(seed), 30);
            case.x[0] = mix(&[(1.0, &case.x[1]), ([1e-9, 1e-6][seed as usize / 2 % 2], &noise)]);
        }
        let statuses = statuses(&Highs::default(), &case);
        assert_eq!(statuses[0], Status::OptimalWithinBounds);
        assert!(!statuses.contains(&Status::Optimal));
    });
}

#[test]
fn a_given_box_is_reported_and_never_yields_optimal() {
    for_seeds(0..12, |seed| {
        let (case, bound) = (full_rank(seed, 2.0), [1e-3, 0.5, 10.0, 1e8][seed as usize % 4]);
        for solution in
            check_sizes(&Highs { big_m: Some(bound), ..Highs::default() }, &case, &Limits::default())
        {
            check_box(&case, &solution);
            assert_eq!(solution.certificate.status, Status::OptimalWithinBounds);
            let bounds = solution.certificate.coefficient_bounds.unwrap();
            assert!(!bounds.proved && bounds.upper.iter().all(|upper| (upper / bound - 1.0).abs() < 1e-12));
        }
    });
}

#[test]
fn constant_columns_alone_still_give_subsets() {
    let case = Case::plain(vec![vec![7.0; 4]; 3], vec![1.0, 2.0, 4.0, 8.0], 3);
    check_proved(&Highs::default(), &case);
}

#[test]
fn never_claims_falsely_on_hostile_numbers() {
    // Seed 316 has a nearly exact fit on dependent columns.
    let statuses = [for_seeds(0..30, attack).concat(), attack(316)].concat();
    let imprecise = statuses.iter().filter(|&&status| status == Status::Imprecise).count();
    assert!(3 * imprecise <= statuses.len(), "{imprecise} of {} are imprecise", statuses.len());
}

#[test]
fn proves_the_optimum_of_a_criterion() {
    for_seeds(0..18, |seed| {
        let solution = check_choice(
            &Highs::default(),
            &full_rank(seed, 1.0).constrained(seed),
            seed,
            &Limits::default(),
        )
        .remove(0);
        assert_eq!(solution.certificate.status, Status::Optimal);
    });
}

#[test]
fn a_criterion_charges_aliased_terms_their_rank() {
    for_seeds(0..12, |seed| {
        let solution =
            check_choice(&Highs::default(), &dummy_coded(seed), seed, &Limits::default()).remove(0);
        assert_eq!(solution.certificate.status, Status::Optimal);
    });
}

#[test]
fn proves_dummy_coded_problems_outright() {
    for_seeds(0..12, |seed| {
        check_proved(&Highs { screening: seed % 2 == 0, ..Highs::default() }, &dummy_coded(seed))
    });
}

#[test]
fn bounds_hold_at_a_work_limit_on_any_number_of_threads() {
    let (case, limits) =
        (Case::correlated(3, 24, 18, 6, 0.05), Limits { work: Some(0.02), ..Limits::default() });
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let solutions = pool.install(|| check_sizes(&Highs::default(), &case, &limits)).into_iter();
        solutions.map(|s| (s.best, s.certificate.status, s.certificate.lower_bound)).collect::<Vec<_>>()
    };
    let results = on_threads(1);
    assert!(results.iter().any(|(_, status, bound)| *status == Status::WorkLimit && *bound > 0.0));
    assert_eq!(results, on_threads(3));
}

#[test]
fn gives_subsets_when_stopped_at_once() {
    let (case, interrupted) = (full_rank(1, 0.5), Control::default());
    let no_time = Limits { time: Some(Duration::ZERO), ..Limits::default() };
    assert!(
        check_sizes(&Highs::default(), &case, &no_time)
            .iter()
            .all(|s| s.certificate.status == Status::TimeLimit)
    );
    interrupted.interrupt();
    let solutions =
        case.with_problem(|problem| Highs::default().solve(problem, &Limits::default(), &interrupted));
    assert!(solutions.unwrap().iter().all(|solution| solution.certificate.status == Status::Interrupted));
}

/// One random hostile problem, with random constraints, options and limits.
fn attack(seed: u64) -> Vec<Status> {
    let case = if seed.is_multiple_of(2) { hostile(seed) } else { hostile(seed).constrained(seed) };
    let backend = Highs { screening: !seed.is_multiple_of(3), big_m: seed.is_multiple_of(11).then_some(1.0) };
    let limits = Limits { work: seed.is_multiple_of(7).then_some(0.01), ..Limits::default() };
    if seed.is_multiple_of(5) {
        return check_choice(&backend, &case, seed / 5, &limits)
            .iter()
            .map(|solution| solution.certificate.status)
            .collect();
    }
    let solutions = check_sizes(&backend, &case, &limits);
    solutions.iter().for_each(|solution| check_box(&case, solution));
    solutions.iter().map(|solution| solution.certificate.status).collect()
}

#[test]
#[ignore = "long: BESTSUB_PROBLEMS sets the number of problems"]
fn never_claims_falsely_in_a_long_run() {
    let problems = std::env::var("BESTSUB_PROBLEMS").map_or(2000, |count| count.parse().unwrap());
    let (mut counts, mut failed) = (BTreeMap::new(), Vec::new());
    let outcomes: Vec<_> =
        (0..problems).into_par_iter().map(|seed| std::panic::catch_unwind(|| attack(seed)).ok()).collect();
    for (seed, outcome) in outcomes.into_iter().enumerate() {
        match outcome {
            Some(statuses) => {
                statuses.iter().for_each(|status| *counts.entry(status.name()).or_insert(0) += 1)
            }
            None => failed.push(seed),
        }
    }
    println!("{problems} problems, with these answers: {counts:?}");
    assert!(failed.is_empty(), "seeds {failed:?} failed");
}
