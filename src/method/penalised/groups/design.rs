//! The columns of each term, made orthonormal under the rows' weights, and the way back to the data's units.

use std::ops::Range;

use bestsub_solver::algebra::{Basis, add_scaled, dot, gram};
use bestsub_solver::{Observations, Scale, Standardised};
use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::Result;
use crate::data::Sample;
use crate::family::Model;
use crate::method::penalised::solver::{Form, blocks_of, spread};

/// A principal component with less than this share of the first one's variance is rounding.
const LEAST_VARIANCE: f64 = 1e-13;

/// Coefficients that are 0 together.
pub(super) struct Block {
    /// Its columns of the design.
    pub columns: Range<usize>,
    /// The factor on its penalty: 0 for the intercept and forced terms, and otherwise the root of its rank.
    pub weight: f64,
    /// Its columns of the data: none for the intercept.
    source: Range<usize>,
    /// Each of its columns as a combination of those unit columns.
    recipes: Vec<Vec<f64>>,
}

/// The penalised blocks, and each principal component as a combination of their columns.
struct Rotation(Vec<Block>, DMatrix<f64>);

pub(super) struct Design {
    /// Columns of mean square 1, in the family's order of rows. The intercept's and the forced ones come first.
    values: Vec<f64>,
    pub blocks: Vec<Block>,
    /// The root of each row's share of the weight.
    roots: Vec<f64>,
    /// Each column of the data's mean, and its root mean square about that.
    scales: Vec<Scale>,
    rotation: Option<Rotation>,
    has_intercept: bool,
}

impl Design {
    pub fn new(sample: &Sample, rows: &[u32], form: &Form) -> Result<Self> {
        let (data, total) = (sample.data(), sample.total_weight());
        let (x, y, intercept) = (data.x().as_slice(), &vec![0.0; data.n()], data.absorbs_constants());
        let unit =
            Standardised::new(Observations { x, y, weights: data.weights(), rows: Some(rows), intercept })?;
        let scale = |scale: &Scale| Scale { length: scale.length / total.sqrt(), ..*scale };
        let mut design = Self {
            values: Vec::with_capacity(rows.len() * (data.p() + 1)),
            blocks: Vec::new(),
            roots: rows.iter().map(|&row| (sample.weight_of(row as usize) / total).sqrt()).collect(),
            scales: unit.scales().iter().map(scale).collect(),
            rotation: None,
            has_intercept: data.has_intercept(),
        };
        if design.has_intercept {
            design.values.resize(rows.len(), 1.0);
            design.blocks.push(Block { columns: 0..1, weight: 0.0, source: 0..0, recipes: Vec::new() });
        }
        let mut sources = Vec::from_iter(blocks_of(data, form.split_factors));
        sources.sort_by_key(|(_, forced)| !forced);
        for (source, forced) in sources {
            let factor = form.factors.as_ref().map_or(1.0, |factors| factors[source.start]);
            design.push(&unit, source, if forced { 0.0 } else { factor });
        }
        Ok(design)
    }

    fn push(&mut self, unit: &Standardised, source: Range<usize>, factor: f64) {
        let (mut basis, start, mut recipes) = (Basis::default(), self.width(), Vec::new());
        source.clone().for_each(|j| _ = basis.push(unit.column(j).to_vec()));
        // Without an intercept nothing is centred, yet glmnet measures a single column by its standard deviation.
        let is_uncentred = source.len() == 1 && !unit.has_intercept();
        let stretch =
            if is_uncentred { 1.0 / spread(1.0, dot(unit.column(source.start), &self.roots)) } else { 1.0 };
        for place in (0..source.len()).filter(|&place| basis.triangle[place][place] > 0.0) {
            let values = basis.directions[place].iter().zip(&self.roots);
            self.values.extend(values.map(|(value, root)| stretch * value / root));
            let coordinates =
                Vec::from_iter((0..source.len()).map(|other| stretch * f64::from(other == place)));
            recipes.push(basis.coefficients(&coordinates));
        }
        if !recipes.is_empty() {
            let weight = factor * (recipes.len() as f64).sqrt();
            self.blocks.push(Block { columns: start..self.width(), weight, source, recipes });
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.values.len() / self.roots.len()
    }

    #[inline(always)]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.values[j * self.roots.len()..][..self.roots.len()]
    }

