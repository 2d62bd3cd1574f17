//! Counts, offsets, strata, intervals at risk and clusters, drawn together: against definitions and brute force.

use std::collections::{BTreeMap, BTreeSet};

use bestsub::data::{Dataset, Response, Sample, Term, TermKind, Ties};
use bestsub::family::{self, Derivatives, check_response, fit_terms};
use bestsub::method::{BestSubset, Criterion, Method, Model, Procedure};
use bestsub::replicate::{Folds, Resamples, Scheme, random_stream};
use bestsub::{Control, Status};
use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_distr::{Poisson, StandardNormal};
use rayon::prelude::*;

use crate::best_subset::brute_force::{all_sizes, check_choice, check_path};
use crate::elastic_net::{check_paths, loss, predictor};
use crate::support::assert_close;
use crate::support::models::dataset;

const CASES: [&str; 7] = ["linear", "logistic", "poisson", "large counts", "strata", "intervals", "both"];

/// Correlated columns with fading effects. Offsets, weights, ties and a term of two columns come and go with the seed.
/// With `traps`, some columns are rare, dependent, or functions of the stratum or of time alone.
fn draw(case: &str, (n, p): (usize, usize), traps: bool, seed: u64) -> Dataset {
    let random = &mut random_stream(seed, case, 0);
    let mut x = DMatrix::from_fn(n, p, |_, _| random.sample::<f64, _>(StandardNormal));
    (1..p).for_each(|j| x.set_column(j, &(x.column(j) + 0.5 * x.column(j - 1))));
    let (has_offsets, level) =
        (seed % 3 < 2 || case.starts_with("li") || case == "logistic", [0.0, -12.0, 9.0][seed as usize % 3]);
    let offsets =
        Vec::from_iter((0..n).map(|_| if has_offsets { random.random_range(-1.0..1.0) } else { 0.0 }));
    let eta =
        &x * DVector::from_fn(p, |j, _| 0.5 * (-0.7f64).powi(j as i32)) + DVector::from_vec(offsets.clone());
    let count = *[2, 5, n as u32 / 4].choose(random).unwrap();
    let strata = Vec::from_iter((0..n).map(|_| random.random_range(0..count)));
    let (grain, latest) = (*[3.0, 1e6].choose(random).unwrap(), *[0.5, 3.0, 9.0].choose(random).unwrap());
    let starts =
        Vec::from_iter((0..n).map(|_| (grain * random.random_range(-0.3..latest) as f64).max(0.0).floor()));
    let (has_strata, has_starts) =
        (["strata", "both"].contains(&case), ["intervals", "both"].contains(&case));
    let mut counts = |scale: f64| {
        Response::Poisson(
            eta.iter().map(|eta| random.sample(Poisson::new(scale * eta.exp()).unwrap())).collect(),
        )
    };
    let response = match case {
        "poisson" => counts(if seed.is_multiple_of(2) { 0.4 } else { 3.0 }),
        "large counts" => counts(10f64.powi(3 + seed as i32 % 4)),
        "linear" => Response::Linear(eta.iter().map(|eta| eta + 3.0 * random.random::<f64>()).collect()),
        "logistic" => {
            Response::Logistic(eta.iter().map(|eta| random.random_bool(1.0 / (1.0 + (-eta).exp()))).collect())
        }
        _ => {
            let stop = |i: usize| {
                f64::from(has_starts) * starts[i]
                    + (-grain * random.random::<f64>().ln() / eta[i].exp()).ceil()
            };
            let (time, ties) =
                ((0..n).map(stop).collect(), if seed % 4 < 3 { Ties::Efron } else { Ties::Breslow });
            Response::Cox { time, event: (0..n).map(|_| random.random_bool(0.7)).collect(), ties }
        }
    };
    for _ in 0..if traps { 2 } else { 0 } {
        let ([a, b, c], trap) =
            (rand::seq::index::sample_array(random, p).unwrap(), random.random_range(0..5));
        for i in 0..n {
            x[(i, a)] = match trap {
                0 => f64::from(random.random_bool(0.06)),
                1 => x[(i, b)] - x[(i, c)],
                2 => 0.1 * f64::from(strata[i]),
                3 => x[(i, b)] + f64::from(strata[i] == 1),
                _ => (starts[i] / grain).floor(),
            };
        }
    }
    let mut data = dataset(x, response);
    if has_offsets {
        data = data.with_offsets(offsets.iter().map(|offset| offset + level).collect()).unwrap();
    }
    if random.random_bool(0.4) {
        data = data.with_weights((0..n).map(|_| random.random_range(0.2..3.0)).collect()).unwrap();
    }
    if random.random_bool(0.5) {
        let mut terms = data.terms().to_vec();
        terms.splice(
            1..3,
            [Term {
                name: "pair".into(),
                columns: 1..3,
                kind: TermKind::Group,
                forced: false,
                margins: Vec::new(),
            }],
        );
        data = data.with_terms(terms).unwrap();
    }
    data = if has_strata { data.with_strata(strata).unwrap() } else { data };
    if has_starts { data.with_starts(starts).unwrap() } else { data }
}

