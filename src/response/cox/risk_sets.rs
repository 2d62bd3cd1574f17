//! The events of a Cox model, and the sums over the rows at risk at each.

use crate::options::keywords;

keywords! {
    /// How a Cox likelihood treats events at the same time.
    #[derive(Default)]
    pub enum Ties {
        /// Efron's approximation.
        #[default]
        Efron = "efron",
        /// Breslow's approximation.
        Breslow = "breslow",
    }
}

/// One of the tied events in rows `start..end`, whose denominator lacks `fraction` of their risk.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub start: usize,
    pub end: usize,
    pub fraction: f64,
}

/// The risk sets at one linear predictor.
#[derive(Clone, Debug, Default)]
pub(in crate::response) struct RiskSets {
    /// `w exp(eta - shift)` for each row at risk.
    pub(super) risks: Vec<f64>,
    /// The restarts, times `exp(-rise)` wherever the shift rises.
    pub(super) carries: Vec<f64>,
    pub(super) scaling: Scaling,
    /// One over each event's denominator.
    pub(super) inverses: Vec<f64>,
    pub(super) running: Vec<[f64; 1]>,
}

/// How the sums are scaled at one linear predictor.
#[derive(Clone, Debug, Default)]
pub(in crate::response) struct Scaling {
    /// The largest predictor in each sum.
    pub shifts: Vec<f64>,
    /// The factors on the two sides of each join.
    pub factors: Vec<[f64; 2]>,
}
