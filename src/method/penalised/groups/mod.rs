//! Penalties on the length of each term's coefficients, in any family: the group Lasso (Yuan and Lin 2006), MCP, SCAD
//! and ridge regression.
//!
//! Each term's columns are orthonormal, so the length is the standard deviation of its part of the predictor, whatever
//! its coding. A penalty is solved by proximal Newton steps on a working set of terms (Lee, Sun and Saunders 2014):
//! the exact gradient, a Hessian from an earlier point of the path, and a line search. No move raises the objective.

mod design;
mod newton;
mod profile;
mod quadratic;
mod ridge;
mod tridiagonal;
mod working;

use bestsub_solver::algebra::add_scaled;

use self::design::Design;
use self::profile::Profile;
pub(super) use self::ridge::Ridge;
use self::working::WorkingSet;
use super::active::keep_strongest;
use super::screen::Screen;
use super::solver::{Form, MOST_ROUNDS, Penalty, Shape, Solver};
use crate::data::Sample;
use crate::family::{self, Family, Model};
use crate::{Degeneracy, Result};

/// Steps that a penalty takes even with a new Hessian.
const USUAL_STEPS: usize = 2;
/// Steps from the factor alone go on while each leaves no more than this share of the violation.
const QUICK_FALL: f64 = 0.5;
/// Rows for each working column, beyond which a pass over them costs far more than solving the quadratic model.
const TALL: usize = 20;
/// The share of the present violation that a step may leave of its quadratic model's, where that model is inexact.
/// It is less on tall data, where the model is cheap beside the loss.
const INNER_SHARE: f64 = 1e-2;
/// Lengths to try of a step from a convex model, which leads downhill, and from a concave one, which need not.
const CONVEX_TRIALS: usize = 40;
const CONCAVE_TRIALS: usize = 3;
/// A concave penalty no longer holds back a likelihood that has less than this share of its null deviance left.
const SATURATED: f64 = 0.01;
/// Large counts can have any null deviance, and a sound fit leaves about 1 for each row. So no more than this counts.
const MOST_NULL_DEVIANCE: f64 = 20.0;
/// Steps shrink on the way to a finite optimum. A predictor that moved further than this in the last step, or in all the
/// steps of a penalty, may be on the way to none.
const LONG_MOVES: [f64; 2] = [0.01, 5.0];

pub(super) struct Groups<'a> {
    sample: &'a Sample<'a>,
    set: WorkingSet,
    screen: Option<Screen>,
    shape: Shape,
    /// The penalty on each block of the set.
    profiles: Vec<Profile>,
    /// Steps beyond the usual since the last Hessian.
    extra_steps: usize,
    /// Whether the factor is for the blocks that are not 0.
    has_factor: bool,
    /// Minus the gradient of the mean loss, and the point that is being tried or left.
    slopes: Vec<f64>,
    other: Vec<f64>,
    /// The predictor before the last step, and before the first at this penalty.
    earlier_etas: [Vec<f64>; 2],
    /// The mean curvature at the start of the path. A concave penalty bends by it, so that gamma means the same in
    /// every family.
    curvature: f64,
    /// The response's standard deviation in a linear model, and otherwise 1.
    deviation: f64,
    /// What rounding leaves of a gradient.
    rounding: f64,
    /// The loss below which the fit is saturated.
    saturation: f64,
    largest: f64,
    /// Trouble in the forced terms.
    degeneracy: Option<Degeneracy>,
    /// Columns that no penalty holds back, where those have no sound fit, and why.
    unbounded: Option<(Vec<usize>, Degeneracy)>,
}

impl<'a> Groups<'a> {
    pub fn new(sample: &'a Sample, form: &Form) -> Result<Self> {
        family::check_response(sample)?;
        let family = family::of(sample);
        Self::on(Design::new(sample, family.rows(), form)?, family, sample, form.shape)
    }

