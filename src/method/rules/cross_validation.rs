//! Cross-validation (Stone 1974), with the whole selection repeated inside each fold.

use std::rc::Rc;
use std::sync::Arc;

use bestsub_solver::algebra::add_combination;

use super::resamples::{Proofs, SharedLimits};
use crate::data::{Dataset, Sample};
use crate::error::require_all;
use crate::family::{self, Derivatives, Family, Model};
use crate::method::algorithm::Task;
use crate::method::candidates::{Candidates, Tuner};
use crate::method::choice::{Choice, Score};
use crate::method::named::Definition;
use crate::method::procedure::{BuildRule, Procedure};
use crate::replicate::{Folds, Loop, Replicate, Source};
use crate::{Control, Result};

pub static LOWEST: Definition<BuildRule> =
    Definition::new("cv", "cross-validation", &|_, procedure| build(procedure, Score::lowest));
/// Breiman et al. (1984).
pub static ONE_STANDARD_ERROR: Definition<BuildRule> =
    Definition::new("cv-1se", "cross-validation (one standard error)", &|_, procedure| {
        build(procedure, within_one_standard_error)
    });

/// Where only the choice is wanted from wide data, a grid is followed to these shares of a term for each row or event,
/// and beyond each only if the deviance has not clearly turned up by then. The rest would take nearly all of the time.
const STAGES: [f64; 2] = [1.0 / 3.0, 0.5];

/// The place of the chosen score.
type Pick = fn(&[Option<Score>]) -> Option<usize>;

struct CrossValidation {
    folds: usize,
    seed: u64,
    pick: Pick,
}

fn build(procedure: &Procedure, pick: Pick) -> Result<Arc<dyn Tuner>> {
    Ok(Arc::new(CrossValidation { folds: procedure.tuning.folds, seed: procedure.seed, pick }))
}

/// The candidates, the deviance for each row of those that every fold reached, and what became of the folds.
struct Validated(Rc<Vec<Model>>, Vec<Option<Score>>, Choice);

impl Validated {
    /// Whether all the models at the last penalty that was scored are more than a standard error above the best.
    fn has_turned_up(&self) -> bool {
        let Self(models, scores, _) = self;
        near_best(scores).is_some_and(|is_near| {
            let last = models[scores.len() - 1].lambda;
            !scores.iter().flatten().any(|score| score.lambda == last && is_near(score))
        })
    }
}

/// One fold's mean deviance for each candidate that its path reached, and the weight of its rows.
struct FoldLosses {
    means: Vec<Option<f64>>,
    weight: f64,
}

impl Tuner for CrossValidation {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        let Validated(models, scores, folds) = &*candidates.shared(|candidates| self.validate(candidates))?;
        let (model, Choice { scores, at_cap, .. }) = candidates.pick(models, (self.pick)(scores), scores)?;
        Ok((model, Choice { scores, at_cap, ..folds.clone() }))
    }

    fn check(&self, data: &Dataset) -> Result<()> {
        let (folds, n) = (self.folds, data.n());
        require_all([(
            folds <= n || data.folds().is_some(),
            format!("{folds} folds need as many rows, and the data have {n}"),
        )])
    }
}

impl CrossValidation {
    fn validate(&self, candidates: &mut Candidates) -> Result<Validated> {
        let Task { sample, limits, is_shown, .. } = candidates.task;
        let limits = SharedLimits::starting_now(limits);
        let is_automatic =
            candidates.grid().is_some_and(|grid| !grid.is_listed()) && candidates.method.selects();
        let is_staged = is_automatic && !is_shown && sample.data().p() >= sample.n();
        let mut scored: Option<Validated> = None;
        for share in STAGES.into_iter().filter(|_| is_staged) {
            let cap =
                sample.data().forced_terms().len() + (share * family::effective_size(sample) as f64) as usize;
            let models = candidates.models_up_to(cap)?;
            let count = models.iter().take_while(|model| model.terms.len() <= cap).count();
            let head = self.score_first(count, models, scored.take(), candidates, &limits)?;
            if head.has_turned_up() {
                return Ok(head);
            }
            scored = Some(head);
        }
        let models = candidates.models_within(limits.of_whole_sample())?;
        self.score_first(models.len(), models, scored, candidates, &limits)
    }

