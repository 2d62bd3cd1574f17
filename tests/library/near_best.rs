//! The set of near-best models against a fit of every subset.

use std::collections::BTreeSet;

use bestsub::data::{Dataset, Prepared, Roles, Sample};
use bestsub::fit::{NearBest, fit};
use bestsub::method::{Procedure, Sizes};
use bestsub::{Control, family};

use crate::support::assert_close;
use crate::support::models::{FAMILIES, bundled, draw};

fn near_best(data: &Prepared, procedure: &Procedure) -> NearBest {
    fit(data, procedure, &Control::default()).unwrap().near_best.unwrap()
}

fn prepared(dataset: Dataset) -> Prepared {
    let mut data = bundled("diabetes", &Roles::linear("y"));
    data.dataset = dataset;
    data
}

/// The score of every subset that has the forced terms and is admitted, best first.
fn every_subset(
    data: &Dataset,
    procedure: &Procedure,
    admits: impl Fn(&[usize]) -> bool,
) -> Vec<(f64, Vec<String>)> {
    let (sample, terms) = (Sample::whole(data), data.terms());
    let scorer = procedure.criterion().unwrap().on(&sample).unwrap();
    let subsets = (0..1 << terms.len())
        .map(|mask| Vec::from_iter((0..terms.len()).filter(|term| mask >> term & 1 == 1)));
    let is_candidate = |subset: &Vec<usize>| {
        (0..terms.len()).all(|term| !terms[term].forced || subset.contains(&term))
            && procedure.k.as_ref().is_none_or(|sizes| sizes.as_slice().contains(&subset.len()))
            && admits(subset)
    };
    let scored = |subset: Vec<usize>| {
        let score = scorer.score(&family::fit_terms(&sample, &subset).unwrap());
        (score, subset.iter().map(|&term| terms[term].name.clone()).collect())
    };
    let mut all = Vec::from_iter(subsets.filter(is_candidate).map(scored));
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}

#[track_caller]
fn assert_is_enumeration(data: &Prepared, procedure: &Procedure, admits: impl Fn(&[usize]) -> bool) {
    let (near, mut all) = (near_best(data, procedure), every_subset(&data.dataset, procedure, admits));
    let limit = all[0].0 + procedure.within.unwrap();
    all.retain(|model| model.0 <= limit);
    let found = BTreeSet::from_iter(near.models.iter().map(|model| &model.terms));
    assert_eq!(found, all.iter().map(|model| &model.1).collect(), "{procedure:?}");
    assert!(near.complete && near.models.len() == all.len(), "{procedure:?}");
    let total: f64 = all.iter().map(|model| (0.5 * (all[0].0 - model.0)).exp()).sum();
    for (ours, (score, _)) in near.models.iter().zip(&all) {
        assert_close(ours.weight, (0.5 * (all[0].0 - score)).exp() / total, 1e-6);
    }
}

fn procedure(seed: u64) -> Procedure {
    let rule = ["aic", "bic", "aicc", "ebic", "hqc", "mbic2", "aicc"][seed as usize % 7];
    let within = [0.5, 2.0, 6.0, 14.0, 1e4][seed as usize % 5];
    let k = (seed % 4 == 3).then(|| Sizes::new([2, 3, 5]).unwrap());
    Procedure { select: rule.parse().ok(), within: Some(within), k, ..Procedure::default() }
}

#[test]
fn the_set_is_that_of_enumeration_in_every_family() {
    for (family, seed) in FAMILIES.into_iter().flat_map(|family| (0..21).map(move |seed| (family, seed))) {
        assert_is_enumeration(&prepared(draw(family, 70, 8, seed)), &procedure(seed), |_| true);
    }
}

