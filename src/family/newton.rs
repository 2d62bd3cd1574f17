//! Maximum likelihood on a sample's columns, by the solver's Newton method, with a verdict on aliasing and on
//! whether the maximum is finite.

use std::ops::Range;

use bestsub_solver::algebra::Cholesky;
use bestsub_solver::{Iterate, Magnitudes, Newton, Observations, Regression, Scale, Standardised};

use super::degeneracy::{aliasing, check_response};
use super::expansion::FamilyExpansion;
use super::{Derivatives, Family};
use crate::data::Sample;
use crate::family::Model;
use crate::response::Rows;
use crate::{Degeneracy, Result};

/// A step that reaches less than this changes nothing that is reported, once it is taken.
const SETTLED_REACH: f64 = 1e-8;
/// The Newton decrement, for unit weights, at which a short step has converged although rounding keeps it longer.
const SETTLED_DECREMENT: f64 = 2e-19;
/// Where rows are separated by a narrow margin, rounding in the huge coefficients may keep the decrement this high.
const STALLED_DECREMENT: f64 = 1e-6;
/// The share of a column's information that must be its own: at the start, and once weights have spread.
const ALIASED_SHARE: f64 = 1e-12;
const LOST_SHARE: f64 = 1e-14;

/// Bounds are lowered by this share of their statistic, for rounding and for the gradient left at convergence.
pub(super) const SLACK: f64 = 1e-4;

/// The most by which the gain left can exceed its quadratic estimate, given a Newton step of this reach up to 1.
pub(super) fn curvature_factor(reach: f64) -> f64 {
    1.0 + reach / 3.0 + 2.0 * reach * reach / 3.0
}

/// A sample's likelihood as a function of the coefficients of its centred, unit-length columns.
///
/// Coefficient vectors start with the intercept where the model has one; its column has unit length too.
pub struct Likelihood {
    family: Box<dyn Family>,
    design: Standardised,
    /// The intercept's column; empty where there is none.
    constant: Vec<f64>,
    mean_weight: f64,
}

/// Where Newton's method ended.
#[derive(Clone, Debug, Default)]
pub struct NewtonFit {
    /// The coefficients on the unit scale, any intercept first.
    pub coefficients: Vec<f64>,
    /// Minus the log-likelihood. Under separation it is within about 1e-9 of its infimum.
    pub loss: f64,
    /// Separation or non-convergence.
    pub degeneracy: Option<Degeneracy>,
    /// Positions of the coefficients held at 0 because their columns depend on earlier ones.
    pub aliased: Vec<usize>,
    /// The last long step: under separation, the direction in which the coefficients diverge.
    pub(super) drift: Vec<f64>,
    pub(super) information: Cholesky,
}

impl NewtonFit {
    /// The inverse of the information matrix, 0 in aliased rows and columns.
    pub fn covariance(&self) -> Vec<f64> {
        self.information.inverse()
    }

    /// Whether the loss is at its infimum, and the information still has every column that is not aliased.
    pub(super) fn is_stationary(&self) -> bool {
        self.degeneracy != Some(Degeneracy::NotConverged) && !self.has_lost_columns()
    }

    /// The same fit with zeros put in at these ascending positions.
    fn with_aliased(mut self, aliased: Vec<usize>) -> Self {
        for &position in &aliased {
            self.coefficients.insert(position, 0.0);
            if !self.drift.is_empty() {
                self.drift.insert(position, 0.0);
            }
        }
        Self { information: self.information.with_dependent(&aliased), aliased, ..self }
    }

    fn has_lost_columns(&self) -> bool {
        self.information.dependent().count() > self.aliased.len()
    }

    /// Those of the fitted columns that are aliased.
    pub(super) fn aliased_among(&self, columns: &[usize]) -> Vec<usize> {
        let leading = self.coefficients.len() - columns.len();
        self.aliased.iter().filter_map(|position| Some(columns[position.checked_sub(leading)?])).collect()
    }

    /// The model of the fitted columns, but for its terms and coefficients.
    pub(super) fn summary(&self, sample: &Sample, columns: &[usize]) -> Model {
        let aliased = self.aliased_among(columns);
        Model {
            columns: columns.to_vec(),
            log_likelihood: -self.loss,
            degrees_of_freedom: (columns.len() - aliased.len()) as f64,
            degeneracy: self.degeneracy.or(aliased.first().map(|&column| aliasing(sample, column))),
            ..Model::default()
        }
    }
}

impl Likelihood {
    /// Sorts and standardises the sample, and refuses a degenerate response.
    pub fn new(sample: &Sample) -> Result<Self> {
        Self::build(sample, sample.response(), sample.data().x().as_slice(), false)
    }

    /// The same for fits without a penalty. Columns are centred within the loss's blocks, so that they are dependent
    /// exactly where the likelihood cannot tell their coefficients apart. That changes their lengths.
    pub fn unpenalised(sample: &Sample) -> Result<Self> {
        Self::on_columns(sample, sample.data().x().as_slice())
    }