    /// Replaces the penalised blocks by their principal components, each a block of weight 1, on which a ridge gives
    /// the same fits.
    pub fn rotate(&mut self) {
        let (n, free) = (self.roots.len(), self.blocks.partition_point(|block| block.weight == 0.0));
        let penalised = self.blocks.split_off(free);
        let Some(start) = penalised.first().map(|block| block.columns.start) else { return };
        let plain = self.values.split_off(start * n);
        let shrink =
            penalised.iter().flat_map(|block| block.columns.clone().map(|_| block.weight.powf(-0.5)));
        let shrink = Vec::from_iter(shrink);
        let weighted = DMatrix::from_fn(n, shrink.len(), |i, j| plain[j * n + i] * self.roots[i] * shrink[j]);
        let mut axes = if shrink.len() <= n {
            principal_axes(&weighted).0
        } else {
            let transposed = weighted.transpose();
            let (by_rows, variances) = principal_axes(&transposed);
            let mut axes = transposed * by_rows;
            axes.column_iter_mut().zip(variances).for_each(|(mut axis, variance)| axis /= variance.sqrt());
            axes
        };
        axes.row_iter_mut().zip(&shrink).for_each(|(mut row, shrink)| row *= *shrink);
        self.values.extend((DMatrixView::from_slice(&plain, n, shrink.len()) * &axes).iter());
        let component = |j| Block { columns: j..j + 1, weight: 1.0, source: 0..0, recipes: Vec::new() };
        self.blocks.extend((start..self.width()).map(component));
        self.rotation = Some(Rotation(penalised, axes));
    }

    /// The columns, coefficients and intercept of these blocks with these coefficients, in the data's units.
    pub fn model<'a>(&self, selected: impl Iterator<Item = (usize, &'a [f64])>) -> Model {
        let (mut parts, mut components) = (Vec::new(), Vec::new());
        for (block, b) in selected.map(|(index, b)| (&self.blocks[index], b)) {
            if self.rotation.is_some() && block.weight > 0.0 {
                components.push(b[0])
            } else {
                parts.push((block, b))
            }
        }
        let unrotated = self
            .rotation
            .as_ref()
            .map(|Rotation(blocks, axes)| (blocks, axes * DVector::from_vec(components)));
        if let Some((blocks, b)) = &unrotated {
            let start = blocks[0].columns.start;
            parts.extend(blocks.iter().map(|block| (block, &b.as_slice()[block.columns.start - start..])));
        }
        parts.sort_unstable_by_key(|(block, _)| block.source.end);
        let (mut model, mut intercept) = (Model::default(), 0.0);
        for (block, b) in parts {
            if block.source.is_empty() {
                intercept += b[0];
            }
            let start = model.columns.len();
            model.columns.extend(block.source.clone());
            model.coefficients.resize(model.columns.len(), 0.0);
            let own = &mut model.coefficients[start..];
            block.recipes.iter().zip(b).for_each(|(recipe, &b)| add_scaled(own, b, recipe));
            for (coefficient, scale) in own.iter_mut().zip(&self.scales[block.source.clone()]) {
                *coefficient = if scale.length > 0.0 { *coefficient / scale.length } else { 0.0 };
                intercept -= *coefficient * scale.mean;
            }
        }
        Model { intercept: self.has_intercept.then_some(intercept), ..model }
    }
}

/// The eigenvectors of `X'X` whose eigenvalues are clear of rounding, and those eigenvalues.
fn principal_axes(x: &DMatrix<f64>) -> (DMatrix<f64>, Vec<f64>) {
    let mut products = DMatrix::zeros(x.ncols(), x.ncols());
    gram(&Vec::from_iter(x.as_slice().chunks(x.nrows())), products.as_mut_slice());
    let eigen = products.symmetric_eigen();
    let least = LEAST_VARIANCE * eigen.eigenvalues.max();
    let kept = Vec::from_iter((0..x.ncols()).filter(|&j| eigen.eigenvalues[j] > least));
    (eigen.eigenvectors.select_columns(&kept), kept.iter().map(|&j| eigen.eigenvalues[j]).collect())
}
