//! From a frame to a data set: columns get their roles, and the rows are fixed once from the columns in use.

mod description;
mod design;
mod identifier;
mod kind;
mod outcome;
mod plan;
mod roles;
mod rows;
mod values;

use nalgebra::DMatrix;
use rayon::prelude::*;

pub use description::{Description, Missing, Predictor, Reason, SetAside};
pub use roles::{Group, Roles};

use super::dataset::Dataset;
use crate::error::{option, option_set};
use crate::table::Frame;
use crate::table::cell::same;
use crate::table::limits::PARALLEL_CELLS;
use crate::wording::{listed, quoted};
use crate::{Error, Result};
use design::Source;
use kind::Kind;
use outcome::Outcome;
use plan::{Candidate, Plan};

/// A data set, with how it was made.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// What the methods are given.
    pub dataset: Dataset,
    /// The roles that made it.
    pub roles: Roles,
    /// The rows and columns that went into it.
    pub description: Description,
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
    pub fn prepare(self, roles: &Roles) -> Result<Prepared> {
        let plan = Plan::new(&self, roles)?;
        let mut description = self.describe();
        self.check_outcome(&plan, roles)?;
        let kinds = self.kinds(&plan.candidates, &mut description)?;
        let in_use = plan.others().chain(kinds.iter().map(|(candidate, _)| candidate.column));
        let rows = self.complete_rows(in_use, (plan.weights, plan.counts), &mut description)?;
        let numbers = |column: Option<usize>| column.map(|column| self.numbers(column, &rows));
        let (weights, starts, offsets) = (numbers(plan.weights), numbers(plan.start), numbers(plan.offset));
        let mut outcome = Outcome {
            frame: &self,
            roles,
            plan: &plan,
            rows: &rows,
            description: &mut description,
            starts,
            offsets,
        };
        let response = (roles.family.definition().read)(&mut outcome)?;
        let Outcome { starts, offsets, .. } = outcome;
        let (strata, clusters) = self.groupings(&plan, &rows, &mut description);
        let sources = self.sources(kinds, &rows, &mut description)?;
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
        let names = description.predictors.iter().flat_map(Predictor::columns).cloned().collect();
        let mut dataset =
            Dataset::new(self.into_design(&sources, &rows)?, names, response)?.with_terms(terms)?;
        dataset = weights.into_iter().try_fold(dataset, Dataset::with_weights)?;
        dataset = offsets.into_iter().try_fold(dataset, Dataset::with_offsets)?;
        dataset = starts.into_iter().try_fold(dataset, Dataset::with_starts)?;
        dataset = strata.into_iter().try_fold(dataset, Dataset::with_strata)?;
        dataset = clusters.into_iter().try_fold(dataset, Dataset::with_clusters)?;
        if roles.no_intercept {
            dataset = dataset.without_intercept();
        }
        Ok(Prepared { dataset, roles: roles.clone(), description })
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
        let sources = self.sources(numeric, &rows, &mut description)?;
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
                sources.push(Source {
                    candidate,
                    levels: (kind == Kind::Factor).then(|| self.levels(candidate.column, rows)),
                });
            }
        }
        if sources.is_empty() {
            let aside = description
                .set_aside
                .iter()
                .map(|aside| format!("{} is {}", aside.column, aside.reason.in_words()));
            let why =
                if description.set_aside.is_empty() { String::new() } else { format!(": {}", listed(aside)) };
            return Err(Error::input(format!("no column of {} is left to be a predictor{why}", self.source)));
        }
        description.predictors = self.predictors(&sources, &mut description.remarks);
        Ok(sources)
    }
}
