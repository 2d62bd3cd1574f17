//! Elastic-net models against their optimality conditions, which are computed here from the definitions.

use bestsub::data::{Dataset, Response, Sample, Term, TermKind, Ties};
use bestsub::method::{Method, Model, Procedure};
use bestsub::{Control, Degeneracy, Error};
use nalgebra::DMatrix;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use statrs::function::gamma::ln_gamma;

use crate::support::assert_close;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Linear,
    Logistic,
    Poisson,
    Cox(Ties),
}

pub const KINDS: [Kind; 4] = [Kind::Linear, Kind::Logistic, Kind::Cox(Ties::Efron), Kind::Cox(Ties::Breslow)];

/// Correlated columns in different units, the first three of which drive the response. Times are often tied.
pub fn drawn(kind: Kind, n: usize, p: usize, seed: u64) -> Dataset {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let shared: Vec<f64> = (0..n).map(|_| normal()).collect();
    let z = DMatrix::from_fn(n, p, |i, _| 0.7 * shared[i] + normal());
    let y: Vec<f64> = (0..n).map(|i| z[(i, 0)] - z[(i, 1)] + z[(i, 2)] + 1.2 * normal()).collect();
    let response = match kind {
        Kind::Linear => Response::Linear(y.iter().map(|y| 40.0 + 7.0 * y).collect()),
        Kind::Logistic => Response::Logistic(y.iter().map(|&y| y > 0.3).collect()),
        Kind::Poisson => Response::Poisson(y.iter().map(|y| (0.4 * y + 0.5).exp().floor()).collect()),
        Kind::Cox(ties) => {
            let time = y.iter().map(|y| (60.0 - 4.0 * y).round()).collect();
            Response::Cox { time, event: (0..n).map(|_| normal() < 0.7).collect(), ties }
        }
    };
    let x = DMatrix::from_fn(n, p, |i, j| (z[(i, j)] + (j % 3) as f64) * 10_f64.powi(j as i32 % 5 - 2));
    Dataset::new(x, (0..p).map(|j| format!("x{j}")).collect(), response).unwrap()
}

pub fn with_x(data: &Dataset, change: impl FnOnce(&mut DMatrix<f64>)) -> Dataset {
    let mut x = data.x().clone();
    change(&mut x);
    Dataset::new(x, data.column_names().to_vec(), data.response().clone()).unwrap()
}

/// Columns 3 and 4 as one term, and it and column 1 forced.
fn with_forced_terms(data: Dataset) -> Dataset {
    let mut terms = data.terms().to_vec();
    terms.splice(
        3..5,
        [Term {
            name: "pair".into(),
            columns: 3..5,
            kind: TermKind::Group,
            forced: true,
            margins: Vec::new(),
        }],
    );
    terms[1].forced = true;
    data.with_terms(terms).unwrap()
}

fn with_weights(data: Dataset) -> Dataset {
    let weights = (0..data.n()).map(|i| 5.0 + 20.0 * (i % 4) as f64).collect();
    data.with_weights(weights).unwrap()
}

fn models(data: &Dataset, procedure: &Procedure) -> Vec<Model> {
    let procedure = Procedure { split_factors: true, ..procedure.clone() };
    procedure.selector(data).unwrap().select(&Sample::whole(data), &Control::default()).unwrap().models
}

pub fn predictor(data: &Dataset, model: &Model) -> Vec<f64> {
    let terms = |i| model.columns.iter().zip(&model.coefficients).map(move |(&j, b)| b * data.column(j)[i]);
    let offset = |i: usize| data.offsets().map_or(0.0, |offsets| offsets[i]);
    (0..data.n()).map(|i| offset(i) + model.intercept.unwrap_or(0.0) + terms(i).sum::<f64>()).collect()
}

/// Half the RSS or minus the log-likelihood of some rows, and minus its derivative in each row's predictor.
pub fn loss(data: &Dataset, rows: &[usize], eta: &[f64]) -> (f64, Vec<f64>) {
    let weight = |i: usize| data.weights().map_or(1.0, |weights| weights[i]);
    let (mut loss, mut residuals) = (0.0, vec![0.0; data.n()]);
    for &i in rows {
        match data.response() {
            Response::Linear(y) => {
                residuals[i] = weight(i) * (y[i] - eta[i]);
                loss += 0.5 * residuals[i] * (y[i] - eta[i]);
            }
            Response::Logistic(event) => {
                residuals[i] = weight(i) * (f64::from(event[i]) - 1.0 / (1.0 + (-eta[i]).exp()));
                loss += weight(i) * (if event[i] { -eta[i] } else { eta[i] }).exp().ln_1p();
            }
            Response::Poisson(y) => {
                residuals[i] = weight(i) * (y[i] - eta[i].exp());
                loss += weight(i) * (eta[i].exp() - y[i] * eta[i] + ln_gamma(y[i] + 1.0));
            }
            Response::Cox { time, event, ties } if event[i] => {
                let is_at_risk = |&k: &usize| {
                    time[k] >= time[i]
                        && data.starts().is_none_or(|starts| starts[k] < time[i])
                        && data.strata().is_none_or(|strata| strata[k] == strata[i])
                };
                let is_tied = |k: &usize| event[*k] && time[*k] == time[i] && is_at_risk(k);
                let tied: Vec<usize> = rows.iter().copied().filter(is_tied).collect();
                let rank = tied.iter().filter(|&&k| k < i).count() as f64;
                let gone = if *ties == Ties::Efron { rank / tied.len() as f64 } else { 0.0 };
                let at_risk = || rows.iter().copied().filter(is_at_risk);
                let top = at_risk().map(|k| eta[k]).fold(f64::MIN, f64::max);
                let risk =
                    |k: usize| weight(k) * (eta[k] - top).exp() * if is_tied(&k) { 1.0 - gone } else { 1.0 };
                let total: f64 = at_risk().map(risk).sum();
                let mean_weight = tied.iter().map(|&k| weight(k)).sum::<f64>() / tied.len() as f64;
                loss += mean_weight * (total.ln() + top) - weight(i) * eta[i];
                residuals[i] += weight(i);
                at_risk().for_each(|k| residuals[k] -= mean_weight * risk(k) / total);
            }
            Response::Cox { .. } => {}
            other => panic!("no check for {other:?}"),
        }
    }
    (loss, residuals)
}

