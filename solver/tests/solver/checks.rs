//! What every back end's answers must satisfy, held against brute force.

use bestsub_solver::{Answer, Backend, Control, Criterion, Limits, Loss, Question, Solution, Status};
use rayon::prelude::*;

use crate::cases::Case;
use crate::truth::{Exact, Truth};

/// Runs `check` on each seed, and names the seed that fails.
pub fn for_seeds<T: Send>(seeds: std::ops::Range<u64>, check: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let attempt =
        |seed| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(seed))).map_err(|_| seed);
    seeds
        .into_par_iter()
        .map(attempt)
        .collect::<Result<_, _>>()
        .unwrap_or_else(|seed| panic!("seed {seed} failed"))
}

/// The seeds of a long run.
pub fn long_run() -> std::ops::Range<u64> {
    2000..2000 + std::env::var("BESTSUB_PROBLEMS").map_or(1000, |count| count.parse().unwrap())
}

/// The ways in which a check can pass without showing anything.
#[derive(Debug, Default)]
pub struct Tally {
    answers: usize,
    imprecise: usize,
    /// Answers that brute force cannot judge, as the rank of some columns is a matter of convention.
    borderline: usize,
}

impl Tally {
    /// Counts the answers of a search that had no limit.
    pub fn of(case: &Case, solutions: &[Solution]) -> Self {
        let count =
            |status| solutions.iter().filter(|solution| solution.certificate.status == status).count();
        let (answers, imprecise) = (solutions.len(), count(Status::Imprecise));
        assert_eq!(count(Status::Optimal) + imprecise, answers, "{solutions:?}");
        Self { answers, imprecise, borderline: if Truth::of(case).is_borderline { answers } else { 0 } }
    }
}

/// Checks each seed, and that few of the answers went unproved or unjudged.
pub fn mostly_proved(seeds: std::ops::Range<u64>, check: impl Fn(u64) -> Tally + Sync) {
    let add = |a: Tally, b: Tally| Tally {
        answers: a.answers + b.answers,
        imprecise: a.imprecise + b.imprecise,
        borderline: a.borderline + b.borderline,
    };
    let total = for_seeds(seeds, check).into_iter().fold(Tally::default(), add);
    println!("{total:?}");
    assert!(
        100 * total.imprecise <= 4 * total.answers && 100 * total.borderline <= 4 * total.answers,
        "{total:?}"
    );
}

/// Solves every size and checks each answer. Returns them, for the caller to check the statuses.
pub fn check_sizes(backend: &dyn Backend, case: &Case, limits: &Limits) -> Vec<Solution> {
    let truth = Truth::of(case);
    let questions = Vec::from_iter(case.candidates.sizes.iter().copied().map(Question::size));
    let answers = case
        .with_problem(|problem| backend.answer(problem, &questions, limits, &Control::default()))
        .unwrap();
    for (answer, &size) in answers.iter().zip(&case.candidates.sizes) {
        let Answer::Found(solution) = answer else {
            check_absent(answer, truth.of_size(size).count(), case, limits);
            continue;
        };
        assert_eq!(solution.best.terms.len(), size);
        check_consistent(solution);
        if !truth.is_borderline {
            check_true(solution, &truth, case);
        }
    }
    answers.into_iter().filter_map(Answer::solution).collect()
}

/// An answer may have no subset only if there is none, or if constraints hid them all until a limit.
fn check_absent(answer: &Answer, subsets: usize, case: &Case, limits: &Limits) {
    let may_give_up = !case.rules.is_empty() && (*limits != Limits::default() || subsets == 0);
    assert!(
        if *answer == Answer::Infeasible { subsets == 0 } else { may_give_up },
        "{answer:?} with {subsets} subsets"
    );
}

/// Asks for every subset within a margin of the best, and checks the list.
pub fn check_margin(backend: &dyn Backend, case: &Case, seed: u64) -> Vec<Solution> {
    let (truth, delta, most) =
        (Truth::of(case), [0.0, 2.0, 6.0][seed as usize % 3], [20, 1000][seed as usize / 3 % 2]);
    let criterion = criterion(case, &truth, seed / 6);
    let question = Question::lowest(criterion.clone(), case.candidates.sizes.clone()).within(delta, most);
    let answer = case.with_problem(|problem| {
        backend.answer(problem, &[question], &Limits::default(), &Control::default())
    });
    let solutions = Vec::from_iter(answer.unwrap().remove(0).solution());
    assert_eq!(solutions.is_empty(), truth.subsets.is_empty());
    let is_judged = !truth.is_borderline && !truth.subsets.iter().any(|subset| is_exact(subset, &truth));
    for solution in
        solutions.iter().filter(|solution| is_judged && solution.certificate.status == Status::Optimal)
    {
        let score = |subset: &Exact| criterion.score(subset.objective, subset.rank);
        let mut scores = Vec::from_iter(truth.subsets.iter().map(score));
        scores.sort_by(f64::total_cmp);
        let listed = Vec::from_iter(
            [&solution.best]
                .into_iter()
                .chain(&solution.runners_up)
                .map(|subset| score(truth.find(&subset.terms))),
        );
        let within = |slack: f64| scores.partition_point(|score| *score <= scores[0] + delta + slack);
        assert!((within(-1e-4).min(most)..=within(1e-4).min(most)).contains(&listed.len()), "{solution:?}");
        assert!(
            listed.iter().zip(&scores).all(|(listed, truly)| (listed - truly).abs() < 1e-4),
            "{solution:?}"
        );
        assert!(if solution.is_complete { within(-1e-4) <= most } else { within(1e-4) > most });
    }
    solutions
}

