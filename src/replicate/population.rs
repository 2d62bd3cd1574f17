//! What one replicate is drawn from: the law of its predictors, and that of the response given them.

use std::f64::consts::PI;

use bestsub_solver::Standardised;
use bestsub_solver::algebra::{add_scaled, dot};
use rand::seq::index;
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Design, Random, semisynthetic, synthetic};
use crate::data::Response;
use crate::response::Noise;

/// Quantiles that stand for a normal signal. Shares computed from them are within about 1e-4.
const QUANTILES: usize = 1000;

/// Its predictors are in the design's own order.
#[derive(Debug)]
pub(crate) struct Population {
    design: Design,
    /// The drawn genes over all samples, in a design with a matrix.
    genes: Option<Standardised>,
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    /// `beta' Sigma beta`.
    pub signal_variance: f64,
    /// The latest time of censoring.
    follow_up: f64,
}

impl Population {
    /// The coefficients go to the true predictors in the order given.
    pub(super) fn new(design: &Design, genes: Option<Standardised>, truth: &[usize]) -> Self {
        let coefficients = design.coefficients.of(truth, design.p);
        let mut own = Self {
            design: design.clone(),
            genes,
            coefficients,
            intercept: 0.0,
            signal_variance: 0.0,
            follow_up: f64::MAX,
        };
        own.signal_variance = own.variance_of(&own.coefficients);
        let family = design.family.definition();
        if !family.is_least_squares && design.snr.is_finite() && own.signal_variance > 0.0 {
            // The noise of the latent linear model is logistic, or the logarithm of an exponential time.
            let noise = if family.has_labels {
                PI * PI / 3.0
            } else if family.has_baseline {
                PI * PI / 6.0
            } else {
                1.0
            };
            let factor = (design.snr * noise / own.signal_variance).sqrt();
            own.coefficients.iter_mut().for_each(|value| *value *= factor);
            own.signal_variance = design.snr * noise;
        }
        if let Some(prevalence) = design.prevalence {
            own.intercept = own.solve(prevalence, |eta| (family.inverse_link)(eta));
        }
        if let Some(censoring) = design.censoring.filter(|&share| share > 0.0) {
            // Uniform censoring up to c comes after an event of hazard h with probability 1 - (1 - exp(-h c)) / (h c).
            let observed = |log: f64| 1.0 + (-log.exp()).exp_m1() / log.exp().max(f64::MIN_POSITIVE);
            own.follow_up = own.solve(1.0 - censoring, |log| observed(log.max(-500.0))).exp();
        }
        own
    }

    /// The shift at which a rising function of the shifted signal has this mean.
    fn solve(&self, mean: f64, share: impl Fn(f64) -> f64) -> f64 {
        let signals: Vec<f64> = match &self.genes {
            Some(genes) => {
                let scale = ((genes.n() - 1) as f64).sqrt();
                combination(genes.x(), &self.coefficients).iter().map(|unit| scale * unit).collect()
            }
            None => {
                let quantile = |step| Normal::standard().inverse_cdf((step as f64 + 0.5) / QUANTILES as f64);
                (0..QUANTILES).map(|step| self.signal_variance.sqrt() * quantile(step)).collect()
            }
        };
        let (mut low, mut high) = (-500.0, 500.0);
        for _ in 0..40 {
            let middle = 0.5 * (low + high);
            let total: f64 = signals.iter().map(|signal| share(signal + middle)).sum();
            *if total < mean * signals.len() as f64 { &mut low } else { &mut high } = middle;
        }
        0.5 * (low + high)
    }

    /// `b' Sigma b`.
    pub fn variance_of(&self, b: &[f64]) -> f64 {
        let Some(genes) = &self.genes else { return synthetic::variance_of(&self.design, b) };
        // Genes are standardised over all samples, so inner products are the correlations in Sigma.
        let signal = combination(genes.x(), b);
        dot(&signal, &signal)
    }

    /// The variance of a measurement's error.
    pub fn noise_variance(&self) -> f64 {
        self.signal_variance / self.design.snr
    }

    /// Predictors for up to this many further rows. Those of a matrix may be among the replicate's own.
    pub(super) fn predictors(&self, rows: usize, random: &mut Random) -> Vec<f64> {
        let Some(genes) = &self.genes else { return synthetic::rows(&self.design, rows, random) };
        semisynthetic::rows_of(genes, &index::sample(random, genes.n(), rows.min(genes.n())).into_vec())
    }

    pub(super) fn response(&self, x: &[f64], random: &mut Random) -> Response {
        let mut eta = combination(x, &self.coefficients);
        eta.iter_mut().for_each(|eta| *eta += self.intercept);
        let earliest = if self.follow_up < f64::MAX { 0.0 } else { f64::MAX };
        let noise = Noise {
            deviation: self.noise_variance().sqrt(),
            shape: 1.0,
            censoring: earliest..self.follow_up,
        };
        (self.design.family.definition().simulate)(&eta, &noise, random)
    }
}

fn combination(x: &[f64], b: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; x.len() / b.len()];
    for (column, &b) in x.chunks(sum.len()).zip(b).filter(|(_, b)| **b != 0.0) {
        add_scaled(&mut sum, b, column);
    }
    sum
}
