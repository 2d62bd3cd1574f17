//! Losses against their definitions and numerical derivatives; fits against R and on degenerate data.

use bestsub::data::{Dataset, Response, Roles, Sample, Ties};
use bestsub::family::{self, Derivatives, Estimate, estimate};
use bestsub::replicate::random_stream;
use bestsub::{Degeneracy, Error};
use nalgebra::{DMatrix, DVector};
use rand::Rng;

use crate::support::assert_close;
use crate::support::models::{FAMILIES, bundled, dataset, draw};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn column_in_order(data: &Dataset, j: usize, rows: &[u32]) -> Vec<f64> {
    rows.iter().map(|&row| data.column(j)[row as usize]).collect()
}

fn full(data: &Dataset) -> Estimate {
    estimate(&Sample::whole(data), &Vec::from_iter(0..data.terms().len())).unwrap()
}

/// The loss straight from its definition, with `eta` in the data's order.
fn defined_loss(data: &Dataset, eta: &[f64]) -> f64 {
    let weight = |i: usize| data.weights().map_or(1.0, |weights| weights[i]);
    let loss_of = |i: usize| match data.response() {
        Response::Linear(y) => weight(i) * (y[i] - eta[i]).powi(2) / 2.0,
        Response::Logistic(y) => {
            weight(i) * (eta[i].max(0.0) + (-eta[i].abs()).exp().ln_1p() - f64::from(y[i]) * eta[i])
        }
        Response::Cox { event, .. } if !event[i] => 0.0,
        Response::Cox { time, event, ties } => {
            let at_risk = || (0..data.n()).filter(|&j| time[j] >= time[i]);
            let tied: Vec<usize> = at_risk().filter(|&j| event[j] && time[j] == time[i]).collect();
            let earlier = tied.iter().filter(|&&j| j < i && *ties == Ties::Efron).count() as f64;
            let share = |j| if tied.contains(&j) { 1.0 - earlier / tied.len() as f64 } else { 1.0 };
            let top = at_risk().map(|j| eta[j]).fold(f64::MIN, f64::max);
            let total: f64 = at_risk().map(|j| share(j) * weight(j) * (eta[j] - top).exp()).sum();
            tied.iter().map(|&j| weight(j)).sum::<f64>() / tied.len() as f64 * (top + total.ln())
                - weight(i) * eta[i]
        }
        other => panic!("no check for {other:?}"),
    };
    (0..data.n()).map(loss_of).sum()
}

/// Linear predictors as multiples of a column: an ordinary one, and one whose `exp` would overflow.
const SCALES: [f64; 2] = [0.7, 900.0];

#[test]
fn losses_follow_their_definitions() {
    for (name, seed) in FAMILIES.into_iter().flat_map(|name| (0..4).map(move |seed| (name, seed))) {
        let data = draw(name, 45, 3, seed);
        let family = family::of(&Sample::whole(&data));
        for scale in SCALES {
            let scaled = |column: &[f64]| column.iter().map(|x| scale * x).collect::<Vec<_>>();
            let eta = scaled(&column_in_order(&data, 0, family.rows()));
            let loss = family.evaluate(&eta, &mut Derivatives::default());
            assert_close(loss, defined_loss(&data, &scaled(data.column(0))), 1e-12);
        }
    }
}

#[test]
fn derivatives_match_differences() {
    const STEP: f64 = 1e-4;
    for (name, seed) in FAMILIES.into_iter().flat_map(|name| (0..4).map(move |seed| (name, seed))) {
        let data = draw(name, 45, 6, seed);
        let family = family::of(&Sample::whole(&data));
        let columns: Vec<_> = (0..6).map(|j| column_in_order(&data, j, family.rows())).collect();
        for scale in SCALES {
            let at = |direction: &[f64], length: f64| {
                let eta: Vec<_> =
                    columns[0].iter().zip(direction).map(|(x, v)| scale * x + length * v).collect();
                let mut at = Derivatives::default();
                (family.evaluate(&eta, &mut at), at)
            };
            let (centre, mut information, mut curved) = (at(&columns[0], 0.0).1, [0.0; 36], [0.0; 45]);
            family.information(&centre, &Vec::from_iter(columns.iter().map(Vec::as_slice)), &mut information);
            for (j, v) in columns.iter().enumerate() {
                let ((above, at_above), (below, at_below)) = (at(v, STEP), at(v, -STEP));
                let near =
                    |a: f64, b: f64| assert!((a - b).abs() <= 1e-6 * (1.0 + b.abs()), "{name}: {a} and {b}");
                let error = dot(&centre.residuals, v) + (above - below) / (2.0 * STEP);
                let rounding = 4.0 * f64::EPSILON * above / STEP;
                assert!(error.abs() <= 1e-6 + rounding, "{name}: the gradient is off by {error}");
                family.curvature_times(&centre, v, &mut curved);
                for (i, u) in columns.iter().enumerate() {
                    let second = (dot(&at_below.residuals, u) - dot(&at_above.residuals, u)) / (2.0 * STEP);
                    near(information[6 * j + i], second);
                    near(dot(&curved, u), second);
                }
            }
        }
    }
}

