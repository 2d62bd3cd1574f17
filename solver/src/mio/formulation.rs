//! Best subset as a mixed-integer model, in three ways. All tie a coefficient to its term's binary `z` by an
//! SOS-1 pair on `(b, 1 - z)`, and ask for `sum z = k`.

use nalgebra::{DMatrix, DVector};

use super::ellipsoid::Interval;
use super::model::{Id, Model, Role, Sense, Switch};
use super::parabola::Tangents;
use super::perspective::Perspective;
use super::quadratic::Quadratic;
use crate::Constraints;

/// How near to the centre, and how far from it, tangents are placed, in roots of the room above the bound.
const SQUARE_DISTANCES: (f64, f64) = (0.03, 2.0);
const PERSPECTIVE_DISTANCES: (f64, f64) = (0.2, 3.0);
/// With less room than this, finer tangents would differ by less than HiGHS's tolerances.
const LEAST_ROOM: f64 = 1e-3;

/// A model's binaries and coefficients, with the constraints that all formulations share.
pub(super) struct Selection<'a> {
    pub model: Model,
    quadratic: &'a Quadratic,
    /// Each term that is chosen or open, with its binary.
    binaries: Vec<(usize, Id)>,
    /// For each position of the quadratic, its coefficient and its term's binary.
    links: Vec<(Id, Id)>,
}

impl<'a> Selection<'a> {
    /// `size` terms, among them all of `chosen`, which need not be in the quadratic. `intervals` are by column,
    /// and each holds 0 unless its term is chosen.
    pub fn new(quadratic: &'a Quadratic, chosen: &[usize], size: usize, intervals: &[Interval]) -> Self {
        let mut model = Model::default();
        let mut terms: Vec<usize> =
            quadratic.blocks.iter().map(|block| block.term).chain(chosen.iter().copied()).collect();
        terms.sort_unstable();
        terms.dedup();
        let binary = |&term: &usize| {
            (term, model.variable(Role::Chosen(term), (f64::from(chosen.contains(&term)), 1.0), 0.0))
        };
        let binaries: Vec<(usize, Id)> = terms.iter().map(binary).collect();
        model.row(binaries.iter().map(|&(_, z)| (z, 1.0)), Sense::Equal, size as f64);
        let mut links = Vec::with_capacity(quadratic.len());
        for block in &quadratic.blocks {
            let (_, z) = binaries[terms.partition_point(|&term| term < block.term)];
            for &column in &quadratic.columns[block.positions.clone()] {
                let coefficient = model.variable(Role::Coefficient(column), intervals[column], 0.0);
                model.pair(coefficient, Switch::Complement(z));
                links.push((coefficient, z));
            }
        }
        Self { model, quadratic, binaries, links }
    }

    /// Adds a row for each rule. A term without a binary is out.
    pub fn subject_to(mut self, constraints: &Constraints) -> Self {
        for rule in constraints.rules() {
            let binary = |term: usize| {
                Some(self.binaries[self.binaries.binary_search_by_key(&term, |entry| entry.0).ok()?].1)
            };
            let entries: Vec<_> =
                rule.weights.iter().filter_map(|&(term, weight)| Some((binary(term)?, weight))).collect();
            self.model.row(entries, Sense::AtMost, rule.most);
        }
        self
    }

    /// Asks for exactly this many columns, given each term's number.
    pub fn require_width(&mut self, width: usize, widths: &[usize]) {
        let entries = self.binaries.iter().map(|&(term, z)| (z, widths[term] as f64));
        self.model.row(entries, Sense::Equal, width as f64);
    }

    /// Cuts off one subset of the model's size, and no other.
    pub fn exclude(&mut self, subset: &[usize]) {
        let held: Vec<_> =
            self.binaries.iter().filter(|(term, _)| subset.contains(term)).map(|&(_, z)| (z, 1.0)).collect();
        if held.len() == subset.len() {
            self.model.row(held, Sense::AtMost, subset.len() as f64 - 1.0);
        }
    }

