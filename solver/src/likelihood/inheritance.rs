//! What a node keeps of the bounds that were found above it.

use std::sync::Arc;

use super::quadratic_model::QuadraticModel;
use crate::algebra::padded::Padded;
use crate::native::relaxation::WarmStart;

/// The state of the perspective bound.
#[derive(Clone, Default)]
pub(super) struct Inheritance {
    pub solution: Option<Arc<Solution>>,
    /// Whether the ratios have met some ranges.
    pub is_tried: bool,
    /// Branchings since the curvature was formed.
    pub age: u32,
    /// Times that this very node has been taken up.
    pub passes: u32,
    /// Tries in a row, here and above, that gave no bound.
    pub failures: u32,
    /// Branchings to go before the next try.
    pub pause: u32,
}

/// An estimate of the information on some columns, and the ratios that suit the node where it was formed.
pub(super) struct Curvature {
    pub columns: Vec<usize>,
    pub information: Padded,
    /// The part of it that the ratios leave to the bound.
    pub weighed: Padded,
    /// The multiple of its inverse that the divergence is expected to be.
    pub scale: f64,
    pub ratios: Vec<f32>,
}

/// Where the last relaxation ended, by the columns of its curvature.
pub(super) struct Solution {
    pub curvature: Arc<Curvature>,
    pub point: Vec<f64>,
    pub score: Vec<f64>,
    /// Empty until one is fitted, and 0 for a column that was not priced.
    pub diagonal: Vec<f64>,
    /// Each column's part of its term's units.
    pub costs: Vec<f64>,
    pub roles: WarmStart,
}

impl Solution {
    pub fn first(curvature: Curvature, point: Vec<f64>, score: Vec<f64>) -> Self {
        let (diagonal, costs, roles) = Default::default();
        Self { curvature: Arc::new(curvature), point, score, diagonal, costs, roles }
    }
}

/// The last fit of all the terms of a node or of an ancestor.
#[derive(Clone, Default)]
pub(super) struct FullFit {
    pub model: Option<Arc<QuadraticModel>>,
    pub is_own: bool,
    /// A guess at the objective with all the node's terms.
    pub estimate: f64,
}
