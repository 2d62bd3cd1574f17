//! One sample's best-subset problem, stated to the solver for its family.

use bestsub_solver::{Candidates, Native, Problem, Solution};

use super::{Backend, BestSubset};
use crate::data::Sample;
use crate::method::{Model, Scorer};
use crate::{Control, Error, Limits, Result, family};

pub(super) struct Search<'a> {
    settings: &'a BestSubset,
    pub sample: &'a Sample<'a>,
    control: &'a Control,
    backend: Box<dyn bestsub_solver::Backend>,
}

impl<'a> Search<'a> {
    pub fn new(settings: &'a BestSubset, sample: &'a Sample<'a>, control: &'a Control) -> Result<Self> {
        family::check_response(sample)?;
        let backend = match (settings.backend, family::is_least_squares(sample)) {
            (Backend::Native, true) => Box::new(Native),
            _ => return Err(Error::Failed("this search is not available yet".into())),
        };
        Ok(Self { settings, sample, control, backend })
    }

    /// The best model of each size that the sample allows.
    pub fn each_size(&self, sizes: &[usize], limits: &Limits) -> Result<Vec<Model>> {
        let solutions = self.backend.solve(&self.problem(sizes)?, limits, self.control)?;
        solutions.into_iter().map(|solution| self.model(solution)).collect()
    }

    /// The model with the best score among all subsets of these sizes, if the sample allows any of them.
    pub fn over_sizes(&self, sizes: &[usize], scorer: &Scorer, limits: &Limits) -> Result<Option<Model>> {
        if self.candidates(sizes).sizes.is_empty() {
            return Ok(None);
        }
        let criterion = scorer.for_solver(self.sample.data().p());
        self.model(self.backend.choose(&self.problem(sizes)?, &criterion, limits, self.control)?).map(Some)
    }

    fn problem(&self, sizes: &[usize]) -> Result<Problem<'a>> {
        Ok(Problem::new(self.sample.standardised()?, self.candidates(sizes), self.settings.ridge)?)
    }

    fn candidates(&self, sizes: &[usize]) -> Candidates {
        let data = self.sample.data();
        let terms = data.terms();
        let forced: Vec<usize> = (0..terms.len()).filter(|&term| terms[term].forced).collect();
        let room = self.sample.n().saturating_sub(usize::from(data.has_intercept()));
        let largest = if self.settings.ridge > 0.0 { terms.len() } else { terms.len().min(room) };
        Candidates {
            terms: terms.iter().map(|term| term.columns.clone()).collect(),
            sizes: sizes.iter().copied().filter(|size| (forced.len()..=largest).contains(size)).collect(),
            forced,
            nbest: self.settings.nbest,
        }
    }

    fn model(&self, solution: Solution) -> Result<Model> {
        let Solution { best, runners_up, certificate } = solution;
        let model = family::fit_ridge(self.sample, &best.terms, self.settings.ridge)?;
        Ok(Model { certificate: Some(Box::new(certificate)), runners_up, ..model })
    }
}
