//! Constraints through the library: best subset against brute force, the other methods, and refusals.

use bestsub::data::{Constraints, FamilyName, Frame, Hierarchy, Prepared, ReadOptions, Roles, Sample};
use bestsub::family::fit_terms;
use bestsub::fit::{Fit, fit};
use bestsub::method::{Procedure, Sizes};
use bestsub::{Control, Status};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{assert_close, in_repository};

const MODELS: [(&str, &str, FamilyName); 4] = [
    ("diabetes", "y ~ bmi * ltg * sex + tc + ldl", FamilyName::Linear),
    ("birthwt", "bwt ~ race * (smoke + lwt) + I(lwt^2) + ns(age, 2) + ui", FamilyName::Linear),
    ("birthwt", "low ~ race * smoke + lwt * age + ht", FamilyName::Logistic),
    ("veteran", "Surv(time, status) ~ karno * (trt + age) + I(karno^2) + celltype", FamilyName::Cox),
];

fn prepared(model: usize, include: &[&str], constraints: &Value) -> bestsub::Result<Prepared> {
    let (file, formula, family) = MODELS[model];
    let (include, constraints) = (
        include.iter().map(|&name| name.into()).collect(),
        serde_json::from_value(constraints.clone()).unwrap(),
    );
    let frame = Frame::read(in_repository(&format!("data/{file}.csv")), &ReadOptions::default())?;
    frame.prepare(&Roles { family, include, constraints, ..Roles::formula(formula) })
}

fn run(data: &Prepared, procedure: Value) -> bestsub::Result<Fit> {
    fit(data, &serde_json::from_value::<Procedure>(procedure).unwrap(), &Control::default())
}

fn drawn(names: &[&str], random: &mut ChaCha8Rng) -> Value {
    let mut all = json!({ "hierarchy": (["strong", "weak", "none"].choose(random)) });
    let mut some = |count| Vec::from_iter(names.choose_multiple(random, count).copied());
    let (needs, costly) = (some(3), some(4));
    let kinds = [
        json!({ "at_most_one": [some(3), some(2)] }),
        json!({ "at_least_one": [some(2), some(1)] }),
        json!({ "requires": { needs[0]: needs[1..] } }),
        json!({ "cost": { costly[0]: 0.1, costly[1]: 0.2, costly[2]: 0.25, costly[3]: 0.4 }, "budget": 0.3 }),
        json!({ "max_correlation": 0.85 }),
    ];
    for kind in kinds.into_iter().filter(|_| random.random_bool(0.4)) {
        all.as_object_mut().unwrap().extend(kind.as_object().unwrap().clone());
    }
    all
}

/// What the manual says of each constraint, without the solver's rules.
fn admits(data: &Prepared, asked: &Constraints, include: &[&str], names: &[String]) -> bool {
    let (terms, has) = (data.dataset.terms(), |name: &String| names.contains(name));
    let chosen = Vec::from_iter(terms.iter().filter(|term| has(&term.name)));
    let keeps_hierarchy = chosen.iter().all(|term| {
        let present = term.margins.iter().filter(|&&lower| has(&terms[lower].name)).count();
        match asked.hierarchy {
            Some(Hierarchy::None) => true,
            Some(Hierarchy::Weak) => present >= term.margins.len().min(1),
            _ => present == term.margins.len(),
        }
    });
    let single = chosen
        .iter()
        .filter(|term| term.columns.len() == 1)
        .map(|term| data.dataset.x().column(term.columns.start));
    let unit = Vec::from_iter(single.map(|column| column.add_scalar(-column.mean()).normalize()));
    let strongest =
        (0..unit.len()).flat_map(|i| (0..i).map(move |j| (i, j))).map(|(i, j)| unit[i].dot(&unit[j]).abs());
    keeps_hierarchy
        && include.iter().all(|&name| has(&name.into()))
        && asked.at_most_one.0.iter().all(|set| set.iter().filter(|name| has(name)).count() <= 1)
        && asked.at_least_one.0.iter().all(|set| set.iter().any(has))
        && asked.requires.0.iter().all(|(term, needed)| !has(term) || needed.iter().all(has))
        && asked.cost.0.iter().filter(|(term, _)| has(term)).map(|(_, cost)| cost).sum::<f64>()
            <= asked.budget.unwrap_or(0.0) + 1e-12
        && strongest.fold(0.0, f64::max) <= asked.max_correlation.unwrap_or(1.0)
}

