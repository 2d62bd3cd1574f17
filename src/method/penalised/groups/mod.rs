//! Penalties on the length of each term's coefficients, in any family: the group Lasso (Yuan and Lin 2006), MCP, SCAD
//! and ridge regression.
//!
//! Each term's columns are orthonormal, so the length is the standard deviation of its part of the predictor, whatever
//! its coding. A penalty is solved by proximal Newton steps on a working set of terms (Lee, Sun and Saunders 2014):
//! the exact gradient, a Hessian from an earlier point of the path, and a line search. The other terms are checked
//! once the working set has settled.

mod design;
mod profile;
mod quadratic;

use std::ops::Range;

use bestsub_solver::algebra::{Cholesky, add_combination, dot, products, write_products};

use self::design::Design;
use self::profile::Profile;
use self::quadratic::{Quadratic, length};
use super::solver::{Form, MOST_ROUNDS, Penalty, Shape, Solver};
use crate::data::Sample;
use crate::family::{self, Derivatives, Family, Model};
use crate::{Degeneracy, Result};

/// Rounds that a penalty takes even with a new Hessian.
const USUAL_ROUNDS: usize = 3;
/// The share of the present violation that a step may leave of its quadratic model's, where that model is inexact.
const INNER_SHARE: f64 = 1e-2;
/// A fit and the curvature that shapes its concave penalty can chase each other between two local optima. From this
/// round on the curvature can only fall, which ends the chase on the side of the Lasso.
const ONLY_FALLS_FROM: usize = 50;
/// A step to a far optimum of a concave model need not lead downhill. From this round on the penalty is replaced by its
/// tangent, whose steps always do (Zou and Li 2008).
const TANGENT_FROM: usize = 15;
const MOST_HALVINGS: usize = 40;
/// The terms that may join the working set in one round, beyond as many as it has.
const FIRST_ENTRANTS: usize = 10;
/// A concave penalty no longer holds back a likelihood that has less than this share of its null deviance left.
const SATURATED: f64 = 0.01;

pub(super) struct Groups<'a> {
    sample: &'a Sample<'a>,
    family: Box<dyn Family>,
    design: Design,
    shape: Shape,
    /// The blocks of the working set, in the order of the quadratic's, and their columns of the design.
    working: Vec<usize>,
    columns: Vec<usize>,
    is_working: Vec<bool>,
    quadratic: Quadratic,
    coefficients: Vec<f64>,
    eta: Vec<f64>,
    at: Derivatives,
    loss: f64,
    /// The derivatives behind the Hessian, and the rounds beyond the usual since then.
    expanded_at: Derivatives,
    extra_rounds: usize,
    /// One over the rows' total weight.
    scale: f64,
    /// The response's standard deviation in a linear model, and otherwise 1.
    deviation: f64,
    /// What rounding leaves of a gradient.
    rounding: f64,
    null_loss: f64,
    largest: f64,
    degeneracy: Option<Degeneracy>,
}