/// A bundled data set with two predictors, and the weights `unit` times 2, 3, 1, 2, ...
fn weighted(file: &str, roles: Roles, predictors: [&str; 2], unit: f64) -> Estimate {
    let data = bundled(file, &Roles { predictors: predictors.map(String::from).into(), ..roles }).dataset;
    let weights = (1..=data.n()).map(|i| unit * (1 + i % 3) as f64).collect();
    full(&data.with_weights(weights).unwrap())
}

/// The expected values are those of `lm`, `glm` and `coxph(robust = FALSE)` in R 4.2.2.
#[test]
fn weights_are_those_of_r() {
    let cox =
        |ties| weighted("veteran", Roles { ties, ..Roles::cox("time", "status") }, ["karno", "age"], 0.5);
    let logistic = weighted("birthwt", Roles::logistic("low"), ["age", "lwt"], 1.0);
    let linear = weighted("birthwt", Roles::linear("bwt"), ["age", "lwt"], 0.5);
    let cases = [
        (&cox(Ties::Efron), [-486.26291623335, -0.033477563923715, 0.0050932114680474]),
        (&cox(Ties::Breslow), [-486.88618870482, -0.033314606461716, 0.0050899291239517]),
        (&logistic, [-225.28964024984, -0.041053502178145, 0.023592164626333]),
        (&linear, [-1519.121942437, 8.4630139629626, 10.291380817835]),
    ];
    for (fit, [log_likelihood, coefficient, error]) in cases {
        assert_close(fit.model.log_likelihood, log_likelihood, 1e-11);
        assert_close(fit.model.coefficients[0], coefficient, 1e-9);
        assert_close(fit.standard_errors[0].unwrap(), error, 1e-9);
    }
    assert_close(logistic.intercept_standard_error.unwrap(), 0.718787048094, 1e-9);
    assert_close(linear.intercept_standard_error.unwrap(), 297.280960376, 1e-9);
    let inference =
        linear.inference(linear.model.coefficients[0], linear.standard_errors[0].unwrap()).unwrap();
    assert_close(inference.upper, 28.7658512136, 1e-9);
    assert_close(inference.p_value, 0.411936374701, 1e-9);
}

#[test]
fn fits_depend_neither_on_the_order_of_rows_nor_on_units() {
    const UNITS: [f64; 4] = [1e-9, 1.0, 1e12, 3.0];
    for name in FAMILIES {
        let data = draw(name, 90, 4, 2);
        let moved = DMatrix::from_fn(90, 4, |i, j| UNITS[j] * (data.x()[(i, j)] + 1e4));
        let moved = dataset(moved, data.response().clone());
        let other = estimate(&Sample::of_rows(&moved, (0..90).rev().collect()), &[0, 1, 2, 3]).unwrap();
        let plain = full(&data);
        assert_close(other.model.log_likelihood, plain.model.log_likelihood, 1e-10);
        for (j, unit) in UNITS.into_iter().enumerate() {
            assert_close(other.model.coefficients[j] * unit, plain.model.coefficients[j], 1e-8);
            assert_close(other.standard_errors[j].unwrap() * unit, plain.standard_errors[j].unwrap(), 1e-8);
        }
    }
}

