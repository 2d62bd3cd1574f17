//! Ridge regression: on at most n columns however many the data have, and for least squares in closed form.

use bestsub_solver::algebra::{Cholesky, add_scaled, dot, gram, write_products};

use super::Groups;
use super::design::Design;
use super::tridiagonal::Tridiagonal;
use super::working::WorkingSet;
use crate::Result;
use crate::data::Sample;
use crate::family::{self, Model};
use crate::method::penalised::solver::{Form, NEARLY_EXACT, Penalty, Solver};

/// A row or column with less than this share of its square to itself depends on others.
const DEPENDENT: f64 = 1e-13;
/// Columns that are transposed at a time.
const BATCH: usize = 512;

/// The root of one over the weight of each penalised column: so scaled, all have the same ridge.
fn shrinks(design: &Design) -> Vec<f64> {
    let penalised = design.blocks.iter().filter(|block| block.weight > 0.0);
    penalised.flat_map(|block| block.columns.clone().map(|_| 1.0 / block.weight.sqrt())).collect()
}

/// Wide data. The solution is a combination of the rows, so with `X X' = L L'` a ridge on the columns of `L` has the
/// same fits, and its coefficients `c` stand for `X'L'^-1 c`.
struct RowSpace {
    design: Design,
    /// Its unpenalised columns, and the others with their shrinks.
    free: Vec<usize>,
    columns: Vec<usize>,
    shrinks: Vec<f64>,
    factor: Cholesky,
}

impl RowSpace {
    /// The way back, and the design of the unpenalised columns followed by `L`.
    fn new(design: Design) -> (Self, Design) {
        let [free, columns] =
            [false, true].map(|is_penalised| design.columns_of(&design.penalised(is_penalised)));
        let (x, n, shrinks) = (design.x(), design.x().rows, shrinks(&design));
        let (mut kernel, mut part, mut rows) = (vec![0.0; n * n], vec![0.0; n * n], Vec::new());
        for (columns, shrinks) in columns.chunks(BATCH).zip(shrinks.chunks(BATCH)) {
            let vectors = Vec::from_iter(columns.iter().map(|&j| x.get(j)));
            rows.clear();
            (0..n).for_each(|i| {
                rows.extend(vectors.iter().zip(shrinks).map(|(column, shrink)| column[i] * shrink))
            });
            gram(&Vec::from_iter(rows.chunks(columns.len())), &mut part);
            add_scaled(&mut kernel, 1.0, &part);
        }
        let factor = Cholesky::new(&kernel, n, |i| DEPENDENT * kernel[i * n + i]);
        for (i, row) in kernel.chunks_mut(n).enumerate() {
            factor.forward(&mut row[..=i]);
            row[i + 1..].fill(0.0);
        }
        let mut reduced = Design::empty(n);
        free.iter().for_each(|&j| reduced.push(x.get(j).iter().copied(), 0.0));
        (0..n).for_each(|j| reduced.push(kernel[j..].iter().step_by(n).copied(), 1.0));
        (Self { design, free, columns, shrinks, factor }, reduced)
    }

    fn model(&self, mut reduced: Vec<f64>) -> Model {
        let (of_free, of_rows) = reduced.split_at_mut(self.free.len());
        self.factor.backward(of_rows);
        let (x, mut b) = (self.design.x(), vec![0.0; self.design.width()]);
        write_products(|j| x.get(j), of_rows, &mut b);
        self.columns.iter().zip(&self.shrinks).for_each(|(&j, shrink)| b[j] *= shrink * shrink);
        self.free.iter().zip(of_free).for_each(|(&j, value)| b[j] = *value);
        self.design.model(&b, true)
    }
}

/// Least squares, with the unpenalised columns regressed out of the others' cross-products.
struct Direct {
    matrix: Tridiagonal,
    /// The products with the response, rotated as the matrix is.
    slopes: Vec<f64>,
    shrinks: Vec<f64>,
    /// The unpenalised fit and its loss, and each other column's coefficients on the same columns.
    start: (Vec<f64>, f64),
    regressions: Vec<Vec<f64>>,
    /// The trace of the hat matrix: that of the unpenalised columns, and of the others at the last solution.
    traces: (f64, f64),
}