    /// Bertsimas' model: the RSS itself, `a - 2 c'b + b'Gb`.
    pub fn with_squares(mut self) -> Model {
        let (constant, linear) = self.quadratic.at_origin();
        self.set_objective(constant, &(-2.0 * linear));
        for (j, &(right, _)) in self.links.iter().enumerate() {
            let entries = self.links[..=j]
                .iter()
                .enumerate()
                .map(|(i, &(left, _))| (left, right, self.quadratic.gram[(i, j)]));
            self.model.products.extend(entries.filter(|entry| entry.2 != 0.0));
        }
        self.model
    }

    /// An exact linear model. At a least-squares fit `g = Gb - c` is 0 on the chosen columns, which a second
    /// SOS-1 pair on `(g, z)` demands, and there the RSS is `a - c'b`.
    ///
    /// Adding a column would gain at least `g_j^2 / G_jj`, so `|g_j| <= sqrt(room G_jj)` for every subset within
    /// `room` of the fit on all columns.
    pub fn with_normal_equations(mut self, room: f64) -> Model {
        let (constant, linear) = self.quadratic.at_origin();
        self.set_objective(constant, &-&linear);
        for (j, &(_, z)) in self.links.iter().enumerate() {
            let products = self.quadratic.gram.column(j);
            let reach = (room * products[j].max(0.0)).sqrt();
            let gradient =
                self.model.variable(Role::Gradient(self.quadratic.columns[j]), (-reach, reach), 0.0);
            self.model.pair(gradient, Switch::Direct(z));
            let entries =
                self.links.iter().zip(&products).map(|(&(coefficient, _), &product)| (coefficient, product));
            self.model.row(entries.chain([(gradient, -1.0)]), Sense::Equal, linear[j]);
        }
        self.model
    }

    /// A linear model that lies below the RSS, and touches it at the quadratic's centre `o`.
    ///
    /// With `G - D = R'R` and `u = R (b - o)`, the RSS is a linear function of b plus `sum u_i^2` plus
    /// `sum d_j b_j^2 / z_j`. Each square gives way to the largest of some of its tangents. The subsets that
    /// matter lie between `bound` and `limit`. `None` if `G - D` cannot be factored.
    pub fn with_tangents(
        mut self,
        perspective: Option<&Perspective>,
        bound: f64,
        limit: f64,
    ) -> Option<Model> {
        let (Quadratic { gram, centre, gradient, .. }, (constant, _)) =
            (self.quadratic, self.quadratic.at_origin());
        let Some(Perspective { diagonal, point, pulls, .. }) = perspective else {
            self.model.constant(constant);
            return Some(self.model);
        };
        let diagonal = DVector::from_column_slice(diagonal);
        let rest = gram - DMatrix::from_diagonal(&diagonal);
        let slopes = gradient + diagonal.component_mul(centre);
        self.set_objective(constant - centre.dot(&(&rest * centre)), &(-2.0 * &slopes));
        let unit = (limit - bound).max(LEAST_ROOM).sqrt();
        // No two fits are further apart than the sum of their residuals' lengths.
        let reach = limit.sqrt() + self.quadratic.objective.max(0.0).sqrt();
        let root = rest.cholesky()?.unpack();
        for row in root.column_iter() {
            let entries = self.links.iter().zip(&row).map(|(&(coefficient, _), &entry)| (coefficient, entry));
            let distances = (SQUARE_DISTANCES.0 * unit, SQUARE_DISTANCES.1 * unit);
            let tangents = Tangents::new(0.0, distances, row.dot(&(point - centre)), (-reach, reach));
            tangents.add_square(&mut self.model, entries, row.dot(centre));
        }
        for (j, &(coefficient, z)) in self.links.iter().enumerate() {
            let (variable, unit) = (&self.model.variables[coefficient], unit / diagonal[j].sqrt());
            let distances = (PERSPECTIVE_DISTANCES.0 * unit, PERSPECTIVE_DISTANCES.1 * unit);
            let tangents =
                Tangents::new(slopes[j] / diagonal[j], distances, pulls[j], (variable.lower, variable.upper));
            tangents.add_perspective(&mut self.model, coefficient, z, diagonal[j]);
        }
        Some(self.model)
    }

    fn set_objective(&mut self, constant: f64, costs: &DVector<f64>) {
        self.model.constant(constant);
        for (&(coefficient, _), &cost) in self.links.iter().zip(costs) {
            self.model.variables[coefficient].cost = cost;
        }
    }
}