    /// The same on these rows of the sample, which may list its repeated rows once.
    pub(super) fn on_rows(sample: &Sample, rows: Rows) -> Result<Self> {
        Self::build(sample, rows, sample.data().x().as_slice(), true)
    }

    /// The same with other predictors, each as long as the data set.
    pub(crate) fn on_columns(sample: &Sample, x: &[f64]) -> Result<Self> {
        Self::build(sample, sample.response(), x, true)
    }

    fn build(sample: &Sample, rows: Rows, x: &[f64], within_blocks: bool) -> Result<Self> {
        check_response(sample)?;
        let (data, n) = (sample.data(), rows.indices.len());
        let family = (data.family().loss)(rows);
        let intercept = data.absorbs_constants();
        let (x, y, rows) = match family
            .blocks()
            .filter(|blocks| within_blocks && blocks.first() != Some(&(0..n)))
        {
            Some(blocks) => (&centred(x.chunks(data.n()), family.rows(), blocks)[..], &vec![0.0; n], None),
            None => (x, &vec![0.0; data.n()], Some(family.rows())),
        };
        let design = Standardised::new(Observations { x, y, weights: None, rows, intercept })?;
        let constant = vec![1.0 / (n as f64).sqrt(); if data.has_intercept() { n } else { 0 }];
        Ok(Self { family, design, constant, mean_weight: sample.total_weight() / n as f64 })
    }

    /// The loss, in whose row order the columns are.
    pub fn family(&self) -> &dyn Family {
        &*self.family
    }

    /// The unit columns.
    pub fn design(&self) -> &Standardised {
        &self.design
    }

    /// How many coefficients come before those of the columns: 1 with an intercept, else 0.
    pub fn leading(&self) -> usize {
        usize::from(!self.constant.is_empty())
    }

    /// The vectors that a model of these columns has coefficients for.
    pub fn vectors(&self, columns: &[usize]) -> Vec<&[f64]> {
        self.with_intercept(columns.iter().map(|&j| self.design.column(j)))
    }

    pub(super) fn with_intercept<'a>(&'a self, vectors: impl Iterator<Item = &'a [f64]>) -> Vec<&'a [f64]> {
        std::iter::repeat_n(&self.constant[..], self.leading()).chain(vectors).collect()
    }

    /// Maximises the likelihood over these columns, from `start` if that helps. The derivatives at the end are
    /// left in `at`.
    pub fn fit(&self, columns: &[usize], start: Option<&[f64]>, at: &mut Derivatives) -> NewtonFit {
        self.fit_vectors(&self.vectors(columns), start, f64::INFINITY, at)
    }

    /// The same for any vectors. The fit is left unfinished once its loss is proved to stay above `ceiling`.
    pub(super) fn fit_vectors(
        &self,
        vectors: &[&[f64]],
        start: Option<&[f64]>,
        ceiling: f64,
        at: &mut Derivatives,
    ) -> NewtonFit {
        // Only at the null model are the weights even enough to tell aliasing from separation.
        if let Some(Ok(fit)) = start.map(|start| self.iterate(vectors, start, ceiling, true, at))
            && fit.is_stationary()
        {
            return fit;
        }
        let mut null = vec![0.0; vectors.len()];
        if let Some(constant) = self.constant.first() {
            null[0] = self.family.null_intercept() / constant;
        }
        self.iterate(vectors, &null, ceiling, true, at).unwrap_or_else(|aliased| {
            let kept: Vec<usize> = (0..vectors.len()).filter(|j| !aliased.contains(j)).collect();
            let (vectors, start): (Vec<_>, Vec<_>) = kept.iter().map(|&j| (vectors[j], null[j])).unzip();
            self.iterate(&vectors, &start, f64::INFINITY, false, at).unwrap_or_default().with_aliased(aliased)
        })
    }

