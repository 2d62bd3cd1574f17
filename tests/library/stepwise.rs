//! Stepwise selection against a loop that refits every candidate.

use bestsub::data::{Dataset, Response, Sample, Term, TermKind};
use bestsub::family::fit_terms;
use bestsub::method::{
    Criterion, Direction, Method, Model, Procedure, Rule, Selector, StepRule, Stepwise, Test,
};
use bestsub::replicate::{Resamples, Scheme, random_stream};
use bestsub::{Control, Degeneracy, Error};
use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::support::assert_close;
use crate::support::models::{FAMILIES, dataset, draw};

const AIC: StepRule = StepRule::Criterion(Criterion::Aic);

fn aic(model: &Model) -> f64 {
    2.0 * (model.degrees_of_freedom - model.log_likelihood)
}

fn whole_path(direction: Direction, sample: &Sample) -> Vec<Model> {
    Stepwise { direction, sizes: None, rule: None }.select(sample, &Control::default()).unwrap().models
}

/// The models one step from this one, each refitted.
fn neighbours(sample: &Sample, from: &Model, direction: Direction) -> impl Iterator<Item = Model> {
    let terms = sample.data().terms();
    let movable = |&term: &usize| {
        !terms[term].forced && from.terms.contains(&term) != (direction == Direction::Forward)
    };
    let toggle =
        |term| (0..terms.len()).filter(|&t| from.terms.contains(&t) != (t == term)).collect::<Vec<_>>();
    Vec::from_iter((0..terms.len()).filter(movable).map(|term| fit_terms(sample, &toggle(term)).unwrap()))
        .into_iter()
}

fn assert_greedy(sample: &Sample, direction: Direction, tolerance: f64) {
    let mut path = whole_path(direction, sample);
    if direction == Direction::Backward {
        path.reverse();
    }
    assert!(path.len() > 1);
    for pair in path.windows(2) {
        let (found, best) = (
            &pair[1],
            neighbours(sample, &pair[0], direction).min_by(|a, b| aic(a).total_cmp(&aic(b))).unwrap(),
        );
        assert!(
            (aic(found) - aic(&best)).abs() <= tolerance * aic(&best).abs(),
            "{found:?} against {best:?}"
        );
        if found.degeneracy.is_none() {
            assert_eq!((&found.columns, best.degeneracy), (&best.columns, None));
            let size = best.coefficients.iter().fold(0.0, |size, b| b.abs().max(size));
            let mut pairs = found.coefficients.iter().zip(&best.coefficients);
            assert!(pairs.all(|(a, b)| (a - b).abs() <= tolerance * size), "{found:?} against {best:?}");
        }
    }
}

#[test]
fn every_step_is_the_best_one() {
    for family in FAMILIES {
        for seed in 0..18 {
            // The small samples are often separated, and their bounds are loose.
            let data = draw(family, [25, 60, 200][seed as usize / 6], 8, seed);
            for direction in [Direction::Forward, Direction::Backward] {
                assert_greedy(&Sample::whole(&data), direction, 1e-8);
            }
        }
    }
}

#[test]
fn forward_steps_stay_right_when_tall_columns_are_compressed_on_the_way() {
    for seed in [2, 3] {
        assert_greedy(&Sample::whole(&draw("linear", 9000, 20, seed)), Direction::Forward, 1e-8);
    }
}

#[test]
fn repeated_rows_are_stepped_through_as_a_copy_of_them_would_be() {
    for family in FAMILIES {
        for seed in 0..6 {
            let data = draw(family, 80, 6, seed);
            let rows = Resamples::new(&Sample::whole(&data), Scheme::Bootstrap, 1, 1).unwrap().rows(0);
            for direction in [Direction::Forward, Direction::Backward] {
                assert_greedy(&Sample::of_rows(&data, rows.clone()), direction, 1e-8);
            }
        }
    }
}

#[test]
fn every_step_from_a_large_model_is_the_best_one() {
    for (seed, family) in (0..).zip(FAMILIES) {
        assert_greedy(&Sample::whole(&draw(family, 400, 46, seed)), Direction::Backward, 1e-8);
    }
}

#[test]
fn polynomials_are_stepped_through_accurately() {
    let x = DMatrix::from_fn(60, 8, |i, j| (3.0 + i as f64 / 10.0).powi(j as i32 + 1));
    let y = (0..60).map(|i| (f64::from(i) / 7.0).sin() + 0.01 * f64::from(i * i % 7)).collect();
    let data = dataset(x, Response::Linear(y));
    for direction in [Direction::Forward, Direction::Backward] {
        assert_greedy(&Sample::whole(&data), direction, 1e-6);
    }
}

