//! Group penalties, MCP, SCAD, ridge, the relaxed and adaptive Lasso and the stepwise relatives, against their definitions.

use bestsub::data::{Dataset, Response, Roles, Sample, Term, TermKind};
use bestsub::method::{Criterion, Model, Path, Procedure, Variant};
use bestsub::{Control, family};
use nalgebra::{DMatrix, DVector};
use serde_json::{Value, json};

use crate::elastic_net::{KINDS, Kind, drawn, loss, predictor, with_x};
use crate::support::assert_close;
use crate::support::models::bundled;

fn procedure(method: &str, rule: Option<&str>, options: Value) -> Procedure {
    let plain = Procedure {
        select: rule.map(|rule| rule.parse().unwrap()),
        ..Procedure::new(method.parse().unwrap())
    };
    plain.with_options(options.as_object().unwrap()).unwrap()
}

fn run(data: &Dataset, method: &str, rule: Option<&str>, options: Value) -> Path {
    let selector = procedure(method, rule, options).selector(data).unwrap();
    selector.select(&Sample::whole(data), &Control::default()).unwrap()
}

/// Columns 1 to 3 as one term and 5 and 6 as another. The seed adds weights and a forced term.
fn grouped(data: Dataset, seed: u64) -> Dataset {
    let group = |name: &str, columns| {
        [Term { name: name.into(), columns, kind: TermKind::Group, forced: false, margins: Vec::new() }]
    };
    let mut terms = data.terms().to_vec();
    terms.splice(5..7, group("pair", 5..7));
    terms.splice(1..4, group("triple", 1..4));
    terms[2].forced = seed % 3 == 1;
    let weights = Vec::from_iter((0..data.n()).map(|i| 1.0 + (i % 4) as f64));
    let data = data.with_terms(terms).unwrap();
    if seed % 2 == 1 { data.with_weights(weights).unwrap() } else { data }
}

fn shares(data: &Dataset) -> DVector<f64> {
    let weights = DVector::from_fn(data.n(), |i, _| data.weights().map_or(1.0, |weights| weights[i]));
    &weights / weights.sum()
}

/// A term's centred columns, and the Cholesky factor of their covariance.
fn whitening(data: &Dataset, term: &Term) -> (DMatrix<f64>, DMatrix<f64>) {
    let (mut x, shares) = (data.x().columns_range(term.columns.clone()).into_owned(), shares(data));
    x.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.dot(&shares)));
    let factor = (x.transpose() * DMatrix::from_diagonal(&shares) * &x).cholesky().unwrap().l();
    (x, factor)
}

/// A term's coefficients on its orthonormal columns.
fn whitened(data: &Dataset, model: &Model, term: &Term) -> DVector<f64> {
    let own = term
        .columns
        .clone()
        .map(|j| model.columns.binary_search(&j).map_or(0.0, |place| model.coefficients[place]));
    whitening(data, term).1.transpose() * DVector::from_vec(own.collect())
}

/// Checks each term's gradient against `slope(term, lambda, length, curvature)`, which is the penalty's.
fn check_stationary(data: &Dataset, model: &Model, slope: impl Fn(&Term, f64, f64, f64) -> f64) {
    let (eta, shares) = (predictor(data, model), shares(data));
    let (value, residuals) = loss(data, &Vec::from_iter(0..data.n()), &eta);
    assert_close(model.rss.map_or(-model.log_likelihood, |rss| rss / 2.0), value, 1e-7);
    assert_eq!(model.degeneracy, None);
    let residuals =
        DVector::from_vec(residuals) / data.weights().map_or(data.n() as f64, |weights| weights.iter().sum());
    let variance = |i: usize| if model.rss.is_some() { 1.0 } else { 0.5 / (1.0 + eta[i].cosh()) };
    let tolerance = 1e-5 * model.lambda.unwrap() + 1e-10;
    assert!(!data.has_intercept() || residuals.sum().abs() <= tolerance);
    for (index, term) in data.terms().iter().enumerate() {
        let ((x, factor), b) = (whitening(data, term), whitened(data, model, term));
        let z = factor.solve_lower_triangular(&x.transpose()).unwrap();
        let (gradient, width) = (&z * &residuals, term.columns.len() as f64);
        let curvature =
            (0..data.n()).map(|i| shares[i] * variance(i) * z.column(i).norm_squared()).sum::<f64>() / width;
        let pull = if term.forced {
            0.0
        } else {
            // A likelihood's curvature may be that of an earlier round, which was lower.
            let leeway = if model.rss.is_some() {
                1.0
            } else if data.p() < data.n() {
                3.0
            } else {
                f64::INFINITY
            };
            let at = |curvature| slope(term, model.lambda.unwrap() * width.sqrt(), b.norm(), curvature);
            gradient.norm().clamp(at(curvature), at(curvature / leeway))
        };
        let off =
            if b.norm() == 0.0 { gradient.norm() - pull } else { (gradient - pull * b.normalize()).norm() };
        assert!(off <= tolerance, "{} is off by {off} at {:?}", term.name, model.lambda);
        assert_eq!(model.terms.contains(&index), b.norm() > 0.0);
        assert!(term.columns.clone().all(|j| model.columns.contains(&j) == (b.norm() > 0.0)));
    }
}