/// A criterion with a random penalty for each degree of freedom.
fn criterion(case: &Case, truth: &Truth, seed: u64) -> Criterion {
    let n = case.y.len() as f64;
    let loss = if seed.is_multiple_of(3) && truth.total > 0.0 {
        Loss::Proportional(n / truth.total)
    } else {
        Loss::Logarithmic(n)
    };
    // Like those of EBIC and mBIC2, these penalties need not be convex or even rising.
    let (slope, bend) = ([0.5, 2.0, 5.0][seed as usize / 3 % 3], [0.0, 0.3][seed as usize / 9 % 2]);
    Criterion { loss, penalties: (0..=case.x.len()).map(|d| d as f64 * (slope - bend * d as f64)).collect() }
}

/// Chooses by such a criterion, and checks the choice. There is none if the constraints admit nothing.
pub fn check_choice(backend: &dyn Backend, case: &Case, seed: u64, limits: &Limits) -> Vec<Solution> {
    let truth = Truth::of(case);
    let criterion = criterion(case, &truth, seed);
    let question = Question::lowest(criterion.clone(), case.candidates.sizes.clone());
    let answer = case
        .with_problem(|problem| backend.answer(problem, &[question], limits, &Control::default()))
        .unwrap()
        .remove(0);
    let Answer::Found(solution) = answer else {
        check_absent(&answer, truth.subsets.len(), case, limits);
        return Vec::new();
    };
    check_consistent(&solution);
    let (chosen, certificate) = (truth.find(&solution.best.terms), &solution.certificate);
    if truth.is_borderline || is_exact(chosen, &truth) {
        return vec![*solution];
    }
    let claimed =
        if certificate.status == Status::Optimal { chosen.objective } else { certificate.lower_bound };
    let floor = criterion.score(claimed * (1.0 - certificate.tolerance), chosen.rank);
    for rival in &truth.subsets {
        assert!(
            claimed == 0.0 || criterion.score(rival.objective, rival.rank) >= floor,
            "{rival:?} beats {solution:?}"
        );
    }
    vec![*solution]
}

/// How far rounding may move the length of a residual. Nearly dependent columns magnify it.
fn residual_error(subset: &Exact, truth: &Truth) -> f64 {
    1e-14 * truth.total.sqrt() * subset.magnification
}

fn is_exact(subset: &Exact, truth: &Truth) -> bool {
    subset.objective <= residual_error(subset, truth).powi(2).min(1e-16 * truth.total)
}

fn check_consistent(solution: &Solution) {
    let (objective, certificate) = (solution.best.objective, &solution.certificate);
    assert!((0.0..=objective).contains(&certificate.lower_bound), "{solution:?}");
    assert!((0.0..=1.0).contains(&certificate.gap), "{solution:?}");
    assert!(certificate.status != Status::Optimal || certificate.seconds_to_proof.is_some());
    assert!(certificate.trace.is_sorted_by(|a, b| a.seconds <= b.seconds));
    assert_eq!(certificate.trace.last().unwrap().terms, solution.best.terms);
}

fn check_true(solution: &Solution, truth: &Truth, case: &Case) {
    let (certificate, size) = (&solution.certificate, solution.best.terms.len());
    let listed: Vec<_> = [&solution.best].into_iter().chain(&solution.runners_up).collect();

    for subset in &listed {
        let exact = truth.find(&subset.terms);
        let error = (subset.objective.sqrt() - exact.objective.sqrt()).abs();
        assert!(error <= residual_error(exact, truth), "{subset:?} is truly {exact:?}");
    }
    let optimum = truth.of_size(size).next().unwrap();
    if certificate.status != Status::Optimal {
        return assert!(
            certificate.lower_bound * (1.0 - certificate.tolerance) <= optimum.objective,
            "{optimum:?} is below {solution:?}"
        );
    }
    assert_eq!(listed.len(), truth.of_size(size).count().min(case.candidates.nbest));
    for (subset, rival) in listed.iter().zip(truth.of_size(size)) {
        let exact = truth.find(&subset.terms);
        assert!(
            rival.objective >= exact.objective * (1.0 - certificate.tolerance) || is_exact(exact, truth),
            "{rival:?} beats {solution:?}"
        );
    }
}