impl<'a> Groups<'a> {
    /// Starts at the fit of the intercept and the forced terms.
    pub fn new(sample: &'a Sample, form: &Form) -> Result<Self> {
        family::check_response(sample)?;
        let (data, family, scale) = (sample.data(), family::of(sample), 1.0 / sample.total_weight());
        let design = Design::new(sample, family.rows(), form)?;
        let level = if data.has_intercept() { family.null_intercept() } else { 0.0 };
        let (eta, mut at) = (vec![level; sample.n()], Derivatives::default());
        let loss = family.evaluate(&eta, &mut at);
        let deviation = if family::is_least_squares(sample) { (2.0 * scale * loss).sqrt() } else { 1.0 };
        let forced = data.forced_terms();
        let mut solver = Self {
            sample,
            family,
            shape: form.shape,
            working: Vec::new(),
            columns: Vec::new(),
            is_working: vec![false; design.blocks.len()],
            design,
            quadratic: Quadratic::default(),
            coefficients: Vec::new(),
            eta,
            rounding: 2e-14 * scale * at.weights.iter().sum::<f64>() * (level.abs() + deviation),
            expanded_at: at.clone(),
            at,
            loss,
            extra_rounds: 0,
            scale,
            deviation,
            null_loss: loss,
            largest: 0.0,
            degeneracy: if forced.is_empty() { None } else { family::fit_terms(sample, &forced)?.degeneracy },
        };
        let blocks = || solver.design.blocks.iter().enumerate();
        let free = Vec::from_iter(blocks().filter(|(_, block)| block.weight == 0.0).map(|(index, _)| index));
        solver.admit(&free);
        solver.coefficients[..usize::from(data.has_intercept())].fill(level);
        solver.minimise(Penalty { l1: f64::INFINITY, l2: 0.0, tolerance: 50.0 * solver.rounding });
        solver.largest = solver.steepness().into_iter().map(|(_, slope)| slope).fold(0.0, f64::max);
        if form.shape == Shape::Ridge {
            solver.become_ridge();
        }
        Ok(solver)
    }

    /// A ridge holds every term, and is the same on their principal components, of which there are at most n.
    fn become_ridge(&mut self) {
        self.design.rotate();
        let components = Vec::from_iter(self.working.len()..self.design.blocks.len());
        self.is_working.resize(self.design.blocks.len(), false);
        self.admit(&components);
    }

    fn vectors(&self) -> Vec<&[f64]> {
        self.columns.iter().map(|&j| self.design.column(j)).collect()
    }

    /// Adds blocks to the working set, at 0.
    fn admit(&mut self, blocks: &[usize]) {
        let known = self.columns.len();
        for &index in blocks {
            let columns = self.design.blocks[index].columns.clone();
            self.quadratic.blocks.push(self.columns.len()..self.columns.len() + columns.len());
            self.columns.extend(columns);
            self.working.push(index);
            self.is_working[index] = true;
        }
        self.coefficients.resize(self.columns.len(), 0.0);
        if self.columns.len() > 2 * known {
            return self.expand();
        }
        let mut curved = vec![0.0; self.eta.len()];
        for place in known..self.columns.len() {
            let vectors = self.vectors();
            self.family.curvature_times(&self.expanded_at, vectors[place], &mut curved);
            let entries = products(&vectors[..=place], &curved);
            self.quadratic.push(entries.into_iter().map(|entry| entry * self.scale).collect());
        }
    }

    /// Takes the Hessian at the present point.
    fn expand(&mut self) {
        let size = self.columns.len();
        let mut hessian = vec![0.0; size * size];
        self.family.information(&self.at, &self.vectors(), &mut hessian);
        hessian.iter_mut().for_each(|entry| *entry *= self.scale);
        self.quadratic.replace(&hessian, size);
        self.expanded_at.clone_from(&self.at);
        self.extra_rounds = 0;
    }

    /// Each block outside the working set, with the least `l1` that keeps it at 0.
    fn steepness(&self) -> Vec<(usize, f64)> {
        let mut slopes = vec![0.0; self.design.width()];
        write_products(|j| self.design.column(j), &self.at.residuals, &mut slopes);
        let outside = self.design.blocks.iter().enumerate().filter(|(index, _)| !self.is_working[*index]);
        let steepness =
            |block: &design::Block| self.scale * length(&slopes[block.columns.clone()]) / block.weight;
        outside.map(|(index, block)| (index, steepness(block))).collect()
    }

    fn violators(&self, penalty: Penalty) -> Vec<usize> {
        if penalty.l1.is_infinite() || self.working.len() == self.design.blocks.len() {
            return Vec::new();
        }
        let mut steep = self.steepness();
        steep.retain(|&(index, slope)| {
            (slope - penalty.l1) * self.design.blocks[index].weight > penalty.tolerance
        });
        steep.sort_by(|a, b| b.1.total_cmp(&a.1));
        steep.into_iter().take(self.working.len() + FIRST_ENTRANTS).map(|(index, _)| index).collect()
    }