impl Direct {
    fn new(set: &WorkingSet) -> Self {
        let (hessian, shrinks) = (&set.quadratic.hessian, shrinks(&set.design));
        let (size, free) = (shrinks.len(), hessian.len() - shrinks.len());
        let corner = Vec::from_iter(hessian[..free].iter().flat_map(|column| &column[..free]).copied());
        let factor = Cholesky::new(&corner, free, |j| DEPENDENT * hessian[j][j]);
        let (mut matrix, mut regressions) = (Vec::with_capacity(size * size), Vec::new());
        for (column, shrink) in hessian[free..].iter().zip(&shrinks) {
            let (mut regression, mut rest) = (column[..free].to_vec(), column[free..].to_vec());
            factor.solve(&mut regression);
            hessian.iter().zip(&regression).for_each(|(other, b)| add_scaled(&mut rest, -b, &other[free..]));
            matrix.extend(rest.iter().zip(&shrinks).map(|(entry, other)| entry * shrink * other));
            regressions.push(regression);
        }
        let matrix = Tridiagonal::new(matrix, size);
        let mut slopes = Vec::new();
        set.write_slopes(&mut slopes);
        slopes.drain(..free);
        slopes.iter_mut().zip(&shrinks).for_each(|(slope, shrink)| *slope *= shrink);
        matrix.rotate(&mut slopes, false);
        let (start, rank) =
            ((set.coefficients[..free].to_vec(), set.loss), free - factor.dependent().count());
        Self { matrix, slopes, shrinks, start, regressions, traces: (rank as f64, 0.0) }
    }

    fn solve(&mut self, set: &mut WorkingSet, ridge: f64) {
        // The least ridge outweighs rounding where columns are dependent.
        let (ridge, mut solution) = (ridge.max(1e-14 * (1.0 + self.matrix.trace())), self.slopes.clone());
        self.traces.1 = self.matrix.solve(ridge, &mut solution);
        set.loss = self.start.1
            - 0.5 * (dot(&solution, &self.slopes) + ridge * dot(&solution, &solution)) / set.scale;
        self.matrix.rotate(&mut solution, true);
        set.coefficients.clone_from(&self.start.0);
        for ((value, shrink), regression) in solution.iter().zip(&self.shrinks).zip(&self.regressions) {
            set.coefficients.iter_mut().zip(regression).for_each(|(free, b)| *free -= b * value * shrink);
            set.coefficients.push(value * shrink);
        }
        if set.loss < NEARLY_EXACT * self.start.1 {
            set.evaluate();
        }
    }
}

pub(in crate::method::penalised) struct Ridge<'a> {
    solver: Groups<'a>,
    row_space: Option<RowSpace>,
    direct: Option<Direct>,
}

impl<'a> Ridge<'a> {
    pub fn new(sample: &'a Sample, form: &Form) -> Result<Self> {
        family::check_response(sample)?;
        let (family, mut row_space) = (family::of(sample), None);
        let mut design = Design::new(sample, family.rows(), form)?;
        if shrinks(&design).len() > sample.n() {
            let (back, reduced) = RowSpace::new(design);
            (row_space, design) = (Some(back), reduced);
        }
        let mut solver = Groups::on(design, family, sample, form.shape)?;
        if let Some(RowSpace { design, .. }) = &row_space {
            solver.largest = solver.set.scale * design.steepest(&solver.set.at.residuals);
        }
        solver.set.admit(&solver.set.design.penalised(true));
        let direct = family::is_least_squares(sample).then(|| Direct::new(&solver.set));
        Ok(Self { solver, row_space, direct })
    }
}

impl Solver for Ridge<'_> {
    fn largest_l1(&self) -> f64 {
        self.solver.largest
    }

    fn solve(&mut self, penalty: Penalty) -> bool {
        let converged = match &mut self.direct {
            Some(direct) => {
                direct.solve(&mut self.solver.set, penalty.l2 / self.solver.deviation);
                true
            }
            None => self.solver.solve(penalty),
        };
        if penalty.l2 == 0.0 {
            self.solver.examine(self.columns());
        }
        converged
    }

    fn fit(&self) -> Model {
        let (set, b) = (&self.solver.set, self.solver.set.scattered());
        self.solver.with_fit(match &self.row_space {
            Some(row_space) => row_space.model(b),
            None => set.design.model(&b, true),
        })
    }

    /// `trace H (H + R)^-1`, less the intercept.
    fn effective_freedom(&mut self) -> Option<f64> {
        let trace =
            self.direct.as_ref().map(|direct| direct.traces.0 + direct.traces.1).unwrap_or_else(|| {
                self.solver.renew_hessian();
                let (quadratic, size) = (&self.solver.set.quadratic, self.solver.set.columns.len());
                let (hessian, mut matrix) = (quadratic.hessian.concat(), quadratic.hessian.concat());
                for (places, profile) in quadratic.blocks.iter().zip(&self.solver.profiles) {
                    places.clone().for_each(|j| matrix[j * size + j] += profile.ridge);
                }
                dot(&Cholesky::new(&matrix, size, |j| DEPENDENT * hessian[j * size + j]).inverse(), &hessian)
            });
        Some(trace - f64::from(self.solver.sample.data().has_intercept()))
    }
}
