//! Sets up a contest for each size, and feeds them with subsets from forward selection and exchanges.

use std::time::Instant;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::design::Design;
use super::exchange::Candidate;
use super::fit::Coefficients;
use super::newton::Newton;
use super::node::{Node, binomial};
use super::tree::LikelihoodTree;
use crate::search::{Budget, Contest, Entry, Heuristic, Ledger, Open, TOLERANCE, settle};
use crate::{Criterion, Solution, Status};

/// The shaken starts in a row that must fail before a size is left alone.
const PATIENCE: u32 = 12;
/// Under a criterion, forward selection stops this many terms after its best score.
const OVERSHOOT: usize = 5;

/// The best subset that exchanges have found for one size.
struct Leader {
    candidate: Candidate,
    /// The contest that the size belongs to, if it is asked for.
    contest: Option<usize>,
    failures: u32,
}

struct Leaders<'a> {
    design: &'a Design<'a>,
    /// By size, from the forced terms alone up.
    leaders: Vec<Leader>,
    work: u64,
}

/// The answers by ascending size, or the one answer under a criterion.
pub(super) fn search(
    design: &Design,
    criterion: Option<&Criterion>,
    mut budget: Budget,
) -> Option<Vec<Solution>> {
    let (started, halt, candidates) = (Instant::now(), budget.halt(0.0), design.candidates);
    let (forced, mut newton) = (candidates.forced.len(), Newton::new(design, &halt));
    let path = forward(&mut newton, criterion);
    let free = path[0].entrants(&mut newton);
    let (root, bound) = Node::root(&mut newton, free);

    let mut sizes = candidates.sizes.clone();
    let subsets = |size: usize| binomial(candidates.terms.len() - forced, size - forced);
    sizes.sort_by(|&a, &b| subsets(a).total_cmp(&subsets(b)));
    let ledger = Ledger::new(candidates.nbest, TOLERANCE, criterion);
    let open = |&size: &usize| {
        let node = root.choosing(size - forced);
        let floor = ledger.floor(bound, node.widths(design));
        Open::root(node, floor)
    };
    let mut contests = match criterion {
        Some(_) => vec![Contest::new(ledger.clone(), sizes.iter().map(open))],
        None => sizes.iter().map(|size| Contest::new(ledger.clone(), [open(size)])).collect(),
    };
    let leader = |candidate: Candidate| {
        let place = sizes.iter().position(|&size| size == candidate.terms.len());
        Leader { candidate, contest: place.map(|place| place.min(contests.len() - 1)), failures: 0 }
    };
    let leaders: Vec<Leader> = path.into_iter().map(leader).collect();
    let asked: Vec<usize> = (0..leaders.len()).filter(|&index| leaders[index].contest.is_some()).collect();
    let mut leaders = Leaders { design, leaders, work: newton.nanoseconds() };
    budget.charge(leaders.work);
    leaders.submit(&asked, &mut contests, started);
    settle(&LikelihoodTree { design }, &mut leaders, &mut contests, &mut budget);
    let mut solutions: Vec<Solution> = contests.into_iter().map(conclude).collect::<Option<_>>()?;
    solutions.sort_by_key(|solution| solution.best.terms.len());
    Some(solutions)
}

impl Heuristic for Leaders<'_> {
    fn work(&self) -> u64 {
        self.work
    }

    /// One descent for each unsettled size.
    fn improve<N>(&mut self, contests: &mut [Contest<N>], budget: &mut Budget) -> bool {
        let started = Instant::now();
        let spent_by = |leader: &Leader| {
            let contest = &contests[leader.contest?];
            let is_open = !contest.is_settled() && budget.exhausted(contest.record.seconds).is_none();
            (is_open && leader.failures < PATIENCE).then_some(contest.record.seconds)
        };
        let open: Vec<(usize, f64)> = self
            .leaders
            .iter()
            .enumerate()
            .filter_map(|(index, leader)| Some((index, spent_by(leader)?)))
            .collect();
        let allowance = (budget.work_left() / (2 * open.len()) as f64) as u64;
        let descend = |&(index, spent): &(usize, f64)| {
            let halt = budget.halt(spent);
            let mut newton = Newton::new(self.design, &halt);
            let found = self.next_start(index, &mut newton).descended(&mut newton, allowance);
            (found, newton.nanoseconds() + 1)
        };
        let results: Vec<(Candidate, u64)> = open.par_iter().with_max_len(1).map(descend).collect();
        for (&(index, _), (found, work)) in open.iter().zip(results) {
            self.work += work;
            budget.charge(work);
            let leader = &mut self.leaders[index];
            leader.failures += 1;
            if found.beats(&leader.candidate) {
                (leader.candidate, leader.failures) = (found, 0);
            }
        }
        self.submit(&open.iter().map(|&(index, _)| index).collect::<Vec<_>>(), contests, started);
        !open.is_empty()
    }
}

