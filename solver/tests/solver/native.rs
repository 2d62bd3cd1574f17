//! The native search against brute force.

use std::time::Duration;

use bestsub_solver::{Backend, Candidates, Control, Limits, Native, Question, Solution, Status, Strategy};
use nalgebra::{DMatrix, DVector, Matrix3, Vector3};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::cases::{Case, mix, normals};
use crate::checks::{Tally, check_choice, check_sizes, for_seeds, long_run, mostly_proved};
use crate::truth::Truth;

fn check_proved(case: &Case) {
    for strategy in [Strategy::Quickest, Strategy::Diagonal] {
        for solution in check_sizes(&strategy, case, &Limits::default()) {
            assert_eq!(solution.certificate.status, Status::Optimal, "{solution:?}");
        }
    }
}

/// With no limit the search always ends, but rounding may leave it unable to name a winner.
fn check_ended(case: &Case) -> Tally {
    check_sizes(&Strategy::Diagonal, case, &Limits::default());
    Tally::of(case, &check_sizes(&Native, case, &Limits::default()))
}

fn check_chosen(case: &Case, seed: u64) -> Tally {
    check_choice(&Strategy::Diagonal, case, seed, &Limits::default());
    Tally::of(case, &check_choice(&Native, case, seed, &Limits::default()))
}

fn solve(case: &Case, limits: &Limits, control: &Control) -> Vec<Solution> {
    case.with_problem(|problem| Native.solve(problem, limits, control)).unwrap()
}

/// Six centred, orthonormal vectors.
fn orthonormal() -> [Vec<f64>; 6] {
    std::array::from_fn(|j| {
        (0..20)
            .map(|i| (std::f64::consts::PI * (j + 1) as f64 * (i as f64 + 0.5) / 20.0).cos() / 10f64.sqrt())
            .collect()
    })
}

#[test]
fn proves_ordinary_problems() {
    for_seeds(0..400, |seed| check_proved(&Case::ordinary(seed)));
}

#[test]
fn proves_problems_that_need_deep_trees() {
    for_seeds(0..2, |seed| check_proved(&Case::correlated(seed, 24, 16, 16, 0.05)));
    for_seeds(0..2, |seed| check_proved(&Case::correlated(seed, 14, 22, 6, 0.5)));
    for_seeds(0..2, |seed| check_proved(&Case::correlated(seed, 20, 70, 3, 0.5)));
}

/// The warm start usually holds the winner already, so a bound that cut too much would go unseen. It does not
/// hold a long list of runners-up.
#[test]
fn finds_runners_up_that_only_the_tree_reaches() {
    for_seeds(0..12, |seed| {
        let (n, p, largest) = [(26, 16, 10), (16, 19, 7), (14, 30, 4)][seed as usize % 3];
        let mut case = Case::correlated(seed, n, p, largest, 0.3);
        case.candidates.nbest = 150;
        check_proved(&case);
    });
}

#[test]
fn never_claims_falsely_on_hostile_numbers() {
    mostly_proved(0..800, |seed| check_ended(&Case::hostile(seed)));
}

#[test]
fn honours_constraints_alone_and_together() {
    mostly_proved(0..400, |seed| check_ended(&Case::ordinary(seed).constrained(seed)));
    mostly_proved(0..400, |seed| check_ended(&Case::hostile(seed).constrained(seed)));
}

#[test]
fn searches_among_near_copies_when_nearly_every_term_is_in() {
    for seed in [21008, 37272, 53352, 84008] {
        check_ended(&Case::hostile(seed));
    }
}

#[test]
fn proves_the_optimum_of_a_criterion() {
    mostly_proved(0..400, |seed| {
        let case = if seed % 2 == 0 { Case::ordinary(seed) } else { Case::hostile(seed) };
        check_chosen(&case.constrained(seed), seed)
    });
}

#[test]
fn a_criterion_charges_aliased_terms_their_rank() {
    for_seeds(0..300, |seed| {
        let solution = check_choice(&Native, &Case::aliased(seed), seed, &Limits::default()).remove(0);
        assert_eq!(solution.certificate.status, Status::Optimal);
    });
}

#[test]
fn finds_the_best_subset_within_each_number_of_degrees_of_freedom() {
    for_seeds(0..60, |seed| {
        let mut case = Case::aliased(seed);
        (case.candidates.forced, case.candidates.sizes) =
            (Vec::new(), (0..=case.candidates.terms.len()).collect());
        let (truth, questions) =
            (Truth::of(&case), Vec::from_iter((0..8).map(|rank| Question::rank(rank, &case.candidates))));
        let answers = case.with_problem(|problem| {
            Native.answer(problem, &questions, &Limits::default(), &Control::default())
        });
        for (rank, answer) in answers.unwrap().into_iter().enumerate() {
            let (found, best) = (
                truth.find(&answer.solution().unwrap().best.terms),
                truth.subsets.iter().find(|rival| rival.rank <= rank),
            );
            assert!(
                found.rank <= rank && found.objective <= best.unwrap().objective * (1.0 + 1e-9),
                "{best:?} beats {found:?}"
            );
        }
    });
}