fn cases(seeds: u64) -> impl ParallelIterator<Item = (&'static str, u64)> {
    CASES.into_par_iter().flat_map(move |case| (0..seeds).into_par_iter().map(move |seed| (case, seed)))
}

#[test]
fn losses_and_their_derivatives_follow_the_definitions() {
    const STEP: f64 = 1e-5;
    cases(12).for_each(|(case, seed)| {
        let data = draw(case, (70, 4), false, seed);
        let (family, all) = (family::of(&Sample::whole(&data)), Vec::from_iter(0..data.n()));
        let ordered = |values: &[f64]| Vec::from_iter(family.rows().iter().map(|&row| values[row as usize]));
        // At the larger scale one row's risk swamps all others', and then leaves.
        for scale in if matches!(data.response(), Response::Cox { .. }) { [0.5, 400.0] } else { [0.5, 3.0] } {
            let defined = |step: f64| {
                let eta = |i: usize| {
                    scale * data.column(0)[i]
                        + step * data.column(1)[i]
                        + data.offsets().map_or(0.0, |all| all[i])
                };
                loss(&data, &all, &Vec::from_iter(all.iter().map(|&i| eta(i))))
            };
            let (mut at, (value, residuals)) = (Derivatives::default(), defined(0.0));
            let eta = Vec::from_iter(ordered(data.column(0)).iter().map(|x| scale * x));
            assert_close(family.evaluate(&eta, &mut at), value, 1e-11);
            assert!(family.least_loss() <= value);
            let near = |ours: &[f64], theirs: &[f64], tolerance: f64| {
                let size =
                    theirs.iter().chain(&at.weights).fold(1.0, |size: f64, value| size.max(value.abs()));
                assert!(
                    ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance * size),
                    "{case} {seed} at {scale}"
                );
            };
            near(&at.residuals, &ordered(&residuals), 1e-11);
            let (v, mut curved, mut information) = (ordered(data.column(1)), vec![0.0; data.n()], [0.0]);
            let differences =
                defined(-STEP).1.into_iter().zip(defined(STEP).1).map(|(a, b)| (a - b) / (2.0 * STEP));
            family.curvature_times(&at, &v, &mut curved);
            family.information(&at, &[&v], &mut information);
            if residuals.iter().all(|residual| residual.abs() < 1e3) {
                near(&curved, &ordered(&Vec::from_iter(differences)), 1e-6);
            }
            near(&information, &[curved.iter().zip(&v).map(|(a, b)| a * b).sum()], 1e-10);
        }
    });
}

#[test]
fn fits_solve_the_score_equations() {
    cases(12).for_each(|(case, seed)| {
        let data = draw(case, (120, 4), false, seed);
        let model = fit_terms(&Sample::whole(&data), &Vec::from_iter(0..data.terms().len())).unwrap();
        let residuals = loss(&data, &Vec::from_iter(0..data.n()), &predictor(&data, &model)).1;
        let size = residuals.iter().map(|residual| residual.abs()).sum::<f64>();
        assert_eq!(model.degeneracy, None, "{case} {seed}");
        for j in 0..data.p() {
            let score: f64 = residuals.iter().zip(data.column(j)).map(|(residual, x)| residual * x).sum();
            assert!(score.abs() <= 1e-9 * size, "{case} {seed}: {score}");
        }
    });
}

/// Holds the proofs of many small problems against the fits of all their subsets, and counts them by status.
fn statuses(seeds: u64, traps: bool) -> BTreeMap<&'static str, usize> {
    let solve = |(case, seed): (&str, u64)| {
        let shape = if traps { ([16, 40, 90][seed as usize / 3 % 3], 6) } else { (160, 9) };
        let data = draw(case, shape, traps, seed);
        let data = if traps && seed % 7 == 6 { data.without_intercept() } else { data };
        let repeating = (0..data.n()).map(|row| (row - row % (1 + row % 3)) as u32).collect();
        let sample =
            if traps && seed % 4 == 3 { Sample::of_rows(&data, repeating) } else { Sample::whole(&data) };
        let search = BestSubset { nbest: 1 + seed as usize % 2, ..all_sizes(&data) };
        let check = || {
            let mut statuses = Vec::from_iter(
                [Criterion::Aic, Criterion::Bic].map(|rule| check_choice(&sample, &search, rule)),
            );
            statuses.extend(if case == "linear" { Vec::new() } else { check_path(&sample, &search) });
            statuses
        };
        let checked =
            check_response(&sample).map(|()| std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)));
        checked.unwrap_or(Ok(Vec::new())).map_err(|_| format!("{case} {seed}"))
    };
    let (mut counts, outcomes) = (BTreeMap::new(), cases(seeds).map(solve).collect::<Vec<_>>());
    assert_eq!(Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.clone().err())), [""; 0]);
    outcomes
        .into_iter()
        .flatten()
        .flatten()
        .for_each(|status| *counts.entry(status.name()).or_default() += 1);
    counts
}

