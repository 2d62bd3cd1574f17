//! Best subset for likelihoods that no cross-products can sum up, such as the logistic and Cox's.
//!
//! Every bound comes from a feasible point of the dual problem, so an unconverged or separated fit gives a weak bound
//! or none, never a false one. `tree` is the search; `perspective` and `full_fit` are its bounds; `fit` has
//! the accurate word on a subset; and `incumbents` finds good subsets.

mod design;
mod deviance;
mod exchange;
mod fit;
mod full_fit;
mod incumbents;
mod inheritance;
mod newton;
mod node;
mod perspective;
mod quadratic_model;
mod rough_fit;
mod splits;
mod tree;

use self::design::Design;
pub use self::deviance::{Deviance, Expansion};
use self::fit::Fitter;
use self::incumbents::Incumbents;
pub use self::newton::{Iterate, Magnitudes, Newton, Regression};
use self::node::binomial;
pub use self::splits::{PartialSum, Splits};
use self::tree::LikelihoodTree;
use crate::search::{self, Budget};
use crate::{Answer, Candidates, Control, Criterion, Error, Limits, Question, Scale, Solution};

/// Best subset by maximum likelihood. Its methods answer as those of [`Backend`](crate::Backend) do.
///
/// Where terms separate the rows, a subset's objective is the infimum that its coefficients approach.
pub struct LikelihoodSearch<'a> {
    deviance: &'a dyn Deviance,
    candidates: Candidates,
    ridges: Vec<f64>,
}

impl<'a> LikelihoodSearch<'a> {
    /// Checks the candidates against the design.
    pub fn new(deviance: &'a dyn Deviance, candidates: Candidates) -> Result<Self, Error> {
        candidates.check(deviance.design().p())?;
        Ok(Self { deviance, candidates, ridges: Vec::new() })
    }

    /// Adds `sum ridges_j b_j^2` to the objective, with `b` on the design's unit columns.
    pub fn with_ridge(self, ridges: Vec<f64>) -> Result<Self, Error> {
        let scales = self.deviance.design().scales();
        let is_valid =
            |(ridge, scale): (&f64, &Scale)| scale.length == 0.0 || (ridge.is_finite() && *ridge > 0.0);
        if !ridges.is_empty() && (ridges.len() != scales.len() || !ridges.iter().zip(scales).all(is_valid)) {
            return Err(Error::invalid("each column's ridge penalty must be finite and positive"));
        }
        Ok(Self { ridges, ..self })
    }

    /// The best subset of each size, in the order of the sizes.
    pub fn solve(&self, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        let questions: Vec<_> = self.candidates.sizes.iter().copied().map(Question::size).collect();
        Ok(self.answer(&questions, limits, control)?.into_iter().filter_map(Answer::solution).collect())
    }

    /// The subset with the lowest score over all the sizes.
    pub fn choose(
        &self,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        let question = Question::lowest(criterion.clone(), self.candidates.sizes.clone());
        self.answer(&[question], limits, control)?
            .pop()
            .and_then(Answer::solution)
            .ok_or_else(Error::no_subset)
    }

    /// An answer to each question.
    pub fn answer(
        &self,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Answer>, Error> {
        Question::put(questions, &self.candidates, || Ok(self.search(questions, limits, control)))
    }

    fn search(&self, questions: &[Question], limits: &Limits, control: &Control) -> Vec<Answer> {
        let candidates = &self.candidates;
        // Criteria go first, and then the sizes with the fewest subsets.
        let subsets = |question: &Question| match question.criterion {
            Some(_) => 0.0,
            None => binomial(
                candidates.terms.len() - candidates.forced.len(),
                question.sizes[0] - candidates.forced.len(),
            ),
        };
        let mut order = Vec::from_iter(0..questions.len());
        order.sort_by(|&a, &b| subsets(&questions[a]).total_cmp(&subsets(&questions[b])));
        let ordered: Vec<Question> = order.iter().map(|&index| questions[index].clone()).collect();
        let mut budget = Budget::start(limits, control);
        let (design, halt) =
            (Design::new(self.deviance, candidates, &self.ridges, &budget), budget.halt(0.0));
        let (incumbents, mut fitter) =
            (Incumbents::start(&design, &ordered, &budget), Fitter::new(&design, &halt));
        let tree = LikelihoodTree::new(&mut fitter);
        budget.charge(fitter.newton.work);
        let answers = search::answer(candidates, &ordered, (&tree, incumbents), budget);
        let mut answers: Vec<_> = order.into_iter().zip(answers).collect();
        answers.sort_unstable_by_key(|&(index, _)| index);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }
}
