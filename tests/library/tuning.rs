//! Tuning rules against the same choices made step by step.

use bestsub::data::{Dataset, Response, Sample, Term, TermKind};
use bestsub::method::{Choice, Criterion, Method, Model, Path, Procedure, Rule, Tuning};
use bestsub::replicate::{Folds, Source};
use bestsub::{Control, family};
use nalgebra::DMatrix;

use crate::elastic_net::{KINDS, Kind, drawn, loss, predictor, with_x};
use crate::support::assert_close;
use crate::support::models::{FAMILIES, dataset, draw};

const METHODS: [&str; 5] = ["bss", "forward", "backward", "lasso", "enet:0.4"];

fn procedure(method: &str, rule: &str) -> Procedure {
    Procedure { select: rule.parse().ok(), ..Procedure::new(method.parse().unwrap()) }
}

fn run(procedure: &Procedure, sample: &Sample) -> Path {
    procedure.selector(sample.data()).unwrap().select(sample, &Control::default()).unwrap()
}

/// A fold's deviance for each held-out row, with the method run again on the other rows.
fn fold_deviance(data: &Dataset, untuned: &Procedure, held_out: &[u32]) -> f64 {
    let (test, train): (Vec<usize>, Vec<usize>) =
        (0..data.n()).partition(|&row| held_out.contains(&(row as u32)));
    let sample = Sample::of_rows(data, train.iter().map(|&row| row as u32).collect());
    let eta = predictor(data, &run(untuned, &sample).models[0]);
    let loss = match data.response() {
        Response::Cox { .. } => loss(data, &Vec::from_iter(0..data.n()), &eta).0 - loss(data, &train, &eta).0,
        _ => loss(data, &test, &eta).0,
    };
    2.0 * loss / test.len() as f64
}

#[test]
fn cross_validation_repeats_the_selection_in_each_fold() {
    for (kind, method) in KINDS.into_iter().flat_map(|kind| METHODS.map(|method| (kind, method))) {
        let data = drawn(kind, 100, 6, 21);
        let sample = Sample::whole(&data);
        let tuned = Procedure { tuning: Tuning { folds: 5, ..Tuning::default() }, ..procedure(method, "cv") };
        let folds = Folds::new(&sample, 5, tuned.seed).unwrap();
        let path = run(&tuned, &sample);
        let scores = path.choice.unwrap().scores;
        for score in scores.iter().step_by(1 + scores.len() / 7) {
            let one = match score.lambda {
                Some(lambda) => Procedure { lambda: Some(vec![lambda]), ..procedure(method, "") },
                None => Procedure { k: score.k.to_string().parse().ok(), ..procedure(method, "") },
            };
            let means = Vec::from_iter(
                (0..folds.count()).map(|fold| fold_deviance(&data, &one, &folds.held_out(fold))),
            );
            let mean = means.iter().sum::<f64>() / 5.0;
            let variance = means.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 4.0;
            assert_close(score.value, mean, 1e-5);
            assert_close(score.standard_error.unwrap(), (variance / 5.0).sqrt(), 1e-3);
        }
        let best = scores.iter().min_by(|a, b| a.value.total_cmp(&b.value)).unwrap();
        let simplest =
            scores.iter().find(|score| score.value <= best.value + best.standard_error.unwrap()).unwrap();
        let cautious = run(&Procedure { select: Some(Rule::CvOneSe), ..tuned }, &sample).selected.unwrap();
        let key = |model: Model| (model.terms.len(), model.lambda);
        assert_eq!(key(path.selected.unwrap()), (best.k, best.lambda), "{kind:?} {method}");
        assert_eq!(key(cautious), (simplest.k, simplest.lambda), "{kind:?} {method}");
    }
}

#[test]
fn criteria_score_a_penalised_path_on_its_refits() {
    for (kind, has_copy) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let data = with_x(&drawn(kind, 120, 15, 6), |x| {
            if has_copy {
                x.set_column(9, &(2.0 * x.column(0)));
            }
        });
        let sample = Sample::whole(&data);
        for (rule, criterion) in
            [("aic", Criterion::Aic), ("bic", Criterion::Bic), ("mbic2", Criterion::Mbic2)]
        {
            let path = run(&procedure("enet:0.5", rule), &sample);
            let refits: Vec<Model> =
                path.models.iter().map(|m| family::fit_terms(&sample, &m.terms).unwrap()).collect();
            let scorer = criterion.on(&sample).unwrap();
            for score in &path.choice.as_ref().unwrap().scores {
                let place = path.models.iter().position(|model| model.lambda == score.lambda).unwrap();
                assert_close(score.value, scorer.score(&refits[place]), 1e-9);
            }
            let best = scorer.best(&refits).unwrap();
            let least_shrunk = path.models.iter().rfind(|model| model.terms == best.terms);
            assert_eq!(path.selected.as_ref(), least_shrunk, "{kind:?} {rule}");
        }
    }
}

