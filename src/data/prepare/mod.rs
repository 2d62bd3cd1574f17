//! From a frame to a data set: columns get their roles, and the rows are fixed once from the columns in use.

mod again;
mod description;
mod design;
mod foreign;
mod identifier;
mod kind;
mod margins;
mod outcome;
mod plan;
mod products;
mod roles;
mod rows;
mod values;
mod variables;

use nalgebra::DMatrix;
use rayon::prelude::*;

pub use description::{Description, Missing, Predictor, Reason, SetAside};
pub use roles::{Group, Roles};

use super::dataset::Dataset;
use crate::error::{option, option_set};
use crate::formula::Formula;
use crate::response::Response;
use crate::table::Frame;
use crate::table::cell::same;
use crate::table::limits::PARALLEL_CELLS;
use crate::wording::quoted;
use crate::{Error, Result};
use design::{Design, Source};
use kind::Kind;
use margins::add_margins;
use outcome::Outcome;
use plan::{Candidate, Plan};
use products::Products;
use variables::{Learnt, Variables};

/// A data set, with how it was made.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// What the methods are given.
    pub dataset: Dataset,
    /// The roles that made it.
    pub roles: Roles,
    /// The rows and columns that went into it.
    pub description: Description,
    learnt: Learnt,
    learner: Option<foreign::Learner>,
    /// The row of the frame that each row of the data set came from.
    frame_rows: Vec<u32>,
}

/// The response, and all else that a data set holds for each row besides its predictors.
struct Observations {
    response: Response,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
    starts: Option<Vec<f64>>,
    strata: Option<Vec<u32>>,
    clusters: Option<Vec<u32>>,
    folds: Option<Vec<u32>>,
}

impl Observations {
    fn with(self, Design { x, terms }: Design, roles: &Roles, description: &Description) -> Result<Dataset> {
        let names = description.predictors.iter().flat_map(Predictor::columns).cloned().collect();
        let mut dataset =
            Dataset::new(x, names, self.response)?.with_terms_under(terms, roles.constraints.clone())?;
        dataset = self.weights.into_iter().try_fold(dataset, Dataset::with_weights)?;
        dataset = self.offsets.into_iter().try_fold(dataset, Dataset::with_offsets)?;
        dataset = self.starts.into_iter().try_fold(dataset, Dataset::with_starts)?;
        dataset = self.strata.into_iter().try_fold(dataset, Dataset::with_strata)?;
        dataset = self.clusters.into_iter().try_fold(dataset, Dataset::with_clusters)?;
        dataset = self.folds.into_iter().try_fold(dataset, Dataset::with_folds)?;
        dataset = roles.screened_from.into_iter().try_fold(dataset, Dataset::with_screened_from)?;
        Ok(if roles.no_intercept { dataset.without_intercept() } else { dataset })
    }
}

/// The complete rows of a frame's numeric columns.
#[derive(Clone, Debug)]
pub struct NamedMatrix {
    /// The values.
    pub values: DMatrix<f64>,
    /// The name of each column.
    pub names: Vec<String>,
    /// What was left out.
    pub description: Description,
}

impl Frame {
    /// Makes a data set. Text columns become factors; identifiers, dates and constants are set aside; and rows
    /// that lack a value in any column in use are dropped.
    pub fn prepare(mut self, roles: &Roles) -> Result<Prepared> {
        let (roles, formula, plan) = self.plan(roles)?;
        let (mut description, mut learnt) = (self.describe(), Learnt::default());
        let (frame_rows, observations, mut design) = if let Some(formula) = formula {
            let variables = Variables::new(&self, &formula, &plan, &roles, &mut description)?;
            let (rows, observations) = self.observe(&plan, &roles, &variables.needed, &mut description)?;
            let (terms, variables) = variables.code(&self, (&plan, &roles), &rows, &mut description)?;
            drop(self);
            learnt = Learnt::of(&terms, &variables);
            let absorbs_constants = !plan.wishes[0].keep_constant;
            let products = Products { variables, roles: &roles, rows: rows.len(), absorbs_constants };
            (rows, observations, products.design(&terms, &mut description)?)
        } else {
            let kinds = self.kinds(&plan.candidates, &mut description)?;
            let needed = kinds.iter().filter(|(_, kind)| !(roles.missing_level && *kind == Kind::Factor));
            let needed = Vec::from_iter(needed.map(|(candidate, _)| candidate.column));
            let (rows, observations) = self.observe(&plan, &roles, &needed, &mut description)?;
            let design = self.design(kinds, (&plan, &roles), &rows, &mut description)?;
            (rows, observations, design)
        };
        add_margins(&mut design.terms, &roles.products);
        description.constraints =
            roles.constraints.in_words(design.terms.iter().any(|term| !term.margins.is_empty()));
        let dataset = observations.with(design, &roles, &description)?;
        Ok(Prepared { dataset, roles, description, learnt, learner: None, frame_rows })
    }