fn response_spread(data: &Dataset) -> f64 {
    let Response::Linear(y) = data.response() else { return 1.0 };
    let (y, shares) = (DVector::from_column_slice(y), shares(data));
    y.add_scalar(-y.dot(&shares)).map(|value| value * value).dot(&shares).sqrt()
}

fn each_data_set(mut check: impl FnMut(Kind, Dataset)) {
    for (kind, seed) in KINDS.into_iter().flat_map(|kind| (0..4).map(move |seed| (kind, seed))) {
        let (n, p) = if seed < 2 { (90, 12) } else { (40, 60) };
        println!("{kind:?}, seed {seed}");
        check(kind, grouped(drawn(kind, n, p, seed), seed));
    }
}

#[test]
fn group_penalties_are_optimal() {
    each_data_set(|_, data| {
        for (method, alpha) in [("lasso", 1.0), ("enet:0.3", 0.3), ("ridge", 0.0)] {
            let (models, spread) =
                (run(&data, method, None, json!({ "lambdas": 12 })).models, response_spread(&data));
            assert_eq!(models.len(), 12);
            assert!(alpha == 0.0 || models[0].terms.len() < models[1].terms.len());
            for model in &models {
                check_stationary(&data, model, |_, lambda, t, _| {
                    lambda * (alpha + (1.0 - alpha) * t / spread)
                });
            }
        }
    });
}

#[test]
fn concave_penalties_are_stationary() {
    each_data_set(|kind, data| {
        for (method, knee, gamma) in [("mcp", 0.0, 3.0), ("scad", 1.0, 3.7)] {
            let models = run(&data, method, None, json!({ "lambdas": 20 })).models;
            assert!(models.len() > 3 && models.iter().all(|model| model.degeneracy.is_none()), "{method}");
            for model in models.iter().filter(|_| !matches!(kind, Kind::Cox(_))) {
                check_stationary(&data, model, |_, lambda, t, v| {
                    ((gamma * lambda - v * t) / (gamma - knee)).clamp(0.0, lambda)
                });
            }
        }
    });
}

#[test]
fn adaptive_weights_come_from_the_cross_validated_ridge() {
    each_data_set(|_, data| {
        for data in [with_x(&data, |_| ()), data] {
            let ridge = run(&data, "ridge", Some("cv"), json!({ "folds": 3 })).selected.unwrap();
            for model in &run(&data, "adaptive", None, json!({ "lambdas": 6, "folds": 3 })).models {
                check_stationary(&data, model, |term, lambda, _, _| {
                    lambda / whitened(&data, &ridge, term).norm()
                });
            }
        }
    });
}

#[test]
fn ridge_has_the_degrees_of_freedom_of_its_hat_matrix() {
    let data = drawn(Kind::Linear, 30, 45, 1);
    let columns =
        data.terms().iter().map(|term| whitening(&data, term)).map(|(x, scale)| x.column(0) / scale[0]);
    let z = DMatrix::from_columns(&Vec::from_iter(columns));
    for model in run(&data, "ridge", None, json!({ "lambda": [50.0, 2.0] })).models {
        let (products, ridge) = (z.transpose() * &z / 30.0, model.lambda.unwrap() / response_spread(&data));
        let inverse = (&products + DMatrix::identity(45, 45) * ridge).try_inverse().unwrap();
        assert_close(model.degrees_of_freedom, (products * inverse).trace(), 1e-8);
    }
}

#[test]
fn no_fit_depends_on_the_coding_of_a_term() {
    for kind in KINDS {
        let plain = drawn(kind, 80, 9, 5);
        let recoded =
            with_x(&plain, |x| x.set_column(1, &(-100.0 * x.column(1) - x.column(3)).add_scalar(3.0)));
        let [one, other] = [plain, recoded].map(|data| grouped(data, 0));
        for method in ["lasso", "enet", "mcp", "scad", "ridge", "adaptive", "relaxed"] {
            let [a, b] = [&one, &other].map(|data| {
                run(data, method, Some("cv"), json!({ "lambdas": 15, "folds": 4 })).selected.unwrap()
            });
            assert_eq!(a.terms, b.terms, "{method}");
            assert_close(a.log_likelihood, b.log_likelihood, 1e-5);
        }
    }
}

