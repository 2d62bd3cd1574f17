//! The blocks that may have a coefficient, with the loss and its quadratic model on them.

use super::design::Design;
use super::quadratic::Quadratic;
use crate::data::Sample;
use crate::family::{Derivatives, Family};
use crate::method::penalised::course::Course;
use crate::method::penalised::curvature::{Curvature, Hessian};
use crate::method::penalised::kernels::length;

pub(super) struct WorkingSet {
    pub family: Box<dyn Family>,
    pub design: Design,
    /// One over the rows' total weight.
    pub scale: f64,
    /// The blocks, in the order of the quadratic's, and their columns of the design.
    pub blocks: Vec<usize>,
    pub columns: Vec<usize>,
    /// The weight of each block of the design while it is outside, and infinity while it is inside.
    pub thresholds: Vec<f64>,
    pub coefficients: Vec<f64>,
    pub course: Course,
    /// The predictor that was last evaluated, the derivatives and the loss there.
    pub eta: Vec<f64>,
    pub at: Derivatives,
    pub loss: f64,
    pub quadratic: Quadratic,
    /// The derivatives behind its Hessian.
    expanded_at: Derivatives,
    entries: Vec<f64>,
}

impl WorkingSet {
    /// An empty set, evaluated at a constant predictor.
    pub fn new(sample: &Sample, family: Box<dyn Family>, design: Design, level: f64) -> Self {
        let (eta, mut at) = (vec![level; sample.n()], Derivatives::default());
        Self {
            loss: family.evaluate(&eta, &mut at),
            family,
            thresholds: design.blocks.iter().map(|block| block.weight).collect(),
            design,
            scale: 1.0 / sample.total_weight(),
            blocks: Vec::new(),
            columns: Vec::new(),
            coefficients: Vec::new(),
            course: Course::default(),
            eta,
            at,
            quadratic: Quadratic::default(),
            expanded_at: Derivatives::default(),
            entries: Vec::new(),
        }
    }

    /// Adds blocks, at 0.
    pub fn admit(&mut self, blocks: &[usize]) {
        let known = self.columns.len();
        blocks.iter().for_each(|&index| self.list(index));
        (known..self.columns.len()).for_each(|_| self.course.push());
        self.coefficients.resize(self.columns.len(), 0.0);
        self.expand(if self.columns.len() > 2 * known { 0 } else { known });
    }

    fn list(&mut self, index: usize) {
        let columns = self.design.blocks[index].columns.clone();
        self.quadratic.blocks.push(self.columns.len()..self.columns.len() + columns.len());
        self.columns.extend(columns);
        self.blocks.push(index);
        self.thresholds[index] = f64::INFINITY;
    }

    /// Takes the Hessian's columns from `first` on: at the present point if that is all of them.
    pub fn expand(&mut self, first: usize) {
        if first == 0 {
            self.expanded_at.clone_from(&self.at);
        }
        let hessian = Hessian::Of { family: &*self.family, at: &self.expanded_at, scale: self.scale };
        Curvature { x: self.design.x(), hessian }.write(&self.columns, first, &mut self.entries);
        self.quadratic.extend(first, &self.entries);
    }

    /// Lets the penalised blocks at 0 go, once they are a burden.
    pub fn prune(&mut self) {
        let is_kept = |(index, t): (usize, f64)| t > 0.0 || self.design.blocks[index].weight == 0.0;
        let kept = Vec::from_iter(self.lengths().map(is_kept));
        if kept.iter().filter(|is_kept| !**is_kept).count() <= 8 + kept.len() / 8 {
            return;
        }
        let mut places = Vec::new();
        self.columns.clear();
        let blocks =
            std::mem::take(&mut self.blocks).into_iter().zip(std::mem::take(&mut self.quadratic.blocks));
        for ((index, own), is_kept) in blocks.zip(kept) {
            if is_kept {
                self.list(index);
                places.extend(own);
            } else {
                self.thresholds[index] = self.design.blocks[index].weight;
                own.for_each(|_| self.course.remove(places.len()));
            }
        }
        self.coefficients = places.iter().map(|&j| self.coefficients[j]).collect();
        self.entries.clear();
        for column in places.iter().map(|&j| &self.quadratic.hessian[j]) {
            self.entries.extend(places.iter().map(|&i| column[i]));
        }
        self.quadratic.extend(0, &self.entries);
    }

    /// Each block with the length of its coefficients.
    pub fn lengths(&self) -> impl Iterator<Item = (usize, f64)> {
        let lengths = self.quadratic.blocks.iter().map(|places| length(&self.coefficients[places.clone()]));
        self.blocks.iter().copied().zip(lengths)
    }

    /// Evaluates the loss at the present coefficients.
    pub fn evaluate(&mut self) {
        self.eta.fill(0.0);
        self.design.x().add_combination(&self.columns, &self.coefficients, 1.0, &mut self.eta);
        self.loss = self.family.evaluate(&self.eta, &mut self.at);
    }

    /// Minus the gradient of the mean loss.
    pub fn write_slopes(&self, slopes: &mut Vec<f64>) {
        self.design.x().products(&self.columns, &self.at.residuals, slopes);
        slopes.iter_mut().for_each(|slope| *slope *= self.scale);
    }

    /// The mean of the loss's second derivatives in the rows' predictors.
    pub fn mean_curvature(&self) -> f64 {
        self.scale * self.at.weights.iter().sum::<f64>()
    }

    /// The coefficient of each column of the design.
    pub fn scattered(&self) -> Vec<f64> {
        let mut all = vec![0.0; self.design.width()];
        self.columns.iter().zip(&self.coefficients).for_each(|(&j, &b)| all[j] = b);
        all
    }
}