    /// Starts at the fit of the intercept and the forced terms.
    fn on(design: Design, family: Box<dyn Family>, sample: &'a Sample, shape: Shape) -> Result<Self> {
        let (data, is_linear, least) = (sample.data(), family::is_least_squares(sample), family.least_loss());
        let (level, forced) =
            (if data.has_intercept() { family.null_intercept() } else { 0.0 }, data.forced_terms());
        let mut set = WorkingSet::new(sample, family, design, level);
        set.admit(&set.design.penalised(false));
        set.coefficients[..usize::from(data.has_intercept())].fill(level);
        set.quadratic.newton.least_curvature = 1e-15 * set.mean_curvature();
        let deviation = if is_linear { (2.0 * set.scale * set.loss).sqrt() } else { 1.0 };
        let left = SATURATED * (set.loss - least).min(0.5 * MOST_NULL_DEVIANCE / set.scale);
        let mut solver = Self {
            sample,
            screen: None,
            shape,
            profiles: Vec::new(),
            extra_steps: 0,
            has_factor: false,
            slopes: Vec::new(),
            other: Vec::new(),
            earlier_etas: Default::default(),
            curvature: 1.0,
            deviation,
            rounding: 2e-14 * set.mean_curvature() * (level.abs() + deviation),
            saturation: if is_linear || !matches!(shape, Shape::Folded { .. }) {
                f64::MIN
            } else {
                least + left
            },
            largest: 0.0,
            degeneracy: if forced.is_empty() { None } else { family::fit_terms(sample, &forced)?.degeneracy },
            unbounded: None,
            set,
        };
        solver.minimise(Penalty {
            l1: f64::INFINITY,
            tolerance: 50.0 * solver.rounding,
            ..Penalty::default()
        });
        solver.curvature = solver.set.mean_curvature();
        solver.largest = solver.set.scale * solver.set.design.steepest(&solver.set.at.residuals);
        Ok(solver)
    }

    /// Gives the blocks that have none their profile.
    fn extend_profiles(&mut self, Penalty { l1, l2, .. }: Penalty) {
        let profile = |&index: &usize| {
            let weight = self.set.design.blocks[index].weight;
            let convex = Profile::convex(l1 * weight, l2 * weight / self.deviation);
            match self.shape {
                _ if weight == 0.0 => Profile::convex(0.0, 0.0),
                Shape::Folded { knee, gamma } => convex.folded(knee, gamma, self.curvature),
                _ => convex,
            }
        };
        self.profiles.extend(self.set.blocks[self.profiles.len()..].iter().map(profile));
    }

    /// Admits the blocks outside the set that break the optimality conditions, the strongest first.
    fn admit_violators(&mut self, Penalty { l1, tolerance, .. }: Penalty) {
        let WorkingSet { design, at, thresholds, scale, blocks, .. } = &self.set;
        if l1.is_infinite() || blocks.len() == design.blocks.len() {
            return;
        }
        let screen = self.screen.get_or_insert_with(|| design.screen());
        let suspects = screen.suspects(&at.residuals, thresholds, l1 / scale);
        let gradients = suspects.iter().zip(design.gradients(suspects, &at.residuals));
        let excesses = gradients.map(|(&index, gradient)| (index, scale * gradient - l1 * thresholds[index]));
        let mut violators = Vec::from_iter(excesses.filter(|violator| violator.1 > tolerance));
        if !violators.is_empty() {
            keep_strongest(&mut violators, blocks.len(), |violator| violator.1);
            violators.sort_by(|a, b| b.1.total_cmp(&a.1));
            self.set.admit(&Vec::from_iter(violators.iter().map(|violator| violator.0)));
        }
    }

