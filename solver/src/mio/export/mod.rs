//! The model of one size as a file for any mixed-integer solver.

mod lp;
mod mps;

use std::io::{self, Write};

use super::cases::Case;
use super::ellipsoid::Ellipsoid;
use super::formulation::Selection;
use super::model::{Model, Role};
use super::quadratic::Quadratic;
use super::round::TARGET;
use super::{Highs, warm_start};
use crate::search::{Budget, Entry};
use crate::{Control, Error, Limits, Problem, Question};

/// The bounds keep every subset within this factor of the best one known.
const HEADROOM: f64 = 1.001;
/// A nearly exact fit is scaled as if its unit RSS were this, to keep the file's numbers within reach.
const LEAST_OBJECTIVE: f64 = 1e-8;
/// The characters of a user's name that a variable's name keeps, and that a comment keeps.
const NAME_LENGTH: usize = 40;
const COMMENT_LENGTH: usize = 120;

/// Which model to export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Formulation {
    /// An exact linear model with big-M rows, which every mixed-integer solver reads.
    #[default]
    Milp,
    /// Bertsimas, King and Mazumder's model: a quadratic objective and SOS-1 sets. It assumes no bounds.
    Sos1,
}

impl Formulation {
    /// 1, unless an objective of this size is beyond solvers' absolute tolerances; then a power of ten.
    fn objective_unit(self, objective: f64) -> f64 {
        let largest = if self == Self::Milp { 1e15 } else { 1e9 };
        if (1e-3..largest).contains(&objective) {
            1.0
        } else {
            10f64.powi(objective.log10().floor() as i32 - 2)
        }
    }
}

/// How to write a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// The LP format of CPLEX.
    Lp,
    /// Free MPS.
    Mps,
}

/// A model whose optimal objective is the least RSS, plus any ridge penalty, in the caller's units
/// over [`objective_unit`](Self::objective_unit).
#[derive(Clone, Debug)]
pub struct ExportedModel {
    model: Model,
    size: usize,
    /// What turns each column's variable into its coefficient.
    factors: Vec<f64>,
    assumes_bounds: bool,
    objective_unit: f64,
}

impl Highs {
    /// The model of a problem that has one size. Nothing is screened out of it.
    pub fn export(&self, problem: &Problem, formulation: Formulation) -> Result<ExportedModel, Error> {
        self.check(problem)?;
        let (data, control) = (problem.data, Control::default());
        let &[size] = &problem.candidates.sizes[..] else {
            return Err(Error::invalid("a model file holds one size"));
        };
        let starts =
            warm_start(problem, &[Question::size(size)], &Budget::start(&Limits::default(), &control));
        // Where no admissible subset is known, none is worse than the forced terms alone.
        let (forced, constraints) = (&problem.candidates.forced, &problem.candidates.constraints);
        let best = starts
            .into_iter()
            .filter(|start| constraints.admits(&start.subset.terms))
            .min_by(|a, b| a.high.total_cmp(&b.high));
        let best = best.unwrap_or_else(|| Entry::least_squares(problem, forced.clone()));
        let total = data.total_sum_of_squares();
        let scale = (TARGET / (best.high / total).max(LEAST_OBJECTIVE)).sqrt();
        let quadratic = Quadratic::around(problem, &Case::whole(problem), &best.subset.terms, scale);

        let (limit, ellipsoid) = (HEADROOM * TARGET, Ellipsoid::new(&quadratic, &|| false));
        let assumes_bounds =
            self.big_m.is_some() || (formulation == Formulation::Milp && ellipsoid.is_none());
        let mut intervals = vec![(f64::NEG_INFINITY, f64::INFINITY); data.p()];
        if assumes_bounds {
            intervals =
                self.assumed_bounds(data, &quadratic, scale).iter().map(|&bound| (-bound, bound)).collect();
        } else if let Some(ellipsoid) = &ellipsoid {
            // The SOS-1 model is exact without these, but SCIP finds no lower bound for free coefficients.
            quadratic
                .columns
                .iter()
                .zip(ellipsoid.intervals(limit))
                .for_each(|(&j, interval)| intervals[j] = interval);
        }
        let selection = Selection::new(&quadratic, forced, size, &intervals).subject_to(constraints);
        let mut model = match formulation {
            Formulation::Sos1 => selection.with_squares().without_complements(),
            Formulation::Milp => selection
                .with_normal_equations(limit - ellipsoid.map_or(0.0, |all| all.floor))
                .lowered_to_big_m(),
        };
        let objective_unit = formulation.objective_unit(TARGET * total / (scale * scale));
        let unit = total / (scale * scale) / objective_unit;
        model.variables.iter_mut().for_each(|variable| variable.cost *= unit);
        model.products.iter_mut().for_each(|product| product.2 *= unit);
        let (_, factors) = data.unscale(&Vec::from_iter(0..data.p()), &vec![1.0 / scale; data.p()]);
        Ok(ExportedModel { model, size, factors, assumes_bounds, objective_unit })
    }
}

impl ExportedModel {
    /// Whether the model confines the coefficients to a box that could exclude the best subset.
    pub fn assumes_bounds(&self) -> bool {
        self.assumes_bounds
    }

    /// What the model's objective must be multiplied by. It is 1 unless the RSS is huge or tiny.
    pub fn objective_unit(&self) -> f64 {
        self.objective_unit
    }

    /// Writes the model, given a label for each term and each column. Labels may hold any text.
    pub fn write(
        &self,
        out: &mut dyn Write,
        format: FileFormat,
        terms: &[&str],
        columns: &[&str],
    ) -> io::Result<()> {
        let mut notes = vec![
            format!("The best subset of {} terms.", self.size),
            format!("{:.0e} times the objective is the RSS, plus any ridge penalty.", self.objective_unit),
            "A variable z is 1 where its term is chosen. Each b is a coefficient of the standardised data."
                .into(),
        ];
        if self.assumes_bounds {
            notes.push(
                "The bounds on b are assumed, not proved: a better subset may lie outside them.".into(),
            );
        }
        let mut names = Vec::with_capacity(self.model.variables.len());
        for (id, variable) in self.model.variables.iter().enumerate() {
            let name = match variable.role {
                Role::Chosen(term) => identifier('z', term, terms[term]),
                Role::LeftOut(term) => identifier('w', term, terms[term]),
                Role::Coefficient(column) => identifier('b', column, columns[column]),
                Role::Gradient(column) => identifier('g', column, columns[column]),
                Role::One => "one".into(),
                Role::Piece => format!("piece{id}"),
            };
            if let Role::Coefficient(column) = variable.role {
                let label: String = columns[column].escape_default().take(COMMENT_LENGTH).collect();
                notes.push(format!(
                    "{:e} times {name} is the coefficient of \"{label}\"",
                    self.factors[column]
                ));
            }
            names.push(name);
        }
        match format {
            FileFormat::Lp => lp::write(out, &self.model, &names, &notes),
            FileFormat::Mps => mps::write(out, &self.model, &names, &notes),
        }
    }
}

/// A name that no reader takes for a number, an operator or a keyword, and that its number makes unique.
fn identifier(kind: char, index: usize, label: &str) -> String {
    let plain = label.chars().take(NAME_LENGTH).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    format!("{kind}{}_{}", index + 1, plain.collect::<String>())
}