    /// The likelihood's curvature in each working block. A concave penalty bends by it, as ncvreg's does (Breheny and
    /// Huang 2011), so that gamma means the same in every family.
    fn curvatures(&self) -> Vec<f64> {
        if family::is_least_squares(self.sample) || !matches!(self.shape, Shape::Folded { .. }) {
            return vec![1.0; self.working.len()];
        }
        let mut weighted = vec![0.0; self.eta.len()];
        let mut of_column = |&j: &usize| {
            let column = self.design.column(j);
            let values = column.iter().zip(&self.at.weights);
            weighted.iter_mut().zip(values).for_each(|(out, (x, weight))| *out = x * weight);
            self.scale * dot(&weighted, column)
        };
        let mean = |places: &Range<usize>| {
            self.columns[places.clone()].iter().map(&mut of_column).sum::<f64>() / places.len() as f64
        };
        self.quadratic.blocks.iter().map(mean).collect()
    }

    /// The penalty on each working block.
    fn profiles(&self, Penalty { l1, l2, .. }: Penalty, curvatures: &[f64]) -> Vec<Profile> {
        let profile = |(&index, &curvature): (&usize, &f64)| {
            let weight = self.design.blocks[index].weight;
            let convex = Profile::convex(l1 * weight, l2 * weight / self.deviation);
            match self.shape {
                _ if weight == 0.0 => Profile::convex(0.0, 0.0),
                Shape::Folded { knee, gamma } => convex.folded(knee, gamma, curvature),
                _ => convex,
            }
        };
        self.working.iter().zip(curvatures).map(profile).collect()
    }

    fn minimise(&mut self, penalty: Penalty) -> bool {
        let is_exact = family::is_least_squares(self.sample);
        let mut curvatures = Vec::new();
        for round in 0..MOST_ROUNDS {
            let earlier = std::mem::replace(&mut curvatures, self.curvatures());
            if round >= ONLY_FALLS_FROM {
                curvatures.iter_mut().zip(earlier).for_each(|(now, earlier)| *now = now.min(earlier));
            }
            let mut slopes = products(&self.vectors(), &self.at.residuals);
            slopes.iter_mut().for_each(|slope| *slope *= self.scale);
            let mut profiles = self.profiles(penalty, &curvatures);
            if round >= TANGENT_FROM && matches!(self.shape, Shape::Folded { .. }) {
                for (profile, places) in profiles.iter_mut().zip(&self.quadratic.blocks) {
                    *profile =
                        Profile::convex(profile.slope(length(&self.coefficients[places.clone()])), 0.0);
                }
            }
            let violation = self.quadratic.violation(&profiles, &self.coefficients, &slopes);
            if violation <= penalty.tolerance {
                let violators = self.violators(penalty);
                if violators.is_empty() {
                    return true;
                }
                self.admit(&violators);
                continue;
            }
            self.extra_rounds += usize::from(!is_exact && round >= USUAL_ROUNDS);
            // A new Hessian costs about n m^2, from cache, and a round n m.
            if self.extra_rounds > 2 + self.columns.len() / 12 {
                self.expand();
            }
            let enough = (0.5 * penalty.tolerance).max(if is_exact { 0.0 } else { INNER_SHARE * violation });
            let target = self.quadratic.minimise(&profiles, self.coefficients.clone(), slopes, enough);
            if !self.search_towards(target, &profiles) {
                return false;
            }
        }
        false
    }

    /// Moves to the target, or as far towards it as does not raise the objective.
    fn search_towards(&mut self, mut target: Vec<f64>, profiles: &[Profile]) -> bool {
        let before = self.scale * self.loss + self.quadratic.penalty(profiles, &self.coefficients);
        let slack = 1e-12 * before.abs() + self.rounding * self.deviation;
        for halvings in 0..MOST_HALVINGS {
            let loss = self.evaluate(&target);
            if self.scale * loss + self.quadratic.penalty(profiles, &target) <= before + slack {
                (self.coefficients, self.loss) = (target, loss);
                if halvings > 0 {
                    self.expand();
                }
                return true;
            }
            target.iter_mut().zip(&self.coefficients).for_each(|(target, b)| *target = 0.5 * (*target + b));
        }
        self.evaluate(&self.coefficients.clone());
        false
    }

