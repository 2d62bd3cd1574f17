//! What validation promises whatever the data: no leak, honest errors, and the same result on any threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bestsub::data::{Column, Frame, Prepared, Roles, Sample};
use bestsub::evaluation::Measure;
use bestsub::method::{Method, Path, Selector};
use bestsub::replicate::{random_stream, thread_pool};
use bestsub::validate::{Scheme, Settings, Validation, validate};
use bestsub::{Control, Result, family};
use rand::Rng;

use crate::support::models::bundled;

/// Eight predictors that say nothing of `y`, `class` or `status`.
fn noise(seed: u64, roles: Roles) -> Prepared {
    let mut random = random_stream(seed, "noise", 0);
    let mut column = |of: fn(f64) -> f64| Column::Numbers((0..60).map(|_| of(random.random())).collect());
    let predictors = Vec::from_iter((0..8).map(|j| format!("x{j}")));
    let mut columns = Vec::from_iter(predictors.iter().map(|name| (name.clone(), column(|u| u))));
    columns.extend([("y".into(), column(|u| u)), ("status".into(), column(|u| f64::from(u < 0.6)))]);
    Frame::from_columns(columns).unwrap().prepare(&Roles { predictors, ..roles }).unwrap()
}

fn run(data: &Prepared, settings: &Settings) -> Validation {
    validate(data, None, settings, &Control::default()).unwrap()
}

fn methods(names: &str) -> Vec<Method> {
    names.split(',').map(|name| name.parse().unwrap()).collect()
}

#[test]
fn on_noise_every_method_ranks_as_well_as_a_coin() {
    const DRAWS: u64 = 60;
    let settings = Settings {
        methods: methods("bss,forward,backward,lasso"),
        rules: vec!["aic".parse().unwrap()],
        folds: 5,
        repeats: 1,
        ..Settings::default()
    };
    for (roles, measure) in
        [(Roles::logistic("status"), Measure::Auc), (Roles::cox("y", "status"), Measure::Concordance)]
    {
        let results = Vec::from_iter((0..DRAWS).map(|seed| run(&noise(seed, roles.clone()), &settings)));
        for place in 0..settings.methods.len() {
            let rows = || results.iter().map(|result| result.row(&result.methods[place], measure).unwrap());
            let mean = rows().map(|row| row.estimate.unwrap()).sum::<f64>() / DRAWS as f64;
            let squares = rows().map(|row| (row.estimate.unwrap() - mean).powi(2)).sum::<f64>();
            assert!((mean - 0.5).abs() < 3.0 * squares.sqrt() / DRAWS as f64, "{measure:?} {place}: {mean}");
            assert!(rows().map(|row| row.apparent.unwrap()).sum::<f64>() / DRAWS as f64 > 0.55);
        }
    }
}

/// Always fits this one term.
struct Only(usize);

impl Selector for Only {
    fn select(&self, sample: &Sample, _: &Control) -> Result<Path> {
        Ok(vec![family::fit_terms(sample, &[self.0])?].into())
    }
}

#[test]
fn of_two_equal_methods_neither_is_often_named_the_winner() {
    let rivals = [("first", 0), ("second", 1)].map(|(name, term)| Method::custom(name, Only(term)).unwrap());
    let options = serde_json::json!({ "k": 1 }).as_object().unwrap().clone();
    for scheme in [Scheme::Cv, Scheme::Bootstrap] {
        let settings =
            Settings { methods: rivals.into(), options: options.clone(), scheme, ..Settings::default() };
        let is_named = |&seed: &u64| run(&noise(seed, Roles::linear("y")), &settings).lead.unwrap().clear;
        let named = (0..100).filter(is_named).count();
        assert!(named <= 10, "{scheme:?}: {named} of 100");
    }
    let settings = Settings { methods: rivals.into(), options, ..Settings::default() };
    let roles = Roles { predictors: vec!["sex".into(), "bmi".into()], ..Roles::linear("y") };
    let lead = run(&bundled("diabetes", &roles), &settings).lead.unwrap();
    assert!(lead.clear && lead.best == 1 && lead.difference > 10.0, "{lead:?}");
}

/// Records the rows of each training set, and the first column of its data set.
struct Spy(&'static Mutex<Vec<(Vec<usize>, Vec<f64>)>>);

impl Selector for Spy {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        self.0.lock().unwrap().push((sample.rows().collect(), sample.data().column(0).to_vec()));
        Only(0).select(sample, control)
    }
}

fn spied(data: &Prepared, scheme: Scheme) -> Vec<(Vec<usize>, Vec<f64>)> {
    let seen = &*Box::leak(Box::default());
    let options = serde_json::json!({ "k": 1 }).as_object().unwrap().clone();
    run(
        data,
        &Settings {
            methods: vec![Method::custom("spy", Spy(seen)).unwrap()],
            options,
            scheme,
            ..Settings::default()
        },
    );
    seen.lock().unwrap().split_off(1)
}

#[test]
fn what_a_formula_learns_is_learnt_from_the_training_rows() {
    let data =
        bundled("diabetes", &Roles { formula: Some("y ~ poly(bmi, 2) + age".into()), ..Roles::default() });
    for (rows, column) in [Scheme::Cv, Scheme::Bootstrap].into_iter().flat_map(|scheme| spied(&data, scheme))
    {
        assert!(rows.iter().map(|&row| column[row]).sum::<f64>().abs() < 1e-9);
    }
}

#[test]
fn a_cluster_is_never_on_both_sides() {
    let data = bundled("birthwt", &Roles { cluster: Some("age".into()), ..Roles::linear("bwt") });
    let clusters = data.dataset.clusters().unwrap();
    for (rows, _) in spied(&data, Scheme::Cv) {
        let is_seen = |row: &usize| rows.iter().any(|&other| clusters[other] == clusters[*row]);
        assert!(rows.len() < clusters.len() && (0..clusters.len()).filter(is_seen).eq(rows.iter().copied()));
    }
}

#[test]
fn threads_change_nothing() {
    let data = bundled("veteran", &Roles::cox("time", "status"));
    let settings = Settings { folds: 4, repeats: 2, by_size: true, ..Settings::default() };
    let [one, three] = [1, 3].map(|threads| thread_pool(threads).unwrap().install(|| run(&data, &settings)));
    assert_eq!(one, three);
    // With no terms a Cox model has nothing to overfit.
    let empty = one.by_size.iter().find(|row| row.k == 0 && row.measure == Measure::Deviance).unwrap();
    crate::support::assert_close(empty.estimate.unwrap(), empty.apparent.unwrap(), 1e-12);
}

#[test]
fn an_interruption_gives_the_result_of_a_shorter_run() {
    struct Stops(AtomicUsize);
    impl Selector for Stops {
        fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
            if self.0.fetch_add(1, Ordering::Relaxed) == 21 {
                control.interrupt();
            }
            Only(2).select(sample, control)
        }
    }
    let (data, options) = (bundled("diabetes", &Roles::linear("y")), serde_json::json!({ "k": 1 }));
    let settings = |method, repeats| Settings {
        methods: vec![method],
        repeats,
        options: options.as_object().unwrap().clone(),
        ..Settings::default()
    };
    let stops = Method::custom("stops", Stops(AtomicUsize::new(0))).unwrap();
    let cut = thread_pool(1).unwrap().install(|| run(&data, &settings(stops, 10)));
    let short = run(&data, &settings(Method::custom("short", Only(2)).unwrap(), 2));
    assert!(cut.interrupted && cut.resamples == 20);
    assert!(cut.summary.iter().zip(&short.summary).all(|(cut, short)| cut.estimate == short.estimate));
}
