//! Best subset in every family against a fit of every subset. The solver's own tests go deeper on least squares.

pub mod brute_force;
mod problems;

use std::collections::BTreeMap;

use bestsub::data::{Frame, ReadOptions, Response, Roles, Sample, Ties};
use bestsub::family::{check_response, fit_ridge, fit_terms};
use bestsub::method::{BestSubset, Criterion, Model, Selector};
use bestsub::replicate::random_stream;
use bestsub::{Control, Degeneracy, Limits, Status};
use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use self::brute_force::{all_sizes, check_choice, check_path, check_ridge, deviance, status};
use self::problems::{LIKELIHOODS, evenly_matched, hostile, rugged, shared_level};
use crate::support::models::{FAMILIES, dataset, draw};
use crate::support::{assert_close, in_repository};

/// Solves one hostile problem, perhaps on a bootstrap sample and under a limit, and gives the statuses.
fn attack(seed: u64) -> Vec<Status> {
    let random = &mut random_stream(seed, "attack", 0);
    let data = if random.random_bool(0.03) { evenly_matched(seed) } else { hostile(seed) };
    let rows = (0..data.n()).map(|_| random.random_range(0..data.n() as u32)).collect();
    let sample = if random.random_bool(0.2) { Sample::of_rows(&data, rows) } else { Sample::whole(&data) };
    let limits = Limits { work: random.random_bool(0.15).then_some(1e-4), ..Limits::default() };
    let search = BestSubset { nbest: *[1, 1, 3].choose(random).unwrap(), limits, ..all_sizes(&data) };
    let criterion =
        [Criterion::Aic, Criterion::Bic, Criterion::Mbic2].choose(random).filter(|_| seed.is_multiple_of(4));
    match criterion {
        _ if check_response(&sample).is_err() => Vec::new(),
        Some(&criterion) => vec![check_choice(&sample, &search, criterion)],
        None => check_path(&sample, &search),
    }
}

/// Solves one rugged problem, for every size or by a criterion, and gives the statuses.
fn strain(seed: u64) -> Vec<Status> {
    let (data, random) = (rugged(seed), &mut random_stream(seed, "strain", 0));
    let (sample, search) = (
        Sample::whole(&data),
        BestSubset { nbest: *[1, 1, 1, 3].choose(random).unwrap(), ..all_sizes(&data) },
    );
    match random.random_range(0..8) {
        _ if check_response(&sample).is_err() => Vec::new(),
        0 => {
            check_ridge(&sample, &BestSubset { ridge: *[1e-4, 0.02, 1.0].choose(random).unwrap(), ..search })
        }
        kind @ 1..=3 => {
            vec![check_choice(&sample, &search, [Criterion::Aic, Criterion::Bic, Criterion::Mbic2][kind - 1])]
        }
        _ => check_path(&sample, &search),
    }
}

/// Attacks with every seed, names all that fail, and counts the answers by status.
fn tally(
    attack: fn(u64) -> Vec<Status>,
    seeds: impl ParallelIterator<Item = u64>,
) -> BTreeMap<&'static str, usize> {
    let outcomes: Vec<_> =
        seeds.map(|seed| std::panic::catch_unwind(|| attack(seed)).map_err(|_| seed)).collect();
    let failed: Vec<u64> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    let mut counts = BTreeMap::new();
    outcomes
        .into_iter()
        .flatten()
        .flatten()
        .for_each(|status| *counts.entry(status.name()).or_insert(0) += 1);
    assert!(failed.is_empty(), "seeds {failed:?} failed, and the rest gave {counts:?}");
    counts
}

#[test]
fn likelihoods_are_proved_at_every_size() {
    (0..12u64).into_par_iter().for_each(|seed| {
        let data = draw(LIKELIHOODS[seed as usize / 4], 150, 9, seed);
        let statuses = check_path(
            &Sample::whole(&data),
            &BestSubset { nbest: 1 + seed as usize % 3, ..all_sizes(&data) },
        );
        assert!(
            statuses.len() >= 8 && statuses.iter().all(|&status| status == Status::Optimal),
            "{statuses:?}"
        );
    });
}

