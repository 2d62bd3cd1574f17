//! Best subset for likelihoods that no cross-products can sum up, such as the logistic and Cox's.
//!
//! Every bound comes from a feasible point of the dual problem, built from one Newton step (`newton`), so an
//! unconverged or separated fit gives a weak bound or none, never a false one. `tree` is the search, `guide` its
//! bounds, `fit` the accurate word on a subset, and `exchange` the source of good subsets.

mod design;
mod exchange;
mod fit;
mod guide;
mod incumbents;
mod newton;
mod node;
mod relaxation;
mod tree;

use self::design::Design;
use self::incumbents::Incumbents;
use self::newton::Newton;
use self::node::{Node, binomial};
use self::tree::LikelihoodTree;
use crate::search::{self, Budget};
use crate::{Candidates, Control, Criterion, Error, Limits, Question, Solution, Standardised};

/// Minus twice a log-likelihood, as a function of a linear predictor with one entry for each row.
///
/// The bounds are valid for a sum, with positive weights, of terms `log sum_i a_i exp(l_i)` that are never
/// negative, where each `a_i` is positive and each `l_i` is linear in the predictor.
pub trait Deviance: Sync {
    /// The candidate columns, unweighted, in the order of the predictor's rows. Their response is not read.
    fn design(&self) -> &Standardised;

    /// Whether every model also has a constant column.
    fn has_intercept(&self) -> bool;

    /// The value at `predictor`. Writes the derivative by each of its entries to `slopes`, and the second
    /// derivatives along the given columns to `hessian`.
    fn expand(&self, predictor: &[f64], columns: &[&[f64]], slopes: &mut [f64], hessian: &mut [f64]) -> f64;

    /// The most that this change in the predictor moves two of one term's exponents apart.
    fn spread(&self, change: &[f64]) -> f64;

    /// The most spread of any change that moves no row by more than 1.
    fn widest_spread(&self) -> f64;
}

/// Best subset by maximum likelihood. Its methods answer as those of [`Backend`](crate::Backend) do.
///
/// Where terms separate the rows, a subset's objective is the infimum that its coefficients approach.
pub struct LikelihoodSearch<'a> {
    deviance: &'a dyn Deviance,
    candidates: Candidates,
}

impl<'a> LikelihoodSearch<'a> {
    /// Checks the candidates against the design.
    pub fn new(deviance: &'a dyn Deviance, candidates: Candidates) -> Result<Self, Error> {
        candidates.check(deviance.design().p())?;
        Ok(Self { deviance, candidates })
    }

    /// The best subset of each size, in the order of the sizes.
    pub fn solve(&self, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        let questions: Vec<_> = self.candidates.sizes.iter().copied().map(Question::size).collect();
        Ok(self.answer(&questions, limits, control)?.into_iter().flatten().collect())
    }

    /// The subset with the lowest score over all the sizes.
    pub fn choose(
        &self,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        let question = Question::lowest(criterion.clone(), self.candidates.sizes.clone());
        self.answer(&[question], limits, control)?.pop().flatten().ok_or_else(Error::no_subset)
    }

    /// An answer to each question, or `None` where the time did not allow even one subset to be fitted.
    pub fn answer(
        &self,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Option<Solution>>, Error> {
        let candidates = &self.candidates;
        questions.iter().try_for_each(|question| question.check(candidates))?;
        if questions.is_empty() {
            return Ok(Vec::new());
        }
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
        // Inside the pool, a round with one worker costs no hand-over between threads.
        let answers = rayon::scope(|_| {
            let (mut budget, design) =
                (Budget::start(limits, control), Design::new(self.deviance, candidates));
            let halt = budget.halt(0.0);
            let mut newton = Newton::new(&design, &halt);
            let incumbents = Incumbents::start(&design, &ordered, &halt);
            let free = incumbents.most_promising(&mut newton);
            let (root, bound) = Node::root(&mut newton, free);
            budget.charge(newton.nanoseconds());
            search::answer(
                candidates,
                &ordered,
                (&LikelihoodTree { design: &design, root, bound }, incumbents),
                budget,
            )
        });
        let mut answers: Vec<_> = order.into_iter().zip(answers).collect();
        answers.sort_unstable_by_key(|&(index, _)| index);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}
