//! The best sets of a large block of single columns with `D_B = diag(d) - w w'`, as the levels of a factor have.
//!
//! With `u = g / sqrt(d)` and `v = w / sqrt(d)`, a set T gains the maximum over a of `sum_T (u_j + a v_j)^2 - a^2`. At
//! a price for each column, the best T for a given a holds the columns whose square exceeds the price. So one sweep
//! over the values of a at which a column enters or leaves meets every set that can be best.

use super::block::{Block, Mask, members};

#[derive(Default)]
pub(super) struct Levels {
    roots: Vec<f64>,
    axis: Vec<f64>,
    /// `1 - |v|^2`. Unless it is positive, the set of all columns is dependent and stands for one with a column less.
    slack: f64,
    scaled: Vec<f64>,
    events: Vec<(f64, usize)>,
    /// The sets met in the last sweep.
    sets: Vec<Sums>,
}

/// A set with its sums of `u^2 - price` and of `u v`, and 1 less its sum of `v^2`.
#[derive(Clone, Copy)]
struct Sums {
    mask: Mask,
    squares: f64,
    products: f64,
    slack: f64,
}

impl Levels {
    /// Fails unless every set that lacks a column is plainly positive definite. Says whether the whole block is.
    pub fn factor(&mut self, block: &Block, axis: &[f64]) -> Option<bool> {
        let diagonal = block.matrix.iter().step_by(block.width() + 1);
        self.roots = diagonal.zip(axis).map(|(entry, w)| (entry + w * w).sqrt()).collect();
        self.axis = axis.iter().zip(&self.roots).map(|(w, root)| w / root).collect();
        self.slack = 1.0 - self.axis.iter().map(|v| v * v).sum::<f64>();
        self.axis.iter().all(|v| self.slack + v * v > 1e-6).then_some(self.is_regular())
    }

    fn is_regular(&self) -> bool {
        self.slack > 1e-6
    }

    pub fn all(&self) -> Mask {
        Mask::MAX >> (Mask::BITS as usize - self.axis.len())
    }

    /// The set that is best at this price for a column, and its gain less its price.
    pub fn best(&mut self, g: &[f64], price: f64) -> (Mask, f64) {
        self.scaled.clear();
        self.scaled.extend(g.iter().zip(&self.roots).map(|(g, root)| g / root));
        let all = (0..g.len()).fold(Sums { mask: 0, squares: 0.0, products: 0.0, slack: 1.0 }, |sums, j| {
            self.toggled(sums, j, price)
        });
        self.sets.clear();
        self.events.clear();
        let mut sums = all;
        for (j, (&u, &v)) in self.scaled.iter().zip(&self.axis).enumerate() {
            if v != 0.0 {
                self.events.extend([-1.0, 1.0].map(|side| ((side * price.sqrt() - u) / v, j)));
            } else if u * u <= price {
                sums = self.toggled(sums, j, price);
            }
        }
        self.events.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.sets.push(sums);
        for &(_, j) in &self.events {
            sums = self.toggled(sums, j, price);
            self.sets.push(sums);
        }
        if !self.is_regular() {
            (0..g.len()).for_each(|j| self.sets.push(self.toggled(all, j, price)));
        }
        let values = self.sets.iter().map(|&sums| (sums.mask, self.value(sums)));
        values.fold((0, 0.0), |best, other| if other.1 > best.1 || other.1.is_nan() { other } else { best })
    }

    /// The greatest gain less price among the sets that hold column j, after [`Self::best`] at this price.
    pub fn best_with(&self, j: usize, price: f64) -> f64 {
        let with = |&sums: &Sums| if sums.mask >> j & 1 == 1 { sums } else { self.toggled(sums, j, price) };
        self.sets.iter().map(|sums| self.value(with(sums))).fold(f64::MIN, f64::max)
    }

    /// Overwrites the entries of g on a set with `(D_TT)^-1 g_T`.
    pub fn solve(&self, mask: Mask, values: &mut [f64]) {
        let slack = self.slack + members(self.all() & !mask).map(|j| self.axis[j].powi(2)).sum::<f64>();
        let shift =
            members(mask).zip(&*values).map(|(j, g)| self.axis[j] * g / self.roots[j]).sum::<f64>() / slack;
        for (j, value) in members(mask).zip(values) {
            *value = (*value / self.roots[j] + shift * self.axis[j]) / self.roots[j];
        }
    }

    #[inline(always)]
    fn toggled(&self, sums: Sums, j: usize, price: f64) -> Sums {
        let (u, v, sign) = (self.scaled[j], self.axis[j], if sums.mask >> j & 1 == 1 { -1.0 } else { 1.0 });
        Sums {
            mask: sums.mask ^ 1 << j,
            squares: sums.squares + sign * (u * u - price),
            products: sums.products + sign * u * v,
            slack: sums.slack - sign * v * v,
        }
    }

    /// The running sums round differently from a factorisation, so a little is added.
    #[inline(always)]
    fn value(&self, sums: Sums) -> f64 {
        if sums.mask == self.all() && !self.is_regular() {
            return f64::MIN;
        }
        sums.squares + sums.products * sums.products / sums.slack * (1.0 + 1e-7)
    }
}