#[test]
fn tells_apart_subsets_that_cross_products_cannot() {
    let [u, a, b, e, v, w] = orthonormal();
    let winner = |x: Vec<Vec<f64>>, y: &[f64], size: usize| {
        let solution =
            check_sizes(&Native, &Case::plain(x, y.to_vec(), size), &Limits::default()).remove(size - 1);
        assert_eq!(solution.certificate.status, Status::Optimal);
        solution.best.terms
    };
    let near_ties = vec![mix(&[(1.0, &u), (1e-4 * (1.0 + 1e-8), &b)]), mix(&[(1.0, &u), (1e-4, &a)])];
    assert_eq!(winner(near_ties, &u, 1), [1]);
    let worse = mix(&[(1.0, &w), (1e-4, &u), (0.3e-4 * (1.0 + 1e-7), &b)]);
    assert_eq!(winner(vec![w, worse, v.clone(), mix(&[(1.0, &v), (1e-4, &u), (0.3e-4, &a)])], &u, 2), [2, 3]);
    let hidden = vec![a.clone(), mix(&[(1.0, &a), (1e-7, &u)]), b.clone(), v];
    assert_eq!(winner(hidden, &mix(&[(1.0, &u), (0.3, &b), (0.1, &e)]), 3), [0, 1, 2]);
}

#[test]
fn a_near_copy_is_not_mistaken_for_its_original() {
    let [u, a, b, ..] = orthonormal();
    for distance in [3e-16, 1e-14, 5e-12] {
        let x = vec![u.clone(), mix(&[(1.0, &u), (distance, &a)]), b.clone()];
        let solution =
            solve(&Case::plain(x, mix(&[(1.0, &u), (1e-8, &a)]), 1), &Limits::default(), &Control::default())
                .remove(0);
        assert!(
            solution.best.terms == [1] || solution.certificate.status == Status::Imprecise,
            "{solution:?}"
        );
    }
}

#[test]
fn proves_tall_problems_through_their_compressed_columns() {
    mostly_proved(0..4, |seed| check_ended(&Case::correlated(seed, 9000, 7, 3, 1e4).constrained(seed)));
}

#[test]
fn a_small_difference_of_large_columns_is_dependent_and_no_exact_fit() {
    for_seeds(0..60, |seed| {
        let (mut case, random) =
            (Case::correlated(seed, 40, 6, 6, 3.0), &mut ChaCha8Rng::seed_from_u64(!seed));
        let mut whole = |mean: f64, spread: f64| -> Vec<f64> {
            normals(random, 40).iter().map(|z| (mean + spread * z).round()).collect()
        };
        let (start, duration) = (whole(1.7e9, 10f64.powi(5 + seed as i32 % 4)), whole(20.0, 5.0));
        case.x.splice(0..0, [start.clone(), mix(&[(1.0, &start), (1.0, &duration)]), duration]);
        case.candidates = Candidates::columns(9, 1..=9);
        assert!(!Truth::of(&case).is_borderline);
        check_ended(&case);
    });
}

#[test]
fn near_ties_among_all_pairs_still_stop_at_the_limit() {
    let random = &mut ChaCha8Rng::seed_from_u64(5);
    let (a, b) = (normals(random, 30), normals(random, 30));
    let x = (0..400).map(|j| mix(&[((j as f64).cos(), &a), ((j as f64).sin(), &b)])).collect();
    let y = mix(&[(1.0, &a), (0.7, &b), (1e-4, &normals(random, 30))]);
    let case = Case { candidates: Candidates::columns(400, [2]), ..Case::plain(x, y, 2) };
    let solution =
        solve(&case, &Limits { work: Some(0.01), ..Limits::default() }, &Control::default()).remove(0);
    assert_eq!(solution.certificate.status, Status::WorkLimit);
}

#[test]
fn bounds_hold_at_any_limit() {
    for_seeds(0..24, |seed| {
        let case = if seed % 2 == 0 {
            Case::correlated(seed, 22, 16, 9, 0.05)
        } else {
            Case::correlated(seed, 12, 20, 5, 0.05)
        };
        let limits = Limits { work: Some(1e-4 * 1.2f64.powi(seed as i32)), ..Limits::default() };
        for strategy in [Strategy::Quickest, Strategy::Diagonal, Strategy::Blocks] {
            check_sizes(&strategy, &case, &limits);
            check_choice(&strategy, &case, seed, &limits);
        }
    });
}

#[test]
fn each_limit_gives_its_own_status() {
    let (case, interrupted) = (Case::correlated(1, 80, 60, 12, 0.05), Control::default());
    interrupted.interrupt();
    let status = |limits: Limits, control: &Control| solve(&case, &limits, control)[11].certificate.status;
    let (none, control) = (Limits::default(), Control::default());
    assert_eq!(status(Limits { time: Some(Duration::ZERO), ..none }, &control), Status::TimeLimit);
    assert_eq!(status(Limits { time_per_size: Some(Duration::ZERO), ..none }, &control), Status::TimeLimit);
    assert_eq!(status(Limits { work: Some(1e-3), ..none }, &control), Status::WorkLimit);
    assert_eq!(status(none, &interrupted), Status::Interrupted);
}

