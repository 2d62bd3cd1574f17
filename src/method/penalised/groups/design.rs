//! The columns of each term, made orthonormal under the rows' weights, and the way back to the data's units.

use std::ops::Range;

use bestsub_solver::algebra::{Basis, dot};
use bestsub_solver::{Observations, Standardised};

use crate::Result;
use crate::data::Sample;
use crate::family::Model;
use crate::method::penalised::kernels::{Columns, length};
use crate::method::penalised::screen::Screen;
use crate::method::penalised::solver::{Form, blocks_of, spread};

/// Terms that are standardised at a time, so that the data are held only once more.
const BATCH: usize = 32;

/// Coefficients that are 0 together.
#[derive(Default)]
pub(super) struct Block {
    /// Its columns of the design.
    pub columns: Range<usize>,
    /// The factor on its penalty: 0 for the intercept and forced terms, and otherwise the root of its rank.
    pub weight: f64,
    /// Its columns of the data: none for the intercept.
    pub source: Range<usize>,
    /// For each of those in turn, its coefficient in each of the block's columns.
    recipes: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Design {
    /// Columns of mean square 1, in the family's order of rows. Any intercept's comes first.
    values: Vec<f64>,
    rows: usize,
    pub blocks: Vec<Block>,
    /// The mean of each column of the data.
    means: Vec<f64>,
    /// The most by which a block lengthens a vector.
    norm: f64,
    has_intercept: bool,
}

impl Design {
    pub fn empty(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn new(sample: &Sample, rows: &[u32], form: &Form) -> Result<Self> {
        let (data, total) = (sample.data(), sample.total_weight());
        let roots = Vec::from_iter(rows.iter().map(|&row| (sample.weight_of(row as usize) / total).sqrt()));
        let inverses = Vec::from_iter(roots.iter().map(|root| 1.0 / root));
        let longest = inverses.iter().copied().fold(0.0, f64::max);
        let mut design =
            Self { norm: longest, has_intercept: data.has_intercept(), ..Self::empty(rows.len()) };
        design.values.reserve(rows.len() * (data.p() + 1));
        if design.has_intercept {
            design.push(std::iter::repeat_n(1.0, rows.len()), 0.0);
        }
        let (y, weights, intercept) = (&vec![0.0; data.n()], data.weights(), data.absorbs_constants());
        for batch in Vec::from_iter(blocks_of(data, form.split_factors)).chunks(BATCH) {
            let (first, end) = (batch[0].0.start, batch[batch.len() - 1].0.end);
            let x = &data.x().as_slice()[first * data.n()..end * data.n()];
            let unit = Standardised::new(Observations { x, y, weights, rows: Some(rows), intercept })?;
            design.means.extend(unit.scales().iter().map(|scale| scale.mean));
            for (source, forced) in batch.iter().cloned() {
                let (own, mut basis) = (source.start - first..source.end - first, Basis::default());
                own.clone().for_each(|j| _ = basis.push(unit.column(j).to_vec()));
                // Without an intercept nothing is centred, yet glmnet measures a single column by its standard deviation.
                let is_uncentred = own.len() == 1 && !intercept;
                let stretch =
                    if is_uncentred { 1.0 / spread(1.0, dot(unit.column(own.start), &roots)) } else { 1.0 };
                design.norm = design.norm.max(stretch * longest);
                let (start, mut recipes) = (design.width(), Vec::new());
                for place in (0..own.len()).filter(|&place| basis.triangle[place][place] > 0.0) {
                    let values = basis.directions[place].iter().zip(&inverses);
                    design.values.extend(values.map(|(value, inverse)| stretch * value * inverse));
                    let coordinates =
                        (0..own.len()).map(|other| stretch * total.sqrt() * f64::from(other == place));
                    recipes.push(basis.coefficients(&Vec::from_iter(coordinates)));
                }
                let in_units = |(place, j): (usize, usize)| {
                    let length = unit.scales()[j].length;
                    recipes.iter().map(move |recipe| if length > 0.0 { recipe[place] / length } else { 0.0 })
                };
                let factor = form.factors.as_ref().map_or(1.0, |factors| factors[source.start]);
                let weight = if forced { 0.0 } else { factor * (recipes.len() as f64).sqrt() };
                let (columns, recipes) =
                    (start..design.width(), own.enumerate().flat_map(in_units).collect());
                design.blocks.extend((!columns.is_empty()).then_some(Block {
                    columns,
                    weight,
                    source,
                    recipes,
                }));
            }
        }
        Ok(design)
    }

    /// Adds a column as a block of its own, which stands for none of the data.
    pub fn push(&mut self, column: impl Iterator<Item = f64>, weight: f64) {
        let start = self.width();
        self.values.extend(column);
        self.blocks.push(Block { columns: start..start + 1, weight, ..Block::default() });
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.values.len() / self.rows
    }

    pub fn x(&self) -> Columns<'_> {
        Columns::new(&self.values, self.rows)
    }

    pub fn screen(&self) -> Screen {
        let blocks = self.blocks.iter().map(|block| block.columns.clone());
        Screen::of_blocks(self.x(), self.width(), blocks.collect(), self.norm)
    }

    /// The columns of these blocks, one after another.
    pub fn columns_of(&self, blocks: &[usize]) -> Vec<usize> {
        blocks.iter().flat_map(|&index| self.blocks[index].columns.clone()).collect()
    }

    /// The blocks that bear a penalty, or the others.
    pub fn penalised(&self, is_penalised: bool) -> Vec<usize> {
        (0..self.blocks.len()).filter(|&index| (self.blocks[index].weight > 0.0) == is_penalised).collect()
    }

    /// The length of each of these blocks' products with the residuals.
    pub fn gradients(&self, blocks: &[usize], residuals: &[f64]) -> Vec<f64> {
        let mut products = Vec::new();
        self.x().products(&self.columns_of(blocks), residuals, &mut products);
        let mut rest = &products[..];
        let widths = blocks.iter().map(|&index| self.blocks[index].columns.len());
        widths.filter_map(|width| rest.split_off(..width).map(length)).collect()
    }

    /// The largest of those over the block's weight, among all that are penalised.
    pub fn steepest(&self, residuals: &[f64]) -> f64 {
        let blocks = self.penalised(true);
        let gradients = self.gradients(&blocks, residuals).into_iter().zip(&blocks);
        gradients.map(|(gradient, &index)| gradient / self.blocks[index].weight).fold(0.0, f64::max)
    }

    /// The columns, coefficients and intercept, in the data's units, given a coefficient for each column. A penalised
    /// block at 0 is left out, unless all are kept.
    pub fn model(&self, b: &[f64], keeps_all: bool) -> Model {
        let (mut model, mut intercept) = (Model::default(), self.has_intercept.then(|| b[0]));
        model.columns.reserve(if keeps_all { self.means.len() } else { self.means.len().min(self.rows) });
        model.coefficients.reserve(model.columns.capacity());
        for block in &self.blocks {
            let b = &b[block.columns.clone()];
            if keeps_all || block.weight == 0.0 || b.iter().any(|b| *b != 0.0) {
                for (place, j) in block.source.clone().enumerate() {
                    let coefficient: f64 =
                        block.recipes[place * b.len()..].iter().zip(b).map(|(x, b)| x * b).sum();
                    intercept = intercept.map(|intercept| intercept - coefficient * self.means[j]);
                    model.columns.push(j);
                    model.coefficients.push(coefficient);
                }
            }
        }
        Model { intercept, ..model }
    }
}
