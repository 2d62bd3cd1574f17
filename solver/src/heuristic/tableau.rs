//! A least-squares fit that prices every addition, removal and exchange of a column at once.
//!
//! For the columns S in the fit it keeps `W = G[:, S] G[S, S]^-1` and that inverse, and for every column its
//! residual length and residual product with y. Adding or removing a column is one rank-one update.

use std::ops::Range;

use pulp::Simd;

use crate::algebra::padded::{Padded, add_outer, combine, vectors, vectors_mut};
use crate::algebra::{Cholesky, lanes};
use crate::{effort, vectorised};

/// Marks a column that may not enter.
pub(super) const BARRED: f64 = 1e100;
/// A column whose squared residual length is below this cannot be priced from cross-products.
const SMALLEST_PIVOT: f64 = 1e-10;
/// With a larger entry in the inverse, as among the channels of a spectrum, updates leave too few digits.
const LARGEST_VARIANCE: f64 = 1e6;

/// The cross-products of the columns that a local search draws on.
pub(super) struct CrossProducts {
    pub(super) gram: Padded,
    pub(super) correlations: Padded,
}

pub(super) struct Tableau<'a> {
    products: &'a CrossProducts,
    columns: Vec<usize>,
    regressions: Padded,
    inverse: Padded,
    coefficients: Vec<f64>,
    lengths: Padded,
    correlations: Padded,
    direction: Padded,
    small_direction: Padded,
    rss: f64,
    is_collinear: bool,
}

impl<'a> Tableau<'a> {
    /// An empty fit with room for `capacity` columns at first.
    pub(super) fn new(products: &'a CrossProducts, capacity: usize) -> Self {
        let p = products.gram.count();
        let mut tableau = Self {
            products,
            columns: Vec::new(),
            regressions: Padded::zeros(p, capacity),
            inverse: Padded::zeros(capacity, capacity),
            coefficients: Vec::new(),
            lengths: Padded::zeros(p, 1),
            correlations: Padded::zeros(p, 1),
            direction: Padded::zeros(p, 1),
            small_direction: Padded::zeros(capacity, 1),
            rss: 1.0,
            is_collinear: false,
        };
        tableau.clear();
        tableau
    }

    /// Empties the fit, and with it the rounding that updates have gathered.
    pub(super) fn clear(&mut self) {
        self.columns.clear();
        self.coefficients.clear();
        self.inverse.fill(0.0);
        self.correlations.copy_from(&self.products.correlations);
        (0..self.products.gram.count()).for_each(|j| self.lengths[j] = self.products.gram.column(j)[j]);
        (self.rss, self.is_collinear) = (1.0, false);
    }

    pub(super) fn rss(&self) -> f64 {
        self.rss
    }

    pub(super) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The effort of one update or one pricing of all exchanges.
    pub(super) fn step_work(&self) -> u64 {
        let refreshing = if self.is_collinear { 2 + self.columns.len() as u64 / 2 } else { 0 };
        (1 + refreshing) * effort::tableau_step(self.lengths.len(), self.columns.len())
    }

    /// Adds a column, unless it depends on those in the fit.
    pub(super) fn add(&mut self, column: usize) {
        let (pivot, count) = (self.lengths[column], self.columns.len());
        if pivot.is_nan() || pivot < SMALLEST_PIVOT || self.columns.contains(&column) {
            return;
        }
        if count == self.inverse.count() {
            self.regressions.grow(self.regressions.stride(), 2 * count);
            self.inverse.grow(2 * count, 2 * count);
            self.small_direction.grow(2 * count, 1);
        }
        let (cross, stride) = (self.products.gram.column(column), self.regressions.stride());
        self.small_direction.fill(0.0);
        (0..count).for_each(|i| self.small_direction[i] = self.regressions.column(i)[column]);
        self.small_direction[count] = -1.0;
        self.coefficients.push(0.0);
        self.regressions.column_mut(count).fill(0.0);
        self.direction.copy_from_slice(cross);
        let parts = self.columns.iter().enumerate().map(|(i, &member)| (i * stride, -cross[member]));
        vectorised!(|simd| combine(simd, &mut self.direction, &self.regressions, parts));
        self.columns.push(column);
        self.update(1.0 / pivot, self.correlations[column]);
        self.refresh();
    }