    /// The fit, or with `seek_aliases` the positions of any vectors that depend on earlier ones at the start.
    fn iterate(
        &self,
        columns: &[&[f64]],
        start: &[f64],
        ceiling: f64,
        mut seek_aliases: bool,
        at: &mut Derivatives,
    ) -> std::result::Result<NewtonFit, Vec<usize>> {
        let (n, size, row_weight) = (self.design.n(), columns.len(), self.mean_weight);
        let factor = |iterate: &Iterate, least: &dyn Fn(f64) -> f64| {
            let information = 0.5 * &iterate.hessian;
            Cholesky::new(information.as_slice(), size, |j| least(information[(j, j)]))
        };
        let has_settled = |iterate: &Iterate| {
            let is_small = iterate.is_stationary || iterate.decrement <= SETTLED_DECREMENT * row_weight;
            iterate.spread <= SETTLED_REACH || (is_small && !iterate.is_long())
        };
        let is_beaten = |iterate: &Iterate| iterate.lower - SLACK * iterate.decrement > 2.0 * ceiling;
        let (mut aliased, mut drift) = (Vec::new(), Vec::new());
        let enough = |iterate: &Iterate| {
            if std::mem::take(&mut seek_aliases) {
                aliased.extend(factor(iterate, &|own| self.least_information(own)).dependent());
            }
            if iterate.is_long() {
                drift = iterate.step.as_slice().to_vec();
            }
            !aliased.is_empty() || iterate.is_separated || has_settled(iterate) || is_beaten(iterate)
        };
        let expansion = Box::new(FamilyExpansion { family: self.family(), at, shift: 0.0 });
        let magnitudes = Magnitudes { row_weight, slope_length: row_weight * (n as f64).sqrt() };
        let regression = Regression { columns, ..Regression::default() };
        let last =
            Newton::new(expansion, n, magnitudes, &|| false).minimise(regression, (start, f64::MAX), enough);
        if !aliased.is_empty() {
            return Err(aliased);
        }
        let Some(mut last) = last else {
            let (coefficients, degeneracy) = (start.to_vec(), Some(Degeneracy::NotConverged));
            let information = Cholesky::new(&vec![0.0; size * size], size, |_| 0.0);
            return Ok(NewtonFit {
                coefficients,
                loss: f64::INFINITY,
                degeneracy,
                aliased,
                drift,
                information,
            });
        };
        let has_stalled =
            last.is_diverging && last.decrement <= STALLED_DECREMENT * row_weight && !is_beaten(&last);
        let degeneracy = if last.is_separated || has_stalled {
            Some(Degeneracy::Separation)
        } else if has_settled(&last) {
            last.point += &last.step;
            last.objective -= 0.5 * last.decrement;
            None
        } else {
            (!is_beaten(&last)).then_some(Degeneracy::NotConverged)
        };
        let (coefficients, information) =
            (last.point.as_slice().to_vec(), factor(&last, &|own| LOST_SHARE * own));
        Ok(NewtonFit { coefficients, loss: 0.5 * last.objective, degeneracy, aliased, drift, information })
    }

    /// What a unit column must keep of its information, given the other columns, not to count as aliased.
    /// The second part is for a column that varies in no risk set, and so has only rounding to begin with.
    pub(super) fn least_information(&self, own: f64) -> f64 {
        ALIASED_SHARE * own + LOST_SHARE * self.mean_weight
    }

    /// The intercept and the coefficients in the data's units.
    pub fn unscale(&self, columns: &[usize], unit: &[f64]) -> (Option<f64>, Vec<f64>) {
        let mut intercept = self.constant.first().map(|constant| constant * unit[0]);
        let unscale = |(&j, unit): (&usize, &f64)| {
            let Scale { mean, length } = self.design.scales()[j];
            let coefficient = if length > 0.0 { unit / length } else { 0.0 };
            intercept = intercept.map(|intercept| intercept - coefficient * mean);
            coefficient
        };
        let coefficients = columns.iter().zip(&unit[self.leading()..]).map(unscale).collect();
        (intercept, coefficients)
    }

    /// A model's coefficients on the unit scale, any intercept first.
    pub(crate) fn rescale(&self, model: &Model) -> Vec<f64> {
        let scaled = || model.columns.iter().map(|&j| self.design.scales()[j]).zip(&model.coefficients);
        let at_means =
            model.intercept.unwrap_or(0.0) + scaled().map(|(scale, b)| b * scale.mean).sum::<f64>();
        let intercept = self.constant.first().map(|constant| at_means / constant);
        intercept.into_iter().chain(scaled().map(|(scale, b)| b * scale.length)).collect()
    }

    /// The model of a fit on these columns of the sample, in whatever order they were fitted.
    pub fn model(&self, sample: &Sample, terms: Vec<usize>, columns: &[usize], fit: &NewtonFit) -> Model {
        let (intercept, coefficients) = self.unscale(columns, &fit.coefficients);
        Model { terms, coefficients, intercept, ..fit.summary(sample, columns) }.sorted()
    }
}

/// These rows of the columns, less their means in each block, and 0 outside the blocks.
fn centred<'a>(columns: impl Iterator<Item = &'a [f64]>, rows: &[u32], blocks: &[Range<usize>]) -> Vec<f64> {
    let mut values = Vec::new();
    for column in columns {
        let end = values.len() + rows.len();
        for rows in blocks.iter().map(|block| &rows[block.clone()]) {
            // Differences from the first row leave a constant exactly 0.
            let differences = || rows.iter().map(|&row| column[row as usize] - column[rows[0] as usize]);
            let mean = differences().sum::<f64>() / rows.len() as f64;
            values.extend(differences().map(|difference| difference - mean));
        }
        values.resize(end, 0.0);
    }
    values
}
