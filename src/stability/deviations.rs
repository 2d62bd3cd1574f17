//! Bias and variance of one coefficient after selection.
//!
//! With resamples and the global estimate as the reference, these are the estimators of Wallisch et al. With
//! new data sets and the true coefficient, they are the estimands.

use serde::{Deserialize, Serialize};

/// Running sums of a coefficient's deviations from a reference value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Deviations {
    reference: f64,
    count: usize,
    selected: usize,
    /// The sums of the first and second powers where the coefficient was selected.
    sum: f64,
    squares: f64,
}

impl Deviations {
    pub fn new(reference: f64) -> Self {
        Self { reference, count: 0, selected: 0, sum: 0.0, squares: 0.0 }
    }

    /// Adds one fit's coefficient, if it was selected.
    pub fn add(&mut self, value: Option<f64>) {
        self.count += 1;
        if let Some(deviation) = value.map(|value| value - self.reference) {
            self.selected += 1;
            self.sum += deviation;
            self.squares += deviation * deviation;
        }
    }

    /// Adds the fits behind other sums with the same reference.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.selected += other.selected;
        self.sum += other.sum;
        self.squares += other.squares;
    }

    /// The number of fits that selected the coefficient.
    pub fn selected(&self) -> usize {
        self.selected
    }

    /// The relative conditional bias: the mean where selected, over the reference, less 1.
    pub fn relative_bias(&self) -> Option<f64> {
        finite(self.sum / self.selected as f64 / self.reference)
    }

    /// The standard deviation where selected, over the size of the reference.
    pub fn relative_spread(&self) -> Option<f64> {
        let selected = Some(self.selected as f64).filter(|&selected| selected > 1.0)?;
        let variance = (self.squares - self.sum * self.sum / selected).max(0.0) / (selected - 1.0);
        finite(variance.sqrt() / self.reference.abs())
    }

    /// The root mean squared deviation, a coefficient that was not selected being 0.
    pub fn root_mean_square(&self) -> Option<f64> {
        let omitted = (self.count - self.selected) as f64 * self.reference * self.reference;
        finite(((self.squares + omitted) / self.count as f64).sqrt())
    }

    /// The same over a standard error.
    pub fn ratio_to(&self, standard_error: f64) -> Option<f64> {
        finite(self.root_mean_square()? / standard_error)
    }
}

pub(super) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