    fn evaluate(&mut self, coefficients: &[f64]) -> f64 {
        let nonzero = self.columns.iter().zip(coefficients).filter(|(_, b)| **b != 0.0);
        let (columns, values): (Vec<usize>, Vec<f64>) = nonzero.unzip();
        self.eta.fill(0.0);
        add_combination(|place| self.design.column(columns[place]), &values, 1.0, &mut self.eta);
        self.family.evaluate(&self.eta, &mut self.at)
    }

    /// The blocks in the model, each with its coefficients.
    fn selected(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let blocks = self.working.iter().zip(&self.quadratic.blocks);
        blocks.map(|(&index, places)| (index, &self.coefficients[places.clone()])).filter(|(index, b)| {
            self.shape == Shape::Ridge || self.design.blocks[*index].weight == 0.0 || length(b) > 0.0
        })
    }
}

impl Solver for Groups<'_> {
    fn largest_l1(&self) -> f64 {
        self.largest
    }

    fn solve(&mut self, penalty: Penalty) -> bool {
        let converged = self.minimise(Penalty { tolerance: penalty.tolerance + self.rounding, ..penalty });
        if penalty.l1 + penalty.l2 == 0.0 {
            // Without a penalty, nothing keeps the coefficients finite.
            let unpenalised = family::estimate_columns(self.sample, &self.columns()).ok();
            self.degeneracy = self.degeneracy.or(unpenalised.and_then(|fit| fit.model.degeneracy));
        }
        converged
    }

    fn columns(&self) -> Vec<usize> {
        self.fit().columns
    }

    fn has_changed(&self) -> bool {
        true
    }

    fn is_saturated(&self) -> bool {
        let least = self.family.least_loss();
        matches!(self.shape, Shape::Folded { .. })
            && !family::is_least_squares(self.sample)
            && self.loss - least < SATURATED * (self.null_loss - least)
    }

    fn fit(&self) -> Model {
        Model {
            log_likelihood: self.family.log_likelihood(self.loss),
            rss: family::is_least_squares(self.sample).then_some(2.0 * self.loss),
            degeneracy: self.degeneracy.or(self.is_saturated().then_some(Degeneracy::Separation)),
            ..self.design.model(self.selected())
        }
    }

    /// `trace H (H + R)^-1`, less the intercept.
    fn effective_freedom(&mut self, penalty: Penalty) -> Option<f64> {
        if self.shape != Shape::Ridge {
            return None;
        }
        if !family::is_least_squares(self.sample) {
            self.expand();
        }
        let (profiles, size) = (self.profiles(penalty, &self.curvatures()), self.columns.len());
        let blocks = self.quadratic.blocks.iter().zip(&profiles);
        let ridges =
            Vec::from_iter(blocks.flat_map(|(places, profile)| places.clone().map(|_| profile.ridge)));
        let (hessian, intercept) = (&self.quadratic.hessian, f64::from(self.sample.data().has_intercept()));
        let is_diagonal = (0..size).all(|j| hessian[j][..j].iter().all(|entry| entry.abs() <= 1e-9));
        let trace: f64 = if is_diagonal {
            (0..size).map(|j| hessian[j][j] / (hessian[j][j] + ridges[j])).sum()
        } else {
            let mut matrix = hessian.concat();
            (0..size).for_each(|j| matrix[j * size + j] += ridges[j]);
            dot(&Cholesky::new(&matrix, size, |j| 1e-12 * hessian[j][j]).inverse(), &hessian.concat())
        };
        Some((trace - intercept).max(0.0))
    }
}
