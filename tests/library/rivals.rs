//! Group penalties, MCP, SCAD, ridge, the relaxed and adaptive Lasso and the stepwise relatives, against their definitions.

use bestsub::data::{Dataset, Response, Roles, Sample, Term, TermKind, Ties};
use bestsub::method::{Criterion, Model, Path, Procedure, Variant};
use bestsub::{Control, Degeneracy, family};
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

fn total_weight(data: &Dataset) -> f64 {
    data.weights().map_or(data.n() as f64, |weights| weights.iter().sum())
}

fn lambda_of(term: &Term, model: &Model) -> f64 {
    f64::from(!term.forced) * model.lambda.unwrap() * (term.columns.len() as f64).sqrt()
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

/// Checks each term's gradient against `slope(term, lambda, length)`, which is the penalty's.
fn check_stationary(data: &Dataset, model: &Model, slope: impl Fn(&Term, f64, f64) -> f64) {
    let (value, residuals) = loss(data, &Vec::from_iter(0..data.n()), &predictor(data, model));
    assert_close(model.rss.map_or(-model.log_likelihood, |rss| rss / 2.0), value, 1e-7);
    if let Some(cause) = model.degeneracy {
        let refit = family::fit_terms(&Sample::whole(data), &model.terms);
        assert!(
            cause == Degeneracy::Separation && !refit.is_ok_and(|refit| refit.degeneracy.is_none()),
            "{cause:?}"
        );
    }
    let residuals = DVector::from_vec(residuals) / total_weight(data);
    let tolerance = 1e-6 * model.lambda.unwrap() + 1e-11;
    assert!(!data.has_intercept() || residuals.sum().abs() <= tolerance);
    for (index, term) in data.terms().iter().enumerate() {
        let ((x, factor), b) = (whitening(data, term), whitened(data, model, term));
        let gradient = factor.solve_lower_triangular(&(x.transpose() * &residuals)).unwrap();
        let pull = slope(term, lambda_of(term, model), b.norm());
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
    for (kind, seed) in
        KINDS.into_iter().chain([Kind::Poisson]).flat_map(|kind| (0..4).map(move |seed| (kind, seed)))
    {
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
            assert!(models.len() == 12 && models.iter().all(|model| model.degeneracy.is_none()));
            assert!(alpha == 0.0 || models[0].terms.len() < models[1].terms.len());
            for model in &models {
                check_stationary(&data, model, |_, lambda, t| lambda * (alpha + (1.0 - alpha) * t / spread));
            }
        }
    });
}

#[test]
fn a_logistic_group_elastic_net_has_its_whole_ridge() {
    let roles = Roles { exclude: vec!["bwt".into()], ..Roles::logistic("low") };
    let data = bundled("birthwt", &roles).dataset;
    for model in &run(&data, "enet:0.3", None, json!({ "lambda": [0.2, 0.02] })).models {
        assert!(model.terms.len() > 3);
        check_stationary(&data, model, |_, lambda, t| lambda * (0.3 + 0.7 * t));
    }
}

/// The `v` of a concave penalty, given the first model of the path.
fn starting_curvature(data: &Dataset, first: &Model) -> f64 {
    let eta = predictor(data, first);
    let of_row = |i: usize| match data.response() {
        Response::Logistic(_) => 0.5 / (1.0 + eta[i].cosh()),
        Response::Poisson(counts) => counts[i],
        Response::Cox { event, .. } => f64::from(event[i]),
        _ => 1.0,
    };
    DVector::from_fn(data.n(), |i, _| of_row(i)).dot(&shares(data))
}

/// Each model is a stationary point of the stated objective, and no worse in it than the one before.
fn check_concave_paths(data: &Dataset) {
    for (method, knee, gamma) in [("mcp", 0.0, 3.0), ("scad", 1.0, 3.7), ("mcp:1.2", 0.0, 1.2)] {
        let models = run(data, method, None, json!({ "lambdas": 45 })).models;
        let v = starting_curvature(data, &models[0]);
        let objective = |model: &Model, at: &Model| {
            let penalty = |term: &Term| {
                let lambda = lambda_of(term, at);
                let t = whitened(data, model, term).norm().min(gamma * lambda / v);
                lambda * t - (v * t - knee * lambda).max(0.0).powi(2) / (2.0 * v * (gamma - knee))
            };
            let loss = model.rss.map_or(-model.log_likelihood, |rss| rss / 2.0);
            loss / total_weight(data) + data.terms().iter().map(penalty).sum::<f64>()
        };
        let slope =
            |_: &Term, lambda: f64, t: f64| ((gamma * lambda - v * t) / (gamma - knee)).clamp(0.0, lambda);
        for pair in models.windows(2) {
            check_stationary(data, &pair[1], slope);
            assert!(objective(&pair[1], &pair[1]) <= objective(&pair[0], &pair[1]) + 1e-10, "{method}");
        }
        // Only saturation ends a path, and listed penalties go on beyond it.
        assert!(models.len() == 45 || (data.p() > data.n() && models[0].rss.is_none()), "{method}");
        let lambda = [0.5, 0.1, 0.01].map(|share| share * models[0].lambda.unwrap());
        for model in &run(data, method, None, json!({ "lambda": lambda })).models {
            check_stationary(data, model, slope);
        }
    }
}