impl Leaders<'_> {
    /// A neighbouring size's subset if that gives a better one, otherwise the size's own, shaken if it has failed.
    fn next_start(&self, index: usize, newton: &mut Newton) -> Candidate {
        let (Leader { candidate: own, failures, .. }, leaders) = (&self.leaders[index], &self.leaders);
        let from_below =
            index.checked_sub(1).and_then(|below| leaders[below].candidate.grown(newton, &[], own.objective));
        let from_above = leaders.get(index + 1).and_then(|above| above.candidate.shrunk(newton));
        let borrowed = from_below.into_iter().chain(from_above).find(|other| other.beats(own));
        let mut random = ChaCha8Rng::seed_from_u64(self.work + index as u64);
        let shaken = || if *failures > 0 { own.shaken(newton, &mut random) } else { None };
        borrowed.or_else(shaken).unwrap_or_else(|| own.clone())
    }

    /// Fits these leaders accurately for their ledgers, and charges their contests the time since `started`.
    fn submit<N>(&self, indices: &[usize], contests: &mut [Contest<N>], started: Instant) {
        let ledgers: Vec<&Ledger> = contests.iter().map(|contest| &contest.ledger).collect();
        let fit = |&index: &usize| {
            let Leader { candidate, contest, failures } = &self.leaders[index];
            let Candidate { terms, coefficients, .. } = candidate.clone();
            let is_new = *failures == 0 && !ledgers[(*contest)?].holds(&terms);
            // An answer is owed for each size, so these few fits run to their end whatever the limits.
            is_new.then(|| Newton::new(self.design, &|| false).entry(terms, coefficients))
        };
        let entries: Vec<Option<Entry>> = indices.par_iter().map(fit).collect();
        let seconds = started.elapsed().as_secs_f64() / indices.len().max(1) as f64;
        for (&index, entry) in indices.iter().zip(entries) {
            let Some(contest) = self.leaders[index].contest.map(|contest| &mut contests[contest]) else {
                continue;
            };
            entry.into_iter().for_each(|entry| contest.ledger.offer(entry));
            contest.record.seconds += seconds;
            contest.update();
        }
    }
}

/// The contest's answer. A subset may beat all others while its own infimum is in doubt, and then the objective
/// that `optimal` would give as the lower bound is none.
fn conclude(contest: Contest<Node>) -> Option<Solution> {
    let best = contest.ledger.entries().first()?;
    if contest.is_settled() && best.low < (1.0 - TOLERANCE) * best.subset.objective.min(best.high) {
        return contest.record.conclude(&contest.ledger, f64::INFINITY, Some(Status::Imprecise));
    }
    contest.conclude()
}

/// Forward selection from the forced terms: to the largest size, or under a criterion until the score has turned.
fn forward(newton: &mut Newton, criterion: Option<&Criterion>) -> Vec<Candidate> {
    let (design, candidates) = (newton.design, newton.design.candidates);
    let mut path =
        vec![Candidate::new(newton, candidates.forced.clone(), &Coefficients::default(), f64::INFINITY)];
    let (mut best_score, mut best_size) = (f64::INFINITY, usize::MAX);
    loop {
        let last = &path[path.len() - 1];
        let size = last.terms.len();
        if let Some(criterion) = criterion.filter(|_| candidates.sizes.contains(&size)) {
            let score = criterion.score(last.objective, design.width(&last.terms));
            if score < best_score {
                (best_score, best_size) = (score, size);
            }
        }
        let is_enough = Some(&size) >= candidates.sizes.last() || size >= best_size.saturating_add(OVERSHOOT);
        match (!is_enough).then(|| last.grown(newton, &[], f64::INFINITY)).flatten() {
            Some(next) => path.push(next),
            None => return path,
        }
    }
}