/// Newton's method as a textbook has it: short steps from 0, until they stop. Gives the loss and the coefficients.
fn naive_fit(data: &Dataset) -> (f64, DVector<f64>) {
    let family = family::of(&Sample::whole(data));
    let mut columns: Vec<_> = (0..data.p()).map(|j| column_in_order(data, j, family.rows())).collect();
    columns.extend(data.has_intercept().then(|| vec![1.0; data.n()]));
    let x = DMatrix::from_fn(data.n(), columns.len(), |i, j| columns[j][i]);
    let (mut b, mut at) = (DVector::zeros(x.ncols()), Derivatives::default());
    let mut information = DMatrix::zeros(x.ncols(), x.ncols());
    for _ in 0..200 {
        family.evaluate((&x * &b).as_slice(), &mut at);
        family.information(
            &at,
            &Vec::from_iter(columns.iter().map(Vec::as_slice)),
            information.as_mut_slice(),
        );
        let step =
            information.clone().lu().solve(&x.tr_mul(&DVector::from_column_slice(&at.residuals))).unwrap();
        b += &step / (2.0 * (&x * &step).amax()).max(1.0);
    }
    (family.evaluate((&x * &b).as_slice(), &mut at), b)
}

#[test]
fn fits_match_a_textbook_newton_method_under_any_weights() {
    for (name, seed) in FAMILIES[1..].iter().flat_map(|name| (0..20).map(move |seed| (name, seed))) {
        let plain = draw(name, 80, 4, seed);
        let weight = |i: usize| ((seed % 4) as f64 * ((i * i) as f64 + seed as f64).sin()).exp();
        let data = dataset(plain.x().clone(), plain.response().clone());
        let data = data.with_weights((0..80).map(weight).collect()).unwrap();
        let (model, (loss, b)) = (full(&data).model, naive_fit(&data));
        assert_close(model.log_likelihood, -loss, 1e-11);
        model.coefficients.iter().zip(&b).for_each(|(&ours, &naive)| assert_close(ours, naive, 1e-7));
    }
}

/// Dummies for separate groups of rows fit each group's share of events exactly, so the truth has a closed form.
#[test]
fn light_rows_are_fitted_beside_heavy_separated_ones() {
    for seed in 0..300 {
        let random = &mut random_stream(seed, "light and heavy", 0);
        let (group, n) = (|row: usize| (row / 2).min(4), 24);
        let x = DMatrix::from_fn(n, 4, |row, j| f64::from(group(row) == j));
        let event: Vec<bool> =
            (0..n).map(|row| row % 2 == 0 || (row < 8 && random.random_bool(0.4))).collect();
        let weights: Vec<f64> = (0..n).map(|_| 10f64.powf(random.random_range(-4.0..4.5))).collect();
        let total = |g: usize, class: bool| -> f64 {
            (0..n).filter(|&row| group(row) == g && event[row] == class).map(|row| weights[row]).sum()
        };
        let part = |own: f64, other: f64| if own > 0.0 { -own * (other / own).ln_1p() } else { 0.0 };
        let truth: f64 = (0..5)
            .map(|g| part(total(g, true), total(g, false)) + part(total(g, false), total(g, true)))
            .sum();
        let data = dataset(x, Response::Logistic(event.clone())).with_weights(weights.clone()).unwrap();
        let (model, mean_weight) = (full(&data).model, weights.iter().sum::<f64>() / n as f64);
        assert!(
            (model.log_likelihood - truth).abs() <= 1e-9 * mean_weight,
            "seed {seed}: {truth}, {model:?}"
        );
        assert_eq!(
            model.degeneracy.is_some(),
            (0..4).any(|g| total(g, false) == 0.0),
            "seed {seed}: {model:?}"
        );
    }
}

/// The data with the second of two columns replaced.
fn with_second_column(data: &Dataset, value: impl Fn(usize) -> f64) -> Dataset {
    let x = DMatrix::from_fn(data.n(), 2, |i, j| if j == 0 { data.x()[(i, 0)] } else { value(i) });
    dataset(x, data.response().clone())
}

fn assert_separated_by_second_column(data: &Dataset) {
    let fit = full(data);
    assert_eq!(fit.model.degeneracy, Some(Degeneracy::Separation));
    assert!(fit.trouble.unwrap().contains("for 'x1'"));
    assert_eq!(fit.standard_errors[1], None);
}

