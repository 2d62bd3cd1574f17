//! Stability measures against their definitions, and what becomes of degenerate resamples.

use bestsub::data::{Column, Frame, Prepared, Response, Roles, Sample};
use bestsub::family::fit_terms;
use bestsub::method::{Method, Model, Procedure};
use bestsub::stability::{Draws, Plan, Relation, Resampling, Stability, shrinkage_factors, stability};
use bestsub::{Control, Degeneracy, Error};
use nalgebra::DMatrix;

use crate::support::assert_close;
use crate::support::models::{bundled, dataset, draw};

fn resampling(resamples: usize) -> Resampling {
    Resampling { resamples, ..Resampling::default() }
}

fn backward(data: &Prepared, resampling: &Resampling) -> Stability {
    stability(data, &Procedure::new(Method::Backward), resampling, &Control::default()).unwrap()
}

/// Backward elimination by AIC on each resample, in a plain loop.
fn models(data: &Prepared, resampling: &Resampling, draws: Draws) -> Vec<bestsub::Result<Model>> {
    let procedure = Procedure::new(Method::Backward).or_default_rule(&data.dataset);
    let (selector, data) = (procedure.selector(&data.dataset).unwrap(), &data.dataset);
    let resamples = resampling.drawn(data, draws, procedure.seed).unwrap();
    let choose = |index| selector.choose(&Sample::of_rows(data, resamples.rows(index)), &Control::default());
    (0..resampling.resamples).map(choose).collect()
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

fn deviation(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let (centre, count) = (mean(values.clone()), values.clone().count() as f64);
    (values.map(|value| (value - centre).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
}

#[test]
fn measures_follow_their_definitions() {
    let (data, resampling) = (bundled("diabetes", &Roles::linear("y")), resampling(201));
    let result = backward(&data, &resampling);
    let all = |draws| Vec::from_iter(models(&data, &resampling, draws).into_iter().map(Result::unwrap));
    let (halves, boots) = (all(Draws::Subsample), all(Draws::Bootstrap));
    let share = |has: &dyn Fn(&Model) -> bool| mean(halves.iter().map(|model| f64::from(has(model))));
    for (j, row) in result.coefficients.iter().enumerate() {
        assert_eq!(row.inclusion_frequency, share(&|model| model.terms.contains(&j)));
        let value =
            |model: &Model| model.columns.binary_search(&j).map_or(0.0, |place| model.coefficients[place]);
        let mut values = Vec::from_iter(boots.iter().map(value));
        let (global, error) = (row.global_estimate.unwrap(), row.global_se.unwrap());
        let ratios = values.iter().filter(|&&value| value != 0.0).map(|value| value / global);
        let factor = 1.0 / mean(ratios.clone());
        assert_close(row.rcb.unwrap(), mean(ratios.clone()) - 1.0, 1e-9);
        assert_close(row.shrinkage_factor.unwrap(), factor, 1e-9);
        assert_close(row.shrinkage_factor_se.unwrap(), deviation(ratios) * factor * factor, 1e-9);
        assert_close(
            row.rmsdr.unwrap(),
            mean(values.iter().map(|value| (value - global).powi(2))).sqrt() / error,
            1e-9,
        );
        assert_eq!(row.rcb_unreliable, ["age", "hdl"].contains(&row.name.as_str()));
        values.sort_by(f64::total_cmp);
        assert_eq!(
            [row.percentile_2_5, row.median, row.percentile_97_5],
            [5, 100, 195].map(|rank| Some(values[rank]))
        );
    }
    let index = |name: &String| result.terms.iter().position(|term| term.name == *name).unwrap();
    for model in &result.models {
        assert_eq!(
            model.frequency,
            share(&|other| other.terms.iter().copied().eq(model.terms.iter().map(index)))
        );
    }
    assert_eq!(result.models.iter().map(|model| model.count).sum::<usize>(), 201);
    for pair in &result.pairs {
        assert_eq!(
            pair.frequency,
            share(&|model| pair.terms.iter().all(|name| model.terms.contains(&index(name))))
        );
    }
    let relation = |a, b| {
        result.pairs.iter().find(|pair| pair.terms == [a, b] || pair.terms == [b, a]).unwrap().relation
    };
    assert_eq!(relation("tc", "hdl"), Some(Relation::Compete));
}

#[test]
fn monte_carlo_errors_match_the_spread_over_seeds() {
    let data = bundled(
        "diabetes",
        &Roles { predictors: ["bmi", "tc", "glu"].map(String::from).into(), ..Roles::linear("y") },
    );
    let row = |seed| {
        let procedure = Procedure { seed, ..Procedure::new(Method::Backward) };
        let rows = stability(&data, &procedure, &resampling(100), &Control::default()).unwrap().coefficients;
        let row = rows.into_iter().find(|row| row.name == "tc").unwrap();
        [
            (row.inclusion_frequency, row.inclusion_frequency_mc_error),
            (row.rcb.unwrap(), row.rcb_mc_error.unwrap()),
            (row.rmsdr.unwrap(), row.rmsdr_mc_error.unwrap()),
        ]
    };
    let rows = Vec::from_iter((0..40).map(row));
    for measure in 0..3 {
        // A standard deviation of 40 values is good to 11%.
        assert_close(
            deviation(rows.iter().map(|row| row[measure].0)),
            mean(rows.iter().map(|row| row[measure].1)),
            0.35,
        );
    }
}

#[test]
fn without_selection_every_scheme_has_an_rmsdr_near_one() {
    let names: Vec<String> = ["bmi", "map"].map(String::from).into();
    let data =
        bundled("diabetes", &Roles { predictors: names.clone(), include: names, ..Roles::linear("y") });
    for (scheme, fraction) in [(Plan::Bootstrap, 0.5), (Plan::Subsample, 0.3), (Plan::Subsample, 0.8)] {
        let result = backward(&data, &Resampling { scheme, fraction, ..resampling(400) });
        result.coefficients.iter().for_each(|row| assert_close(row.rmsdr.unwrap(), 1.0, 0.15));
    }
}

/// A factor level that only four rows have, and a marker that only one row without the event has.
fn fragile() -> Prepared {
    let data = draw("logistic", 120, 2, 2);
    let Response::Logistic(event) = data.response() else { unreachable!() };
    let rows = |class| (0..120).filter(move |&row| event[row] == class);
    let marked: Vec<usize> = rows(true).take(15).chain(rows(false).take(1)).collect();
    let rare: Vec<usize> = rows(true).skip(20).take(2).chain(rows(false).skip(20).take(2)).collect();
    let numbers = |value: &dyn Fn(usize) -> f64| Column::Numbers((0..120).map(value).collect());
    let columns = [
        ("y", numbers(&|row| f64::from(event[row]))),
        ("x", numbers(&|row| data.column(1)[row])),
        ("marker", numbers(&|row| f64::from(marked.contains(&row)))),
        ("site", numbers(&|row| if rare.contains(&row) { 2.0 } else { (row % 2) as f64 })),
    ];
    let roles = Roles { factors: vec!["site".into()], ..Roles::logistic("y") };
    Frame::from_columns(columns).unwrap().prepare(&roles).unwrap()
}

#[test]
fn separated_resamples_count_in_frequencies_but_not_in_bias() {
    let (data, resampling) = (fragile(), resampling(300));
    let result = backward(&data, &resampling);
    let (halves, boots) = (&result.frequency_resamples, result.bias_resamples.as_ref().unwrap());
    assert_eq!(halves.with_model, 300);
    assert!(halves.without_estimates[&Degeneracy::MissingLevel] > 0);
    assert!(boots.without_estimates[&Degeneracy::Separation] > 50);
    assert_eq!(boots.with_estimates + boots.without_estimates.values().sum::<usize>(), 300);
    let with_marker = models(&data, &resampling, Draws::Subsample)
        .into_iter()
        .flatten()
        .filter(|model| model.terms.contains(&1));
    let marker = &result.coefficients[1];
    assert_eq!(marker.inclusion_frequency, with_marker.count() as f64 / 300.0);
    assert!(marker.percentile_97_5.unwrap() < 6.0 && marker.rmsdr.unwrap() < 2.0, "{marker:?}");
}

#[test]
fn resamples_without_events_are_counted_and_stratifying_prevents_them() {
    let numbers = |value: fn(usize) -> usize| Column::Numbers((0..60).map(|row| value(row) as f64).collect());
    let columns = [("y", numbers(|row| usize::from(row % 20 == 7))), ("x", numbers(|row| row * row % 11))];
    let data = Frame::from_columns(columns).unwrap().prepare(&Roles::logistic("y")).unwrap();
    let plain = backward(&data, &resampling(200)).frequency_resamples;
    assert_eq!(plain.with_model + plain.failed[&Degeneracy::OneClass], 200);
    assert_eq!(
        backward(&data, &Resampling { stratified: true, ..resampling(200) }).frequency_resamples.with_model,
        200
    );
}

#[test]
fn an_interruption_gives_the_resamples_so_far() {
    let (data, stop) = (bundled("diabetes", &Roles::linear("y")), Control::default());
    let control = stop.clone().observed_by(move |progress| {
        if progress.done >= 50 {
            stop.interrupt()
        }
    });
    let result = stability(&data, &Procedure::new(Method::Backward), &resampling(100_000), &control).unwrap();
    assert!(result.interrupted && (1..100_000).contains(&result.frequency_resamples.with_model));
    assert!(result.coefficients.iter().all(|row| row.rcb.is_none()));
    let again = stability(&data, &Procedure::new(Method::Backward), &resampling(10), &control);
    assert!(matches!(again, Err(Error::Interrupted)));
}

#[test]
fn centred_shrinkage_factors_ignore_the_origin() {
    for family in ["linear", "logistic", "efron"] {
        let data = draw(family, 80, 2, 2);
        let moved = dataset(data.x().add_scalar(50.0), data.response().clone());
        let global =
            |data, centred| shrinkage_factors(data, &[0, 1], centred, &Control::default()).unwrap().global;
        assert_close(global(&moved, true).unwrap().estimate, global(&data, true).unwrap().estimate, 1e-9);
        assert!(
            (global(&moved, false).unwrap().estimate - global(&data, false).unwrap().estimate).abs() > 0.01
        );
    }
}

#[test]
fn a_linear_shrinkage_factor_is_that_of_refits_without_each_row() {
    for seed in 0..6 {
        let data = draw("linear", 40, 3, seed);
        let (terms, centres) = (Vec::from_iter(0..data.terms().len()), Sample::whole(&data));
        let centres = centres.standardised().unwrap().scales();
        let held_out = |row: usize| {
            let others = Sample::of_rows(&data, (0..40).filter(|&other| other != row as u32).collect());
            let coefficients = fit_terms(&others, &terms).unwrap().coefficients;
            (0..data.p()).map(|j| coefficients[j] * (data.column(j)[row] - centres[j].mean)).sum()
        };
        let predictor = dataset(DMatrix::from_fn(40, 1, |row, _| held_out(row)), data.response().clone());
        let predictor = predictor.with_weights(data.weights().map_or(vec![1.0; 40], Vec::from)).unwrap();
        let expected = fit_terms(&Sample::whole(&predictor), &[0]).unwrap().coefficients[0];
        let found =
            shrinkage_factors(&data, &Vec::from_iter(0..data.p()), true, &Control::default()).unwrap();
        assert_close(found.global.unwrap().estimate, expected, 1e-10);
    }
}

#[test]
fn leaving_out_groups_is_close_to_leaving_out_rows() {
    let x = draw("linear", 2100, 1, 2).x().clone();
    let y: Vec<f64> =
        x.iter().zip(draw("linear", 2100, 1, 4).column(0)).map(|(x, noise)| 0.1 * x + noise).collect();
    let (xx, xy) = (x.norm_squared(), x.iter().zip(&y).map(|(x, y)| x * y).sum::<f64>());
    let held_out: Vec<f64> = x.iter().zip(&y).map(|(x, y)| x * (xy - x * y) / (xx - x * x)).collect();
    let exact = mean(held_out.iter().zip(&y).map(|(z, y)| z * y)) / mean(held_out.iter().map(|z| z * z));
    let data = dataset(x, Response::Linear(y)).without_intercept();
    let grouped = shrinkage_factors(&data, &[0], true, &Control::default()).unwrap().global.unwrap();
    assert_close(1.0 - grouped.estimate, 1.0 - exact, 0.15);
}

#[test]
fn a_term_without_effect_gets_no_shrinkage_factor_and_spoils_no_other() {
    for (family, forced) in [("linear", true), ("linear", false), ("logistic", true), ("efron", true)] {
        let data = draw(family, 200, 2, 2);
        let fit = bestsub::family::fit_terms(&Sample::whole(&data), &[0, 1]).unwrap();
        let alone = shrinkage_factors(&data, &[0, 1], true, &Control::default()).unwrap();
        // Of 40 noise columns, the one that adds least to the fit.
        let with = |seed| {
            let mut x = data.x().clone().insert_column(2, 0.0);
            x.set_column(2, &draw(family, 200, 1, seed).x().column(0));
            dataset(x, data.response().clone())
        };
        let gain = |data: &bestsub::data::Dataset| {
            bestsub::family::fit_terms(&Sample::whole(data), &[0, 1, 2]).unwrap().log_likelihood
                - fit.log_likelihood
        };
        let data = (10..50).map(with).min_by(|a, b| gain(a).total_cmp(&gain(b))).unwrap();
        let mut terms = data.terms().to_vec();
        terms[2].forced = forced;
        let data = data.with_terms(terms).unwrap();
        let beside = shrinkage_factors(&data, &[0, 1, 2], true, &Control::default()).unwrap();
        assert_eq!(beside.parameterwise[2], None);
        let pairs = [(beside.global, alone.global), (beside.parameterwise[0], alone.parameterwise[0])];
        pairs.into_iter().for_each(|(a, b)| assert_close(a.unwrap().estimate, b.unwrap().estimate, 0.05));
    }
}