#[test]
fn equally_strong_terms_are_proved() {
    (0..6).into_par_iter().for_each(|seed| {
        let data = evenly_matched(seed);
        let statuses = check_path(&Sample::whole(&data), &all_sizes(&data));
        assert!(statuses.iter().all(|&status| status == Status::Optimal), "{statuses:?}");
    });
}

#[test]
fn criteria_are_proved_in_every_family() {
    for (family, seed) in FAMILIES.into_iter().zip([3, 6, 9, 12]) {
        let data = draw(family, 120, 7, seed);
        for criterion in [Criterion::Aic, Criterion::Ebic { gamma: 1.0 }] {
            assert_eq!(check_choice(&Sample::whole(&data), &all_sizes(&data), criterion), Status::Optimal);
        }
    }
}

#[test]
fn every_criterion_charges_aliased_factors_their_rank() {
    (0..40u64).into_par_iter().for_each(|seed| {
        let data = shared_level(FAMILIES[seed as usize % 4], seed);
        for criterion in
            [Criterion::Aic, Criterion::Bic, Criterion::Hqc, Criterion::Ebic { gamma: 1.0 }, Criterion::Mbic2]
        {
            assert_eq!(check_choice(&Sample::whole(&data), &all_sizes(&data), criterion), Status::Optimal);
        }
    });
}

#[test]
fn with_a_ridge_term_a_criterion_charges_effective_degrees_of_freedom() {
    let data = draw("linear", 40, 7, 2);
    let (sample, ridge) = (Sample::whole(&data), 0.5);
    let search = BestSubset { ridge, criterion: Some(Criterion::Aic), ..all_sizes(&data) };
    let path = search.select(&sample, &Control::default()).unwrap();
    let aic = |model: &Model| {
        deviance(model) + 2.0 * fit_ridge(&sample, &model.terms, ridge).unwrap().degrees_of_freedom
    };
    let selected = path.selected.unwrap();
    assert!(selected.degrees_of_freedom < selected.terms.len() as f64);
    assert!(path.models.iter().all(|model| aic(&selected) <= aic(model)));
    assert_eq!(search.choose(&sample, &Control::default()).unwrap().terms, selected.terms);
}

#[test]
fn a_dummy_that_separates_some_rows_is_named_and_leaves_the_proof_whole() {
    let plain = draw("logistic", 150, 7, 2);
    let (Response::Logistic(event), mut x) = (plain.response(), plain.x().clone()) else { unreachable!() };
    (0..150).for_each(|row| x[(row, 4)] = f64::from(event[row] && row % 5 == 0));
    let data = dataset(x, plain.response().clone());
    let sample = Sample::whole(&data);
    assert!(check_path(&sample, &all_sizes(&data)).iter().all(|&status| status == Status::Optimal));
    for model in all_sizes(&data).select(&sample, &Control::default()).unwrap().models {
        assert_eq!(model.degeneracy == Some(Degeneracy::Separation), model.terms.contains(&4));
    }
}

#[test]
fn a_rare_strong_dummy_is_not_taken_for_separation() {
    // Its rows fail first, but for one other among them, and the first Newton step is far too long.
    let x = DMatrix::from_fn(1000, 1, |row, _| f64::from(row <= 20 && row != 19));
    let time = (1..=1000).map(f64::from).collect();
    let data = dataset(x, Response::Cox { time, event: vec![true; 1000], ties: Ties::Efron });
    let model = all_sizes(&data).choose(&Sample::whole(&data), &Control::default()).unwrap();
    assert_eq!(model.degeneracy, None);
    assert_close(
        model.certificate.as_ref().unwrap().trace.last().unwrap().incumbent,
        deviance(&model),
        1e-10,
    );
}

