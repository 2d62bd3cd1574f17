//! Repeated cross-validation.
//!
//! Pairs of rows are compared only within a fold. Across folds they would be ranked by different models, each of which
//! leans away from its own held-out rows, and noise would score below 0.5.

use std::io::{self, Write};

use super::Settings;
use super::contest::Contest;
use super::entrants::Fitted;
use super::estimate::{Estimate, Inflation, pooled, spread};
use super::ledger::{Findings, Trial, passes_for_calibration};
use crate::data::{Dataset, Sample};
use crate::error::{option_set, require_all};
use crate::evaluation::{self, Assessor, Mean, Measure, linear_predictor};
use crate::replicate::{Folds, Loop, Source, derive_seed};
use crate::{Control, Degeneracy, Result};

/// A slope is refitted without each fold in turn, or without each of this many groups of folds.
const MOST_REFITS: usize = 20;

/// The folds of every repeat.
pub struct RepeatedFolds<'a>(Vec<Folds<'a>>);

impl<'a> RepeatedFolds<'a> {
    /// Those that a validation with these settings uses.
    pub fn new(data: &'a Dataset, settings: &Settings) -> Result<Self> {
        let draw = |repeat| {
            Folds::new(&Sample::whole(data), settings.folds, derive_seed(settings.seed, "validation", repeat))
        };
        let units = data
            .clusters()
            .map_or(data.n(), |clusters| clusters.iter().max().map_or(0, |&last| last as usize + 1));
        let given = option_set("folds", settings.folds);
        let is_usual = settings.folds == Settings::default().folds;
        require_all([(
            is_usual || settings.folds <= units,
            format!("{given} is impossible: there can be {units} at most"),
        )])?;
        // Where the folds are given, or each is one row or cluster, every repeat would be the same.
        let repeats = if data.folds().is_some() || settings.folds >= units { 1 } else { settings.repeats };
        Ok(Self((0..repeats).map(draw).collect::<Result<_>>()?))
    }

    /// The number of folds in a repeat, and of repeats.
    pub fn shape(&self) -> (usize, usize) {
        (self.0[0].count(), self.0.len())
    }

    /// The rows that this fold of this repeat holds out.
    pub fn held_out(&self, repeat: usize, fold: usize) -> Vec<u32> {
        self.0[repeat].held_out(fold)
    }

    /// Writes a line for each repeat, with the fold of each row, counted from 1.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for folds in &self.0 {
            let held_out = |fold| folds.held_out(fold).into_iter().map(move |row| (row, fold + 1));
            let mut rows = Vec::from_iter((0..folds.count()).flat_map(held_out));
            rows.sort_unstable();
            writeln!(out, "{}", Vec::from_iter(rows.iter().map(|(_, fold)| fold.to_string())).join(","))?;
        }
        Ok(())
    }
}

/// A trial, and for a procedure the held-out rows' linear predictors, less the training rows' mean.
type Scored = Result<(Trial, Vec<f64>), Degeneracy>;

/// One procedure's held-out linear predictors in one repeat. A fold is too small for a slope of its own, so they are
/// pooled. They are centred first, for the reason that pairs are not pooled.
#[derive(Default)]
struct Pool {
    eta: Vec<f64>,
    /// The rows of each fold, which has none if it gave no model.
    folds: Vec<Vec<u32>>,
}

impl Pool {
    fn add(&mut self, n: usize, rows: &[u32], eta: &[f64]) {
        self.eta.resize(n, 0.0);
        rows.iter().zip(eta).for_each(|(&row, &eta)| self.eta[row as usize] = eta);
        self.folds.push(rows[..eta.len()].to_vec());
    }

    /// For each fold a value whose mean is the slope, and which varies as that fold's own slope would (the jackknife).
    fn slopes(self, data: &Dataset) -> Vec<Option<f64>> {
        let groups = self.folds.len().min(MOST_REFITS);
        let without = |group: usize| {
            let kept = self.folds.iter().enumerate().filter(|(fold, _)| fold % groups != group);
            evaluation::slope(
                &Sample::of_rows(data, kept.flat_map(|(_, rows)| rows).copied().collect()),
                &self.eta,
            )
        };
        let slope = without(groups);
        // A fold that alone has a slope is the whole of it.
        let scale = -((groups - 1) as f64) * (self.folds.len() as f64 / groups as f64).sqrt();
        let influences = Vec::from_iter(
            (0..groups).map(|group| Some(scale * slope.map(|_| without(group))?.unwrap_or(0.0))),
        );
        Estimate::about(slope, &Vec::from_iter((0..self.folds.len()).map(|fold| influences[fold % groups])))
            .values
    }
}

