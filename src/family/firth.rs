//! Firth's (1993) estimates, which are finite under separation, with the profile intervals of Heinze and Schemper (2002).
//!
//! They maximise `l + ln det(I) / 2`. With `h` the leverages, its score is that of `l` with `h (1 - 2p) / 2` added to
//! each residual. The information with `h p (1 - p)` added to each weight is never below its curvature, so steps by
//! that converge without overshooting. It also gives the standard errors, as in R's `logistf`.

use bestsub_solver::algebra::{Cholesky, add_scaled, combine, dot, products};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::coordinates::Coordinates;
use super::degeneracy::{aliasing, degenerate};
use super::estimate::{complete, contrasts};
use super::{Derivatives, Estimate, Inference, Model};
use crate::data::{Dataset, Sample};
use crate::error::{option, option_set};
use crate::response::FamilyName;
use crate::{Control, Degeneracy, Error, Result};

/// Convergence is linear, and slowest where there are few rows, whose steps are cheap.
const MOST_STEPS: usize = 5000;
/// The most that one step changes a linear predictor by.
const LONGEST_REACH: f64 = 5.0;
/// The reach of a last step: for estimates, and for a profile, whose error is about the square of that.
const SETTLED: [f64; 2] = [1e-10, 1e-6];
/// Halvings of a step, and trials of an interval's end, beyond which rounding decides.
const MOST_TRIALS: usize = 60;

struct Firth<'a> {
    coordinates: &'a Coordinates<'a>,
    vectors: Vec<&'a [f64]>,
    skewness: fn(f64) -> f64,
    /// The positions of the aliased directions.
    aliased: Vec<usize>,
    /// What may stop the profiles, which cost many fits for each coefficient.
    profiling: Option<&'a Control>,
}

/// The penalised log-likelihood at some coefficients.
#[derive(Clone)]
struct Point {
    coefficients: Vec<f64>,
    value: f64,
    /// The derivatives, with the leverages' parts.
    at: Derivatives,
    score: Vec<f64>,
    information: Cholesky,
}

impl Point {
    fn solved(&self, vector: &[f64]) -> Vec<f64> {
        let mut solution = vector.to_vec();
        self.information.solve(&mut solution);
        solution
    }
}

impl Firth<'_> {
    fn is_stopped(&self) -> bool {
        self.profiling.is_some_and(Control::is_interrupted)
    }

    /// `None` where the information is singular to rounding.
    fn point(&self, coefficients: Vec<f64>) -> Option<Point> {
        let (sample, family) = (self.coordinates.sample, self.coordinates.likelihood.family());
        let (mut at, [mut eta, mut whitened, mut leverages]) =
            (Derivatives::default(), [(); 3].map(|()| vec![0.0; sample.n()]));
        combine(&self.vectors, &coefficients, &mut eta);
        let mut value = -family.evaluate(&eta, &mut at);
        let factor = self.coordinates.information(&at, 0.0);
        if !factor.dependent().eq(self.aliased.iter().copied()) {
            return None;
        }
        for j in (0..coefficients.len()).filter(|j| !self.aliased.contains(j)) {
            let mut column = Vec::from_iter((0..=j).map(|i| f64::from(i == j)));
            factor.backward(&mut column);
            value -= column[j].ln();
            combine(&self.vectors, &column, &mut whitened);
            leverages.iter_mut().zip(&whitened).for_each(|(sum, z)| *sum += z * z);
        }
        for (place, &row) in family.rows().iter().enumerate() {
            let offset = sample.data().offsets().map_or(0.0, |offsets| offsets[row as usize]);
            let leverage = leverages[place] * at.weights[place];
            at.residuals[place] += 0.5 * leverage * (self.skewness)(eta[place] + offset);
            at.weights[place] *= 1.0 + leverage / sample.weight_of(row as usize);
        }
        let (score, information) =
            (products(&self.vectors, &at.residuals), self.coordinates.information(&at, 0.0));
        Some(Point { coefficients, value, at, score, information })
    }

    /// Climbs from a start, holding the product with any `held` functional as it is there.
    fn maximise(&self, start: Vec<f64>, held: Option<&[f64]>) -> Option<Point> {
        let (mut point, mut change) = (self.point(start)?, vec![0.0; self.coordinates.sample.n()]);
        for _ in 0..MOST_STEPS {
            if held.is_some() && self.is_stopped() {
                return None;
            }
            let mut step = point.solved(&point.score);
            if let Some(held) = held {
                let (along, moved) = (point.solved(held), dot(held, &step));
                add_scaled(&mut step, -moved / dot(held, &along), &along);
            }
            combine(&self.vectors, &step, &mut change);
            let reach = self.coordinates.likelihood.family().reach(&change);
            if reach <= SETTLED[usize::from(held.is_some())] {
                return Some(point);
            }
            let trial = |halvings: usize| {
                let (mut coefficients, length) = (
                    point.coefficients.clone(),
                    (LONGEST_REACH / reach).min(1.0) * 0.5f64.powi(halvings as i32),
                );
                add_scaled(&mut coefficients, length, &step);
                // A short step is sure to gain, whatever rounding says.
                self.point(coefficients).filter(|next| next.value >= point.value || length * reach < 1e-3)
            };
            point = (0..MOST_TRIALS).find_map(trial)?;
        }
        None
    }

    /// The value of a functional, on one side of the best, at which the signed root of the likelihood ratio is `root`.
    /// Newton's method on that root, which is nearly linear, within a bracket.
    fn end_of_interval(&self, best: &Point, functional: &[f64], root: f64) -> Option<f64> {
        let centre = dot(functional, &best.coefficients);
        let deviation = dot(functional, &best.solved(functional)).sqrt().copysign(root);
        let (mut near, mut inside, mut outside, mut distance) =
            (best.clone(), 0.0, f64::INFINITY, root.abs());
        for _ in (0..MOST_TRIALS).take_while(|_| !self.is_stopped()) {
            let (mut start, along) = (near.coefficients.clone(), near.solved(functional));
            let wanted = centre + distance * deviation - dot(functional, &start);
            add_scaled(&mut start, wanted / dot(functional, &along), &along);
            let Some(point) = self.maximise(start, Some(functional)) else {
                distance = 0.5 * (distance + (dot(functional, &near.coefficients) - centre) / deviation);
                continue;
            };
            let (reached, along) =
                ((2.0 * (best.value - point.value)).max(0.0).sqrt(), point.solved(functional));
            let fall = -deviation * dot(&along, &point.score) / dot(&along, functional);
            let correction = (root.abs() - reached) * reached / fall;
            if (root.abs() - reached).abs() <= 1e-5 {
                return Some(centre + (distance + correction) * deviation);
            }
            (inside, outside) = if reached < root.abs() { (distance, outside) } else { (inside, distance) };
            let (next, furthest) = (distance + correction, outside.min(4.0 * distance));
            (near, distance) =
                (point, if inside < next && next < furthest { next } else { 0.5 * (inside + furthest) });
        }
        None
    }

    fn profile(&self, best: &Point, functional: &[f64], length: f64) -> Option<Inference> {
        let (law, null) = (Normal::standard(), self.maximise(vec![0.0; functional.len()], Some(functional))?);
        let statistic =
            (2.0 * (best.value - null.value)).max(0.0).sqrt().copysign(dot(functional, &best.coefficients));
        let end = |share: f64| Some(self.end_of_interval(best, functional, law.inverse_cdf(share))? / length);
        Some(Inference {
            statistic,
            p_value: 2.0 * law.sf(statistic.abs()),
            lower: end(0.025)?,
            upper: end(0.975)?,
        })
    }
}