#[test]
fn every_method_keeps_the_constraints_and_best_subset_finds_the_best_admissible() {
    let (mut contradictory, mut infeasible) = (0, 0);
    for model in 0..MODELS.len() {
        let free = prepared(model, &[], &json!({})).unwrap();
        let (names, sample) = (
            Vec::from_iter(free.dataset.terms().iter().map(|term| term.name.as_str())),
            Sample::whole(&free.dataset),
        );
        let fitted = |mask: usize| {
            let terms = Vec::from_iter((0..names.len()).filter(|term| mask >> term & 1 == 1));
            (
                Vec::from_iter(terms.iter().map(|&term| names[term].to_owned())),
                fit_terms(&sample, &terms).unwrap(),
            )
        };
        let mut all = Vec::from_iter((0..1 << names.len()).map(fitted));
        all.sort_by(|a, b| b.1.log_likelihood.total_cmp(&a.1.log_likelihood));
        for seed in 0..40 {
            let random = &mut ChaCha8Rng::seed_from_u64(100 * model as u64 + seed);
            let (given, include) = (
                drawn(&names, random),
                Vec::from_iter(names.choose(random).copied().filter(|_| seed % 3 == 0)),
            );
            let asked: Constraints = serde_json::from_value(given.clone()).unwrap();
            let is_admitted = |terms: &[String]| admits(&free, &asked, &include, terms);
            let (admitted, case) = (
                Vec::from_iter(all.iter().filter(|(terms, _)| is_admitted(terms))),
                format!("{model} {include:?} {given}"),
            );
            let Ok(data) = prepared(model, &include, &given) else {
                assert!(admitted.is_empty(), "{case}");
                contradictory += 1;
                continue;
            };
            let (k, of_size) = (Sizes::new(include.len()..=names.len()).unwrap(), |k| {
                admitted.iter().filter(move |(terms, _)| terms.len() == k)
            });
            let has_highs = cfg!(feature = "highs") && model < 2 && seed % 8 == 0;
            let best = run(&data, json!({ "method": if has_highs { "bss-highs" } else { "bss" }, "k": k, "nbest": 2, "select": "aic" })).unwrap();
            let (feasible, lacking): (Vec<usize>, Vec<usize>) =
                k.as_slice().iter().partition(|&&k| of_size(k).next().is_some());
            assert_eq!(
                (Vec::from_iter(best.models.iter().map(|model| model.k)), &best.infeasible_sizes),
                (feasible, &lacking),
                "{case}"
            );
            infeasible += lacking.len();
            for model in &best.models {
                let found =
                    Vec::from_iter([model].into_iter().chain(&model.runners_up).map(|model| &model.terms));
                assert_eq!(found, Vec::from_iter(of_size(model.k).take(2).map(|(terms, _)| terms)), "{case}");
                assert_eq!(model.certificate.as_ref().unwrap().status, Status::Optimal, "{case}");
            }
            let aics =
                admitted.iter().map(|(_, model)| 2.0 * (model.degrees_of_freedom - model.log_likelihood));
            assert_close(best.selected.unwrap().criteria["aic"], aics.fold(f64::INFINITY, f64::min), 1e-8);
            for method in ["forward", "backward", "stepwise", "abe", "bss"] {
                let rule =
                    ["aic", "cv", "ebic", if method == "bss" { "bic" } else { "p=0.1" }][seed as usize % 4];
                let result =
                    run(&data, json!({ "method": method, "select": rule, "tuning": { "folds": 2 } }));
                let result = result.unwrap_or_else(|error| panic!("{method} {rule} {case}: {error}"));
                assert!(
                    result
                        .models
                        .iter()
                        .chain([&result.selected.unwrap()])
                        .all(|model| is_admitted(&model.terms)),
                    "{method} {case}"
                );
            }
        }
    }
    assert!(contradictory > 0 && infeasible > 0);
}

#[test]
fn a_contradiction_names_its_causes_and_no_others() {
    let asked = json!({ "at_most_one": [["tc", "ldl"], ["sex", "tc"]], "requires": { "bmi": "tc", "ltg": ["ldl"] }, "max_correlation": 0.999 });
    let message = prepared(0, &["ltg:bmi"], &asked).unwrap_err().to_string();
    for cause in [
        "include = bmi:ltg",
        "bmi:ltg needs bmi",
        "bmi:ltg needs ltg",
        "at_most_one = tc,ldl",
        "requires = bmi=tc",
        "requires = ltg=ldl",
    ] {
        assert!(message.contains(cause), "{cause} is not in: {message}");
    }
    assert!(!message.contains("sex") && !message.contains("correlation"), "{message}");
    for (asked, words) in [
        (
            json!({ "at_most_one": ["tc", "ldll"] }),
            "`at_most_one`: no term is called 'ldll'; did you mean 'ldl'?",
        ),
        (json!({ "cost": { "tc": 1 } }), "need each other"),
        (json!({ "cost": { "tc": -1 }, "budget": 1 }), "not negative"),
        (json!({ "max_correlation": 1.5 }), "from 0 to 1"),
    ] {
        assert!(prepared(0, &[], &asked).unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn what_cannot_keep_a_constraint_refuses_it_by_name() {
    let attempt = |asked: Value, procedure| run(&prepared(0, &[], &asked).unwrap(), procedure);
    let refusal = |asked, procedure| attempt(asked, procedure).unwrap_err().to_string();
    let (lasso, stable) = (
        || json!({ "method": "lasso" }),
        || json!({ "select": "stability", "tuning": { "half_samples": 10 } }),
    );
    assert!(
        refusal(json!({ "requires": { "tc": "ldl" } }), lasso()).contains("lasso cannot keep `requires`")
    );
    assert!(refusal(json!({ "hierarchy": "strong" }), lasso()).contains("`hierarchy`"));
    let warns =
        |asked| attempt(asked, lasso()).unwrap().warnings.iter().any(|warning| warning.contains("hierarchy"));
    assert!(warns(json!({})) && !warns(json!({ "hierarchy": "none" })));
    assert!(refusal(json!({ "at_least_one": ["tc", "ldl"] }), stable()).contains("`at_least_one`"));
    attempt(json!({ "at_most_one": ["tc", "ldl"] }), stable()).unwrap();
    assert!(refusal(json!({ "at_most_one": ["tc", "ldl"] }), json!({ "k": 9 })).contains("admit no subset"));
}