#[test]
fn forward_leaves_a_residual_degree_of_freedom_in_wide_data() {
    let data = draw("linear", 12, 40, 2);
    let sample = Sample::whole(&data);
    assert_eq!(whole_path(Direction::Forward, &sample).last().unwrap().terms.len(), 10);
    assert_greedy(&sample, Direction::Forward, 1e-7);
}

#[test]
fn forward_ends_at_perfect_separation_and_names_it() {
    for family in ["logistic", "efron"] {
        let data = draw(family, 30, 60, 2);
        let path = whole_path(Direction::Forward, &Sample::whole(&data));
        assert_eq!(path[1].degeneracy, None);
        assert_eq!(path.last().unwrap().degeneracy, Some(Degeneracy::Separation));
    }
}

fn chosen_forward(data: &Dataset) -> [Model; 2] {
    let k = Some("1..25".parse().unwrap());
    let procedure = Procedure { k, select: Some(Rule::Aic), ..Procedure::new(Method::Forward) };
    let stepwise = Stepwise { direction: Direction::Forward, sizes: None, rule: Some(AIC) };
    [&*procedure.selector(data).unwrap(), &stepwise]
        .map(|selector| selector.choose(&Sample::whole(data), &Control::default()).unwrap())
}

#[test]
fn a_criterion_passes_over_the_separation_that_wide_data_always_allow() {
    for family in ["logistic", "efron"] {
        for seed in 0..4 {
            for model in chosen_forward(&draw(family, 30, 60, seed)) {
                assert!(model.degeneracy.is_none() && !model.terms.is_empty(), "{model:?}");
            }
        }
    }
}

#[test]
fn ebic_stays_small_on_wide_data_whose_path_would_slide_into_separation() {
    for family in ["logistic", "efron"] {
        for seed in [2, 4, 8] {
            let data = draw(family, 40, 80, seed);
            let procedure = Procedure { select: Some(Rule::Ebic), ..Procedure::new(Method::Forward) };
            let path = procedure
                .selector(&data)
                .unwrap()
                .select(&Sample::whole(&data), &Control::default())
                .unwrap();
            // 40 / (2 ln 80) is 4.6.
            assert!(path.models.iter().all(|model| model.terms.len() <= 5));
            assert_eq!(path.selected.unwrap().degeneracy, None);
        }
    }
}

#[test]
fn one_term_that_separates_wide_data_is_chosen_and_flagged() {
    let x = draw("logistic", 30, 60, 2).x().clone();
    let y = x.column(7).iter().map(|&value| value > 0.0).collect();
    for model in chosen_forward(&dataset(x, Response::Logistic(y))) {
        assert_eq!((model.terms, model.degeneracy), (vec![7], Some(Degeneracy::Separation)));
    }
}

#[test]
fn every_step_is_the_best_one_beside_a_rare_column_that_separates() {
    for family in ["logistic", "efron", "breslow"] {
        for seed in 0..12 {
            let data = draw(family, 90, 8, seed);
            let (Response::Logistic(event) | Response::Cox { event, .. }) = data.response() else { continue };
            let rare: Vec<usize> = (0..90).filter(|&row| !event[row]).take(2 + seed as usize).collect();
            let mut x = data.x().clone();
            (0..90).for_each(|row| x[(row, 2)] = f64::from(rare.contains(&row)));
            let data = dataset(x, data.response().clone()).with_terms(data.terms().to_vec()).unwrap();
            let sample = Sample::whole(&data);
            for direction in [Direction::Forward, Direction::Backward] {
                assert_eq!(
                    whole_path(direction, &sample).last().unwrap().degeneracy,
                    Some(Degeneracy::Separation)
                );
                assert_greedy(&sample, direction, 1e-8);
            }
        }
    }
}

#[test]
fn an_exact_fit_is_chosen_at_its_smallest() {
    let x = draw("linear", 40, 7, 2).x().clone();
    let y = x.row_iter().map(|row| 1.0 + 3.0 * row[1] - 2.0 * row[5]).collect();
    let data = dataset(x, Response::Linear(y));
    for direction in [Direction::Forward, Direction::Backward] {
        let stepwise = Stepwise { direction, sizes: None, rule: Some(AIC) };
        assert_eq!(stepwise.choose(&Sample::whole(&data), &Control::default()).unwrap().terms, [1, 5]);
    }
}

