//! What a family must say of itself. Nothing has a default, so no family can be taken for another.

use std::borrow::Cow;

use rand::RngCore;

use super::{Family, Response, Ties};
use crate::{Error, Result};

pub(crate) struct Definition {
    /// Its name in a sentence.
    pub title: &'static str,
    pub read: fn(&mut dyn Reader) -> Result<Response>,
    /// Whether the response's own column holds labels, and not numbers.
    pub has_labels: bool,
    /// Whether the likelihood is partial: a baseline hazard absorbs the intercept, a status column marks the events,
    /// criteria count those, and the loss is no sum over rows.
    pub has_baseline: bool,
    /// Whether the mean fixes a variance that real data often exceed, so that fits should check it.
    pub may_be_overdispersed: bool,
    /// The derivative of the log of a row's curvature by its linear predictor, if the family has Firth's estimates.
    pub skewness: Option<fn(f64) -> f64>,
    /// Refuses rows that no model can be fitted to.
    pub check: fn(&Rows) -> Result<()>,
    pub loss: fn(Rows) -> Box<dyn Family>,
    /// Whether that loss is a sum of squares, so that cross-products say all there is to know.
    pub is_least_squares: bool,
    /// The bounds that have been shown to hold for that loss. Without any, best subset refuses the family.
    pub proof: Option<Proof>,
    /// The prediction at a linear predictor.
    pub inverse_link: fn(f64) -> f64,
    /// What the linear predictor measures.
    pub scale: &'static str,
    /// What the exponential of a coefficient is called, if it means anything.
    pub ratio: Option<&'static str>,
    /// Why an estimate would be infinite.
    pub divergence: &'static str,
    /// Draws a response for each linear predictor.
    pub simulate: fn(&[f64], &Noise, &mut dyn RngCore) -> Response,
}

/// The bounds by which a best subset is proved.
#[derive(Clone, Copy)]
pub(crate) enum Proof {
    /// Those of a sum of squares.
    LeastSquares,
    /// The dual bounds of a convex loss whose curvature obeys [`Family::reach`].
    Likelihood,
}

/// The columns that hold a response, in the rows in use.
pub(crate) trait Reader {
    /// The name of the response's column, quoted.
    fn name(&self) -> String;
    fn numbers(&self) -> Vec<f64>;
    /// Which rows hold the event, of the column's two classes.
    fn classes(&mut self) -> Result<Vec<bool>>;
    /// Which rows the status column marks as events.
    fn status(&mut self) -> Result<Vec<bool>>;
    /// The start of each row's interval at risk, if there are any, to be corrected in place.
    fn starts(&mut self) -> Option<&mut Vec<f64>>;
    fn offsets(&self) -> Option<&[f64]>;
    fn ties(&self) -> Ties;
    fn has_intercept(&self) -> bool;
    fn remark(&mut self, remark: String);
    /// An error that shows the response's cell at this place.
    fn fault(&self, place: usize, complaint: &str) -> Error;
}

/// The parts of any response, with an entry for each row of the data. Those that a family lacks are empty.
#[derive(Clone, Copy)]
pub(crate) struct Observed<'a> {
    pub y: &'a [f64],
    pub event: &'a [bool],
    pub time: &'a [f64],
    pub ties: &'a Ties,
}

impl Observed<'_> {
    pub(super) const NONE: Self = Self { y: &[], event: &[], time: &[], ties: &Ties::Efron };
}

/// What a data set may say of each row besides its predictors and its response.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exposure {
    pub weights: Option<Vec<f64>>,
    pub offsets: Option<Vec<f64>>,
    pub strata: Option<Vec<u32>>,
    pub starts: Option<Vec<f64>>,
}

/// Some rows of a data set, repeats allowed: all that a loss depends on.
pub(crate) struct Rows<'a> {
    pub indices: Vec<u32>,
    pub observed: Observed<'a>,
    pub exposure: &'a Exposure,
    pub has_intercept: bool,
    /// A constant that the loss adds to every linear predictor, as it does the offsets.
    pub origin: f64,
    /// How often each row of the data set counts, where repeats are listed once.
    pub repeats: Option<Vec<u32>>,
}

impl Rows<'_> {
    /// These rows' entries of a column.
    pub fn of<'a, T: Copy>(&'a self, column: &'a [T]) -> impl Iterator<Item = T> + Clone + 'a {
        self.indices.iter().map(|&row| column[row as usize])
    }

    /// The same loss from fewer rows, given how many the data set has. A bootstrap sample repeats a third of its own.
    pub fn merged(mut self, stored: usize) -> Self {
        let (mut repeats, listed) = (vec![0; stored], self.indices.len());
        self.indices.retain(|&row| {
            repeats[row as usize] += 1;
            repeats[row as usize] == 1
        });
        Self { repeats: (self.indices.len() < listed).then_some(repeats), ..self }
    }

    /// How often this row of the data set counts, each time that it is listed.
    pub fn repeats_of(&self, row: u32) -> usize {
        self.repeats.as_ref().map_or(1, |repeats| repeats[row as usize] as usize)
    }

    pub fn own_weights(&self) -> Vec<f64> {
        let weight = |row: u32| self.exposure.weights.as_ref().map_or(1.0, |all| all[row as usize]);
        self.indices.iter().map(|&row| weight(row) * self.repeats_of(row) as f64).collect()
    }

    /// What is added to the linear predictor of this row of the data set.
    pub fn offset_of(&self, row: u32) -> f64 {
        self.origin + self.exposure.offsets.as_ref().map_or(0.0, |offsets| offsets[row as usize])
    }

    pub(super) fn own_offsets(&self) -> Offsets {
        let has_any = self.exposure.offsets.is_some() || self.origin != 0.0;
        Offsets(has_any.then(|| self.indices.iter().map(|&row| self.offset_of(row)).collect()))
    }
}

/// The offsets of a loss's rows, which cost nothing where there are none.
#[derive(Clone)]
pub(super) struct Offsets(Option<Vec<f64>>);

impl Offsets {
    pub fn added_to<'a>(&self, eta: &'a [f64]) -> Cow<'a, [f64]> {
        self.0
            .as_ref()
            .map_or(eta.into(), |offsets| eta.iter().zip(offsets).map(|(eta, offset)| eta + offset).collect())
    }

    pub fn mean(&self) -> f64 {
        self.0.as_ref().map_or(0.0, |offsets| offsets.iter().sum::<f64>() / offsets.len() as f64)
    }
}

/// What a simulation needs besides the linear predictor.
pub(crate) struct Noise {
    /// The standard deviation of a measurement's error.
    pub deviation: f64,
    /// The shape of a Weibull time, whose cumulative hazard is `t^shape exp(eta)`.
    pub shape: f64,
    /// Censoring is uniform over these times.
    pub censoring: std::ops::Range<f64>,
}