/// Refuses a family that has no such estimates.
pub(crate) fn check_firth(data: &Dataset) -> Result<fn(f64) -> f64> {
    data.family().skewness.ok_or_else(|| {
        let families = option_set("family", FamilyName::those_that(|family| family.skewness.is_some()));
        Error::input(format!("{} is for {families}", option("firth")))
    })
}

/// Firth's estimates for these ascending columns, with such profiles as `profiling` leaves time for. The log-likelihood
/// stays the maximum.
///
/// A profile takes rows for independent, so with clusters the intervals are Wald's, from the sandwich.
pub(crate) fn firth(sample: &Sample, columns: &[usize], profiling: Option<&Control>) -> Result<Estimate> {
    let (data, mut coordinates) = (sample.data(), Coordinates::new(sample, columns)?);
    let fit = coordinates.maximise(&mut Derivatives::default());
    coordinates.leave_out(&fit);
    let vectors = coordinates.vectors();
    let firth = Firth {
        coordinates: &coordinates,
        vectors,
        skewness: check_firth(data)?,
        aliased: fit.aliased.clone(),
        profiling,
    };
    let near = fit.degeneracy.is_none().then(|| firth.maximise(fit.coefficients.clone(), None)).flatten();
    let best = near.or_else(|| firth.maximise(vec![0.0; fit.coefficients.len()], None));
    let best = best.ok_or_else(|| degenerate(Degeneracy::NotConverged, "Firth's fit did not converge"))?;
    let (aliased, scales) = (fit.aliased_among(columns), coordinates.likelihood.design().scales());
    let degeneracy = aliased.first().map(|&column| aliasing(sample, column));
    let model = Model { degeneracy, ..coordinates.model(&best.coefficients, &fit) };
    let root = coordinates.covariance_root(&best.at, best.information.clone());
    let mut estimate = complete(data, model, scales, (&aliased, &aliased), |contrast| Some(root(contrast)));
    if profiling.is_some() && data.clusters().is_none() {
        let each = Vec::from_iter(contrasts(scales, data.has_intercept())).into_par_iter().enumerate();
        let profile = |(position, (contrast, length))| {
            (!fit.aliased.contains(&position) && !firth.is_stopped())
                .then(|| firth.profile(&best, &coordinates.functional(contrast), length))?
        };
        estimate.profiled = each.map(profile).collect();
    }
    Ok(estimate)
}

/// Gives a model that has no penalty of its own Firth's coefficients.
pub(crate) fn apply_firth(sample: &Sample, model: &mut Model) -> Result<()> {
    let Model { coefficients, intercept, degeneracy, .. } = firth(sample, &model.columns, None)?.model;
    (model.coefficients, model.intercept, model.degeneracy) = (coefficients, intercept, degeneracy);
    Ok(())
}