#[test]
fn separation_is_named_whether_complete_or_not() {
    let data = draw("logistic", 400, 2, 2);
    let Response::Logistic(event) = data.response() else { unreachable!() };
    let first = event.iter().position(|&event| event).unwrap();
    assert_separated_by_second_column(&with_second_column(&data, |i| f64::from(event[i]) + i as f64 / 401.0));
    let one_row = with_second_column(&data, |i| f64::from(i == first));
    assert_separated_by_second_column(&one_row);
    assert!(!full(&one_row).trouble.unwrap().contains("x0"));
}

#[test]
fn a_monotone_likelihood_is_named() {
    let data = draw("efron", 300, 2, 2);
    let Response::Cox { time, event, .. } = data.response() else { unreachable!() };
    assert_separated_by_second_column(&with_second_column(&data, |i| f64::from(!event[i] && i % 2 == 0)));
    assert_separated_by_second_column(&with_second_column(&data, |i| time[i]));
}

#[test]
fn a_far_outlier_is_not_taken_for_separation() {
    let time: Vec<f64> = (0..200).map(|i| f64::from(i * 37 % 200)).collect();
    let noise = draw("linear", 200, 1, 2);
    let x = DMatrix::from_fn(200, 1, |i, _| if i == 0 { 1e5 } else { noise.x()[(i, 0)] - time[i] / 100.0 });
    let early = Response::Logistic(time.iter().map(|&time| time < 100.0).collect());
    for response in [early, Response::Cox { time, event: vec![true; 200], ties: Ties::Efron }] {
        let data = dataset(x.clone(), response);
        let without = estimate(&Sample::of_rows(&data, (1..200).collect()), &[0]).unwrap();
        assert_eq!(full(&data).model.degeneracy, None);
        assert_close(full(&data).model.coefficients[0], without.model.coefficients[0], 1e-6);
    }
}

#[test]
fn aliased_and_constant_columns_are_named_and_cost_nothing() {
    for name in FAMILIES {
        let data = draw(name, 60, 2, 2);
        let alone = estimate(&Sample::whole(&data), &[0]).unwrap();
        for slope in [0.0, -3.0] {
            let fit = full(&with_second_column(&data, |i| 0.1 + slope * data.x()[(i, 0)]));
            assert_eq!(
                (fit.model.degeneracy, fit.model.degrees_of_freedom),
                (Some(Degeneracy::Aliased), 1.0)
            );
            assert_eq!((fit.model.coefficients[1], fit.standard_errors[1]), (0.0, None));
            assert_close(fit.standard_errors[0].unwrap(), alone.standard_errors[0].unwrap(), 1e-9);
            assert!(fit.trouble.unwrap().contains("x1"));
        }
    }
}

#[test]
fn a_missing_level_is_named_even_if_it_is_the_reference() {
    let data = bundled("veteran", &Roles::cox("time", "status")).dataset;
    let term = data.terms().iter().position(|term| term.name == "celltype").unwrap();
    let dummies = data.terms()[term].columns.clone();
    let level = |row: u32| dummies.clone().position(|j| data.column(j)[row as usize] == 1.0);
    for missing in [None, Some(1)] {
        let sample = Sample::of_rows(&data, (0..137).filter(|&row| level(row) != missing).collect());
        assert_eq!(estimate(&sample, &[term]).unwrap().model.degeneracy, Some(Degeneracy::MissingLevel));
    }
}

#[test]
fn a_response_without_information_is_refused() {
    let censored =
        Response::Cox { time: vec![1.0, 2.0, 3.0], event: vec![false, false, true], ties: Ties::Efron };
    let cases = [
        (Response::Linear(vec![2.0, 2.0, 1.0]), Degeneracy::ConstantResponse),
        (Response::Logistic(vec![true, true, false]), Degeneracy::OneClass),
        (censored, Degeneracy::NoEvents),
    ];
    for (response, expected) in cases {
        let data = dataset(DMatrix::from_vec(3, 1, vec![1.0, 4.0, 2.0]), response);
        let error = estimate(&Sample::of_rows(&data, vec![0, 1, 1]), &[0]).unwrap_err();
        assert!(matches!(error, Error::Degenerate { cause, .. } if cause == expected), "{error}");
    }
}
