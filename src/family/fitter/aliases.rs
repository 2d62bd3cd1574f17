//! The columns that a shrinking model has set aside, because they are combinations of those that it fits.
//!
//! Such a column `x = X c` still belongs to its term. When another term `t` leaves, `x` brings back the direction
//! `c_t` among that term's columns. So the step is not `b_t = 0`, but `b_t` confined to the span `C` of those
//! directions: the rank falls by the width of `t` less that of `C`, and the Wald statistic is the least of
//! `(b_t - C a)' V_tt^-1 (b_t - C a)` over `a`.

use std::ops::Range;

use bestsub_solver::algebra::{add_scaled, dot};
use bestsub_solver::{Refit, Standardised};

use bestsub_solver::algebra::Cholesky;

/// The distance within which a unit column is taken to lie in a span, as in every least-squares fit.
const NO_DISTANCE: f64 = 1e-11;
/// Unit directions that leave less than this of their squared length outside the others' span add no rank.
const PARALLEL: f64 = 1e-12;

/// Each column that is set aside, with its coefficients on the data's unit columns.
#[derive(Clone, Default)]
pub(super) struct Aliases(Vec<(usize, Vec<f64>)>);

impl Aliases {
    pub fn new(design: &Standardised, fitted: &[usize], aliased: &[usize]) -> Self {
        let varying = Vec::from_iter(aliased.iter().copied().filter(|&j| design.scales()[j].length > 0.0));
        if varying.is_empty() {
            return Self::default();
        }
        let (rank, triangle) = (fitted.len(), Refit::new(design, &[fitted, &varying].concat(), 0.0).triangle);
        let factor = Cholesky::of_triangle(&triangle[..rank]);
        let inverse = factor.inverse();
        let combination = |(&column, coordinates): (&usize, &Vec<f64>)| {
            let (inside, outside) = coordinates.split_at(rank);
            let (mut coefficients, mut all) = (inside.to_vec(), vec![0.0; design.p()]);
            factor.backward(&mut coefficients);
            // Without column j, the alias would lie |c_j| / sqrt(V_jj) further from the span.
            let noise = NO_DISTANCE.max(dot(outside, outside).sqrt());
            for (j, &coefficient) in coefficients.iter().enumerate() {
                if coefficient.abs() > noise * inverse[j * rank + j].sqrt() {
                    all[fitted[j]] = coefficient;
                }
            }
            (column, all)
        };
        Self(varying.iter().zip(&triangle[rank..]).map(combination).collect())
    }

    /// Independent directions among a term's `fitted` columns that other terms would bring back without it.
    #[inline(always)]
    pub fn stand_ins(&self, term: &Range<usize>, fitted: &[usize]) -> Vec<Vec<f64>> {
        // Most models have no aliases, and every term asks at every step.
        if self.0.is_empty() { Vec::new() } else { self.directions(term, fitted) }
    }

    fn directions(&self, term: &Range<usize>, fitted: &[usize]) -> Vec<Vec<f64>> {
        let others = self.0.iter().filter(|(column, _)| !term.contains(column));
        let mut directions: Vec<Vec<f64>> = others
            .filter(|(_, all)| fitted.iter().any(|&j| all[j] != 0.0))
            .map(|(_, all)| fitted.iter().map(|&j| all[j]).collect())
            .collect();
        if directions.len() > 1 {
            let dependent = Vec::from_iter(cross_products(&directions).dependent());
            dependent.into_iter().rev().for_each(|place| drop(directions.remove(place)));
        }
        directions
    }

    /// Forgets the columns of a term that has left.
    pub fn forget(&mut self, term: &Range<usize>) {
        self.0.retain(|(column, _)| !term.contains(column));
    }
}

fn cross_products(vectors: &[Vec<f64>]) -> Cholesky {
    let gram = Vec::from_iter(vectors.iter().flat_map(|a| vectors.iter().map(|b| dot(a, b))));
    Cholesky::new(&gram, vectors.len(), |j| PARALLEL * dot(&vectors[j], &vectors[j]))
}

/// `L^-1 (b - C a)` at the best `a`, where `L L'` is the coefficients' covariance. Its square is the Wald statistic.
pub(super) fn whitened_loss(
    covariance: &Cholesky,
    mut b: Vec<f64>,
    mut stand_ins: Vec<Vec<f64>>,
) -> Vec<f64> {
    covariance.forward(&mut b);
    stand_ins.iter_mut().for_each(|direction| covariance.forward(direction));
    let mut shares = Vec::from_iter(stand_ins.iter().map(|direction| dot(direction, &b)));
    cross_products(&stand_ins).solve(&mut shares);
    stand_ins.iter().zip(shares).for_each(|(direction, share)| add_scaled(&mut b, -share, direction));
    b
}
