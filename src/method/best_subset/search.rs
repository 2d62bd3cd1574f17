//! One sample's best-subset problem, stated to the solver for its family.

use bestsub_solver::{Candidates, Highs, LikelihoodSearch, Native, Problem, Question, Solution};
use rayon::prelude::*;

use super::{Backend, BestSubset};
use crate::data::Sample;
use crate::family::{self, NearSubsets, ShiftedDeviance};
use crate::method::stepwise::{Origin, StepRule, TwoWaySteps};
use crate::method::{Model, Path, Scope, Scorer, Selector, Stepwise};
use crate::response::Proof;
use crate::{Control, Degeneracy, Error, Result};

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
        let solver = match (settings.backend, sample.data().family().proof) {
            (_, None) => {
                let family = sample.data().family().title;
                return Err(Error::input(format!("best subset has no bounds for {family} models")));
            }
            (Backend::Native, Some(Proof::LeastSquares)) => Solver::LeastSquares(Box::new(Native)),
            (Backend::Highs, Some(Proof::LeastSquares)) => Solver::LeastSquares(Box::new(settings.highs())),
            (Backend::Highs, Some(Proof::Likelihood)) => {
                return Err(Error::input("HiGHS solves linear models only"));
            }
            (Backend::Native, Some(Proof::Likelihood)) => {
                Solver::Likelihood(Box::new(ShiftedDeviance::new(sample, settings.ridge > 0.0)?))
            }
        };
        Ok(Self { settings, sample, control, solver })
    }

    /// The same search, with HiGHS as it is set here.
    pub fn by(self, highs: Highs) -> Self {
        Self { solver: Solver::LeastSquares(Box::new(highs)), ..self }
    }

    /// The best model of each size that the sample allows, and the one with the best score among all subsets of
    /// the choice's sizes. A size is left out if the time did not allow even one subset to be fitted.
    pub fn answer(&self, sizes: &[usize], choice: Option<(&Scorer, &[usize])>) -> Result<Path> {
        let choice = choice.and_then(|(scorer, sizes)| self.choice(scorer, sizes));
        let (has_choice, questions) =
            (choice.is_some(), Vec::from_iter(choice.into_iter().chain(self.each_size(sizes)?)));
        let (limits, control) = (&self.settings.limits, self.control);
        let solutions = match &self.solver {
            Solver::LeastSquares(backend) => {
                backend.answer(&self.problem(&[])?, &questions, limits, control)?
            }
            Solver::Likelihood(deviance) => LikelihoodSearch::new(&**deviance, self.candidates(&[]))?
                .with_ridge(deviance.ridges(self.sample, self.settings.ridge)?)?
                .answer(&questions, limits, control)?,
        };
        let is_set = |place: usize| place == 0 && has_choice && self.settings.within.is_some();
        let model = |(place, answer): (usize, bestsub_solver::Answer)| {
            answer.solution().map(|solution| self.model(solution, is_set(place))).transpose()
        };
        let mut models =
            solutions.into_par_iter().enumerate().map(model).collect::<Result<Vec<_>>>()?.into_iter();
        let selected = if has_choice { models.next().flatten() } else { None };
        Ok(Path { models: models.flatten().collect(), selected, ..Path::default() })
    }

    /// A model's objective as the search defines it, where the model shows it.
    pub fn objective(&self, model: &Model) -> Option<f64> {
        let is_plain = self.settings.ridge == 0.0 && model.degeneracy != Some(Degeneracy::Separation);
        is_plain.then(|| model.rss.unwrap_or(-2.0 * model.log_likelihood))
    }

    fn each_size(&self, sizes: &[usize]) -> Result<Vec<Question<'a>>> {
        let candidates = self.candidates(sizes);
        if !self.settings.sizes_count_rank {
            return Ok(candidates.sizes.into_iter().map(Question::size).collect());
        }
        let least = family::fit_terms(self.sample, &candidates.forced)?.degrees_of_freedom as usize;
        let room = self.sample.data().p().min(self.sample.n().saturating_sub(1));
        Ok(sizes
            .iter()
            .filter(|rank| (least..=room).contains(rank))
            .map(|&rank| Question::rank(rank, &candidates))
            .collect())
    }

    /// The question of the best score, if the sample allows any of the sizes. Where it is not proved, the answer
    /// is still no worse than stepwise selection's.
    fn choice(&self, scorer: &Scorer, sizes: &[usize]) -> Option<Question<'a>> {
        let (sample, control, scorer, sizes) =
            (self.sample, self.control, *scorer, self.candidates(sizes).sizes);
        let (criterion, allowed) = (self.settings.criterion?, (!sizes.is_empty()).then(|| sizes.clone())?);
        let rivals = move |seconds: f64| {
            let (rule, control) = (StepRule::Criterion(criterion), control.silent_for(seconds));
            let forward = Stepwise { rule: Some(rule), ..Stepwise::forward(allowed.clone()) };
            let best = |method: &dyn Selector| {
                let path = method.select(sample, &control).ok()?;
                let models = path.models.iter().chain(&path.selected);
                Some(scorer.best(models.filter(|model| allowed.contains(&model.terms.len())))?.terms.clone())
            };
            let scope = Scope { sizes: allowed.clone(), ..Scope::default() };
            let [upwards, downwards] = [Origin::Empty, Origin::Full].map(|origin| TwoWaySteps {
                origin: Some(origin),
                rule,
                scope: scope.clone(),
            });
            let methods: [&dyn Selector; 4] = [&forward, &Stepwise::backward(rule), &upwards, &downwards];
            methods.into_par_iter().filter_map(best).collect()
        };
        let question = Question::lowest(scorer.for_solver(sample.data().p()), sizes).no_worse_than(rivals);
        Some(
            self.settings
                .within
                .into_iter()
                .fold(question, |question, (delta, most)| question.within(delta, most)),
        )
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
            constraints: data.constraints().clone(),
            nbest: self.settings.nbest,
        }
    }

    /// With `is_set`, the runners-up are the near-best subsets of any size.
    fn model(&self, mut solution: Solution, is_set: bool) -> Result<Model> {
        let model = match &self.solver {
            Solver::LeastSquares(_) => {
                family::fit_ridge(self.sample, &solution.best.terms, self.settings.ridge)?
            }
            Solver::Likelihood(deviance) => {
                deviance.shift_back(&mut solution);
                let mut model = family::fit_ridge(self.sample, &solution.best.terms, self.settings.ridge)?;
                // Without a finite maximum, the search follows the likelihood further than the refit does.
                if model.degeneracy == Some(Degeneracy::Separation) {
                    model.log_likelihood = model.log_likelihood.max(-0.5 * solution.best.objective);
                }
                // The two fits differ by rounding, which must not leave the bound above the objective.
                if self.settings.ridge == 0.0 {
                    let bound = &mut solution.certificate.lower_bound;
                    *bound = bound.min(-2.0 * model.log_likelihood);
                }
                model
            }
        };
        let near_best = is_set.then(|| NearSubsets {
            subsets: [solution.best].into_iter().chain(solution.runners_up.drain(..)).collect(),
            is_complete: solution.is_complete,
        });
        Ok(Model {
            near_best,
            certificate: Some(Box::new(solution.certificate)),
            runners_up: solution.runners_up,
            ..model
        })
    }
}