#[test]
fn runners_up_are_fitted_to_the_end_under_extreme_weights() {
    let roles = Roles { weights: Some("w".into()), ..Roles::logistic("y") };
    let path = in_repository("tests/fixtures/extreme-weights-logistic.csv");
    let data = Frame::read(path, &ReadOptions::default()).unwrap().prepare(&roles).unwrap().dataset;
    let search = BestSubset { sizes: vec![2], nbest: 4, ..BestSubset::default() };
    let model = search.choose(&Sample::whole(&data), &Control::default()).unwrap();
    assert_eq!((status(&model), &model.runners_up[2].terms[..]), (Status::Optimal, &[1, 3][..]));
    assert_close(model.runners_up[2].objective, 15303.48, 4e-7);
    // Two light rows have x3, one of each class, so its estimate is their log odds against the intercept.
    let refit = fit_terms(&Sample::whole(&data), &[1, 3]).unwrap();
    assert_close(
        refit.coefficients[1] + refit.intercept.unwrap(),
        (0.108_239_151f64 / 0.262_988_712).ln(),
        1e-4,
    );
}

#[test]
fn many_columns_give_good_subsets_and_honest_statuses_on_any_number_of_threads() {
    let data = draw("efron", 80, 200, 2);
    let search = BestSubset {
        sizes: vec![1, 6],
        limits: Limits { work: Some(0.15), ..Limits::default() },
        ..BestSubset::default()
    };
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let path = pool.install(|| search.select(&Sample::whole(&data), &Control::default())).unwrap();
        path.models
            .iter()
            .map(|model| (status(model), model.terms.clone(), deviance(model)))
            .collect::<Vec<_>>()
    };
    let (results, sample) = (on_threads(1), Sample::whole(&data));
    assert_eq!(results, on_threads(3));
    let singles = (0..200).map(|term| deviance(&fit_terms(&sample, &[term]).unwrap()));
    assert_eq!(results[0].0, Status::Optimal);
    assert_close(results[0].2, singles.fold(f64::INFINITY, f64::min), 1e-12);
    assert!(matches!(results[1].0, Status::Unproved | Status::WorkLimit));
    let forward = bestsub::method::Stepwise::forward([6]).choose(&sample, &Control::default()).unwrap();
    assert!(results[1].2 <= deviance(&forward) * (1.0 + 1e-9));
}

#[test]
fn an_interrupted_search_still_gives_a_model_of_each_size() {
    let (data, control) = (draw("logistic", 100, 12, 2), Control::default());
    control.interrupt();
    let path = BestSubset { sizes: vec![3, 6], ..BestSubset::default() }
        .select(&Sample::whole(&data), &control)
        .unwrap();
    let answers: Vec<_> = path.models.iter().map(|model| (model.terms.len(), status(model))).collect();
    assert_eq!(answers, [(3, Status::Interrupted), (6, Status::Interrupted)]);
}

#[test]
fn the_perspective_bound_never_claims_falsely_on_rugged_data() {
    let counts = tally(strain, (0..200).into_par_iter());
    assert!(counts["optimal"] > 50 * counts.get("imprecise").unwrap_or(&0), "{counts:?}");
}