fn with_copy_of_first_column(data: &Dataset) -> Dataset {
    let x = DMatrix::from_fn(data.n(), data.p() + 1, |i, j| data.x()[(i, j % data.p())]);
    dataset(x, data.response().clone())
}

#[test]
fn an_aliased_column_is_never_added_and_is_the_first_to_leave() {
    for family in FAMILIES {
        let data = with_copy_of_first_column(&draw(family, 80, 4, 2));
        let forward = whole_path(Direction::Forward, &Sample::whole(&data));
        assert_eq!(forward.len(), 5);
        assert!(forward.iter().all(|model| model.degeneracy.is_none()));
        let choose = |sample| Stepwise::backward(AIC).choose(&sample, &Control::default());
        let whole = choose(Sample::whole(&data)).unwrap();
        assert!(whole.degeneracy.is_none() && whole.terms.contains(&0) && !whole.terms.contains(&4));
        let resampled = choose(Sample::of_rows(&data, (0..70).collect())).unwrap();
        assert_eq!(resampled.degeneracy, Some(Degeneracy::Aliased));
        assert!(resampled.terms.contains(&0) && !resampled.terms.contains(&4));
    }
}

/// Groups of one to three columns, each column one of eight or the sum of two of them, so that the groups overlap.
fn overlapping(family: &str, seed: u64) -> Dataset {
    let (data, mut random) = (draw(family, 150, 8, 1 + 3 * seed), random_stream(seed, "overlap", 0));
    let mut columns = Vec::from_iter(data.x().column_iter().map(|column| column.into_owned()));
    for _ in 0..4 {
        let [a, b] = [(); 2].map(|()| random.random_range(0..8));
        columns.push(&columns[a] + 2.0 * f64::from(random.random_bool(0.5)) * &columns[b]);
    }
    columns.shuffle(&mut random);
    let (mut terms, mut start) = (Vec::new(), 0);
    while start < 12 {
        let columns = start..(start + random.random_range(1..=3)).min(12);
        start = columns.end;
        terms.push(Term {
            name: format!("g{start}"),
            columns,
            kind: TermKind::Group,
            forced: random.random_bool(0.1),
            margins: Vec::new(),
        });
    }
    let joined = dataset(DMatrix::from_columns(&columns), data.response().clone()).with_terms(terms).unwrap();
    joined.with_weights(data.weights().map_or(vec![1.0; 150], <[f64]>::to_vec)).unwrap()
}

#[test]
fn a_step_among_aliased_terms_is_charged_the_rank_that_it_changes() {
    let mut partial_steps = 0;
    for (family, seed) in FAMILIES.into_iter().flat_map(|family| (0..25).map(move |seed| (family, seed))) {
        let data = overlapping(family, seed);
        let (sample, terms) = (Sample::whole(&data), data.terms());
        for direction in [Direction::Forward, Direction::Backward] {
            let mut path = whole_path(direction, &sample);
            if direction == Direction::Backward {
                path.reverse();
                assert_eq!(
                    (path[0].terms.len(), path.last().unwrap().terms.len()),
                    (terms.len(), terms.iter().filter(|term| term.forced).count())
                );
            }
            for pair in path.windows(2) {
                let (from, to) = (&pair[0], &pair[1]);
                let refit = fit_terms(&sample, &to.terms).unwrap();
                assert_eq!((&to.columns, to.degrees_of_freedom), (&refit.columns, refit.degrees_of_freedom));
                to.coefficients
                    .iter()
                    .zip(&refit.coefficients)
                    .for_each(|(a, b)| assert!((a - b).abs() < 1e-6));
                let (redundant, others): (Vec<_>, Vec<_>) = neighbours(&sample, from, direction)
                    .partition(|model| model.degrees_of_freedom == from.degrees_of_freedom);
                match redundant.last().filter(|_| direction == Direction::Backward) {
                    Some(last) => assert_eq!(to.terms, last.terms, "{family} {seed}"),
                    None => assert_close(aic(to), others.iter().map(aic).fold(f64::INFINITY, f64::min), 1e-8),
                }
                let rank = (to.degrees_of_freedom - from.degrees_of_freedom).abs() as usize;
                partial_steps +=
                    usize::from((1..to.columns.len().abs_diff(from.columns.len())).contains(&rank));
            }
        }
    }
    assert!(partial_steps > 100, "{partial_steps}");
}