    /// Adds the columns that a formula computes for roles, and finds the column of each role.
    fn plan(&mut self, roles: &Roles) -> Result<(Roles, Option<Formula>, Plan)> {
        let (roles, formula) = roles.resolved()?;
        formula
            .iter()
            .try_for_each(|formula| formula.add_role_columns(self, roles.family.definition().has_labels))?;
        let plan = Plan::new(self, &roles)?;
        self.check_outcome(&plan, &roles)?;
        Ok((roles, formula, plan))
    }

    /// Fixes the rows, given the columns that the predictors need, and reads all but the predictors.
    fn observe<'a>(
        &self,
        plan: &Plan,
        roles: &Roles,
        needed: impl IntoIterator<Item = &'a usize>,
        description: &mut Description,
    ) -> Result<(Vec<u32>, Observations)> {
        let in_use = indexmap::IndexSet::<_>::from_iter(plan.others().chain(needed.into_iter().copied()));
        let rows = self.complete_rows(in_use.into_iter(), (plan.weights, plan.counts), description)?;
        let numbers = |column: Option<usize>| column.map(|column| self.numbers(column, &rows));
        let (weights, starts, offsets) = (numbers(plan.weights), numbers(plan.start), numbers(plan.offset));
        let mut outcome = Outcome { frame: self, roles, plan, rows: &rows, description, starts, offsets };
        let response = (roles.family.definition().read)(&mut outcome)?;
        let Outcome { starts, offsets, .. } = outcome;
        let (strata, clusters) = self.groupings(plan, &rows, description);
        let folds = self.folds(plan, &rows, clusters.as_deref(), description)?;
        Ok((rows, Observations { response, weights, offsets, starts, strata, clusters, folds }))
    }

    /// The design of columns that are taken as they are.
    fn design(
        self,
        kinds: Vec<(Candidate, Kind)>,
        (plan, roles): (&Plan, &Roles),
        rows: &[u32],
        description: &mut Description,
    ) -> Result<Design> {
        let sources = self.sources(kinds, roles, rows, description)?;
        let mut terms = design::terms(&sources, &description.predictors, roles);
        for name in &plan.forced_dummies {
            match terms.iter_mut().find(|term| term.name == *name) {
                Some(term) => term.forced = true,
                None => drop(self.find(name, &option("include"))?),
            }
        }
        if roles.no_intercept && plan.status.is_none() && sources.iter().any(|source| source.levels.is_some())
        {
            description
                .remarks
                .push("Without an intercept, the first level of each factor has an effect of 0.".into());
        }
        Ok(Design { x: self.into_design(&sources, rows)?, terms })
    }

    /// Takes the numeric columns, by the same rules as [`prepare`](Self::prepare).
    pub fn into_matrix(self) -> Result<NamedMatrix> {
        let mut description = self.describe();
        let candidates: Vec<_> =
            (0..self.names.len()).map(|column| Candidate { column, ..Candidate::default() }).collect();
        let (numeric, factors): (Vec<_>, Vec<_>) = self
            .kinds(&candidates, &mut description)?
            .into_iter()
            .partition(|(_, kind)| *kind == Kind::Numeric);
        for (candidate, _) in &factors {
            self.set_aside(candidate, Reason::Text, &mut description)?;
        }
        let rows = self.complete_rows(
            numeric.iter().map(|(candidate, _)| candidate.column),
            (None, None),
            &mut description,
        )?;
        let sources = self.sources(numeric, &Roles::default(), &rows, &mut description)?;
        let names = description.predictors.iter().map(|predictor| predictor.name.clone()).collect();
        Ok(NamedMatrix { values: self.into_design(&sources, &rows)?, names, description })
    }

    fn describe(&self) -> Description {
        Description { source: self.source.clone(), remarks: self.notes(), ..Description::default() }
    }

    fn check_outcome(&self, plan: &Plan, roles: &Roles) -> Result<()> {
        let advice = format!("correct it, or use {} for a missing value", option("na"));
        if !roles.family.definition().has_labels {
            let has_numbers = self.packed(plan.response).iter().any(|cell| !cell.is_nan());
            let classes = format!("for two classes use {}", option_set("family", "logistic"));
            self.require_numbers(plan.response, if has_numbers { &advice } else { &classes })?;
        }
        for column in [plan.response].into_iter().chain(plan.status) {
            self.refuse_missing_code(column)?;
        }
        for column in [plan.weights, plan.counts, plan.offset, plan.start].into_iter().flatten() {
            self.require_numbers(column, &advice)?;
        }
        [plan.offset, plan.start]
            .into_iter()
            .flatten()
            .try_for_each(|column| self.refuse_missing_code(column))?;
        let refuse = |column: Option<usize>, is_wrong: fn(&f64) -> bool, complaint: &str| {
            let place =
                column.and_then(|column| Some((self.packed(column).iter().position(is_wrong)?, column)));
            place.map_or(Ok(()), |(row, column)| Err(self.fault(row, column, complaint)))
        };
        refuse(plan.weights, |&weight| weight < 0.0, "is a negative weight")?;
        refuse(plan.counts, |&count| count < 0.0, "is a negative count")?;
        refuse(
            plan.counts,
            |count| count.fract() > 0.0,
            &format!("is no whole number of rows; see {}", option("weights")),
        )?;
        self.check_written_size(plan)
    }

    /// The kind of each candidate that is not set aside.
    fn kinds(
        &self,
        candidates: &[Candidate],
        description: &mut Description,
    ) -> Result<Vec<(Candidate, Kind)>> {
        let kind = |&Candidate { column, wishes, .. }: &Candidate| match self.kind(column, wishes)? {
            Kind::Numeric => self.refuse_missing_code(column).map(|()| Kind::Numeric),
            other => Ok(other),
        };
        let kinds: Vec<_> = if self.rows() * candidates.len() < PARALLEL_CELLS {
            candidates.iter().map(kind).collect()
        } else {
            candidates.par_iter().map(kind).collect()
        };
        let mut kept = Vec::new();
        for (candidate, kind) in candidates.iter().zip(kinds) {
            match kind? {
                Kind::Aside(reason) => self.set_aside(candidate, reason, description)?,
                kind => kept.push((*candidate, kind)),
            }
        }
        Ok(kept)
    }

    fn set_aside(&self, candidate: &Candidate, reason: Reason, description: &mut Description) -> Result<()> {
        let name = &self.names[candidate.column];
        if candidate.forced {
            return Err(Error::input(format!(
                "{}: {} cannot be a predictor, since it is {}",
                option("include"),
                quoted(name),
                reason.in_words()
            )));
        }
        // A delimiter at the end of each line makes a column that has neither a name nor values.
        if !(name.is_empty() && reason == Reason::Empty) {
            let column =
                if name.is_empty() { format!("column {}", candidate.column + 1) } else { name.clone() };
            description.set_aside.push(SetAside { column, reason });
        }
        Ok(())
    }

    /// The columns that vary in the rows in use, with their levels. Describes them as predictors.
    fn sources(
        &self,
        kinds: Vec<(Candidate, Kind)>,
        roles: &Roles,
        rows: &[u32],
        description: &mut Description,
    ) -> Result<Vec<Source>> {
        let mut sources = Vec::with_capacity(kinds.len());
        for (candidate, kind) in kinds {
            let cells = self.packed(candidate.column);
            let first = cells[rows[0] as usize];
            let is_intercept = kind == Kind::Numeric && candidate.wishes.keep_constant && first != 0.0;
            if !is_intercept && rows.iter().all(|&row| same(cells[row as usize], first)) {
                self.set_aside(&candidate, Reason::Constant, description)?;
            } else {
                let (name, mut levels) = (
                    &self.names[candidate.column],
                    (kind == Kind::Factor).then(|| self.levels(candidate.column, rows)),
                );
                if let Some(levels) = &mut levels {
                    levels.arrange(name, roles)?;
                    description.remarks.extend(levels.lookalikes(name));
                }
                sources.push(Source { candidate, levels });
            }
        }
        description.predictors = self.predictors(&sources);
        description.require_predictors()?;
        Ok(sources)
    }
}