pub(super) fn cross_validate(contest: &Contest, all: &RepeatedFolds, control: &Control) -> Result<Findings> {
    let (data, (count, repeats)) = (&contest.data.dataset, all.shape());
    let work = |index: usize, control: &Control| {
        let (folds, fold) = (&all.0[index / count], index % count);
        let (held_out, is_plotted) = (folds.held_out(fold), index / count < passes_for_calibration(data.n()));
        let score = |training: &Sample, fitted| score_fold(contest, training, &held_out, fitted, is_plotted);
        let rows = folds.draw(fold)?.lend(index, |training| training.sample.row_indices());
        Ok((contest.train(rows, control, score)?, held_out))
    };
    let mut ledgers = contest.ledgers();
    let mut pools = Vec::from_iter(contest.entrants.procedures.iter().map(|_| (Pool::default(), Vec::new())));
    let tally = Loop::new("folds", control).run(count * repeats, work, |_, (trials, held_out)| {
        for (entrant, (ledger, scored)) in ledgers.iter_mut().zip(trials).enumerate() {
            if let Some((pool, slopes)) = pools.get_mut(entrant) {
                pool.add(data.n(), &held_out, scored.as_ref().map_or(&[], |scored| &scored.1));
                if pool.folds.len() == count {
                    slopes.extend(std::mem::take(pool).slopes(data));
                }
            }
            ledger.add(scored.map(|scored| scored.0));
        }
        Ok(())
    })?;
    let estimates = |entrant: usize, scores: &[Vec<Option<Mean>>]| {
        let estimate = |(&measure, means): (&Measure, &Vec<Option<Mean>>)| {
            let values = match measure {
                Measure::CalibrationSlope => pools[entrant].1.clone(),
                _ => linearised(means, |mean| contest.assessor.finish(measure, mean)),
            };
            let of_repeats = values.chunks_exact(count).map(|folds| spread(folds.iter().copied()).mean());
            Estimate { mc_error: spread(of_repeats).standard_error(), values }
        };
        contest.measures(entrant).iter().zip(scores).map(estimate).collect()
    };
    let entrants = ledgers.into_iter().enumerate().map(|(entrant, ledger)| {
        let estimates = estimates(entrant, &ledger.scores);
        (ledger, estimates)
    });
    // Training sets overlap, so folds are correlated: by held-out over training rows (Nadeau and Bengio 2003).
    let inflation = Inflation { lasting: 1.0 / (count - 1) as f64, is_averaged: true };
    Ok(Findings { entrants: entrants.collect(), inflation, resamples: tally.succeeded() })
}

fn score_fold(
    contest: &Contest,
    training: &Sample,
    rows: &[u32],
    fitted: Vec<Fitted>,
    is_plotted: bool,
) -> Vec<Scored> {
    let data = training.data();
    let held_out = Assessor::new(&Sample::of_rows(data, rows.to_vec()));
    let seen = data.family().has_baseline.then(|| Assessor::new(training));
    let score = |(entrant, model): (usize, Fitted)| {
        let (model, mut centred) = (model?, Vec::new());
        let eta = linear_predictor(data, &model);
        let mean = |&measure: &Measure| match (measure, &seen) {
            (Measure::CalibrationSlope, _) => None,
            (Measure::Deviance, Some(seen)) => Some(contest.assessor.added_deviance(seen, &eta)),
            _ => held_out.mean(measure, &eta),
        };
        let mut trial = Trial::new(&model, contest.measures(entrant).iter().map(mean).collect());
        if contest.is_procedure(entrant) {
            // Differences from one row leave a constant exactly 0.
            let origin = if data.absorbs_constants() { eta[0] } else { 0.0 };
            let sum: f64 = training.rows().map(|row| training.weight_of(row) * (eta[row] - origin)).sum();
            let centre = if data.absorbs_constants() { sum / training.total_weight() } else { 0.0 };
            centred.extend(rows.iter().map(|&row| eta[row as usize] - origin - centre));
            if is_plotted {
                trial.predict(training, &eta, rows, contest.horizon);
            }
        }
        Ok((trial, centred))
    };
    fitted.into_iter().enumerate().map(score).collect()
}

/// For each fold a value whose plain mean is the measure of the pooled mean, by the delta method.
fn linearised(means: &[Option<Mean>], finish: impl Fn(f64) -> (f64, f64)) -> Vec<Option<f64>> {
    let Some(all) = pooled(means) else { return Vec::new() };
    let ((figure, derivative), folds) = (finish(all.value), means.iter().flatten().count() as f64);
    let value =
        |fold: Mean| figure + derivative * (fold.value - all.value) * (folds * fold.weight / all.weight);
    means.iter().map(|&fold| fold.map(value)).collect()
}
