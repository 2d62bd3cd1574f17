//! The second derivatives of a loss in the coefficients of chosen columns.

use bestsub_solver::algebra;

use super::kernels::Columns;
use crate::family::{Derivatives, Family};

#[derive(Clone, Copy)]
pub(super) struct Curvature<'a> {
    pub x: Columns<'a>,
    pub hessian: Hessian<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Hessian<'a> {
    /// Least squares.
    Identity,
    /// Least squares, with `X'X` at hand.
    Gram(Columns<'a>),
    /// A family's Hessian at one point, times a scale.
    Of { family: &'a dyn Family, at: &'a Derivatives, scale: f64 },
}

impl Curvature<'_> {
    /// Leaves in `entries` those of each column from `first` on, against all the columns.
    pub fn write(self, columns: &[usize], first: usize, entries: &mut Vec<f64>) {
        let (x, new) = (self.x, &columns[first..]);
        let vectors = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&j| x.get(j)));
        entries.resize(new.len() * columns.len(), 0.0);
        match self.hessian {
            _ if new.is_empty() => {}
            Hessian::Gram(gram) => {
                for (out, products) in entries.chunks_mut(columns.len()).zip(new.iter().map(|&j| gram.get(j)))
                {
                    out.iter_mut().zip(columns).for_each(|(out, &j)| *out = products[j]);
                }
            }
            Hessian::Identity if first == 0 => algebra::gram(&vectors(columns), entries),
            Hessian::Identity => x.cross_products(columns, &vectors(new), entries),
            Hessian::Of { family, at, scale } => {
                if first == 0 {
                    family.information(at, &vectors(columns), entries);
                } else {
                    let mut curved = vec![0.0; new.len() * x.rows];
                    let outs = new.iter().zip(curved.chunks_mut(x.rows));
                    outs.for_each(|(&j, out)| family.curvature_times(at, x.get(j), out));
                    x.cross_products(columns, &Vec::from_iter(curved.chunks(x.rows)), entries);
                }
                entries.iter_mut().for_each(|entry| *entry *= scale);
            }
        }
    }
}