    /// Removes a column, if it is in the fit.
    pub(super) fn remove(&mut self, column: usize) {
        let Some(slot) = self.columns.iter().position(|&member| member == column) else { return };
        self.direction.copy_from_slice(self.regressions.column(slot));
        self.small_direction.copy_from_slice(self.inverse.column(slot));
        self.small_direction.iter_mut().for_each(|entry| *entry = -*entry);
        self.update(-1.0 / self.inverse.column(slot)[slot], self.coefficients[slot]);
        let (last, stride) = (self.columns.len() - 1, self.regressions.stride());
        self.columns.swap_remove(slot);
        self.coefficients.swap_remove(slot);
        self.regressions.copy_within(last * stride..(last + 1) * stride, slot * stride);
        self.inverse.swap_remove_symmetric(slot, last);
        self.refresh();
    }

    /// The sweep that adding and removing share; they differ in the sign of `factor`.
    fn update(&mut self, factor: f64, product: f64) {
        let weights = &self.small_direction[..self.columns.len()];
        vectorised!(|simd| {
            add_outer(
                simd,
                &mut self.regressions,
                &self.direction,
                weights.iter().map(|weight| -factor * weight),
            );
            add_outer(
                simd,
                &mut self.inverse,
                &self.small_direction,
                weights.iter().map(|weight| factor * weight),
            );
            lanes::add_scaled(simd, &mut self.coefficients, -factor * product, weights);
            lanes::add_scaled(simd, &mut self.correlations, -factor * product, &self.direction);
            self.lengths
                .iter_mut()
                .zip(self.direction.iter())
                .for_each(|(length, along)| *length -= factor * along * along);
        });
        self.rss -= factor * product * product;
    }

    /// Computes everything afresh, by a Cholesky factorisation, if the columns are or were too collinear for updates.
    fn refresh(&mut self) {
        let count = self.columns.len();
        let was_collinear = self.is_collinear;
        self.is_collinear =
            (0..count).any(|slot| !(0.0..LARGEST_VARIANCE).contains(&self.inverse.column(slot)[slot]));
        let (CrossProducts { gram, correlations }, mut factor) = (self.products, Cholesky::default());
        if !(was_collinear || self.is_collinear)
            || !factor.factor(
                &Padded::submatrix(&self.columns, |j| gram.column(j)),
                &vec![0.0; count],
                &|| false,
            )
        {
            return;
        }
        self.coefficients = self.columns.iter().map(|&j| correlations[j]).collect();
        factor.forward(&mut self.coefficients);
        self.rss = 1.0 - self.coefficients.iter().map(|along| along * along).sum::<f64>();
        self.columns
            .iter()
            .enumerate()
            .for_each(|(slot, &j)| self.regressions.column_mut(slot).copy_from_slice(gram.column(j)));
        factor.forward_rows(&mut self.regressions);
        self.correlations.copy_from(correlations);
        (0..gram.count()).for_each(|j| self.lengths[j] = gram.column(j)[j]);
        vectorised!(|simd| for (slot, along) in self.coefficients.iter().enumerate() {
            let coordinates = self.regressions.column(slot);
            lanes::add_scaled(simd, &mut self.correlations, -along, coordinates);
            self.lengths.iter_mut().zip(coordinates).for_each(|(length, along)| *length -= along * along);
        });
        factor.backward(&mut self.coefficients);
        factor.backward_rows(&mut self.regressions);
        for (slot, column) in factor.inverse().chunks(count.max(1)).enumerate() {
            self.inverse.column_mut(slot)[..count].copy_from_slice(column);
        }
    }

    /// The fall in RSS from adding one column.
    pub(super) fn gain(&self, column: usize) -> f64 {
        let length = self.lengths[column];
        if length > SMALLEST_PIVOT { self.correlations[column].powi(2) / length } else { 0.0 }
    }

    /// The fall in RSS from adding these columns, and the rank that they add.
    pub(super) fn gain_of(&self, span: Range<usize>) -> (f64, usize) {
        if span.len() == 1 {
            return (self.gain(span.start), usize::from(self.lengths[span.start] > SMALLEST_PIVOT));
        }
        let mut residual = Vec::with_capacity(span.len().pow(2));
        span.clone().for_each(|j| residual.extend(&self.products.gram.column(j)[span.clone()]));
        for (slot, &member) in self.columns.iter().enumerate() {
            let (along, cross) = (
                &self.regressions.column(slot)[span.clone()],
                &self.products.gram.column(member)[span.clone()],
            );
            for (column, weight) in residual.chunks_mut(span.len()).zip(cross) {
                column.iter_mut().zip(along).for_each(|(entry, along)| *entry -= weight * along);
            }
        }
        inverse_form(residual, self.correlations[span].to_vec(), SMALLEST_PIVOT)
    }

