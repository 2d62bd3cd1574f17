//! Moving along a path in any family, and reading off its terms and models.

use super::groups::{Groups, Ridge};
use super::likelihood::ProximalNewton;
use super::linear::LinearSolver;
use super::solver::{Form, Penalty, Shape, Solver, blocks_of};
use crate::data::Sample;
use crate::family::Model;
use crate::{Control, Degeneracy, Error, Result, family};

/// A longer fall in the penalty than this is taken in stages, each a good start for the next.
const LONGEST_FALL: f64 = 0.8;
/// Below this share of the largest penalty, stages no longer help and tolerances stop shrinking.
const NEGLIGIBLE_SHARE: f64 = 1e-5;
/// No ridge penalty selects nothing, so its grid starts where that of an elastic net with this alpha does, as glmnet's.
const RIDGE_ALPHA: f64 = 1e-3;
/// Penalties this close in ratio are one: terms that enter between them enter together.
const SIMULTANEOUS: f64 = 1.0 + 1e-8;

/// How closely the optimality conditions are met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Accuracy {
    /// For models that were asked for one by one.
    Full,
    /// For the models of an automatic grid.
    Grid,
    /// For models that are only scored.
    Scoring,
}

impl Accuracy {
    /// The largest violation, as a share of the penalty.
    fn share(self) -> f64 {
        match self {
            Self::Full => 1e-10,
            Self::Grid => 1e-6,
            Self::Scoring => 1e-5,
        }
    }
}

pub(super) struct Continuation<'a> {
    solver: Box<dyn Solver + 'a>,
    control: &'a Control,
    shape: Shape,
    accuracy: Accuracy,
    /// The term of each column, unless each column is a term and none is forced.
    term_of: Option<Vec<usize>>,
    forced: Vec<usize>,
    lambda: f64,
    converged: bool,
}

impl<'a> Continuation<'a> {
    pub fn new(sample: &'a Sample, form: &Form, accuracy: Accuracy, control: &'a Control) -> Result<Self> {
        let data = sample.data();
        let has_groups =
            blocks_of(data, form.split_factors).any(|(block, forced)| block.len() > 1 && !forced);
        let solver: Box<dyn Solver> = if form.shape == Shape::Ridge {
            Box::new(Ridge::new(sample, form)?)
        } else if has_groups || matches!(form.shape, Shape::Folded { .. }) {
            Box::new(Groups::new(sample, form)?)
        } else if family::is_least_squares(sample) {
            Box::new(LinearSolver::new(sample, form)?)
        } else {
            Box::new(ProximalNewton::new(sample, form)?)
        };
        let terms = || data.terms().iter().enumerate();
        let forced = data.forced_terms();
        let term_of = (data.terms().len() < data.p() || !forced.is_empty())
            .then(|| terms().flat_map(|(index, term)| term.columns.clone().map(move |_| index)).collect());
        let (shape, lambda) = (form.shape, 0.0);
        let path = Self { solver, control, shape, accuracy, term_of, forced, lambda, converged: true };
        Ok(Self { lambda: path.largest_penalty(), ..path })
    }

    /// The least penalty that selects nothing.
    pub fn largest_penalty(&self) -> f64 {
        self.solver.largest_l1()
            / if self.shape == Shape::Ridge { RIDGE_ALPHA } else { self.shape.shares().0 }
    }

    /// Whether a concave path has run out: the fit is nearly perfect, or too unstable to settle and to go on from.
    pub fn is_saturated(&self) -> bool {
        self.solver.is_saturated() || (!self.converged && matches!(self.shape, Shape::Folded { .. }))
    }

    /// Moves to this penalty, and says whether the terms may have changed.
    pub fn go_to(&mut self, lambda: f64) -> Result<bool> {
        let (mut stage, mut staged) = (self.lambda.min(self.largest_penalty()) * LONGEST_FALL, false);
        while stage > lambda.max(NEGLIGIBLE_SHARE * self.largest_penalty()) {
            self.solve(stage, Accuracy::Scoring)?;
            (stage, staged) = (stage * LONGEST_FALL, true);
        }
        self.solve(lambda, self.accuracy)?;
        Ok(staged || self.solver.has_changed())
    }

