//! A method and a rule from outside the crate, through every workflow.

use bestsub::compare::{self, Choosing, compare};
use bestsub::data::{Prepared, Roles, Sample};
use bestsub::family::fit_terms;
use bestsub::fit::{Fit, fit};
use bestsub::method::{Candidates, Choice, Method, Model, Path, Procedure, Rule, Selector, Tuner, Tuning};
use bestsub::replicate::{DesignSettings, Folds, Structure};
use bestsub::report::Report;
use bestsub::stability::{Draws, Resampling, stability};
use bestsub::{Control, Result};

use crate::support::assert_close;
use crate::support::models::bundled;

/// Terms enter in the order of how well each fits alone.
struct Screening;

impl Selector for Screening {
    fn select(&self, sample: &Sample, _: &Control) -> Result<Path> {
        let alone = (0..sample.data().terms().len()).map(|term| fit_terms(sample, &[term]));
        let mut ranked = alone.collect::<Result<Vec<_>>>()?;
        ranked.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        let first = |k: usize| {
            let mut terms = Vec::from_iter(ranked[..k].iter().map(|model| model.terms[0]));
            terms.sort_unstable();
            fit_terms(sample, &terms)
        };
        (0..=ranked.len()).map(first).collect::<Result<Vec<_>>>().map(Path::from)
    }
}

/// A charge of 20 for each degree of freedom.
struct Strict;

fn strictly(model: &Model) -> f64 {
    20.0 * model.degrees_of_freedom - 2.0 * model.log_likelihood
}

impl Tuner for Strict {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        candidates.lowest(|model| Some(strictly(model)))
    }
}

fn toys() -> (Method, Rule) {
    (Method::custom("screening", Screening).unwrap(), Rule::custom("strict", Strict).unwrap())
}

fn path(sample: &Sample) -> Vec<Model> {
    Screening.select(sample, &Control::default()).unwrap().models
}

fn by_hand(sample: &Sample) -> Model {
    path(sample).into_iter().min_by(|a, b| strictly(a).total_cmp(&strictly(b))).unwrap()
}

fn diabetes() -> Prepared {
    bundled("diabetes", &Roles::linear("y"))
}

fn fitted(data: &Prepared, method: Method, rule: Rule) -> Fit {
    fit(data, &Procedure { select: Some(rule), ..Procedure::new(method) }, &Control::default()).unwrap()
}

#[test]
fn they_are_fitted_reported_and_stored() {
    let ((method, rule), data) = (toys(), diabetes());
    let (result, expected) = (fitted(&data, method, rule), by_hand(&Sample::whole(&data.dataset)));
    assert_eq!(result.selected.as_ref().unwrap().rss, expected.rss);
    assert!(result.summary().to_text().contains("Strict chooses 2 of the 10 terms"));
    let stored: Fit = serde_json::from_value(serde_json::json!(result)).unwrap();
    assert_eq!(stored, result);
    let error = stored.settings.procedure.check().unwrap_err();
    assert!(error.to_string().contains("no method is called 'screening'"), "{error}");
    assert!(Method::custom("Lasso", Screening).is_err());
    let limited = Procedure { time_limit: Some(1.0), ..Procedure::new(method) }.check().unwrap_err();
    assert!(limited.to_string().contains("not screening"), "{limited}");
}

#[test]
fn the_rule_tunes_every_method_and_claims_no_proof_of_its_own() {
    let data = bundled("veteran", &Roles::cox("time", "status"));
    for method in ["bss", "forward", "backward", "lasso"] {
        let result = fitted(&data, method.parse().unwrap(), toys().1);
        assert_eq!(result.selected.as_ref().unwrap().terms, ["karno"], "{method}");
        assert!(!result.summary().to_text().contains("has a lower strict"));
    }
}

#[test]
fn the_method_is_run_afresh_in_each_fold_and_half_sample() {
    let (method, data) = (toys().0, diabetes());
    let (dataset, whole) = (&data.dataset, Sample::whole(&data.dataset));
    let tuning = Tuning { folds: 2, ..Tuning::default() };
    let procedure = Procedure { select: Some(Rule::Cv), tuning, ..Procedure::new(method) };
    let folds = Folds::new(&whole, 2, procedure.seed).unwrap();
    let mut squares = [0.0; 11];
    for fold in 0..2 {
        for model in path(&Sample::of_rows(dataset, folds.held_out(1 - fold))) {
            let held_out = Sample::of_rows(dataset, folds.held_out(fold));
            let eta = crate::elastic_net::predictor(dataset, &model);
            squares[model.terms.len()] +=
                2.0 * crate::elastic_net::loss(dataset, &Vec::from_iter(held_out.rows()), &eta).0;
        }
    }
    let scores = fit(&data, &procedure, &Control::default()).unwrap().choice.unwrap().scores;
    assert_eq!(scores.len(), 11);
    scores.iter().for_each(|score| assert_close(score.value, squares[score.k] / 442.0, 1e-9));
    let two = Procedure { k: "2".parse().ok(), select: Some(Rule::Stability), ..Procedure::new(method) };
    assert_eq!(fit(&data, &two, &Control::default()).unwrap().selected.unwrap().terms, ["bmi", "ltg"]);
}

#[test]
fn their_stability_is_that_of_a_plain_loop() {
    let ((method, rule), data) = (toys(), diabetes());
    let procedure = Procedure { select: Some(rule), ..Procedure::new(method) };
    let resampling = Resampling { resamples: 40, ..Resampling::default() };
    let result = stability(&data, &procedure, &resampling, &Control::default()).unwrap();
    let halves = resampling.drawn(&data.dataset, Draws::Subsample, procedure.seed).unwrap();
    let models =
        Vec::from_iter((0..40).map(|half| by_hand(&Sample::of_rows(&data.dataset, halves.rows(half)))));
    for (term, row) in result.terms.iter().enumerate() {
        let count = models.iter().filter(|model| model.terms.contains(&term)).count();
        assert_eq!(row.inclusion_frequency, count as f64 / 40.0);
    }
}

#[test]
fn they_are_compared_with_the_others_on_the_same_replicates() {
    let (method, rule) = toys();
    let settings = compare::Settings {
        design: DesignSettings {
            design: Some(Structure::Independent),
            p: Some(12),
            true_count: Some(3),
            snr: Some(2.0),
            ..DesignSettings::default()
        },
        methods: vec![method, Method::Lasso],
        rules: vec![Choosing::Best, Choosing::Rule(rule), Choosing::Rule(Rule::CvOneSe)],
        replicates: 3,
        ..compare::Settings::default()
    };
    let comparison = compare(&settings, None, &Control::default()).unwrap();
    assert_eq!(comparison.summary.len(), 6);
    // With a signal this strong, the three true terms lead in every replicate, and nothing else is worth 20.
    let own = comparison.summary.iter().filter(|row| row.method == method);
    assert_eq!(Vec::from_iter(own.map(|row| row.mean_f1)), [Some(1.0); 3]);
    assert!(comparison.summary().to_text().contains("screening"));
}
