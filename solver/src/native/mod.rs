//! The native back end: branch and bound on cross-products, with every claim guarded against rounding.
//!
//! `tree` says which method takes on a node: `relaxation` where the columns have full rank, `pairs` where they
//! outnumber the rows, `enumerate` for the last two terms. All of them work on a `reduced` problem.

mod blocks;
mod enumerate;
mod incumbents;
mod pairs;
mod projection;
mod reduced;
mod relaxation;
mod residuals;
mod tree;

use std::time::Instant;

use self::incumbents::Incumbents;
pub(crate) use self::reduced::widths;
pub(crate) use self::relaxation::{Splitter, claim};
use self::tree::{Node, SubsetTree};
use crate::heuristic::LocalSearch;
use crate::presolve::FreeTerms;
use crate::search::{Budget, Contest, Ledger, Open, TOLERANCE, settle};
use crate::{Backend, Control, Criterion, Error, Limits, Problem, Solution};

/// The built-in branch and bound.
#[derive(Clone, Copy, Debug, Default)]
pub struct Native;

impl Backend for Native {
    fn solve(&self, problem: &Problem, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        // Inside the pool, a round costs no hand-over between threads.
        rayon::scope(|_| search(problem, None, limits, control))
    }

    fn choose(
        &self,
        problem: &Problem,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        rayon::scope(|_| search(problem, Some(criterion), limits, control))?
            .pop()
            .ok_or_else(|| Error::invalid("there are no sizes to choose among"))
    }
}

fn search(
    problem: &Problem,
    criterion: Option<&Criterion>,
    limits: &Limits,
    control: &Control,
) -> Result<Vec<Solution>, Error> {
    let (started, mut budget, candidates) =
        (Instant::now(), Budget::start(limits, control), &problem.candidates);
    if candidates.sizes.is_empty() {
        return Ok(Vec::new());
    }
    let free = FreeTerms::new(problem, criterion.is_some());
    let local = LocalSearch::start(problem, &free);
    budget.charge(local.work);
    let ledger = Ledger::new(candidates.nbest, TOLERANCE, criterion);
    let root = |&size: &usize| {
        let (count, width) = (size - candidates.forced.len(), |&term: &usize| candidates.terms[term].len());
        let widths = reduced::widths(
            candidates.forced.iter().map(width).sum(),
            free.useful().iter().map(width),
            count,
        );
        // With no choice to make, the local search's subset is the only one.
        (0 < count && count < free.useful().len())
            .then(|| Open::root(Node::Root(count), ledger.floor(0.0, widths)))
    };
    let mut contests = match criterion {
        Some(_) => vec![Contest::new(ledger.clone(), candidates.sizes.iter().filter_map(root))],
        None => candidates.sizes.iter().map(|size| Contest::new(ledger.clone(), root(size))).collect(),
    };
    let tree = SubsetTree::new(problem, free.useful(), &budget.halt(0.0));
    let mut incumbents = Incumbents::new(problem, local);
    incumbents.submit(&Vec::from_iter(0..candidates.sizes.len()), &mut contests, started);
    settle(&tree, &mut incumbents, &mut contests, &mut budget);
    contests.iter_mut().for_each(|contest| free.account_for_copies(&mut contest.ledger));
    let solutions = contests.into_iter().map(Contest::conclude).collect::<Option<_>>();
    solutions.ok_or_else(|| Error::Backend("the search found no subset".into()))
}