#[test]
fn so_it_is_with_factors_counts_strata_and_redundant_columns() {
    let formula = |text: &str, roles: Roles| Roles {
        formula: Some(text.into()),
        family: roles.family,
        ..Roles::default()
    };
    let cases = [
        bundled(
            "birthwt",
            &Roles { offset: Some("ui".into()), exclude: vec!["bwt".into()], ..Roles::poisson("ftv") },
        ),
        bundled("veteran", &Roles { strata: vec!["trt".into()], ..Roles::cox("time", "status") }),
        bundled(
            "birthwt",
            &formula("bwt ~ age + lwt + race + smoke + I(age + lwt) + I(1 - smoke)", Roles::linear("")),
        ),
        bundled(
            "birthwt",
            &formula("low ~ age + lwt + race + ht + I(age + lwt) + I(1 - ht)", Roles::logistic("")),
        ),
    ];
    for (data, seed) in cases.iter().flat_map(|data| (0..7).map(move |seed| (data, seed))) {
        assert_is_enumeration(data, &procedure(seed), |_| true);
    }
}

#[test]
fn a_set_that_is_cut_short_keeps_the_best_and_says_so() {
    for family in FAMILIES {
        let data = prepared(draw(family, 70, 8, 2));
        let wide = Procedure { select: "aic".parse().ok(), within: Some(1e4), ..Procedure::default() };
        let (all, few) =
            (near_best(&data, &wide), near_best(&data, &Procedure { max_models: 7, ..wide.clone() }));
        assert!(all.complete && !few.complete && few.models.len() == 7);
        assert!(few.models.iter().zip(&all.models).all(|(few, all)| few.terms == all.terms));
        assert!(near_best(&data, &Procedure { max_models: 256, ..wide.clone() }).complete);
        let hurried = near_best(
            &prepared(draw(family, 200, 40, 2)),
            &Procedure { work_limit: Some(0.0), within: Some(8.0), ..wide },
        );
        assert!(!hurried.complete && !hurried.models.is_empty());
    }
}

#[test]
fn aicc_never_chooses_a_model_that_leaves_it_undefined() {
    let data = prepared(draw("linear", 11, 9, 2));
    for method in ["bss", "forward", "backward", "lasso"] {
        let mut procedure =
            Procedure { select: "aicc".parse().ok(), ..Procedure::new(method.parse().unwrap()) };
        procedure.tuning.max_terms = Some(9);
        let fit = fit(&data, &procedure, &Control::default()).unwrap();
        let chosen = fit.selected.as_ref().unwrap();
        // The intercept and the variance count too.
        let count = chosen.degrees_of_freedom + 2.0;
        assert!(count < 10.0, "{method}");
        assert_close(
            chosen.criteria["aicc"] - chosen.criteria["aic"],
            2.0 * count * (count + 1.0) / (10.0 - count),
            1e-9,
        );
        serde_json::from_value::<bestsub::fit::Fit>(serde_json::json!(fit)).unwrap();
    }
}

#[test]
fn clusters_leave_the_set_alone_and_make_the_averaged_errors_robust() {
    let roles = Roles { start: Some("start".into()), ..Roles::cox("stop", "event") };
    let plain = bundled("heart", &Roles { exclude: vec!["id".into()], ..roles.clone() });
    let clustered = bundled("heart", &Roles { cluster: Some("id".into()), ..roles });
    let near =
        |within| Procedure { select: "aic".parse().ok(), within: Some(within), ..Procedure::default() };
    assert_is_enumeration(&clustered, &near(4.0), |_| true);
    let [robust, naive] = [&clustered, &plain].map(|data| near_best(data, &near(4.0)));
    assert_eq!(robust.models, naive.models);
    assert_ne!(robust.standard_errors["age"], naive.standard_errors["age"]);
    // The average of one model is that model, whose sandwich is held against R's elsewhere.
    let alone = fit(&clustered, &near(1e-6), &Control::default()).unwrap();
    let (averaged, own) = (alone.near_best.unwrap(), alone.selected.unwrap().uncertainty.unwrap());
    assert_close(averaged.standard_errors["age"].unwrap(), own.standard_errors["age"].unwrap(), 1e-9);
}
