//! One model's likelihood in an orthonormal basis of its columns, where collinearity costs no accuracy.

use bestsub_solver::algebra::{Basis, Cholesky, add_combination, dot};

use super::{Derivatives, Likelihood, Model, NewtonFit};
use crate::Result;
use crate::data::Sample;

/// As a share of the typical information: far above what a separated fit leaves in a diverging direction, and far below
/// that of any direction with a usable estimate.
const VANISHED_INFORMATION: f64 = 1e-9;
/// The share of a direction's information that must be its own.
const LOST_SHARE: f64 = 1e-14;

pub(super) struct Coordinates<'a> {
    pub sample: &'a Sample<'a>,
    pub columns: &'a [usize],
    pub likelihood: Likelihood,
    directions: Vec<Vec<f64>>,
    /// From coefficients of the unit columns to those of the directions.
    triangle: Cholesky,
}

/// A multiple of the linear predictor at the columns' means, plus a combination of the unit columns' coefficients.
#[derive(Clone)]
pub(super) struct Contrast {
    pub at_means: f64,
    pub slopes: Vec<f64>,
}

impl<'a> Coordinates<'a> {
    pub fn new(sample: &'a Sample, columns: &'a [usize]) -> Result<Self> {
        let x: Vec<f64> = columns.iter().flat_map(|&j| sample.data().column(j)).copied().collect();
        let (likelihood, mut basis) = (Likelihood::on_columns(sample, &x)?, Basis::default());
        (0..columns.len()).for_each(|j| _ = basis.push(likelihood.design().column(j).to_vec()));
        let triangle = Cholesky::of_triangle(&basis.triangle);
        Ok(Self { sample, columns, likelihood, directions: basis.directions, triangle })
    }

    /// Any intercept's column, then the directions. That of an aliased column is 0.
    pub fn vectors(&self) -> Vec<&[f64]> {
        self.likelihood.with_intercept(self.directions.iter().map(Vec::as_slice))
    }

    pub fn maximise(&self, at: &mut Derivatives) -> NewtonFit {
        self.likelihood.fit_vectors(&self.vectors(), None, f64::INFINITY, at)
    }

    /// Zeroes the directions that a fit found aliased, so that every later factor passes over the same ones.
    pub fn leave_out(&mut self, fit: &NewtonFit) {
        let leading = self.likelihood.leading();
        fit.aliased
            .iter()
            .filter_map(|position| position.checked_sub(leading))
            .for_each(|j| self.directions[j].fill(0.0));
    }

    /// A point as coefficients of the unit columns, any intercept first.
    pub fn on_columns(&self, point: &[f64]) -> Vec<f64> {
        let mut coefficients = point.to_vec();
        self.triangle.backward(coefficients.get_mut(self.likelihood.leading()..).unwrap_or_default());
        coefficients
    }

    /// The model at this point, with the fit's likelihood and verdict.
    pub fn model(&self, point: &[f64], fit: &NewtonFit) -> Model {
        let (intercept, coefficients) =
            self.likelihood.unscale(&Vec::from_iter(0..self.columns.len()), &self.on_columns(point));
        let terms = super::terms_of(self.sample.data(), self.columns);
        Model { terms, coefficients, intercept, ..fit.summary(self.sample, self.columns) }
    }

    /// The vector whose product with a point is the contrast.
    pub fn functional(&self, Contrast { at_means, mut slopes }: Contrast) -> Vec<f64> {
        self.triangle.forward(&mut slopes);
        let level = at_means / (self.sample.n() as f64).sqrt();
        std::iter::repeat_n(level, self.likelihood.leading()).chain(slopes).collect()
    }

    /// The factor of the information, with this share of its typical size added to its diagonal.
    pub fn information(&self, at: &Derivatives, ridge_share: f64) -> Cholesky {
        let vectors = self.vectors();
        let (size, mut matrix) = (vectors.len(), vec![0.0; vectors.len().pow(2)]);
        self.likelihood.family().information(at, &vectors, &mut matrix);
        let mean_weight = self.sample.total_weight() / self.sample.n() as f64;
        let typical = matrix.iter().step_by(size + 1).copied().fold(mean_weight, f64::max);
        matrix.iter_mut().step_by(size + 1).for_each(|entry| *entry += ridge_share * typical);
        Cholesky::new(&matrix, size, |j| LOST_SHARE * matrix[j * size + j])
    }

    /// Whether a functional has a finite estimate at a separated fit. It has if it takes no part in any direction whose
    /// information has vanished, and then its variance does not depend on what is put in the place of that.
    pub fn test_of_existence(&self, at: &Derivatives) -> impl Fn(&[f64]) -> bool + use<> {
        let factors = [1.0, 100.0].map(|times| self.information(at, times * VANISHED_INFORMATION));
        move |functional| {
            let [loose, tight] = factors.each_ref().map(|factor| {
                let mut root = functional.to_vec();
                factor.forward(&mut root);
                dot(&root, &root)
            });
            loose < 1.5 * tight
        }
    }

    /// What turns a contrast into a vector whose inner products with others are their covariances.
    ///
    /// With clusters it is the sandwich of Liang and Zeger (1986): each cluster's score, times the inverse information.
    /// Its factor is `G / (G - 1)`, and 1 for a partial likelihood, as in `coxph`.
    pub fn covariance_root(
        &self,
        at: &Derivatives,
        information: Cholesky,
    ) -> impl Fn(Contrast) -> Vec<f64> + use<'_, 'a> {
        let family = self.likelihood.family();
        let scores = self.sample.data().clusters().map(|clusters| {
            let count = self.sample.cluster_count() as f64;
            let root =
                if self.sample.data().family().has_baseline { 1.0 } else { (count / (count - 1.0)).sqrt() };
            let length = clusters.iter().max().map_or(0, |&last| last as usize + 1);
            let by_cluster = |vector: &[f64]| {
                let mut sums = vec![0.0; length];
                for (score, &row) in family.scores(at, vector).iter().zip(family.rows()) {
                    sums[clusters[row as usize] as usize] += root * score;
                }
                sums
            };
            (length, Vec::from_iter(self.vectors().into_iter().map(by_cluster)))
        });
        move |contrast| {
            let mut root = self.functional(contrast);
            information.forward(&mut root);
            let Some((length, scores)) = &scores else { return root };
            information.backward(&mut root);
            let mut influences = vec![0.0; *length];
            add_combination(|j| &scores[j], &root, 1.0, &mut influences);
            influences
        }
    }
}