    fn solve(&mut self, lambda: f64, accuracy: Accuracy) -> Result<()> {
        if self.control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        self.converged = self.solver.solve(self.penalty(lambda, accuracy));
        self.lambda = lambda;
        Ok(())
    }

    fn penalty(&self, lambda: f64, accuracy: Accuracy) -> Penalty {
        let (shares, largest) = (self.shape.shares(), self.solver.largest_l1());
        let (l1, l2) = (shares.0 * lambda, shares.1 * lambda);
        let slope = if self.shape == Shape::Ridge { RIDGE_ALPHA * lambda } else { l1 };
        // The last part is what rounding leaves of a gradient.
        let tolerance = accuracy.share() * slope + 1e-13 * largest + f64::MIN_POSITIVE;
        Penalty { l1, l2, tolerance, stops_if_saturated: accuracy != Accuracy::Full }
    }

    /// The terms with an active column, and the forced ones.
    pub fn terms(&self) -> Vec<usize> {
        self.terms_of(&self.solver.columns())
    }

    fn terms_of(&self, columns: &[usize]) -> Vec<usize> {
        let Some(term_of) = &self.term_of else { return columns.to_vec() };
        let mut terms = Vec::from_iter(columns.iter().map(|&column| term_of[column]));
        terms.extend(&self.forced);
        terms.sort();
        terms.dedup();
        terms
    }

    pub fn effective_freedom(&mut self) -> Option<f64> {
        self.solver.effective_freedom()
    }

    pub fn model(&self) -> Model {
        let fit = self.solver.fit();
        Model {
            terms: self.terms_of(&fit.columns),
            degrees_of_freedom: fit.columns.len() as f64,
            lambda: Some(self.lambda),
            degeneracy: fit.degeneracy.or((!self.converged).then_some(Degeneracy::NotConverged)),
            ..fit
        }
    }

    /// The first model of each size, bisecting where the grid skips one. Sizes that never occur are left out.
    pub fn first_of_each_size(&mut self, penalties: &[f64], sizes: &[usize]) -> Result<Vec<Model>> {
        let mut found: Vec<Option<Model>> = vec![None; sizes.len()];
        let (mut above, mut size_above) = (self.lambda, self.forced.len());
        for &lambda in penalties {
            let size = if self.go_to(lambda)? { self.terms().len() } else { size_above };
            self.keep_if_first(size, sizes, &mut found);
            for (place, &skipped) in sizes.iter().enumerate() {
                if size_above < skipped && skipped < size && found[place].is_none() {
                    found[place] = self.bisect(above, lambda, skipped)?;
                }
            }
            if self.lambda != lambda {
                self.go_to(lambda)?;
            }
            // Terms that tie never part, so a size that is far behind will not turn up any more.
            let far_beyond = size > 2 * sizes.last().unwrap_or(&0) + 10;
            if far_beyond || self.is_saturated() || found.iter().all(Option::is_some) {
                break;
            }
            (above, size_above) = (lambda, size);
        }
        Ok(found.into_iter().flatten().collect())
    }

    fn keep_if_first(&self, size: usize, sizes: &[usize], found: &mut [Option<Model>]) {
        if let Ok(place) = sizes.binary_search(&size) {
            found[place].get_or_insert_with(|| self.model());
        }
    }

    /// A model of this size between a penalty with fewer terms and one with more.
    fn bisect(&mut self, mut above: f64, mut below: f64, size: usize) -> Result<Option<Model>> {
        while above > SIMULTANEOUS * below {
            let middle = above.sqrt() * below.sqrt();
            self.solve(middle, Accuracy::Full)?;
            match self.terms().len().cmp(&size) {
                std::cmp::Ordering::Less => above = middle,
                std::cmp::Ordering::Equal => return Ok(Some(self.model())),
                std::cmp::Ordering::Greater => below = middle,
            }
        }
        Ok(None)
    }
}
