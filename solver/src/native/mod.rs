//! The native back end: branch and bound on cross-products, with every claim guarded against rounding.
//!
//! `tree` offers each node to the bounds in turn: `enumerate` and `minors` for the last few terms, `pairs` where
//! the columns outnumber the rows, `relaxation` where a diagonal serves, and `blocks` where it does not. All of them
//! work on a `reduced` problem.

mod blocks;
mod chunks;
pub(crate) mod dependence;
mod enumerate;
mod minors;
mod node;
mod pairs;
mod projection;
pub(crate) mod reduced;
pub(crate) mod relaxation;
mod residuals;
mod tree;

pub use self::node::Strategy;
use self::tree::SubsetTree;
use crate::heuristic::Incumbents;
use crate::presolve::FreeTerms;
use crate::search::{self, Budget, Tree};
use crate::{Answer, Backend, Control, Error, Limits, Problem, Question};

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
    ) -> Result<Vec<Answer>, Error> {
        Strategy::Quickest.answer(problem, questions, limits, control)
    }
}

impl Backend for Strategy {
    fn answer(
        &self,
        problem: &Problem,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Answer>, Error> {
        Question::put(questions, &problem.candidates, || {
            let (budget, free) = (Budget::start(limits, control), FreeTerms::new(problem, questions));
            let tree = SubsetTree::new(problem, &free, *self, &budget.halt(0.0));
            let incumbents = Incumbents::start(problem, &free, questions, tree.is_wide(), &budget.overrun());
            Ok(search::answer(&problem.candidates, questions, (&tree, incumbents), budget))
        })
    }
}