/// Checks the model's fit, and that no optimality condition is off by more than a share of the penalty.
fn check_optimal(data: &Dataset, model: &Model, alpha: f64, share: f64) {
    let rows: Vec<usize> = (0..data.n()).collect();
    let weights = data.weights().map_or(vec![1.0; data.n()], <[f64]>::to_vec);
    let total: f64 = weights.iter().sum();
    let mean = |values: &[f64]| values.iter().zip(&weights).map(|(v, w)| v * w / total).sum::<f64>();
    let spread = |values: &[f64], centre: f64| {
        mean(&Vec::from_iter(values.iter().map(|v| (v - centre).powi(2)))).sqrt()
    };
    let (loss, residuals) = loss(data, &rows, &predictor(data, model));
    let mut response_spread = 1.0;
    if let Response::Linear(y) = data.response() {
        let y =
            &Vec::from_iter((0..data.n()).map(|i| y[i] - data.offsets().map_or(0.0, |offsets| offsets[i])));
        response_spread = spread(y, if data.has_intercept() { mean(y) } else { 0.0 });
        assert_close(model.rss.unwrap(), 2.0 * loss, 1e-8);
    } else {
        assert_close(model.log_likelihood, -loss, 1e-8);
    }
    let (lambda, tolerance) = (model.lambda.unwrap(), share * model.lambda.unwrap() + 1e-11);
    assert_eq!(model.degeneracy, None);
    assert!(!data.has_intercept() || (residuals.iter().sum::<f64>() / total).abs() <= tolerance);
    for (index, term) in data.terms().iter().enumerate() {
        let lambda = if term.forced { 0.0 } else { lambda };
        let selected = term.columns.clone().any(|j| model.columns.contains(&j));
        assert_eq!(model.terms.contains(&index), selected || term.forced);
        for j in term.columns.clone() {
            let column = data.column(j);
            let (centre, deviation) = (mean(column), spread(column, mean(column)));
            let centre = if data.has_intercept() { centre } else { 0.0 };
            let slope =
                column.iter().zip(&residuals).map(|(x, r)| (x - centre) * r / total / deviation).sum::<f64>();
            let violation =
                match model.columns.binary_search(&j).map(|place| model.coefficients[place] * deviation) {
                    Ok(b) => {
                        (slope - lambda * (alpha * b.signum() + (1.0 - alpha) * b / response_spread)).abs()
                    }
                    Err(_) if deviation < 1e-12 => 0.0,
                    Err(_) => slope.abs() - lambda * alpha,
                };
            assert!(violation <= tolerance, "column {j} is off by {violation} at {lambda}, alpha {alpha}");
        }
    }
}

pub fn check_paths(data: &Dataset) {
    for alpha in [1.0, 0.5, 0.02] {
        let net = Procedure::new(Method::ElasticNet(alpha));
        let path = models(data, &net);
        let forced = data.terms().iter().filter(|term| term.forced).count();
        assert_eq!((path.len(), path[0].terms.len()), (100, forced));
        assert!(path[1].terms.len() > forced);
        path.iter().step_by(3).for_each(|model| check_optimal(data, model, alpha, 3e-6));
        let lambda = [99, 7, 60].map(|place| path[place].lambda).into_iter().collect();
        models(data, &Procedure { lambda, ..net })
            .iter()
            .for_each(|model| check_optimal(data, model, alpha, 1e-9));
    }
}

#[test]
fn paths_are_optimal_in_every_family_and_shape() {
    for (seed, (n, p)) in [(90, 12), (45, 44), (24, 130)].into_iter().enumerate() {
        for kind in KINDS {
            println!("{kind:?}, {n} x {p}");
            check_paths(&drawn(kind, n, p, seed as u64));
        }
    }
}