#[test]
fn a_relaxed_model_blends_the_lasso_with_its_refit() {
    for (seed, kind) in (0..).zip(KINDS) {
        let data = grouped(drawn(kind, 90, 12, seed), seed);
        let lasso = run(&data, "lasso", None, json!({ "lambdas": 8 })).models;
        let relaxed = run(&data, "relaxed", None, json!({ "lambdas": 8, "relax": [0.3] })).models;
        assert_eq!(relaxed.len(), 8);
        for (lasso, relaxed) in lasso.iter().zip(&relaxed) {
            let refit = family::fit_terms(&Sample::whole(&data), &lasso.terms).unwrap();
            for (place, b) in relaxed.coefficients.iter().enumerate() {
                assert_close(*b, 0.3 * lasso.coefficients[place] + 0.7 * refit.coefficients[place], 1e-6);
            }
            let value = loss(&data, &Vec::from_iter(0..90), &predictor(&data, relaxed)).0;
            assert_close(relaxed.rss.map_or(-relaxed.log_likelihood, |rss| rss / 2.0), value, 1e-7);
        }
    }
}

#[test]
fn a_second_parameter_is_tuned_with_the_first() {
    let data = bundled("diabetes", &Roles::linear("y")).dataset;
    let least = |path: &Path| {
        path.choice.iter().flat_map(|choice| &choice.scores).map(|score| score.value).fold(f64::MAX, f64::min)
    };
    for (method, option, values) in
        [("relaxed", "relax", [0.0, 0.5, 1.0]), ("bss-ridge", "ridges", [0.0, 0.05, 1.0])]
    {
        let together = run(&data, method, Some("cv"), json!({ option: values }));
        let apart =
            values.map(|value| (least(&run(&data, method, Some("cv"), json!({ option: [value] }))), value));
        let (lowest, value) = apart.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        assert_close(least(&together), lowest, 1e-9);
        assert!(
            together
                .models
                .iter()
                .chain(&together.selected)
                .all(|model| model.variant.map(Variant::value) == Some(value))
        );
    }
    let [tuned, fixed] = [("bss-ridge", json!({ "ridges": [0.05] })), ("bss", json!({ "ridge": 0.05 }))]
        .map(|(method, options)| run(&data, method, Some("cv"), options).selected.unwrap());
    assert_eq!(tuned.coefficients, fixed.coefficients);
}

#[test]
fn no_single_step_betters_the_choice_of_stepwise() {
    each_data_set(|_, data| {
        let sample = Sample::whole(&data);
        let scorer = Criterion::Bic.on(&sample).unwrap();
        for options in [json!({}), json!({ "origin": "empty" })].into_iter().filter(|_| data.p() < data.n()) {
            let chosen = run(&data, "stepwise", Some("bic"), options).selected.unwrap();
            for term in (0..data.terms().len()).filter(|&term| !data.terms()[term].forced) {
                let terms =
                    (0..data.terms().len()).filter(|other| chosen.terms.contains(other) != (*other == term));
                let neighbour = family::fit_terms(&sample, &Vec::from_iter(terms)).unwrap();
                assert!(scorer.score(&neighbour) > scorer.score(&chosen) - 1e-7);
            }
        }
        let by_size = run(&data, "stepwise", None, json!({ "k": "1..3" })).models;
        assert_eq!(Vec::from_iter(by_size.iter().map(|model| model.terms.len())), [1, 2, 3]);
    });
}

#[test]
fn stepwise_drops_a_term_that_later_ones_make_useless() {
    // The last column is a noisy copy of the signal, which the first three make up.
    let data = with_x(&drawn(Kind::Linear, 600, 6, 2), |x| {
        let signal = 100.0 * x.column(0) - 10.0 * x.column(1) + x.column(2);
        x.set_column(5, &(signal + 0.1 * x.column(3) - 0.01 * x.column(4)));
        (3..5).for_each(|j| x.column_mut(j).fill(1.0));
    });
    let at_three = |method| run(&data, method, None, json!({ "k": 3 })).models.remove(0).terms;
    assert!(at_three("forward").contains(&5));
    assert_eq!(at_three("stepwise"), [0, 1, 2]);
}

#[test]
fn every_method_runs_under_every_rule_that_suits_it() {
    let data = bundled("veteran", &Roles::cox("time", "status")).dataset;
    let linear = grouped(drawn(Kind::Linear, 60, 9, 1), 1);
    for method in ["stepwise", "abe", "relaxed", "adaptive", "mcp", "scad", "ridge", "bss-ridge"] {
        for rule in ["aic", "ebic", "cv", "cv-1se", "stability", "p=0.1"] {
            let procedure = procedure(
                method,
                Some(rule),
                json!({ "folds": 3, "half_samples": 4, "false_selections": 20 }),
            );
            let suits = match rule {
                "p=0.1" => ["stepwise", "abe"].contains(&method),
                _ => (method, rule) != ("ridge", "stability"),
            };
            assert_eq!(procedure.check().is_ok(), suits, "{method} {rule}");
            for data in
                [&linear, &data].into_iter().take(if method == "bss-ridge" { 1 } else { 2 }).filter(|_| suits)
            {
                let chosen =
                    procedure.selector(data).unwrap().choose(&Sample::whole(data), &Control::default());
                assert!(chosen.is_ok_and(|model| model.log_likelihood.is_finite()), "{method} {rule}");
            }
        }
    }
}
