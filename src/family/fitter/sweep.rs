//! Dropping terms from a linear model, by elimination in its swept cross-products.
//!
//! With `V = (X'X)^-1` and the coefficients `b`, the table is `[-V b; b' RSS]`. Dropping column `j` raises the RSS by
//! `b_j^2 / V_jj`, and one step of Gaussian elimination on that pivot gives the table of the smaller model.

use std::ops::Range;

use bestsub_solver::{Refit, vectorised};
use pulp::Simd;

use super::aliases::{Aliases, whitened_loss};
use super::{BestSteps, Cost, Fitter, Open, Position, Step, positions_of, with_aliases};
use crate::data::Sample;
use crate::family::Model;
use crate::family::least_squares::LeastSquares;
use crate::family::model::columns_of;
use crate::response::EXACT_FIT;
use crate::{Control, Result};
use bestsub_solver::algebra::Cholesky;

/// Cross-products lose as many digits as a variance inflation, or one over the RSS, has. Beyond this, QR takes over.
const MOST_INFLATION: f64 = 1e5;
/// Rows are padded to whole vectors of the widest kind.
const PADDING: usize = 8;

#[derive(Clone)]
pub(super) struct Sweep<'a> {
    sample: &'a Sample<'a>,
    aliases: Aliases,
    fits: LeastSquares<'a>,
    /// The columns that the table was made for. The response follows them.
    columns: Vec<usize>,
    /// The model's terms, each with its rows in the table.
    terms: Vec<(usize, Range<usize>)>,
    /// The rows still in use, the response's last.
    live: Vec<usize>,
    table: Vec<f64>,
    pivot_row: Vec<f64>,
    /// The `V_jj` below which too much has cancelled, and the table is made afresh.
    least_variances: Vec<f64>,
}

impl<'a> Sweep<'a> {
    /// The model of these terms, and the columns left out of it as aliased.
    pub fn new(sample: &'a Sample, terms: &[usize]) -> Result<(Self, Vec<usize>)> {
        let mut sweep = Self {
            sample,
            aliases: Aliases::default(),
            fits: LeastSquares::new(sample)?,
            columns: Vec::new(),
            terms: terms.iter().map(|&term| (term, 0..0)).collect(),
            live: Vec::new(),
            table: Vec::new(),
            pivot_row: Vec::new(),
            least_variances: Vec::new(),
        };
        let aliased = sweep.tabulate();
        Ok((sweep, aliased))
    }

    #[inline(always)]
    fn entry(&self, row: usize, column: usize) -> f64 {
        self.table[row * self.pivot_row.len() + column]
    }

    fn coefficient(&self, row: usize) -> f64 {
        self.entry(row, self.columns.len())
    }

    fn rss(&self) -> f64 {
        self.coefficient(self.columns.len())
    }

    fn live_columns(&self) -> impl ExactSizeIterator<Item = usize> {
        self.live[..self.live.len() - 1].iter().copied()
    }

    /// Makes the table for the model's terms, and returns the columns that it left out as aliased.
    fn tabulate(&mut self) -> Vec<usize> {
        let (data, mut aliased) = (self.sample.data(), Vec::new());
        self.columns = columns_of(data, &Vec::from_iter(self.terms.iter().map(|(term, _)| *term)));
        // A few columns of wide data are not worth all the cross-products.
        if self.fits.data.p() > self.fits.data.n() || !self.sweep_cross_products() {
            let mut refit = Refit::new(self.fits.data, &self.columns, 0.0);
            if !refit.dependent.is_empty() {
                aliased = refit.dependent.iter().map(|&position| self.columns[position]).collect();
                self.columns.retain(|column| !aliased.contains(column));
                refit = Refit::new(self.fits.data, &self.columns, 0.0);
            }
            let mut inverse = Cholesky::of_triangle(&refit.triangle).inverse();
            inverse.iter_mut().for_each(|value| *value = -*value);
            let size = self.columns.len();
            self.fill(|i, j| inverse[i * size + j], |i| refit.coefficients[i], refit.rss);
        }
        self.aliases = Aliases::new(self.fits.data, &self.columns, &aliased);
        self.terms.iter_mut().for_each(|(term, rows)| *rows = positions_of(data, *term, &self.columns));
        self.least_variances = self.live_columns().map(|j| -self.entry(j, j) / MOST_INFLATION).collect();
        aliased
    }

    fn fill(&mut self, inner: impl Fn(usize, usize) -> f64, edge: impl Fn(usize) -> f64, corner: f64) {
        let size = self.columns.len();
        let stride = (size + 1).next_multiple_of(PADDING);
        (self.table, self.pivot_row) = (vec![0.0; (size + 1) * stride], vec![0.0; stride]);
        self.live = (0..=size).collect();
        let (rows, last) = self.table.split_at_mut(size * stride);
        for (i, row) in rows.chunks_mut(stride).enumerate() {
            row[..size].iter_mut().enumerate().for_each(|(j, entry)| *entry = inner(i, j));
            (row[size], last[i]) = (edge(i), edge(i));
        }
        last[size] = corner;
    }

