//! The native back end: branch and bound on cross-products, with every claim guarded against rounding.
//!
//! `tree` offers each node to the bounds in turn: `enumerate` for the last two terms, `pairs` where the columns
//! outnumber the rows, `relaxation` where they have full rank. All of them work on a `reduced` problem.

mod chunks;
mod enumerate;
mod node;
mod pairs;
mod projection;
pub(crate) mod reduced;
pub(crate) mod relaxation;
mod residuals;
mod tree;

use self::tree::SubsetTree;
use crate::heuristic::Incumbents;
use crate::presolve::FreeTerms;
use crate::search::{self, Budget, Tree};
use crate::{Backend, Control, Error, Limits, Problem, Question, Solution};

/// The built-in branch and bound.
#[derive(Clone, Copy, Debug, Default)]
pub struct Native;

impl Backend for Native {
    fn answer(
        &self,
        problem: &Problem,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Option<Solution>>, Error> {
        questions.iter().try_for_each(|question| question.check(&problem.candidates))?;
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        // Inside the pool, a round costs no hand-over between threads.
        Ok(rayon::scope(|_| {
            let (budget, free) = (Budget::start(limits, control), FreeTerms::new(problem, questions));
            let tree = SubsetTree::new(problem, &free, &budget.halt(0.0));
            let incumbents = Incumbents::start(problem, &free, questions, tree.is_wide(), &budget.overrun());
            search::answer(&problem.candidates, questions, (&tree, incumbents), budget)
        }))
    }
}