#[test]
fn a_ridge_fit_meets_its_optimality_conditions_even_under_separation() {
    let plain = draw("logistic", 60, 3, 1);
    let event: Vec<bool> = plain.column(0).iter().map(|&x| x > 0.0).collect();
    let (weights, ridge) = (plain.weights().unwrap(), 0.01);
    let data =
        dataset(plain.x().clone(), Response::Logistic(event.clone())).with_weights(weights.to_vec()).unwrap();
    let model = BestSubset { ridge, sizes: vec![3], ..BestSubset::default() }
        .choose(&Sample::whole(&data), &Control::default())
        .unwrap();
    assert_eq!((model.degeneracy, status(&model)), (None, Status::Optimal));
    let eta = (data.x() * DVector::from_vec(model.coefficients.clone())).add_scalar(model.intercept.unwrap());
    let sum = |part: &dyn Fn(usize) -> f64| (0..60).map(|i| weights[i] * part(i)).sum::<f64>();
    let residual = |i: usize| f64::from(event[i]) - 1.0 / (1.0 + (-eta[i]).exp());
    assert!(sum(&residual).abs() < 1e-9);
    assert_close(model.log_likelihood, sum(&|i| (1.0 - residual(i).abs()).ln()), 1e-10);
    for (j, b) in model.coefficients.iter().enumerate() {
        let (x, mean) = (data.column(j), sum(&|i| data.column(j)[i]) / sum(&|_| 1.0));
        assert_close(sum(&|i| x[i] * residual(i)), ridge * b * sum(&|i| (x[i] - mean).powi(2)), 1e-8);
    }
    assert!((1.0..3.0).contains(&model.degrees_of_freedom));
}

#[test]
fn a_ridge_gives_proofs_with_more_columns_than_rows() {
    (0..12u64).into_par_iter().for_each(|seed| {
        let data = draw(LIKELIHOODS[seed as usize % 3], 10, 13, seed);
        let search =
            BestSubset { ridge: [0.05, 0.5][seed as usize / 6], sizes: vec![3, 4], ..BestSubset::default() };
        assert_eq!(check_ridge(&Sample::whole(&data), &search), [Status::Optimal; 2]);
    });
    let (data, limits) = (draw("logistic", 60, 500, 2), Limits { work: Some(2.0), ..Limits::default() });
    let search = BestSubset { ridge: 0.5, sizes: vec![6], limits, ..BestSubset::default() };
    assert_eq!(status(&search.choose(&Sample::whole(&data), &Control::default()).unwrap()), Status::Optimal);
}

#[test]
fn sixty_columns_are_proved_with_little_work_even_with_a_dummy_for_every_level() {
    for family in LIKELIHOODS {
        let plain = draw(family, 500, 60, 2);
        let level = |row: usize, factor: usize| plain.x()[(row, 4 * factor)].abs().min(2.0) as usize;
        let x = DMatrix::from_fn(500, 60, |i, j| {
            if j < 45 { plain.x()[(i, j)] } else { f64::from(level(i, j / 3 - 15) == j % 3) }
        });
        let (data, limits) =
            (dataset(x, plain.response().clone()), Limits { work: Some(3.0), ..Limits::default() });
        let search = BestSubset {
            sizes: vec![8],
            criterion_sizes: Some((0..=60).collect()),
            criterion: Some(Criterion::Bic),
            limits,
            ..BestSubset::default()
        };
        let path = search.select(&Sample::whole(&data), &Control::default()).unwrap();
        assert_eq!(
            [status(&path.models[0]), status(&path.selected.unwrap())],
            [Status::Optimal; 2],
            "{family}"
        );
    }
}

#[test]
fn likelihoods_never_claim_falsely_on_hostile_data() {
    // The further seeds have narrow margins of separation, and rare dummies on which Newton steps overshoot.
    let counts = tally(attack, (0..100).into_par_iter().chain([397, 4829, 10457, 21189, 28811, 36842]));
    assert!(counts["optimal"] > 10 * counts.get("imprecise").unwrap_or(&0), "{counts:?}");
}

#[test]
#[ignore = "long: BESTSUB_PROBLEMS sets the number of problems"]
fn likelihoods_never_claim_falsely_in_a_long_run() {
    let problems = std::env::var("BESTSUB_PROBLEMS").map_or(20_000, |count| count.parse().unwrap());
    println!("{problems} rugged problems: {:?}", tally(strain, (0..problems).into_par_iter()));
    println!("{} hostile problems: {:?}", problems / 4, tally(attack, (0..problems / 4).into_par_iter()));
}