#[test]
fn a_choice_at_the_cap_is_flagged() {
    let data = drawn(Kind::Linear, 30, 80, 1);
    let sample = Sample::whole(&data);
    let (greedy, sparse) =
        (run(&procedure("forward", "aic"), &sample), run(&procedure("forward", "ebic"), &sample));
    assert_eq!((greedy.selected.unwrap().terms.len(), greedy.choice.unwrap().at_cap), (7, true));
    assert!(sparse.selected.unwrap().terms.len() < 7 && !sparse.choice.unwrap().at_cap);
}

#[test]
fn the_default_rule_of_wide_data_finds_nothing_in_noise() {
    for (seed, family) in FAMILIES.into_iter().enumerate() {
        let x = draw(family, 60, 300, 2).x().clone();
        let data = dataset(x, draw(family, 60, 1, 4 + seed as u64).response().clone());
        for method in ["bss", "forward", "lasso"] {
            let work_limit = (method == "bss").then_some(0.01);
            let usual = Procedure { work_limit, ..procedure(method, "") }.or_default_rule(&data);
            assert_eq!(usual.select, Some(if method == "lasso" { Rule::Cv } else { Rule::Ebic }));
            let ebic = Procedure { select: Some(Rule::Ebic), ..usual };
            let chosen = ebic.selector(&data).unwrap().choose(&Sample::whole(&data), &Control::default());
            assert!(chosen.unwrap().terms.len() <= 1 && ebic.caution(&data).is_none(), "{family} {method}");
        }
        assert!(procedure("forward", "bic").caution(&data).unwrap().contains("BIC chooses too many"));
    }
}

/// The data with a term for each width, of columns that have nothing to do with the response.
fn with_noise_terms(data: &Dataset, widths: &[usize]) -> Dataset {
    let (p, more) = (data.p(), widths.iter().sum());
    let (noise, mut terms) = (draw("linear", data.n(), more, 101), data.terms().to_vec());
    for &width in widths {
        let start = terms[terms.len() - 1].columns.end;
        terms.push(Term {
            name: format!("g{start}"),
            columns: start..start + width,
            kind: TermKind::Group,
            forced: false,
            margins: Vec::new(),
        });
    }
    let x =
        DMatrix::from_fn(
            data.n(),
            p + more,
            |i, j| if j < p { data.x()[(i, j)] } else { noise.x()[(i, j - p)] },
        );
    dataset(x, data.response().clone()).with_terms(terms).unwrap()
}

#[test]
fn a_useless_wide_term_does_not_disturb_the_resampling_rules_of_best_subset() {
    for family in ["linear", "logistic"] {
        let narrow = draw(family, 200, 7, 2);
        let wide = with_noise_terms(&narrow, &[25]);
        for rule in ["cv", "stability"] {
            let tuning = Tuning { folds: 5, half_samples: 20, ..Tuning::default() };
            let k = "3".parse().ok().filter(|_| rule == "stability");
            let tuned = Procedure { k, tuning, ..procedure("bss", rule) };
            let [without, with] = [&narrow, &wide].map(|data| run(&tuned, &Sample::whole(data)));
            assert_eq!(with.selected.unwrap().terms, without.selected.unwrap().terms, "{family} {rule}");
            let [without, with] = [without.choice.unwrap(), with.choice.unwrap()];
            assert_eq!(with.scores.len() > 8, rule == "cv");
            without.scores.iter().zip(&with.scores).for_each(|(a, b)| assert_close(a.value, b.value, 1e-9));
            let frequencies =
                |choice: Choice| choice.stability.map(|stable| stable.frequencies[..7].to_vec());
            assert_eq!(frequencies(with), frequencies(without));
        }
    }
}

#[test]
fn a_few_wide_terms_cannot_buy_an_exact_fit_of_wide_data() {
    let data = with_noise_terms(&draw("linear", 40, 20, 2), &[12, 12, 11, 10]);
    for (method, rule) in [("forward", "ebic"), ("forward", "aic"), ("bss", "ebic"), ("lasso", "aic")] {
        let tuned = Procedure { work_limit: (method == "bss").then_some(0.02), ..procedure(method, rule) };
        let chosen = run(&tuned, &Sample::whole(&data)).selected.unwrap();
        assert!(chosen.degrees_of_freedom <= 20.0, "{method} {rule}: {chosen:?}");
    }
}