    /// Scores this many of the models, unless just those are known already.
    fn score_first(
        &self,
        count: usize,
        models: Rc<Vec<Model>>,
        known: Option<Validated>,
        candidates: &Candidates,
        limits: &SharedLimits,
    ) -> Result<Validated> {
        if let Some(known) = known.filter(|known| known.1.len() == count) {
            return Ok(known);
        }
        let Task { sample, control, .. } = candidates.task;
        let folds = Folds::new(sample, self.folds, self.seed)?;
        let (counterparts, all, limits) =
            (candidates.counterparts(), &models[..count], limits.of_each(folds.count()));
        let work = |fold: Replicate, control: &Control| {
            let models = counterparts(Task { sample: fold.sample, control, limits, is_shown: false }, all)?;
            let held_out = Sample::of_rows(sample.data(), folds.held_out(fold.index));
            let (mut loss, weight) = (HeldOutLoss::new(sample, &held_out), held_out.total_weight());
            let mean = |model: &Option<Model>| {
                Some(loss.deviance(model.as_ref()?) / weight).filter(|mean| mean.is_finite())
            };
            Ok((
                FoldLosses { means: models.iter().map(mean).collect(), weight },
                Proofs::of(models.iter().flatten()),
            ))
        };
        let (mut losses, mut proofs) = (Vec::with_capacity(folds.count()), Proofs::default());
        let tally = Loop::new("folds", control).over(&folds, work, |_, (fold, proved)| {
            losses.push(fold);
            proofs.add(proved);
            Ok(())
        })?;
        let choice = proofs.conclude(tally)?;
        let scores = all.iter().enumerate().map(|(place, model)| score(model, place, &losses)).collect();
        Ok(Validated(models, scores, choice))
    }
}

/// The weighted mean over the folds, and its standard error from their spread.
fn score(model: &Model, place: usize, folds: &[FoldLosses]) -> Option<Score> {
    let total: f64 = folds.iter().map(|fold| fold.weight).sum();
    let average = |of: &dyn Fn(f64) -> f64| -> Option<f64> {
        folds.iter().map(|fold| Some(of((*fold.means.get(place)?)?) * fold.weight / total)).sum()
    };
    let value = average(&|mean| mean)?;
    // Relative to the mean, so that the squares of a huge response's deviances do not overflow.
    let unit = value.abs().max(f64::MIN_POSITIVE);
    let variance = average(&|mean| ((mean - value) / unit).powi(2))? / (folds.len() - 1) as f64;
    Some(Score { standard_error: Some(unit * variance.sqrt()), ..Score::new(model, value) })
}

/// Tells whether a score is within one standard error of the lowest.
fn near_best(scores: &[Option<Score>]) -> Option<impl Fn(&Score) -> bool> {
    let best = scores[Score::lowest(scores)?].as_ref()?;
    let limit = best.value + best.standard_error?;
    Some(move |score: &Score| score.value <= limit)
}

/// The place of the first, and so simplest, of those.
fn within_one_standard_error(scores: &[Option<Score>]) -> Option<usize> {
    let is_near = near_best(scores)?;
    scores.iter().position(|score| score.as_ref().is_some_and(&is_near))
}

/// Scores a fold's models on the rows that they have not seen.
///
/// A partial likelihood is no sum over rows, so for Cox the score is that of the whole sample less that of the
/// training rows (Verweij and van Houwelingen 1993).
struct HeldOutLoss<'a> {
    sample: &'a Sample<'a>,
    family: Box<dyn Family>,
    less_training: bool,
    /// The columns read so far, in the family's row order.
    columns: Vec<Option<Vec<f64>>>,
    eta: Vec<f64>,
    at: Derivatives,
}

impl<'a> HeldOutLoss<'a> {
    fn new(whole: &'a Sample, held_out: &'a Sample) -> Self {
        let less_training = whole.data().family().has_baseline;
        let sample = if less_training { whole } else { held_out };
        let (columns, eta) = (vec![None; whole.data().p()], vec![0.0; sample.n()]);
        Self { sample, family: family::of(sample), less_training, columns, eta, at: Derivatives::default() }
    }

    fn deviance(&mut self, model: &Model) -> f64 {
        self.eta.fill(model.intercept.unwrap_or(0.0));
        for &j in &model.columns {
            let stored = self.sample.data().column(j);
            let gather = || self.family.rows().iter().map(|&row| stored[row as usize]).collect();
            self.columns[j].get_or_insert_with(gather);
        }
        let column = |place: usize| self.columns[model.columns[place]].as_deref().unwrap_or_default();
        add_combination(column, &model.coefficients, 1.0, &mut self.eta);
        let excused = if self.less_training { -model.log_likelihood } else { self.family.least_loss() };
        2.0 * (self.family.loss(&self.eta, &mut self.at) - excused)
    }
}
