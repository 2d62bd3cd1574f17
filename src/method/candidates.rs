//! What a rule is given: a method's models on one sample, made once for all the rules that ask.

use std::any::Any;
use std::rc::Rc;

use super::algorithm::{Algorithm, PenaltyGrid, Scope, Task, path_sizes};
use super::choice::{Choice, Score};
use super::criterion::Criterion;
use super::selector::Path;
use crate::data::Dataset;
use crate::family::Model;
use crate::{Degeneracy, Error, Limits, Result};

/// A rule with its checked settings. It chooses one model from any method.
pub trait Tuner: Send + Sync {
    /// The model, and how the rule came to it.
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)>;

    /// If the rule cannot tune this method, the methods that it is for, in words.
    fn only_for(&self, _method: &dyn Algorithm) -> Option<&'static str> {
        None
    }

    /// Refuses data that the rule cannot take.
    fn check(&self, _data: &Dataset) -> Result<()> {
        Ok(())
    }

    /// Whether it reads [`Candidates::validation`], which only a simulation can give.
    fn needs_validation_set(&self) -> bool {
        false
    }

    /// The criterion whose lowest value the rule seeks, if it is of that kind.
    fn criterion(&self) -> Option<Criterion> {
        None
    }
}

/// A method on one sample, as a rule sees it.
pub struct Candidates<'a> {
    /// The method, which a rule may also run on other samples.
    pub method: &'a dyn Algorithm,
    /// The sample, the control and the limits.
    pub task: Task<'a>,
    /// The sizes to choose among.
    pub scope: Scope,
    /// A second, independent data set with the same columns.
    pub validation: Option<&'a Dataset>,
    models: Option<Rc<Vec<Model>>>,
    /// Whether those are the best for each number of degrees of freedom.
    by_freedom: bool,
    /// The path that is reported, where it is not the candidates.
    shown: Option<Vec<Model>>,
    shared: Vec<Rc<dyn Any>>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(method: &'a dyn Algorithm, task: Task<'a>, scope: Scope) -> Self {
        Self {
            method,
            task,
            scope,
            validation: None,
            models: None,
            by_freedom: false,
            shown: None,
            shared: Vec::new(),
        }
    }

    /// The models to choose among, simplest first: one for each size, penalty or number of degrees of freedom.
    pub fn models(&mut self) -> Result<Rc<Vec<Model>>> {
        self.models_within(self.task.limits)
    }

    /// The candidate with the lowest score. One that gets none is passed over.
    pub fn lowest(&mut self, score: impl Fn(&Model) -> Option<f64>) -> Result<(Model, Choice)> {
        let models = self.models()?;
        let scores = Vec::from_iter(models.iter().map(|model| Some(Score::new(model, score(model)?))));
        self.pick(&models, Score::lowest(&scores), &scores)
    }

    /// The model at this place, given a score or none for each. It is at the cap if no later one has a score.
    pub fn pick(
        &self,
        models: &[Model],
        place: Option<usize>,
        scores: &[Option<Score>],
    ) -> Result<(Model, Choice)> {
        let place = place.ok_or_else(|| self.no_candidate())?;
        let variant = models[place].variant;
        let is_later = |score: &Score| score.variant == variant;
        let at_cap = models[..place].iter().any(|model| model.variant == variant)
            && !scores[place + 1..].iter().flatten().any(is_later);
        let labelled = |(score, model): (&Option<Score>, &Model)| {
            Some(Score { degrees_of_freedom: self.by_freedom.then(|| rank(model)), ..score.clone()? })
        };
        let scores = scores.iter().zip(models).filter_map(labelled).collect();
        Ok((models[place].clone(), Choice { scores, at_cap, ..Choice::default() }))
    }

    /// The models of another sample that stand for each of the candidates, where it has one.
    pub fn counterparts(&self) -> impl Fn(Task, &[Model]) -> Result<Vec<Option<Model>>> + Sync + use<'a> {
        let (method, scope, by_freedom) = (self.method, self.scope.clone(), self.by_freedom);
        move |task, candidates| {
            if let Some(grid) = grid_of(method, &scope) {
                return Ok(grid.counterparts(task, candidates)?.into_iter().map(Some).collect());
            }
            if let Some(models) = method.variants(task, &scope.sizes).transpose()? {
                let key = |model: &Model| (model.terms.len(), model.variant);
                let alike = |candidate: &Model| {
                    let is_smaller =
                        |model: &&Model| method.has_own_path() && model.terms.len() < candidate.terms.len();
                    let same = models.iter().find(|model| key(model) == key(candidate));
                    same.or_else(|| models.iter().rfind(is_smaller)).cloned()
                };
                return Ok(candidates.iter().map(alike).collect());
            }
            let budgets = by_freedom.then(|| Vec::from_iter(candidates.iter().map(rank)));
            if let Some(models) = budgets.and_then(|budgets| method.by_freedom(task, &budgets)).transpose()? {
                let within = |candidate| models.iter().rfind(|model| rank(model) <= rank(candidate)).cloned();
                return Ok(candidates.iter().map(within).collect());
            }
            let mut models = method.by_size(task, &scope.sizes)?.into_iter().peekable();
            let of_its_size = |candidate: &Model| {
                while models.next_if(|model| model.terms.len() < candidate.terms.len()).is_some() {}
                models.next_if(|model| model.terms.len() == candidate.terms.len())
            };
            Ok(candidates.iter().map(of_its_size).collect())
        }
    }

    /// Work that several rules need on this sample, done by the first to ask for its type.
    pub fn shared<T: 'static>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Rc<T>> {
        if let Some(done) = self.shared.iter().find_map(|done| done.clone().downcast().ok()) {
            return Ok(done);
        }
        let done = Rc::new(work(self)?);
        self.shared.push(done.clone());
        Ok(done)
    }

    /// The same as [`models`](Self::models), for a rule that keeps some of the limits for other samples.
    pub fn models_within(&mut self, limits: Limits) -> Result<Rc<Vec<Model>>> {
        let models = match self.models.clone() {
            Some(models) => models,
            None => Rc::new(self.find_models(Task { limits, ..self.task })?),
        };
        self.models = Some(models.clone());
        if self.task.control.is_interrupted() { Err(Error::Interrupted) } else { Ok(models) }
    }

    fn find_models(&mut self, task: Task) -> Result<Vec<Model>> {
        if let Some(grid) = self.grid() {
            return grid.models(task, usize::MAX);
        }
        if let Some(models) = self.method.variants(task, &self.scope.sizes) {
            return models;
        }
        let data = task.sample.data();
        if data.terms().len() < data.p() {
            // A path by size is still reported, and has half of the time.
            let time = task.limits.time.map(|time| if task.is_shown { time / 2 } else { time });
            let limits = Limits { time, ..task.limits };
            let found = self.method.by_freedom(Task { limits, is_shown: false, ..task }, &self.budgets());
            let mut models = found.transpose()?.unwrap_or_default();
            models.retain(|model| self.scope.sizes.contains(&model.terms.len()));
            models.sort_by(|a, b| rank(a).cmp(&rank(b)).then(b.log_likelihood.total_cmp(&a.log_likelihood)));
            models.dedup_by_key(|model| rank(model));
            self.by_freedom = !models.is_empty();
            if self.by_freedom {
                return self.show_plain_path(limits).map(|()| models);
            }
        }
        self.method.by_size(task, &self.scope.sizes)
    }

    /// The degrees of freedom that the scope's sizes can have, up to half the rows.
    fn budgets(&self) -> Vec<usize> {
        let (sample, largest) = (self.task.sample, self.scope.sizes.last().copied().unwrap_or(0));
        let mut widths = Vec::from_iter(sample.data().terms().iter().map(|term| term.columns.len()));
        widths.sort_unstable();
        (0..=widths.iter().rev().take(largest).sum::<usize>().min(sample.n() / 2).max(largest)).collect()
    }

    pub(super) fn grid(&self) -> Option<&'a dyn PenaltyGrid> {
        grid_of(self.method, &self.scope)
    }

    /// The candidates, of which a grid may leave out those beyond a size unless it is wanted whole anyway.
    pub(super) fn models_up_to(&mut self, most_terms: usize) -> Result<Rc<Vec<Model>>> {
        match self.grid().filter(|_| !self.task.is_shown && self.models.is_none()) {
            Some(grid) => grid.models(self.task, most_terms).map(Rc::new),
            None => self.models(),
        }
    }

    /// Reports the path that the method gives without a rule, if any path is wanted.
    pub(super) fn show_plain_path(&mut self, limits: Limits) -> Result<()> {
        if self.task.is_shown {
            let task = Task { limits, ..self.task };
            self.shown = Some(match self.grid() {
                Some(_) => self.method.path(task)?.models,
                None => {
                    self.method.by_size(task, &path_sizes(task.sample.data(), self.scope.listed.as_ref()))?
                }
            });
        }
        Ok(())
    }

    /// Takes the path and the choice of a method that has the rule built in.
    pub(super) fn accept(&mut self, Path { models, selected, .. }: Path) -> Result<(Model, Choice)> {
        self.shown = Some(models);
        let model = selected.ok_or_else(|| self.no_candidate())?;
        let at_cap = self.is_largest(&model);
        Ok((model, Choice { at_cap, ..Choice::default() }))
    }

    pub(super) fn is_largest(&self, model: &Model) -> bool {
        self.scope.sizes.last() == Some(&model.terms.len())
    }

    /// A rule's choice. It is at the cap only where there was a choice of sizes, and a larger model exists.
    pub(super) fn choose(&mut self, tuner: &dyn Tuner) -> Result<(Model, Choice)> {
        if self.method.has_own_path()
            && let [only] = &self.models()?[..]
        {
            return Ok((only.clone(), Choice::default()));
        }
        let (model, mut choice) = tuner.choose(self)?;
        choice.at_cap &=
            self.scope.sizes.len() > 1 && model.terms.len() < self.task.sample.data().terms().len();
        choice.scores.retain(|score| score.variant == model.variant);
        Ok((model, choice))
    }

    /// Takes models that are known to be the candidates.
    pub(super) fn preset(&mut self, models: Vec<Model>) {
        self.models = Some(Rc::new(models));
    }

    /// The path to report: of the candidates, those at the chosen value of any second parameter.
    pub(super) fn into_path(self, chosen: Option<&Model>) -> Vec<Model> {
        drop(self.shared);
        let mut models = self.models.map(Rc::unwrap_or_clone).unwrap_or_default();
        let variant = chosen.or(models.last()).and_then(|model| model.variant);
        models.retain(|model| model.variant == variant);
        self.shown.unwrap_or(models)
    }

    fn no_candidate(&self) -> Error {
        if self.task.control.is_interrupted() {
            return Error::Interrupted;
        }
        let message = "these rows allow no model of the sizes that the rule chooses among";
        Error::Degenerate { cause: Degeneracy::TooFewRows, message: message.into() }
    }
}

fn grid_of<'a>(method: &'a dyn Algorithm, scope: &Scope) -> Option<&'a dyn PenaltyGrid> {
    method.grid().filter(|_| scope.listed.is_none())
}

/// The rank of a model's columns. A ridge lowers the degrees of freedom below it.
fn rank(model: &Model) -> usize {
    if model.degeneracy.is_some() { model.degrees_of_freedom as usize } else { model.columns.len() }
}
