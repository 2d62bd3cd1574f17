//! Rules at work on one sample. The path, its refits and its cross-validation are made once for all of them.

use std::time::{Duration, Instant};

use super::{Method, Procedure, Rule};
use crate::data::Sample;
use crate::method::elastic_net::{Accuracy, ElasticNet, Grid, refits};
use crate::method::stepwise::forward_candidates;
use crate::method::tuning::{self, Choice, Score};
use crate::method::{BestSubset, Criterion, Model, Path, Selector};
use crate::replicate::{Folds, Source};
use crate::{Control, Degeneracy, Error, Limits, Result, family};

/// The whole sample's share of a time limit, where folds or half-samples need the rest.
const WHOLE_SAMPLE_SHARE: f64 = 0.3;

/// A procedure with a rule.
pub(super) struct Tuned {
    pub procedure: Procedure,
    pub rule: Rule,
}

impl Selector for Tuned {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let mut chooser = Chooser::new(&self.procedure, sample, control);
        chooser.shows_path = true;
        match chooser.choose(self.rule) {
            Ok((selected, choice)) => {
                Ok(Path { models: chooser.path, selected: Some(selected), choice: Some(choice) })
            }
            Err(Error::Interrupted) if !chooser.path.is_empty() => {
                Ok(Path { models: chooser.path, ..Path::default() })
            }
            Err(error) => Err(error),
        }
    }

    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        Ok(Chooser::new(&self.procedure, sample, control).choose(self.rule)?.0)
    }
}

pub(super) struct Chooser<'a> {
    procedure: &'a Procedure,
    sample: &'a Sample<'a>,
    control: &'a Control,
    sizes: Vec<usize>,
    /// Whether the caller wants the method's path besides the choice.
    shows_path: bool,
    path: Vec<Model>,
    /// Whether that path holds every candidate of cross-validation.
    path_is_whole: bool,
    refits: Option<Vec<Option<Model>>>,
    validated: Option<(Vec<Option<Score>>, Choice)>,
}

impl<'a> Chooser<'a> {
    pub fn new(procedure: &'a Procedure, sample: &'a Sample, control: &'a Control) -> Self {
        Self {
            procedure,
            sample,
            control,
            sizes: procedure.rule_sizes(sample),
            shows_path: false,
            path: Vec::new(),
            path_is_whole: false,
            refits: None,
            validated: None,
        }
    }

    pub fn choose(&mut self, rule: Rule) -> Result<(Model, Choice)> {
        let (model, mut choice) = match (rule, self.procedure.method, self.procedure.criterion(rule)) {
            (Rule::Stability, ..) => return self.by_stability(),
            (Rule::Cv | Rule::CvOneSe, ..) => self.by_cross_validation(rule)?,
            (_, Method::BestSubset(backend), criterion @ Some(_)) => {
                let sizes = self.procedure.path_sizes(self.sample.data());
                let search = self.procedure.best_subset(backend, sizes, self.procedure.limits());
                self.by_own_rule(&BestSubset {
                    criterion,
                    criterion_sizes: Some(self.sizes.clone()),
                    ..search
                })?
            }
            (_, Method::Lasso | Method::ElasticNet(_), Some(criterion)) => self.by_refits(criterion)?,
            // With no wider terms than one column, every criterion takes the same steps.
            (_, Method::Forward, Some(criterion))
                if self.sample.data().terms().len() == self.sample.data().p() =>
            {
                self.find_whole_path(Limits::default())?;
                let (scorer, candidates) =
                    (criterion.on(self.sample)?, forward_candidates(self.sample, &self.path));
                let scores = Vec::from_iter(candidates.iter().map(|model| Some(Score::by(&scorer, model))));
                let (model, choice) = self.pick(tuning::lowest(&scores), &scores, Choice::default())?;
                // No larger cap would bring more candidates to a path that separation has ended.
                (model, Choice { at_cap: choice.at_cap && candidates.len() == self.path.len(), ..choice })
            }
            _ => self.by_own_rule(
                &self.procedure.stepwise(Some(self.sizes.clone()), self.procedure.step_rule(rule)),
            )?,
        };
        let uncapped = self.procedure.over_grid().is_some() && self.procedure.criterion(rule).is_none();
        let size = model.terms.len();
        let at_cap = choice.at_cap || (!uncapped && self.sizes.last() == Some(&size));
        choice.at_cap = at_cap && self.sizes.len() > 1 && size < self.sample.data().terms().len();
        Ok((model, choice))
    }

    /// Runs a method that has the rule built in.
    fn by_own_rule(&mut self, method: &dyn Selector) -> Result<(Model, Choice)> {
        if !self.shows_path {
            return Ok((method.choose(self.sample, self.control)?, Choice::default()));
        }
        let Path { models, selected, .. } = method.select(self.sample, self.control)?;
        self.path = models;
        Ok((selected.ok_or_else(|| self.no_candidate())?, Choice::default()))
    }

    fn by_refits(&mut self, criterion: Criterion) -> Result<(Model, Choice)> {
        let scorer = criterion.on(self.sample)?;
        if self.refits.is_none() {
            let cap = if self.procedure.lambda.is_some() { None } else { self.sizes.last().copied() };
            let cap = cap.unwrap_or(usize::MAX);
            match self.procedure.over_grid().filter(|_| !self.shows_path && !self.path_is_whole) {
                Some(net) => self.path = net.models(self.sample, cap, self.control)?,
                None => self.find_whole_path(Limits::default())?,
            }
            let within_cap = self.path.iter().take_while(|model| model.terms.len() <= cap).count();
            self.refits = Some(refits(self.sample, &self.path[..within_cap], self.control)?);
        }
        let score = |refit: &Option<Model>| Some(Score::by(&scorer, refit.as_ref()?));
        let scores: Vec<_> = self.refits.iter().flatten().map(score).collect();
        self.pick(tuning::lowest(&scores), &scores, Choice::default())
    }

