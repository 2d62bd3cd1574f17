//! What every way of solving least-squares best subset offers.

use crate::{Answer, Control, Criterion, Error, Limits, Problem, Question, Solution};

/// A way of solving least-squares best subset.
pub trait Backend: Send + Sync {
    /// An answer to each question. Earlier ones have the first call on the limits.
    fn answer(
        &self,
        problem: &Problem,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Answer>, Error>;

    /// The best subset of each of the problem's sizes that has one, in their order.
    fn solve(&self, problem: &Problem, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        let questions: Vec<_> = problem.candidates.sizes.iter().copied().map(Question::size).collect();
        Ok(self
            .answer(problem, &questions, limits, control)?
            .into_iter()
            .filter_map(Answer::solution)
            .collect())
    }

    /// The subset with the lowest score over all the problem's sizes.
    ///
    /// `optimal` then says that no subset of any of the sizes scores better. The lower bound is the objective
    /// at which a subset of the chosen one's rank would reach the lowest score that was not ruled out.
    fn choose(
        &self,
        problem: &Problem,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        let question = Question::lowest(criterion.clone(), problem.candidates.sizes.clone());
        self.answer(problem, &[question], limits, control)?
            .pop()
            .and_then(Answer::solution)
            .ok_or_else(Error::no_subset)
    }
}