    /// Makes the table from the cross-products, and says whether that was accurate.
    fn sweep_cross_products(&mut self) -> bool {
        let (data, columns) = (self.fits.data, self.columns.clone());
        let (gram, p) = (data.gram(), data.p());
        self.fill(|i, j| gram[columns[i] * p + columns[j]], |i| data.correlations()[columns[i]], 1.0);
        let swept = vectorised!(|simd| self.sweep_all(simd));
        let squares: f64 = self.live_columns().map(|j| self.coefficient(j).powi(2)).sum();
        swept
            && self.live_columns().all(|j| -self.entry(j, j) <= MOST_INFLATION)
            && self.rss() * MOST_INFLATION >= 1.0 + squares
    }

    #[inline(always)]
    fn sweep_all<S: Simd>(&mut self, simd: S) -> bool {
        for j in 0..self.columns.len() {
            if self.entry(j, j) * MOST_INFLATION < 1.0 {
                return false;
            }
            self.pivot_on(simd, j);
        }
        true
    }

    /// The sweep operator. With the pivot `d` and its row `a`, it subtracts `a a' / d` from the table, then puts
    /// `a / d` in the pivot's row and column and `-1 / d` in its place. Lowering `a_j` by 1 does that for the column.
    #[inline(always)]
    fn pivot_on<S: Simd>(&mut self, simd: S, j: usize) {
        let stride = self.pivot_row.len();
        self.pivot_row.copy_from_slice(&self.table[j * stride..][..stride]);
        let inverse = 1.0 / self.pivot_row[j];
        self.pivot_row[j] -= 1.0;
        let pivot_row = S::as_simd_f64s(&self.pivot_row).0;
        for &i in &self.live {
            let factor = simd.splat_f64s(-inverse * self.pivot_row[i]);
            let row = S::as_mut_simd_f64s(&mut self.table[i * stride..][..stride]).0;
            for (entry, &pivot) in row.iter_mut().zip(pivot_row) {
                *entry = simd.mul_add_e_f64s(factor, pivot, *entry);
            }
        }
        self.table[j * stride + j] = -inverse;
    }

    fn stand_ins(&self, term: usize, rows: &Range<usize>) -> Vec<Vec<f64>> {
        self.aliases.stand_ins(&self.sample.data().terms()[term].columns, &self.columns[rows.clone()])
    }

    /// The fall in rank and the rise in RSS from dropping a term, which without aliases is `b' V^-1 b` over its rows.
    #[inline]
    fn rise(&self, term: usize, rows: &Range<usize>) -> (usize, f64) {
        let stand_ins = self.stand_ins(term, rows);
        let width = rows.len().saturating_sub(stand_ins.len());
        if width == 0 {
            return (0, 0.0);
        }
        if rows.len() == 1 {
            return (1, -self.coefficient(rows.start).powi(2) / self.entry(rows.start, rows.start));
        }
        let block: Vec<f64> =
            rows.clone().flat_map(|i| rows.clone().map(move |j| -self.entry(i, j))).collect();
        let coefficients = rows.clone().map(|j| self.coefficient(j)).collect();
        let lost = whitened_loss(&Cholesky::new(&block, rows.len(), |_| 0.0), coefficients, stand_ins);
        (width, lost.iter().map(|value| value * value).sum())
    }

    fn objective(&self, rss: f64) -> f64 {
        rss.max(EXACT_FIT) * self.fits.data.total_sum_of_squares()
    }
}

impl Fitter for Sweep<'_> {
    fn position(&self) -> Position {
        Position { terms: self.terms.len(), rank: self.live.len() - 1, objective: self.objective(self.rss()) }
    }

    fn model(&self) -> Model {
        let terms = self.terms.iter().map(|(term, _)| *term).collect();
        let coefficients: Vec<f64> = self.live_columns().map(|j| self.coefficient(j)).collect();
        let columns = self.live_columns().map(|j| self.columns[j]).collect();
        with_aliases(self.sample, self.fits.model(terms, columns, &coefficients, self.rss()))
    }

    fn terms(&self) -> Vec<usize> {
        self.terms.iter().map(|(term, _)| *term).collect()
    }

    fn best_steps(&mut self, is_open: Open, _: Cost, _: &Control) -> BestSteps {
        let (mut best, rss, data) = (BestSteps::default(), self.rss(), self.sample.data());
        for (term, rows) in
            self.terms.iter().filter(|(term, _)| !data.terms()[*term].forced && is_open(*term))
        {
            let (width, rise) = self.rise(*term, rows);
            best.offer(Step { term: *term, width, objective: self.objective(rss + rise) }, data);
        }
        best
    }

    fn take(&mut self, term: usize) {
        let (_, rows) = self.terms.remove(self.terms.partition_point(|(other, _)| *other < term));
        if !self.stand_ins(term, &rows).is_empty() {
            self.tabulate();
            return;
        }
        self.aliases.forget(&self.sample.data().terms()[term].columns);
        for j in rows {
            self.live.retain(|&row| row != j);
            vectorised!(|simd| self.pivot_on(simd, j));
        }
        if self.live_columns().any(|j| -self.entry(j, j) < self.least_variances[j]) {
            self.tabulate();
        }
    }
}