#[test]
fn elimination_by_ebic_leaves_the_full_model_although_its_first_step_raises_the_score() {
    let data = draw("linear", 200, 40, 2);
    let (sample, ebic) = (Sample::whole(&data), Criterion::Ebic { gamma: 1.0 });
    let chosen = Stepwise::backward(StepRule::Criterion(ebic)).choose(&sample, &Control::default()).unwrap();
    let path = whole_path(Direction::Backward, &sample);
    assert_eq!(chosen.terms, ebic.on(&sample).unwrap().best(&path).unwrap().terms);
    assert!(chosen.terms.len() < 5);
}

#[test]
fn backward_refuses_as_many_columns_as_rows() {
    for family in FAMILIES {
        let data = draw(family, 10, 10, 2);
        let error = Stepwise::backward(AIC).select(&Sample::whole(&data), &Control::default()).unwrap_err();
        assert!(matches!(error, Error::Degenerate { cause: Degeneracy::TooFewRows, .. }), "{error}");
    }
}

#[test]
fn ties_do_not_depend_on_the_order_of_columns() {
    let base = draw("linear", 32, 1, 2);
    let winner = |names: Vec<String>| {
        let x = DMatrix::from_fn(32, names.len(), |i, _| base.x()[(i, 0)]);
        let data = Dataset::new(x, names.clone(), base.response().clone()).unwrap();
        names[whole_path(Direction::Forward, &Sample::whole(&data))[1].terms[0]].clone()
    };
    let names: Vec<String> = (1..=16).map(|j| format!("x{j}")).collect();
    assert_eq!(winner(names.clone()), winner(names.into_iter().rev().collect()));
}

#[test]
fn a_rule_chooses_among_the_sizes_asked_for() {
    let data = draw("logistic", 300, 8, 2);
    let sample = Sample::whole(&data);
    let free = Stepwise::backward(AIC).choose(&sample, &Control::default()).unwrap().terms.len();
    for (sizes, chosen) in [(vec![1, free, 8], free), (vec![1], 1), (vec![7, 8], 7)] {
        let stepwise = Stepwise { sizes: Some(sizes.clone()), ..Stepwise::backward(AIC) };
        let path = stepwise.select(&sample, &Control::default()).unwrap();
        assert_eq!(Vec::from_iter(path.models.iter().map(|model| model.terms.len())), sizes);
        assert_eq!(path.selected.unwrap().terms.len(), chosen);
    }
}

#[test]
fn forward_by_significance_stops_at_the_first_step_that_falls_short() {
    let data = draw("efron", 150, 8, 2);
    let rule = Some(StepRule::Significance { level: 0.05, test: Test::LikelihoodRatio });
    let sample = Sample::whole(&data);
    let chosen =
        Stepwise { direction: Direction::Forward, sizes: None, rule }.choose(&sample, &Control::default());
    let path = whole_path(Direction::Forward, &sample);
    let short =
        path.windows(2).find(|pair| 2.0 * (pair[1].log_likelihood - pair[0].log_likelihood) < 3.841_459);
    assert_eq!(chosen.unwrap().terms, short.unwrap()[0].terms);
}

#[test]
fn criteria_follow_their_formulas() {
    let data = draw("linear", 50, 8, 2);
    let sample = Sample::whole(&data);
    let (model, full) =
        (fit_terms(&sample, &[0, 1, 5]).unwrap(), fit_terms(&sample, &Vec::from_iter(0..8)).unwrap());
    let fit = -2.0 * model.log_likelihood;
    let bic = fit + 3.0 * 50f64.ln();
    let scores = [
        (Criterion::Aic, fit + 6.0),
        (Criterion::Bic, bic),
        (Criterion::Hqc, fit + 6.0 * 50f64.ln().ln()),
        (Criterion::Ebic { gamma: 1.0 }, bic + 2.0 * 56f64.ln()),
        (Criterion::Ebic { gamma: 0.5 }, bic + 56f64.ln()),
        (Criterion::Mbic2, bic + 6.0 * 2f64.ln() - 2.0 * 6f64.ln()),
        (Criterion::Cp, model.rss.unwrap() / (full.rss.unwrap() / 41.0) - 50.0 + 8.0),
    ];
    for (criterion, score) in scores {
        let scorer = criterion.on(&sample).unwrap();
        assert_close(scorer.score(&model), score, 1e-12);
        let on_rss = |model: &Model| scorer.for_solver(8).score(model.rss.unwrap(), model.columns.len());
        assert_close(on_rss(&model) - on_rss(&full), score - scorer.score(&full), 1e-10);
    }
}