#[test]
fn concave_penalties_descend_to_stationary_points() {
    each_data_set(|_, data| {
        check_concave_paths(&with_x(&data, |_| ()));
        check_concave_paths(&data);
    });
    check_concave_paths(&bundled("pbc", &Roles::cox("time", "status")).dataset);
    let data = grouped(drawn(Kind::Cox(Ties::Efron), 120, 14, 7), 7);
    let starts = (0..120).map(|i| f64::from(i % 4) * 8.0).collect();
    check_concave_paths(
        &data.with_strata((0..120).map(|i| i % 3).collect()).unwrap().with_starts(starts).unwrap(),
    );
}

#[test]
fn a_concave_penalty_names_a_category_without_events_and_goes_on() {
    let plain = drawn(Kind::Logistic, 200, 8, 3);
    let Response::Logistic(event) = plain.response() else { unreachable!() };
    let data = with_x(&plain, |x| (0..200).for_each(|i| x[(i, 7)] = f64::from(i < 20 && !event[i])));
    let models = run(&data, "mcp", None, json!({})).models;
    let is_infinite =
        |model: &Model| model.columns.contains(&7) && model.coefficients[model.columns.len() - 1] < -8.0;
    assert!(models.len() == 100 && is_infinite(&models[99]));
    for model in &models {
        assert_eq!(
            model.degeneracy,
            is_infinite(model).then_some(Degeneracy::Separation),
            "{:?}",
            model.lambda
        );
    }
}

#[test]
fn large_counts_that_are_well_explained_do_not_end_a_concave_path() {
    let plain = drawn(Kind::Linear, 100, 5, 1);
    let count = |(i, x): (usize, &f64)| (6.0 + 100.0 * x).exp().round() + (i % 30) as f64;
    let counts = Response::Poisson(plain.column(0).iter().enumerate().map(count).collect());
    let data = Dataset::new(plain.x().clone(), plain.column_names().to_vec(), counts).unwrap();
    assert_eq!(run(&data, "scad", None, json!({})).models.len(), 100);
}

#[test]
fn cross_validation_chooses_the_same_without_the_end_of_a_wide_path() {
    for (seed, kind) in (0..).zip(KINDS) {
        let data = drawn(kind, 90, 150, seed);
        for (method, rule) in [("lasso", "cv"), ("enet:0.2", "cv-1se"), ("mcp", "cv"), ("relaxed", "cv")] {
            let selector =
                procedure(method, Some(rule), json!({ "folds": 4, "lambdas": 40 })).selector(&data).unwrap();
            let (sample, control) = (Sample::whole(&data), Control::default());
            let chosen = selector.choose(&sample, &control).unwrap();
            assert_eq!(
                selector.select(&sample, &control).unwrap().selected,
                Some(chosen),
                "{kind:?} {method}"
            );
        }
    }
}

#[test]
fn adaptive_weights_come_from_the_cross_validated_ridge() {
    each_data_set(|_, data| {
        for data in [with_x(&data, |_| ()), data] {
            let ridge = run(&data, "ridge", Some("cv"), json!({ "folds": 3 })).selected.unwrap();
            for model in &run(&data, "adaptive", None, json!({ "lambdas": 6, "folds": 3 })).models {
                check_stationary(&data, model, |term, lambda, _| {
                    lambda / whitened(&data, &ridge, term).norm()
                });
            }
        }
    });
}

#[test]
fn ridge_has_the_degrees_of_freedom_of_its_hat_matrix() {
    for (kind, n, p) in
        [(Kind::Linear, 30, 45), (Kind::Linear, 50, 9), (Kind::Logistic, 30, 45), (Kind::Logistic, 60, 20)]
    {
        let data = drawn(kind, n, p, 1);
        let columns =
            data.terms().iter().map(|term| whitening(&data, term)).map(|(x, scale)| x.column(0) / scale[0]);
        let z = DMatrix::from_columns(&Vec::from_iter(columns)).insert_column(p, 1.0);
        for (options, is_exact) in
            [(json!({ "lambda": [50.0, 2.0] }), true), (json!({}), matches!(kind, Kind::Linear))]
        {
            for model in run(&data, "ridge", None, options).models {
                let variance = |eta: f64| if model.rss.is_some() { 1.0 } else { 0.5 / (1.0 + eta.cosh()) };
                let weights = DVector::from_vec(predictor(&data, &model)).map(variance) / n as f64;
                let hessian = z.transpose() * DMatrix::from_diagonal(&weights) * &z;
                let ridge = model.lambda.unwrap() / response_spread(&data);
                let ridges = DMatrix::from_diagonal(&DVector::repeat(p, ridge).push(0.0));
                let trace = ((&hessian + ridges).try_inverse().unwrap() * hessian).trace();
                assert_close(model.degrees_of_freedom, trace - 1.0, if is_exact { 1e-8 } else { 3e-4 });
            }
        }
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
    let [linear, logistic] = [Kind::Linear, Kind::Logistic].map(|kind| grouped(drawn(kind, 60, 9, 1), 1));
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
            for data in [&linear, &logistic, &data].into_iter().filter(|_| suits) {
                let chosen =
                    procedure.selector(data).unwrap().choose(&Sample::whole(data), &Control::default());
                assert!(chosen.is_ok_and(|model| model.log_likelihood.is_finite()), "{method} {rule}");
            }
        }
    }
}