    fn minimise(&mut self, penalty: Penalty) -> bool {
        let (is_exact, mut is_convex) = (family::is_least_squares(self.sample), self.is_convex());
        // Where the loss is costly beside the model, the first step is solved in full.
        let is_cheap = !is_exact && self.set.eta.len() < TALL * self.set.columns.len();
        let mut quick_below = if is_cheap { f64::MAX } else { 0.0 };
        for round in 0..MOST_ROUNDS {
            self.admit_violators(penalty);
            self.extend_profiles(penalty);
            self.set.write_slopes(&mut self.slopes);
            let WorkingSet { quadratic, coefficients, eta, loss, .. } = &mut self.set;
            let violation = quadratic.measure(&self.profiles, coefficients, &self.slopes);
            self.has_factor = quadratic.newton.observe(coefficients, quadratic.smooth, round > 0);
            if violation <= penalty.tolerance {
                return true;
            }
            if penalty.stops_if_saturated && *loss < self.saturation {
                return false;
            }
            // A new Hessian costs about n m^2, from cache, and a step n m and a few times m^2.
            let (n, m) = (eta.len(), coefficients.len());
            self.extra_steps += usize::from(round >= USUAL_STEPS);
            let is_quick =
                self.has_factor && violation < quick_below && quadratic.at_zero <= penalty.tolerance;
            quick_below = if is_exact { 0.0 } else { QUICK_FALL * violation };
            if self.extra_steps > 2 + n * m / (12 * n + 24 * m) {
                self.renew_hessian();
            } else if is_quick {
                self.other.clone_from(coefficients);
                quadratic.newton.step_by_factor(&mut self.other);
                self.try_out();
                continue;
            }
            // Where a concave model has led astray, the penalty's tangent takes its place (Zou and Li 2008).
            let tangent = |(profile, (_, t)): (&Profile, (usize, f64))| profile.tangent(t);
            let tangents = (is_convex && !self.is_convex())
                .then(|| Vec::from_iter(self.profiles.iter().zip(self.set.lengths()).map(tangent)));
            let share = if is_exact { 0.0 } else { INNER_SHARE * (m as f64 / n as f64).min(1.0) };
            let enough = (0.3 * penalty.tolerance).max(share * violation);
            self.other.clone_from(&self.set.coefficients);
            let profiles = tangents.as_ref().unwrap_or(&self.profiles);
            self.set.quadratic.minimise(profiles, &mut self.other, &mut self.slopes, enough);
            match self.search(if is_convex { CONVEX_TRIALS } else { CONCAVE_TRIALS }) {
                None if is_convex => return false,
                halvings => {
                    is_convex = halvings.is_none() || self.is_convex();
                    if halvings != Some(0) {
                        self.renew_hessian();
                    }
                }
            }
        }
        false
    }

    fn is_convex(&self) -> bool {
        !matches!(self.shape, Shape::Folded { .. })
    }

    fn renew_hessian(&mut self) {
        if !family::is_least_squares(self.sample) {
            self.set.expand(0);
        }
        self.extra_steps = 0;
    }

    fn objective(&self) -> f64 {
        self.set.scale * self.set.loss + self.set.quadratic.penalty(&self.profiles, &self.set.coefficients)
    }

    /// Moves to the other point, or as far towards it as does not raise the objective. Gives the halvings if it moved.
    fn search(&mut self, trials: usize) -> Option<usize> {
        let before = self.objective();
        std::mem::swap(&mut self.set.coefficients, &mut self.other);
        if self.may_separate() {
            self.earlier_etas[0].clone_from(&self.set.eta);
        }
        for halvings in 0..trials {
            self.set.evaluate();
            if self.objective() <= before + 1e-12 * before.abs() + self.rounding * self.deviation {
                return Some(halvings);
            }
            self.set.coefficients.iter_mut().zip(&self.other).for_each(|(b, start)| *b = 0.5 * (*b + start));
        }
        std::mem::swap(&mut self.set.coefficients, &mut self.other);
        self.set.evaluate();
        None
    }

    /// Moves to the other point if that is downhill, but for blocks that would leave 0 or pass through it.
    fn try_out(&mut self) {
        for (places, profile) in self.set.quadratic.blocks.iter().zip(&self.profiles) {
            let (other, b) = (&mut self.other[places.clone()], &self.set.coefficients[places.clone()]);
            if other.iter().zip(b).map(|(other, b)| other * b).sum::<f64>() <= 0.0 && profile.lambda > 0.0 {
                other.fill(0.0);
            }
        }
        self.search(1);
    }

