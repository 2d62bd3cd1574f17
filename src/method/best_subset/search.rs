//! One sample's best-subset problem, stated to the solver for its family.

use bestsub_solver::{Candidates, Highs, LikelihoodSearch, Native, Problem, Solution};

use super::{Backend, BestSubset};
use crate::data::Sample;
use crate::family::{self, ShiftedDeviance};
use crate::method::{Model, Scorer};
use crate::{Control, Degeneracy, Error, Limits, Result};

enum Solver {
    LeastSquares(Box<dyn bestsub_solver::Backend>),
    Likelihood(Box<ShiftedDeviance>),
}

pub(super) struct Search<'a> {
    settings: &'a BestSubset,
    pub sample: &'a Sample<'a>,
    control: &'a Control,
    solver: Solver,
}

impl<'a> Search<'a> {
    pub fn new(settings: &'a BestSubset, sample: &'a Sample<'a>, control: &'a Control) -> Result<Self> {
        family::check_response(sample)?;
        let solver = match (settings.backend, family::is_least_squares(sample)) {
            (Backend::Native, true) => Solver::LeastSquares(Box::new(Native)),
            (Backend::Highs, true) => Solver::LeastSquares(Box::new(settings.highs())),
            (Backend::Highs, false) => return Err(Error::input("HiGHS solves linear models only")),
            (Backend::Native, false) if settings.ridge != 0.0 => {
                return Err(Error::input(
                    "--ridge is for linear models: for shrinkage here, use --method enet",
                ));
            }
            (Backend::Native, false) => Solver::Likelihood(Box::new(ShiftedDeviance::new(sample)?)),
        };
        Ok(Self { settings, sample, control, solver })
    }

    /// The same search, with HiGHS as it is set here.
    pub fn by(self, highs: Highs) -> Self {
        Self { solver: Solver::LeastSquares(Box::new(highs)), ..self }
    }

    /// The best model of each size that the sample allows.
    pub fn each_size(&self, sizes: &[usize], limits: &Limits) -> Result<Vec<Model>> {
        self.solutions(sizes, limits)?.into_iter().map(|solution| self.model(solution)).collect()
    }

    /// The best subset of each size that the sample allows.
    pub fn solutions(&self, sizes: &[usize], limits: &Limits) -> Result<Vec<Solution>> {
        Ok(match &self.solver {
            Solver::LeastSquares(backend) => backend.solve(&self.problem(sizes)?, limits, self.control)?,
            Solver::Likelihood(deviance) => {
                LikelihoodSearch::new(&**deviance, self.candidates(sizes))?.solve(limits, self.control)?
            }
        })
    }

    /// The model with the best score among all subsets of these sizes, if the sample allows any of them.
    pub fn over_sizes(&self, sizes: &[usize], scorer: &Scorer, limits: &Limits) -> Result<Option<Model>> {
        let (candidates, criterion) = (self.candidates(sizes), &scorer.for_solver(self.sample.data().p()));
        let solution = match &self.solver {
            _ if candidates.sizes.is_empty() => return Ok(None),
            Solver::LeastSquares(backend) => {
                backend.choose(&self.problem(sizes)?, criterion, limits, self.control)?
            }
            Solver::Likelihood(deviance) => {
                LikelihoodSearch::new(&**deviance, candidates)?.choose(criterion, limits, self.control)?
            }
        };
        self.model(solution).map(Some)
    }

    /// The least-squares problem of these sizes.
    pub fn problem(&self, sizes: &[usize]) -> Result<Problem<'a>> {
        Ok(Problem::new(self.sample.standardised()?, self.candidates(sizes), self.settings.ridge)?)
    }

    fn candidates(&self, sizes: &[usize]) -> Candidates {
        let data = self.sample.data();
        let terms = data.terms();
        let forced = data.forced_terms();
        let room = self.sample.n().saturating_sub(usize::from(data.has_intercept()));
        let largest = if self.settings.ridge > 0.0 { terms.len() } else { terms.len().min(room) };
        Candidates {
            terms: terms.iter().map(|term| term.columns.clone()).collect(),
            sizes: sizes.iter().copied().filter(|size| (forced.len()..=largest).contains(size)).collect(),
            forced,
            nbest: self.settings.nbest,
        }
    }

    fn model(&self, mut solution: Solution) -> Result<Model> {
        let model = match &self.solver {
            Solver::LeastSquares(_) => {
                family::fit_ridge(self.sample, &solution.best.terms, self.settings.ridge)?
            }
            Solver::Likelihood(deviance) => {
                deviance.shift_back(&mut solution);
                let mut model = family::fit_terms(self.sample, &solution.best.terms)?;
                // Without a finite maximum, the search follows the likelihood further than the refit does.
                if model.degeneracy == Some(Degeneracy::Separation) {
                    model.log_likelihood = model.log_likelihood.max(-0.5 * solution.best.objective);
                }
                // The two fits differ by rounding, which must not leave the bound above the objective.
                let bound = &mut solution.certificate.lower_bound;
                *bound = bound.min(-2.0 * model.log_likelihood);
                model
            }
        };
        Ok(Model {
            certificate: Some(Box::new(solution.certificate)),
            runners_up: solution.runners_up,
            ..model
        })
    }
}