#[test]
fn a_work_limit_gives_the_same_answers_on_any_number_of_threads() {
    for case in [Case::correlated(2, 120, 80, 15, 0.05), Case::correlated(3, 40, 300, 10, 1.0)] {
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let solutions = pool.install(|| {
                solve(&case, &Limits { work: Some(0.1), ..Limits::default() }, &Control::default())
            });
            solutions
                .into_iter()
                .map(|Solution { best, certificate: c, .. }| (best, c.status, c.lower_bound, c.nodes))
                .collect::<Vec<_>>()
        };
        let single = run(1);
        assert!(single.iter().any(|answer| answer.1 != Status::Optimal));
        assert_eq!(single, run(5));
    }
}

#[test]
fn finds_a_planted_pair_among_too_many_columns_for_cross_products() {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    let mut x: Vec<Vec<f64>> = (0..4200).map(|_| normals(random, 24)).collect();
    let y = normals(random, 24);
    // Neither column says anything about y alone, so only the exact search can find them.
    x[4100] = mix(&[(1.0, &x[7]), (0.01, &y), (0.0005, &normals(random, 24))]);
    let case = Case { candidates: Candidates::columns(4200, [1, 2]), ..Case::plain(x, y, 2) };
    let solutions = solve(&case, &Limits::default(), &Control::default());
    assert!(solutions.iter().all(|solution| solution.certificate.status == Status::Optimal));
    assert_eq!(solutions[1].best.terms, [7, 4100]);
}

/// Beyond 400 columns the ridge penalty is taken for the diagonal without a factorisation to vouch for it.
#[test]
fn a_ridge_term_proves_hundreds_of_columns() {
    let (p, ridge) = (410, 0.8);
    let mut case = Case { ridge, ..Case::correlated(11, 30, p, 3, 0.5) };
    (case.candidates.sizes, case.candidates.nbest) = (vec![3], 40);
    let unit = |values: &Vec<f64>| {
        let centred = DVector::from_column_slice(values).add_scalar(-values.iter().sum::<f64>() / 30.0);
        (centred.normalize(), centred.norm_squared())
    };
    let (x, (y, total)) =
        (DMatrix::from_columns(&Vec::from_iter(case.x.iter().map(|x| unit(x).0))), unit(&case.y));
    let (g, c) = (x.tr_mul(&x) + DMatrix::identity(p, p) * ridge, x.tr_mul(&y));
    let mut objectives = Vec::new();
    for (i, j, k) in (0..p).flat_map(|i| (0..i).flat_map(move |j| (0..j).map(move |k| (i, j, k)))) {
        let (at, right) = ([i, j, k], Vector3::new(c[i], c[j], c[k]));
        let gain = right.dot(&(Matrix3::from_fn(|a, b| g[(at[a], at[b])]).try_inverse().unwrap() * right));
        objectives.push(total * (1.0 - gain));
    }
    objectives.select_nth_unstable_by(40, f64::total_cmp).0.sort_by(f64::total_cmp);
    let solution = solve(&case, &Limits::default(), &Control::default()).remove(0);
    assert_eq!((solution.certificate.status, solution.runners_up.len()), (Status::Optimal, 39));
    for (found, truth) in [&solution.best].into_iter().chain(&solution.runners_up).zip(objectives) {
        assert!((found.objective / truth - 1.0).abs() < 1e-10, "{found:?} is not {truth}");
    }
}

#[test]
fn a_costly_set_up_is_not_taken_for_a_hopeless_pace() {
    let random = &mut ChaCha8Rng::seed_from_u64(6);
    let (x, y) = ((0..2200).map(|_| normals(random, 60)).collect(), normals(random, 60));
    let case = Case { candidates: Candidates::columns(2200, [3, 12]), ..Case::plain(x, y, 3) };
    let solutions = solve(&case, &Limits { work: Some(1.0), ..Limits::default() }, &Control::default());
    let statuses: Vec<Status> = solutions.iter().map(|solution| solution.certificate.status).collect();
    assert_eq!(statuses, [Status::Optimal, Status::Unproved]);
}

#[test]
#[ignore = "a long run; BESTSUB_PROBLEMS sets its length"]
fn withstands_many_random_problems() {
    mostly_proved(long_run(), |seed| {
        let case = if seed % 5 == 0 { Case::ordinary(seed) } else { Case::hostile(seed) };
        match seed % 6 {
            0 => check_ended(&case),
            1 => check_chosen(&case.constrained(seed), seed / 6),
            2 => check_ended(&Case::aliased(seed)),
            3 => check_chosen(&Case::aliased(seed), seed / 6),
            _ => check_ended(&case.constrained(seed)),
        }
    });
}