    fn may_separate(&self) -> bool {
        self.saturation > f64::MIN
    }

    /// Finds out whether these columns, which no penalty holds back, have a sound fit.
    fn examine(&mut self, columns: Vec<usize>) {
        let cause = family::estimate_columns(self.sample, &columns).ok().and_then(|fit| fit.model.degeneracy);
        self.unbounded = cause.map(|cause| (columns, cause));
    }

    /// A concave penalty is flat far out, so the terms that lie there can separate the rows and grow without end.
    fn look_for_separation(&mut self) {
        let set = &self.set;
        let is_long = |(eta, long): (&mut Vec<f64>, f64)| {
            add_scaled(eta, -1.0, &set.eta);
            set.family.reach(eta) > long
        };
        if self.unbounded.is_none() && !self.earlier_etas.iter_mut().zip(LONG_MOVES).any(is_long) {
            return;
        }
        let flat = set.lengths().zip(&self.profiles).filter(|((_, t), profile)| profile.slope(*t) == 0.0);
        let mut columns =
            Vec::from_iter(flat.flat_map(|((index, _), _)| set.design.blocks[index].source.clone()));
        columns.sort_unstable();
        let is_flat = |j: &usize| columns.binary_search(j).is_ok();
        if !self.unbounded.as_ref().is_some_and(|(known, _)| known.iter().all(is_flat)) {
            self.examine(columns);
            self.unbounded.take_if(|(_, cause)| *cause != Degeneracy::Separation);
        }
    }

    /// The present model, given its columns and coefficients.
    fn with_fit(&self, model: Model) -> Model {
        let unbounded = self.unbounded.as_ref().map(|(_, cause)| *cause);
        Model {
            log_likelihood: self.set.family.log_likelihood(self.set.loss),
            rss: family::is_least_squares(self.sample).then_some(2.0 * self.set.loss),
            degeneracy: self.degeneracy.or(unbounded),
            ..model
        }
    }
}

impl Solver for Groups<'_> {
    fn largest_l1(&self) -> f64 {
        self.largest
    }

    fn solve(&mut self, penalty: Penalty) -> bool {
        // Coefficients are nearly linear in this.
        let strength =
            if self.shape == Shape::Ridge { 1.0 / (penalty.l2 + self.curvature) } else { penalty.l1 };
        if penalty.l1 > 0.0 && self.has_changed() {
            self.set.prune();
        }
        self.profiles.clear();
        self.extend_profiles(penalty);
        if self.may_separate() {
            self.earlier_etas.iter_mut().for_each(|eta| eta.clone_from(&self.set.eta));
        }
        self.other.clone_from(&self.set.coefficients);
        if self.set.course.extrapolate(strength, &mut self.other) {
            self.try_out();
            self.earlier_etas[0].clone_from(&self.set.eta);
        }
        let converged = self.minimise(Penalty { tolerance: penalty.tolerance + self.rounding, ..penalty });
        let WorkingSet { course, coefficients, quadratic, .. } = &mut self.set;
        if course.latest().iter().zip(&*coefficients).any(|(before, b)| (*before == 0.0) != (*b == 0.0)) {
            course.turn();
        }
        course.remember(strength, coefficients);
        if converged && self.has_factor && !course.has_turned() {
            self.other.clone_from(coefficients);
            quadratic.newton.step_by_factor(&mut self.other);
            course.polish(&self.other);
        }
        if strength == 0.0 {
            self.examine(self.columns());
        } else if self.may_separate() && !(penalty.stops_if_saturated && self.is_saturated()) {
            self.look_for_separation();
        }
        converged
    }

    fn has_changed(&self) -> bool {
        self.set.course.has_turned()
    }

    fn is_saturated(&self) -> bool {
        self.set.loss < self.saturation
    }

    fn fit(&self) -> Model {
        self.with_fit(self.set.design.model(&self.set.scattered(), false))
    }
}
