//! Shares the limits between looking for better subsets and proving them, and between the sizes.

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
use crate::search::{Budget, Contest, Entry, Ledger, Open, run_round};
use crate::{Criterion, Progress, Solution, Status};

/// `optimal` promises that no subset has an objective below `1 - TOLERANCE` times the reported one.
const TOLERANCE: f64 = 1e-9;
/// The exchanges' effort for each unit of the proofs', where the terms are too many to bound and where not.
const WIDE_EXCHANGE_RATIO: f64 = 4.0;
const NARROW_EXCHANGE_RATIO: f64 = 0.1;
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

pub(super) struct Schedule<'a> {
    design: &'a Design<'a>,
    budget: Budget<'a>,
    /// One for each size, easiest first, or one for all of them under a criterion.
    contests: Vec<Contest<'a, Node>>,
    /// By size, from the forced terms alone up.
    leaders: Vec<Leader>,
    exchange_work: u64,
}

impl<'a> Schedule<'a> {
    /// Gives each size a subset by forward selection, and a root.
    pub fn start(design: &'a Design<'a>, criterion: Option<&'a Criterion>, budget: Budget<'a>) -> Self {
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
        let contests = match criterion {
            Some(_) => vec![Contest::new(ledger.clone(), sizes.iter().map(open))],
            None => sizes.iter().map(|size| Contest::new(ledger.clone(), [open(size)])).collect(),
        };
        let leader = |candidate: Candidate| {
            let place = sizes.iter().position(|&size| size == candidate.terms.len());
            Leader { candidate, contest: place.map(|place| place.min(contests.len() - 1)), failures: 0 }
        };
        let leaders: Vec<Leader> = path.into_iter().map(leader).collect();
        let asked: Vec<usize> =
            (0..leaders.len()).filter(|&index| leaders[index].contest.is_some()).collect();
        let mut schedule = Self { design, budget, contests, leaders, exchange_work: newton.nanoseconds() };
        schedule.budget.charge(newton.nanoseconds());
        schedule.submit(&asked, started);
        schedule
    }

    /// Works until every contest is settled or stopped, and gives the answers by ascending size.
    pub fn finish(mut self) -> Option<Vec<Solution>> {
        let (tree, wide) =
            (LikelihoodTree { design: self.design }, !self.design.can_bound(self.design.data.p()));
        let ratio = if wide { WIDE_EXCHANGE_RATIO } else { NARROW_EXCHANGE_RATIO };
        let mut proof_work = 0;
        loop {
            self.apply_limits(wide);
            let proving = self.contests.iter().any(Contest::is_running);
            if (!proving || (self.exchange_work as f64) < ratio * proof_work as f64) && self.exchange() {
                continue;
            }
            if !proving {
                break;
            }
            let at_once = if wide { 1 } else { usize::MAX };
            let running = self.contests.iter_mut().filter(|contest| contest.is_running()).take(at_once);
            running.filter(|contest| contest.open.is_empty()).for_each(|contest| contest.start(at_once));
            proof_work += run_round(&tree, &mut self.contests, &mut self.budget);
        }
        let mut solutions: Vec<Solution> =
            self.contests.into_iter().map(Contest::conclude).collect::<Option<_>>()?;
        solutions.sort_by_key(|solution| solution.best.terms.len());
        Some(solutions)
    }

    fn apply_limits(&mut self, wide: bool) {
        let mut hopeless = false;
        for contest in self.contests.iter_mut().filter(|contest| !contest.is_settled()) {
            // Without bounds the search enumerates, so its pace is steady, and later contests are larger.
            hopeless = wide
                && (hopeless
                    || contest.stopped == Some(Status::Unproved)
                    || contest.is_out_of_reach(&self.budget));
            let limit = self.budget.exhausted(contest.record.seconds);
            contest.stopped = contest.stopped.or(limit).or(hopeless.then_some(Status::Unproved));
            if contest.stopped.is_some() {
                contest.release();
            }
        }
        let done = self.contests.iter().filter(|contest| !contest.is_running()).count();
        self.budget.control().report(Progress { unit: "sizes", done, total: self.contests.len() });
    }

    /// One descent for each unsettled size. False if each has had its fill.
    fn exchange(&mut self) -> bool {
        let started = Instant::now();
        let spent_by = |leader: &Leader| {
            let contest = &self.contests[leader.contest?];
            let is_open = !contest.is_settled() && self.budget.exhausted(contest.record.seconds).is_none();
            (is_open && leader.failures < PATIENCE).then_some(contest.record.seconds)
        };
        let open: Vec<(usize, f64)> = self
            .leaders
            .iter()
            .enumerate()
            .filter_map(|(index, leader)| Some((index, spent_by(leader)?)))
            .collect();
        let allowance = (self.budget.work_left() / (2 * open.len()) as f64) as u64;
        let descend = |&(index, spent): &(usize, f64)| {
            let halt = self.budget.halt(spent);
            let mut newton = Newton::new(self.design, &halt);
            let found = self.next_start(index, &mut newton).descended(&mut newton, allowance);
            (found, newton.nanoseconds() + 1)
        };
        let results: Vec<(Candidate, u64)> = open.par_iter().with_max_len(1).map(descend).collect();
        for (&(index, _), (found, work)) in open.iter().zip(results) {
            self.exchange_work += work;
            self.budget.charge(work);
            let leader = &mut self.leaders[index];
            leader.failures += 1;
            if found.beats(&leader.candidate) {
                (leader.candidate, leader.failures) = (found, 0);
            }
        }
        self.submit(&open.iter().map(|&(index, _)| index).collect::<Vec<_>>(), started);
        !open.is_empty()
    }

    /// A neighbouring size's subset if that gives a better one, otherwise the size's own, shaken if it has failed.
    fn next_start(&self, index: usize, newton: &mut Newton) -> Candidate {
        let (Leader { candidate: own, failures, .. }, leaders) = (&self.leaders[index], &self.leaders);
        let from_below =
            index.checked_sub(1).and_then(|below| leaders[below].candidate.grown(newton, &[], own.objective));
        let from_above = leaders.get(index + 1).and_then(|above| above.candidate.shrunk(newton));
        let borrowed = from_below.into_iter().chain(from_above).find(|other| other.beats(own));
        let mut random = ChaCha8Rng::seed_from_u64(self.exchange_work + index as u64);
        let shaken = || if *failures > 0 { own.shaken(newton, &mut random) } else { None };
        borrowed.or_else(shaken).unwrap_or_else(|| own.clone())
    }

    /// Fits these leaders accurately for their ledgers, and charges their contests the time since `started`.
    fn submit(&mut self, indices: &[usize], started: Instant) {
        let fit = |&index: &usize| {
            let Leader { candidate, contest, failures } = &self.leaders[index];
            let Candidate { terms, coefficients, .. } = candidate.clone();
            let is_new = *failures == 0 && !self.contests[(*contest)?].ledger.holds(&terms);
            // An answer is owed for each size, so these few fits run to their end whatever the limits.
            is_new.then(|| Newton::new(self.design, &|| false).entry(terms, coefficients))
        };
        let entries: Vec<Option<Entry>> = indices.par_iter().map(fit).collect();
        let seconds = started.elapsed().as_secs_f64() / indices.len().max(1) as f64;
        for (&index, entry) in indices.iter().zip(entries) {
            let Some(contest) = self.leaders[index].contest.map(|contest| &mut self.contests[contest]) else {
                continue;
            };
            entry.into_iter().for_each(|entry| contest.ledger.offer(entry));
            contest.record.seconds += seconds;
            contest.update();
        }
    }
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