    fn by_cross_validation(&mut self, rule: Rule) -> Result<(Model, Choice)> {
        let (scores, choice) = match self.validated.take() {
            Some(validated) => validated,
            None => self.validate()?,
        };
        let place = if rule == Rule::Cv {
            tuning::lowest(&scores)
        } else {
            tuning::within_one_standard_error(&scores)
        };
        let picked = self.pick(place, &scores, choice.clone());
        self.validated = Some((scores, choice));
        picked
    }

    fn validate(&mut self) -> Result<(Vec<Option<Score>>, Choice)> {
        let (procedure, started) = (self.procedure, Instant::now());
        self.find_whole_path(self.whole_sample_limits())?;
        let folds = Folds::new(self.sample, procedure.tuning.folds, procedure.seed)?;
        if let Some(net) = procedure.over_grid() {
            let grid = Grid::Given(self.path.iter().filter_map(|model| model.lambda).collect());
            let net = ElasticNet { grid, accuracy: Accuracy::Scoring, ..net };
            let by_penalty = |a: &Model, b: &Model| a.lambda == b.lambda;
            return tuning::cross_validate(self.sample, (&self.path, by_penalty), &net, &folds, self.control);
        }
        let unranked = Procedure { nbest: 1, ..procedure.clone() };
        let method = unranked.through_sizes(self.sizes.clone(), self.limits_of_each(folds.count(), started));
        let by_size = |a: &Model, b: &Model| a.terms.len() == b.terms.len();
        tuning::cross_validate(self.sample, (&self.path, by_size), &*method, &folds, self.control)
    }

    fn by_stability(&mut self) -> Result<(Model, Choice)> {
        let (procedure, data, started) = (self.procedure, self.sample.data(), Instant::now());
        if self.shows_path {
            self.path =
                procedure.plain(data, self.whole_sample_limits()).select(self.sample, self.control)?.models;
        }
        let forced = data.forced_terms().len();
        let for_bound = || tuning::terms_for_bound(&procedure.tuning, data.terms().len() - forced);
        let q = procedure.k.as_ref().map_or_else(for_bound, |sizes| sizes.largest() - forced);
        let limits = self.limits_of_each(procedure.tuning.half_samples, started);
        let unranked = Procedure { nbest: 1, ..procedure.clone() };
        let exactly = unranked.through_sizes(vec![forced + q], limits);
        let at_most = unranked.through_sizes((forced..forced + q).collect(), limits);
        let select = |half: &Sample, control: &Control| match exactly.select(half, control)?.models.pop() {
            Some(model) => Ok(model),
            None => at_most.choose(half, control),
        };
        let (terms, choice) =
            tuning::stable_terms(self.sample, select, (&procedure.tuning, q, procedure.seed), self.control)?;
        let model = match procedure.ridge {
            0.0 => family::fit_terms(self.sample, &terms)?,
            ridge => family::fit_ridge(self.sample, &terms, ridge)?,
        };
        Ok((model, choice))
    }

    /// Makes `path` the models of all the sizes that rules choose among, or of the whole grid.
    fn find_whole_path(&mut self, limits: Limits) -> Result<()> {
        if !self.path_is_whole {
            let path = match self.procedure.over_grid() {
                Some(net) => net.select(self.sample, self.control)?,
                None => self
                    .procedure
                    .through_sizes(self.sizes.clone(), limits)
                    .select(self.sample, self.control)?,
            };
            (self.path, self.path_is_whole) = (path.models, true);
        }
        if self.control.is_interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The path's model at this place. It is at the cap if no later one had a score.
    fn pick(
        &self,
        place: Option<usize>,
        scores: &[Option<Score>],
        choice: Choice,
    ) -> Result<(Model, Choice)> {
        let place = place.ok_or_else(|| self.no_candidate())?;
        let at_cap = place > 0 && scores[place + 1..].iter().all(Option::is_none);
        let scores = scores.iter().flatten().cloned().collect();
        Ok((self.path[place].clone(), Choice { scores, at_cap, ..choice }))
    }

    fn no_candidate(&self) -> Error {
        if self.control.is_interrupted() {
            return Error::Interrupted;
        }
        let message = "these rows allow no model of the sizes that the rule chooses among".into();
        Error::Degenerate { cause: Degeneracy::TooFewRows, message }
    }

    fn whole_sample_limits(&self) -> Limits {
        let limits = self.procedure.limits();
        Limits { time: limits.time.map(|time| time.mul_f64(WHOLE_SAMPLE_SHARE)), ..limits }
    }

    /// The limits on each of some resamples. They share what is left of a time limit; other limits hold for each.
    fn limits_of_each(&self, count: usize, started: Instant) -> Limits {
        let limits = self.procedure.limits();
        let turns = count.div_ceil(rayon::current_num_threads()) as f64;
        let share = |time: Duration| time.saturating_sub(started.elapsed()).div_f64(turns);
        Limits { time: limits.time.map(share), ..limits }
    }
}