    /// The rise in RSS from removing these columns, and how many are in the fit.
    pub(super) fn loss_of(&self, span: Range<usize>) -> (f64, usize) {
        let slots: Vec<usize> =
            (0..self.columns.len()).filter(|&slot| span.contains(&self.columns[slot])).collect();
        let variances = slots.iter().flat_map(|&j| slots.iter().map(move |&i| self.inverse.column(j)[i]));
        inverse_form(variances.collect(), slots.iter().map(|&slot| self.coefficients[slot]).collect(), 0.0)
    }

    /// The best column to put in the place of the one in `slot`, with the RSS that results, if that is below
    /// `ceiling`. `barred` is 0 for a column that may enter, and huge for one that may not.
    pub(super) fn best_exchange(
        &mut self,
        slot: usize,
        barred: &[f64],
        ceiling: f64,
    ) -> Option<(usize, f64)> {
        let reciprocal = 1.0 / self.inverse.column(slot)[slot];
        let shift = self.coefficients[slot] * reciprocal;
        let rss_without = self.rss + self.coefficients[slot] * shift;
        let (regressions, gains) = (self.regressions.column(slot), &mut self.direction);
        let (correlations, lengths) = (&self.correlations, &self.lengths);
        let needed = rss_without - ceiling;
        vectorised!(|simd| {
            // Most slots offer nothing, which a pass without divisions shows.
            let exchange = Exchange { regressions, correlations, lengths, barred, shift, reciprocal };
            if needed > 0.0 && !exchange.any_gains_more(simd, needed) {
                return None;
            }
            let (column, gain) = exchange.best(simd, gains)?;
            (gain > needed && barred[column] == 0.0).then_some((column, rss_without - gain))
        })
    }
}

/// `v'A^-1 v` by elimination, over the columns whose pivots exceed `least`, and their number.
fn inverse_form(mut matrix: Vec<f64>, mut vector: Vec<f64>, least: f64) -> (f64, usize) {
    let (m, mut form, mut rank) = (vector.len(), 0.0, 0);
    for j in 0..m {
        let (column, later) = matrix[j * m..].split_at_mut(m);
        if column[j] > least {
            (form, rank) = (form + vector[j] * vector[j] / column[j], rank + 1);
            for (i, other) in (j + 1..m).zip(later.chunks_mut(m)) {
                let factor = column[i] / column[j];
                vector[i] -= factor * vector[j];
                other[i..].iter_mut().zip(&column[i..]).for_each(|(entry, along)| *entry -= factor * along);
            }
        }
    }
    (form, rank)
}

/// The residual products of every column once one column has left the fit.
struct Exchange<'a> {
    regressions: &'a [f64],
    correlations: &'a [f64],
    lengths: &'a [f64],
    barred: &'a [f64],
    shift: f64,
    reciprocal: f64,
}

impl Exchange<'_> {
    /// Passes each vector's place, and the numerators and denominators of its gains.
    #[inline(always)]
    fn for_each<S: Simd>(&self, simd: S, mut take: impl FnMut(usize, S::f64s, S::f64s)) {
        let (shift, reciprocal) = (simd.splat_f64s(self.shift), simd.splat_f64s(self.reciprocal));
        let fit = vectors::<S>(self.correlations).iter().zip(vectors::<S>(self.lengths));
        let rest = vectors::<S>(self.regressions).iter().zip(vectors::<S>(self.barred));
        for (place, ((&correlation, &length), (&regression, &barred))) in fit.zip(rest).enumerate() {
            let product = simd.mul_add_e_f64s(regression, shift, correlation);
            let length = simd.mul_add_e_f64s(simd.mul_f64s(regression, reciprocal), regression, length);
            let length = simd.add_f64s(simd.max_f64s(length, simd.splat_f64s(SMALLEST_PIVOT)), barred);
            take(place, simd.mul_f64s(product, product), length);
        }
    }

    #[inline(always)]
    fn any_gains_more<S: Simd>(&self, simd: S, needed: f64) -> bool {
        let (mut excess, minus_needed) = (simd.splat_f64s(0.0), simd.splat_f64s(-needed));
        self.for_each(
            simd,
            #[inline(always)]
            |_, square, length| {
                excess = simd.max_f64s(excess, simd.mul_add_e_f64s(minus_needed, length, square))
            },
        );
        simd.reduce_max_f64s(excess) > 0.0
    }

    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, gains: &mut [f64]) -> Option<(usize, f64)> {
        let slots = vectors_mut::<S>(gains);
        self.for_each(
            simd,
            #[inline(always)]
            |place, square, length| slots[place] = simd.div_f64s(square, length),
        );
        lanes::largest(simd, gains)
    }
}