#[test]
fn paths_are_optimal_with_weights_forced_terms_and_no_intercept() {
    for (n, p) in [(80, 11), (40, 100)] {
        for kind in KINDS {
            println!("{kind:?}, {n} x {p}");
            let data = drawn(kind, n, p, 5);
            check_paths(&with_forced_terms(with_weights(data.clone())));
            check_paths(&with_weights(data.clone()).without_intercept());
            check_paths(&with_forced_terms(data).without_intercept());
        }
    }
}

#[test]
fn paths_are_optimal_with_duplicated_dependent_and_constant_columns() {
    for (n, p) in [(70, 14), (20, 90)] {
        for kind in KINDS {
            println!("{kind:?}, {n} x {p}");
            check_paths(&with_x(&drawn(kind, n, p, 8), |x| {
                let (copy, sum) = (-3.0 * x.column(0), x.column(1) + 0.1 * x.column(2));
                let nearly = x.column(2) + 1e-9 * x.column(9);
                [(5, copy), (6, sum), (7, nearly)].iter().for_each(|(j, column)| x.set_column(*j, column));
                x.column_mut(8).fill(2.5);
            }));
        }
    }
}

#[test]
fn a_penalty_of_zero_gives_maximum_likelihood() {
    for kind in KINDS {
        let data = drawn(kind, 120, 6, 3);
        let model =
            &models(&data, &Procedure { lambda: Some(vec![0.0]), ..Procedure::new(Method::Lasso) })[0];
        let full = bestsub::family::fit_terms(&Sample::whole(&data), &[0, 1, 2, 3, 4, 5]).unwrap();
        assert_eq!(model.columns, full.columns);
        model
            .coefficients
            .iter()
            .zip(&full.coefficients)
            .for_each(|(ours, full)| assert_close(*ours, *full, 1e-8));
    }
}

#[test]
fn separation_without_a_penalty_is_named() {
    let data = drawn(Kind::Logistic, 12, 10, 3);
    let path = models(&data, &Procedure { lambda: Some(vec![0.05, 0.0]), ..Procedure::new(Method::Lasso) });
    assert_eq!([path[0].degeneracy, path[1].degeneracy], [None, Some(Degeneracy::Separation)]);
}

#[test]
fn sizes_that_a_coarse_grid_skips_are_found_by_bisection() {
    for kind in KINDS {
        let data = drawn(kind, 100, 30, 11);
        let sizes = Procedure { k: "1..12".parse().ok(), ..Procedure::new(Method::ElasticNet(0.4)) };
        let coarse = models(&data, &Procedure { lambdas: Some(5), ..sizes.clone() });
        let fine =
            models(&data, &Procedure { k: None, lambdas: Some(4000), lambda_min_ratio: Some(0.03), ..sizes });
        assert_eq!(Vec::from_iter(coarse.iter().map(|model| model.terms.len())), Vec::from_iter(1..=12));
        for model in &coarse {
            check_optimal(&data, model, 0.4, 1e-9);
            assert!(fine.iter().any(|other| other.terms == model.terms), "{kind:?}: {:?}", model.terms);
        }
    }
}

#[test]
fn equal_columns_enter_together_whatever_their_position() {
    let data = with_x(&drawn(Kind::Linear, 80, 9, 2), |x| {
        (0..3).for_each(|j| x.set_column(6 + j, &x.column(j).clone_owned()));
    });
    for method in [Method::ElasticNet(0.99), Method::ElasticNet(0.5)] {
        let path = models(&data, &Procedure { k: "1..4".parse().ok(), ..Procedure::new(method) });
        assert_eq!(Vec::from_iter(path.iter().map(|model| model.terms.len())), [2, 4]);
    }
}

#[test]
fn a_survey_has_the_supports_of_the_path() {
    for (n, p) in [(120, 40), (30, 200)] {
        let data = drawn(Kind::Linear, n, p, 4);
        let net = Procedure { lambdas: Some(400), ..Procedure::new(Method::ElasticNet(0.3)) };
        let mut supports: Vec<_> = models(&data, &net).into_iter().map(|model| model.terms).collect();
        supports.dedup();
        let found = net.supports(&Sample::whole(&data), &[], &Control::default()).unwrap();
        assert_eq!(Vec::from_iter(found.along_grid.into_iter().map(|support| support.terms)), supports);
        assert_eq!(
            Vec::from_iter(found.by_size.iter().map(|support| support.terms.len())),
            Vec::from_iter(1..=15)
        );
    }
}

#[test]
fn a_degenerate_response_is_named() {
    let data = drawn(Kind::Linear, 10, 3, 1);
    let flat = [
        (Response::Linear(vec![2.0; 10]), Degeneracy::ConstantResponse),
        (Response::Logistic(vec![true; 10]), Degeneracy::OneClass),
        (
            Response::Cox { time: vec![1.0; 10], event: vec![false; 10], ties: Ties::Efron },
            Degeneracy::NoEvents,
        ),
    ];
    for (response, expected) in flat {
        let data = Dataset::new(data.x().clone(), data.column_names().to_vec(), response).unwrap();
        let path = Procedure::new(Method::Lasso)
            .selector(&data)
            .unwrap()
            .select(&Sample::whole(&data), &Control::default());
        assert!(matches!(path, Err(Error::Degenerate { cause, .. }) if cause == expected));
    }
}
