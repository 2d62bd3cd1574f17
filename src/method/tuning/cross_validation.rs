//! Cross-validation, with the whole selection repeated inside each fold.

use bestsub_solver::algebra::add_scaled;

use super::{Choice, Proofs, Score, lowest};
use crate::data::{Response, Sample};
use crate::family::{self, Derivatives, Family};
use crate::method::{Model, Selector};
use crate::replicate::{Folds, Loop, Replicate, Source};
use crate::{Control, Result};

/// Whether a fold's model stands for a candidate: by its size, or by its penalty.
type Counterpart = fn(&Model, &Model) -> bool;

/// One fold's mean deviance for each candidate that its path reached, and the weight of its rows.
struct FoldLosses {
    means: Vec<Option<f64>>,
    weight: f64,
}

/// The cross-validated deviance for each row, for each candidate that every fold reached.
pub fn cross_validate(
    sample: &Sample,
    (candidates, same): (&[Model], Counterpart),
    method: &dyn Selector,
    folds: &Folds,
    control: &Control,
) -> Result<(Vec<Option<Score>>, Choice)> {
    let work = |fold: Replicate, control: &Control| {
        let models = method.select(fold.sample, control)?.models;
        let held_out = Sample::of_rows(sample.data(), folds.held_out(fold.index));
        let mut judge = Judge::new(sample, &held_out);
        let weight = held_out.total_weight();
        // Both lists are in one order, so each search starts where the last ended.
        let mut next = 0;
        let mut mean = |candidate: &Model| {
            next += models[next..].iter().position(|model| same(candidate, model))?;
            Some(judge.deviance(&models[next]) / weight).filter(|mean| mean.is_finite())
        };
        Ok((FoldLosses { means: candidates.iter().map(&mut mean).collect(), weight }, Proofs::of(&models)))
    };
    let (mut losses, mut proofs) = (Vec::with_capacity(folds.count()), Proofs::default());
    let tally = Loop::new("folds", control).over(folds, work, |_, (fold, proved)| {
        losses.push(fold);
        proofs.add(proved);
        Ok(())
    })?;
    let choice = proofs.conclude(tally)?;
    Ok((candidates.iter().enumerate().map(|(place, model)| score(model, place, &losses)).collect(), choice))
}

/// The weighted mean over the folds, and its standard error from their spread.
fn score(model: &Model, place: usize, folds: &[FoldLosses]) -> Option<Score> {
    let total: f64 = folds.iter().map(|fold| fold.weight).sum();
    let average = |of: &dyn Fn(f64) -> f64| -> Option<f64> {
        folds.iter().map(|fold| Some(of(fold.means[place]?) * fold.weight / total)).sum()
    };
    let value = average(&|mean| mean)?;
    // Relative to the mean, so that the squares of a huge response's deviances do not overflow.
    let unit = value.abs().max(f64::MIN_POSITIVE);
    let variance = average(&|mean| ((mean - value) / unit).powi(2))? / (folds.len() - 1) as f64;
    Some(Score {
        k: model.terms.len(),
        lambda: model.lambda,
        value,
        standard_error: Some(unit * variance.sqrt()),
    })
}

/// The place of the first, and so simplest, candidate within one standard error of the lowest.
pub fn within_one_standard_error(scores: &[Option<Score>]) -> Option<usize> {
    let best = scores[lowest(scores)?].as_ref()?;
    let limit = best.value + best.standard_error?;
    scores.iter().position(|score| score.as_ref().is_some_and(|score| score.value <= limit))
}

/// Scores a fold's models on the rows that they have not seen.
///
/// A partial likelihood is no sum over rows, so for Cox the score is that of the whole sample less that of the
/// training rows (Verweij and van Houwelingen).
struct Judge<'a> {
    sample: &'a Sample<'a>,
    family: Box<dyn Family>,
    less_training: bool,
    /// The columns read so far, in the family's row order.
    columns: Vec<Option<Vec<f64>>>,
    eta: Vec<f64>,
    at: Derivatives,
}

impl<'a> Judge<'a> {
    fn new(whole: &'a Sample, held_out: &'a Sample) -> Self {
        let less_training = matches!(whole.data().response(), Response::Cox { .. });
        let sample = if less_training { whole } else { held_out };
        let (columns, eta) = (vec![None; whole.data().p()], vec![0.0; sample.n()]);
        Self { sample, family: family::of(sample), less_training, columns, eta, at: Derivatives::default() }
    }

    fn deviance(&mut self, model: &Model) -> f64 {
        self.eta.fill(model.intercept.unwrap_or(0.0));
        for (&j, &coefficient) in model.columns.iter().zip(&model.coefficients) {
            let stored = self.sample.data().column(j);
            let gather = || self.family.rows().iter().map(|&row| stored[row as usize]).collect();
            add_scaled(&mut self.eta, coefficient, self.columns[j].get_or_insert_with(gather));
        }
        let training = if self.less_training { -model.log_likelihood } else { 0.0 };
        2.0 * (self.family.evaluate(&self.eta, &mut self.at) - training)
    }
}