#[test]
fn every_size_and_choice_is_proved() {
    assert_eq!(Vec::from_iter(statuses(4, false).into_keys()), [Status::Optimal.name()]);
}

#[test]
fn no_proof_is_false_among_rare_and_aliased_columns() {
    let counts = statuses(60, true);
    assert!(20 * counts["optimal"] >= 19 * counts.values().sum::<usize>(), "{counts:?}");
}

#[test]
#[ignore = "a long run"]
fn no_proof_is_false_in_a_long_run() {
    let counts = statuses(2000, true);
    assert!(20 * counts["optimal"] >= 19 * counts.values().sum::<usize>(), "{counts:?}");
    println!("{counts:?}");
}

#[test]
fn each_step_is_the_best_by_aic() {
    cases(6).for_each(|(case, seed)| {
        let data = draw(case, (100, 7), false, seed);
        let (sample, count) = (Sample::whole(&data), data.terms().len());
        for method in [Method::Forward, Method::Backward] {
            let procedure = Procedure { k: format!("0..{count}").parse().ok(), ..Procedure::new(method) };
            let mut path =
                procedure.selector(&data).unwrap().select(&sample, &Control::default()).unwrap().models;
            path.sort_by_key(|model| {
                if method == Method::Forward { model.terms.len() } else { count - model.terms.len() }
            });
            assert_eq!(path.len(), count + 1);
            for pair in path.windows(2) {
                let toggled = |term: usize| {
                    Vec::from_iter(
                        (0..count).filter(|&other| pair[0].terms.contains(&other) != (other == term)),
                    )
                };
                let rivals = (0..count).map(toggled).filter(|terms| terms.len() == pair[1].terms.len());
                let gain = |model: &Model| model.log_likelihood - model.degrees_of_freedom;
                let best =
                    rivals.map(|terms| gain(&fit_terms(&sample, &terms).unwrap())).fold(f64::MIN, f64::max);
                assert_close(gain(&pair[1]), best, 1e-9);
            }
        }
    });
}

#[test]
fn penalised_paths_are_optimal() {
    cases(3).filter(|(case, _)| *case != "large counts").for_each(|(case, seed)| {
        println!("{case} {seed}");
        check_paths(&draw(case, [(90, 10), (60, 30), (30, 70)][seed as usize], false, seed));
    });
}

#[test]
fn clusters_stay_whole_in_folds_and_resamples() {
    let data = draw("logistic", (90, 4), false, 0)
        .with_clusters((0..90).map(|row| row * row % 23).collect())
        .unwrap();
    let cluster = |row: u32| data.clusters().unwrap()[row as usize];
    // How often each cluster comes in some rows, which must be the same for each of its own.
    let copies = |rows: &[u32]| -> BTreeMap<u32, usize> {
        let each = BTreeSet::from_iter(
            (0..90).map(|row| (cluster(row), rows.iter().filter(|&&other| other == row).count())),
        );
        assert_eq!(each.len(), 12);
        each.into_iter().collect()
    };
    let bootstrap = Resamples::new(&Sample::whole(&data), Scheme::Bootstrap, 20, 1).unwrap();
    for rows in (0..20).map(|index| bootstrap.rows(index)) {
        assert_eq!(copies(&rows).values().sum::<usize>(), 12);
        let (drawn, sample) = (copies(&rows), Sample::of_rows(&data, rows));
        let half = Resamples::new(&sample, Scheme::Subsample(0.5), 1, 2).unwrap().stratified();
        assert_eq!(copies(&half.rows(0)).values().sum::<usize>(), 6);
        let folds = Folds::new(&sample, 3, 3).unwrap();
        for fold in 0..3 {
            assert!(
                copies(&folds.held_out(fold))
                    .iter()
                    .all(|(cluster, count)| [0, drawn[cluster]].contains(count))
            );
        }
    }
}
