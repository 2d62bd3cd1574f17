//! A data set's design once more: for other rows, or with knots learnt on some of its own.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::design::Design;
use super::{Predictor, Prepared, Roles};
use crate::Result;
use crate::data::Dataset;
use crate::formula::{Coding, Variable};
use crate::table::Frame;
use crate::table::limits::require_cells;

impl Prepared {
    /// Another frame as a data set with this one's terms, levels and knots, and its own response.
    pub fn encode(&self, mut frame: Frame) -> Result<Self> {
        // The terms are settled, so the roles that shape them are dropped. Every other role holds for these rows too.
        let roles = Roles {
            predictors: Vec::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            factors: Vec::new(),
            groups: Vec::new(),
            references: Default::default(),
            products: Default::default(),
            constraints: Default::default(),
            screened_from: None,
            fold_column: None,
            cluster: self.roles.cluster.clone().filter(|name| frame.names.contains(name)),
            ..self.roles.clone()
        };
        let (roles, _, plan) = frame.plan(&roles)?;
        let mut description = frame.describe();
        description.predictors.clone_from(&self.description.predictors);
        let sources =
            self.description.predictors.iter().flat_map(Predictor::sources).filter(|(_, is_level)| !is_level);
        let needed =
            sources.map(|(name, _)| frame.find(&name, "the other data")).collect::<Result<Vec<_>>>()?;
        let (rows, observations) = frame.observe(&plan, &roles, &needed, &mut description)?;
        let (n, p) = (rows.len(), self.dataset.p());
        require_cells(n, p, "the design")?;
        let mut values = Vec::with_capacity(n * p);
        for predictor in &description.predictors {
            predictor
                .columns_for(&frame)?
                .for_each(|column| values.extend(rows.iter().map(|&row| column[row as usize])));
        }
        let design = Design { x: DMatrix::from_vec(n, p, values), terms: self.dataset.terms().to_vec() };
        Ok(Self {
            dataset: observations.with(design, &roles, &description)?,
            roles,
            description,
            learnt: Default::default(),
            learner: None,
            frame_rows: rows,
        })
    }

    /// The data set, all rows of it, with knots and polynomials learnt on these rows alone; `None` if it has none.
    ///
    /// A variable keeps its coding where these rows would not give it as many columns.
    pub fn relearnt(&self, rows: &[u32]) -> Option<Dataset> {
        if self.learnt.0.is_empty() {
            return None;
        }
        let learns =
            |variable: &Variable| matches!(variable.coding, Coding::Spline(_) | Coding::Polynomial { .. });
        let basis = |variable: &Variable| {
            let (expression, values) = &self.learnt.0[&variable.name];
            let anew =
                learns(variable).then(|| expression.coding(rows.iter().map(|&row| values[row as usize])));
            let anew = anew.and_then(Result::ok).filter(|coding| coding.width() == variable.coding.width());
            anew.as_ref().unwrap_or(&variable.coding).basis(values.clone())
        };
        let (mut dataset, mut bases, mut start) = (self.dataset.clone(), HashMap::new(), 0);
        for predictor in &self.description.predictors {
            if let Some(recipe) =
                predictor.recipe.as_ref().filter(|recipe| recipe.variables.iter().any(learns))
            {
                for variable in &recipe.variables {
                    bases.entry(&variable.name).or_insert_with(|| basis(variable));
                }
                for column in 0..recipe.columns.len() {
                    let own = recipe.variables.iter().map(|variable| &bases[&variable.name]);
                    recipe.write(column, own, dataset.column_mut(start + column));
                }
            }
            start += predictor.columns().len();
        }
        Some(dataset)
    }
}