#[test]
fn stability_selection_finds_strong_terms_within_its_bound() {
    let data = drawn(Kind::Linear, 300, 80, 9);
    for method in METHODS {
        let path = run(&procedure(method, "stability"), &Sample::whole(&data));
        let stable = path.choice.unwrap().stability.unwrap();
        // sqrt(1 * 0.2 * 80) terms in each half-sample.
        assert_eq!(stable.q, 4);
        assert_close(stable.false_selections_bound, 1.0, 1e-12);
        assert_close(stable.frequencies.iter().sum(), 4.0, 1e-12);
        let kept: Vec<usize> = (0..80).filter(|&term| stable.frequencies[term] >= 0.6).collect();
        assert_eq!(path.selected.unwrap().terms, kept);
        assert!(kept.contains(&0) && kept.contains(&2), "{method}: {kept:?}");
    }
}

#[test]
fn rules_that_share_a_path_choose_as_each_rule_does_alone_on_any_number_of_threads() {
    let data = drawn(Kind::Linear, 60, 12, 14);
    let sample = Sample::whole(&data);
    let names = ["bic", "cv", "aic", "cv-1se", "stability", "cp", "hqc", "ebic"];
    let rules = names.map(|name| name.parse().unwrap());
    for method in METHODS {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let supports =
            pool.install(|| procedure(method, "").supports(&sample, &rules, &Control::default())).unwrap();
        for (name, chosen) in names.into_iter().zip(supports.chosen) {
            let alone = procedure(method, name);
            let chosen_alone = alone.selector(&data).unwrap().choose(&sample, &Control::default()).unwrap();
            assert_eq!(chosen.unwrap().terms, chosen_alone.terms, "{method} {name}");
            assert_eq!(run(&alone, &sample).selected.unwrap().terms, chosen_alone.terms, "{method} {name}");
        }
    }
}

#[test]
fn procedures_are_stored_in_the_words_that_users_write() {
    let stored = r#"{"method": "enet:0.1", "k": [8, 2, 3, 4], "select": "p=0.157"}"#;
    let procedure: Procedure = serde_json::from_str(stored).unwrap();
    assert_eq!(
        (procedure.method, procedure.select),
        (Method::ElasticNet(0.1), Some(Rule::Significance(0.157)))
    );
    let written = serde_json::to_value(&procedure).unwrap();
    assert_eq!([&written["method"], &written["k"], &written["select"]], ["enet:0.1", "2..4,8", "p=0.157"]);
    assert_eq!(serde_json::from_value::<Procedure>(written).unwrap(), procedure);
}

#[test]
fn settings_that_make_no_sense_are_refused_by_name() {
    let data = drawn(Kind::Linear, 8, 12, 1);
    let refusals = [
        (r#"{"method": "enet:0"}"#, "alpha must be above 0"),
        (r#"{"method": "bridge"}"#, "no method is called 'bridge'"),
        (r#"{"method": "ridge", "k": 2}"#, "ridge keeps every term"),
        (r#"{"k": "5..2"}"#, "not a set of sizes"),
        (r#"{"k": 13}"#, "the data have 12 terms"),
        (r#"{"k": 8}"#, "8 rows can estimate at most 7"),
        (r#"{"select": "p=1"}"#, "between 0 and 1"),
        (r#"{"select": "p=0.1"}"#, "for forward and backward"),
        (r#"{"select": "cp"}"#, "Cp needs the full model's variance"),
        (r#"{"select": "cv"}"#, "10 folds"),
        (r#"{"lambda": [0.1]}"#, "`lambda` is for `method = lasso`, enet, relaxed"),
        (r#"{"method": "lasso", "lambda": [-1]}"#, "`lambda` must be finite and not negative"),
        (r#"{"method": "lasso", "ridge": 1}"#, "`ridge` is for `method = bss`"),
        (r#"{"method": "lasso", "lambdas": 1000000}"#, "at most 357142 penalties"),
        (r#"{"tuning": {"half_samples": 1000000000000}}"#, "from 2 to 1000000"),
        (r#"{"tuning": {"tau": 0.5}}"#, "`tau` must be above 0.5"),
    ];
    for (settings, words) in refusals {
        let message = match serde_json::from_str::<Procedure>(settings) {
            Ok(procedure) => procedure.check_for(&data).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(message.contains(words), "{settings}: {message}");
    }
}
