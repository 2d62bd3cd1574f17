//! The names in the roles, resolved to columns and checked against each other.

use std::collections::HashMap;

use super::kind::Wishes;
use super::roles::Roles;
use crate::error::option;
use crate::table::Frame;
use crate::wording::quoted;
use crate::{Error, Result};

/// The columns that the roles speak of.
pub(super) struct Plan {
    pub response: usize,
    pub status: Option<usize>,
    pub weights: Option<usize>,
    pub counts: Option<usize>,
    pub offset: Option<usize>,
    pub start: Option<usize>,
    pub strata: Vec<usize>,
    pub cluster: Option<usize>,
    pub folds: Option<usize>,
    /// What the roles say of each column, be it a candidate or not.
    pub wishes: Vec<Wishes>,
    /// The columns that may be predictors, those of a group side by side.
    pub candidates: Vec<Candidate>,
    /// Names in `include` that are no column and no group, and so must be dummy columns.
    pub forced_dummies: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    pub column: usize,
    pub wishes: Wishes,
    pub forced: bool,
    /// The index of its group in the roles.
    pub group: Option<usize>,
}

/// Resolves names, and refuses a column that is given two roles.
struct Resolver<'a> {
    frame: &'a Frame,
    /// The option that took each column that is no predictor.
    taken: HashMap<usize, &'static str>,
}

impl Resolver<'_> {
    fn free(&self, name: &str, role: &'static str) -> Result<usize> {
        let find = if role == "exclude" { Frame::find } else { Frame::find_single };
        let column = find(self.frame, name, &option(role))?;
        match self.taken.get(&column) {
            Some(&other) if other != role => Err(Error::input(format!(
                "{} is given to both {} and {}",
                quoted(name),
                option(other),
                option(role)
            ))),
            _ => Ok(column),
        }
    }

    fn take(&mut self, name: &str, role: &'static str) -> Result<usize> {
        let column = self.free(name, role)?;
        self.taken.insert(column, role);
        Ok(column)
    }
}

impl Plan {
    pub fn new(frame: &Frame, roles: &Roles) -> Result<Self> {
        let mut resolver = Resolver { frame, taken: HashMap::new() };
        let response = resolver.take(&roles.response, "response")?;
        let mut take =
            |name: &Option<String>, role| name.as_ref().map(|name| resolver.take(name, role)).transpose();
        let (status, start) = (take(&roles.event, "event")?, take(&roles.start, "start")?);
        let (weights, counts) = (take(&roles.weights, "weights")?, take(&roles.counts, "counts")?);
        let offset = take(&roles.offset, "offset")?;
        let strata = whole_names(frame, &roles.strata).into_iter().map(|name| resolver.take(&name, "strata"));
        let strata = strata.collect::<Result<_>>()?;
        for name in whole_names(frame, &roles.exclude) {
            resolver.take(&name, "exclude")?;
        }
        // A cluster may also be a stratum, as matched sets are.
        let cluster = roles.cluster.as_ref().map(|name| frame.find(name, &option("cluster"))).transpose()?;
        resolver.taken.extend(cluster.map(|column| (column, "cluster")));
        // So may a fold, where each centre is left out in turn.
        let folds = roles
            .fold_column
            .as_ref()
            .map(|name| frame.find_single(name, &option("fold_column")))
            .transpose()?;
        resolver.taken.extend(folds.map(|column| (column, "fold_column")));
        let wishes = Wishes {
            missing_level: roles.missing_level,
            keep_constant: roles.no_intercept && status.is_none(),
            written_rows: counts
                .map_or(0.0, |column| frame.packed(column).iter().filter(|count| **count > 0.0).sum()),
            ..Wishes::default()
        };
        let candidates = (0..frame.names.len())
            .map(|column| Candidate { column, wishes, ..Candidate::default() })
            .collect();
        let forced_dummies = Vec::new();
        let mut plan = Self {
            response,
            status,
            weights,
            counts,
            offset,
            start,
            strata,
            cluster,
            folds,
            wishes: Vec::new(),
            candidates,
            forced_dummies,
        };
        for name in whole_names(frame, &roles.factors) {
            plan.candidates[frame.find(&name, &option("factor"))?].wishes.factor = true;
        }
        for name in roles.references.keys() {
            plan.candidates[frame.find(name, &option("reference"))?].wishes.factor = true;
        }
        for name in whole_names(frame, &roles.predictors) {
            plan.candidates[resolver.free(&name, "predictors")?].wishes.named = true;
        }
        // With a formula, these name its terms.
        if roles.formula.is_none() {
            plan.mark_groups(&resolver, roles)?;
            plan.mark_forced(&resolver, roles)?;
        }
        plan.wishes = plan.candidates.iter().map(|candidate| candidate.wishes).collect();
        plan.candidates.retain(|candidate| {
            !resolver.taken.contains_key(&candidate.column)
                && (roles.predictors.is_empty() || candidate.wishes.named)
        });
        let mut group_starts = HashMap::new();
        for candidate in &plan.candidates {
            group_starts.entry(candidate.group).or_insert(candidate.column);
        }
        plan.candidates.sort_by_key(|candidate| {
            candidate.group.map_or(candidate.column, |_| group_starts[&candidate.group])
        });
        Ok(plan)
    }

    /// The columns in use that are no predictors.
    pub fn others(&self) -> impl Iterator<Item = usize> {
        let optional = [self.status, self.start, self.weights, self.counts, self.offset];
        let cluster = self.cluster.filter(|column| !self.strata.contains(column));
        [self.response]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(self.strata.clone())
            .chain(cluster)
            .chain(self.folds.filter(|column| Some(*column) != self.cluster && !self.strata.contains(column)))
    }

    fn mark_groups(&mut self, resolver: &Resolver, roles: &Roles) -> Result<()> {
        for (index, group) in roles.groups.iter().enumerate() {
            for name in &group.columns {
                let candidate = &mut self.candidates[resolver.free(name, "group")?];
                if candidate.group.replace(index).is_some_and(|other| other != index) {
                    return Err(Error::input(format!(
                        "{}: {} is in two groups",
                        option("group"),
                        quoted(name)
                    )));
                }
                candidate.wishes.named = true;
            }
            let names_other_column =
                resolver.frame.names.contains(&group.name) && !group.columns.contains(&group.name);
            if names_other_column || roles.groups[..index].iter().any(|other| other.name == group.name) {
                return Err(Error::input(format!(
                    "{}: the name {} is already in use",
                    option("group"),
                    quoted(&group.name)
                )));
            }
        }
        Ok(())
    }

    fn mark_forced(&mut self, resolver: &Resolver, roles: &Roles) -> Result<()> {
        for name in whole_names(resolver.frame, &roles.include) {
            let group = roles.groups.iter().find(|group| group.name == name);
            if group.is_none() && roles.split_factors && !resolver.frame.names.contains(&name) {
                self.forced_dummies.push(name);
                continue;
            }
            for name in group.map_or(std::slice::from_ref(&name), |group| &group.columns) {
                let candidate = &mut self.candidates[resolver.free(name, "include")?];
                (candidate.forced, candidate.wishes.named) = (true, true);
            }
        }
        Ok(())
    }
}

/// The names, with those that a command line split at a comma of their own joined again.
pub(super) fn whole_names(frame: &Frame, mut parts: &[String]) -> Vec<String> {
    let with_commas: Vec<_> = frame.names.iter().filter(|name| name.contains(',')).collect();
    let most = with_commas.iter().map(|name| name.split(',').count()).max().unwrap_or(1);
    let mut names = Vec::new();
    while !parts.is_empty() {
        let length =
            (2..=most.min(parts.len())).rfind(|&length| with_commas.contains(&&parts[..length].join(",")));
        let (name, rest) = parts.split_at(length.unwrap_or(1));
        names.push(name.join(",").trim().into());
        parts = rest;
    }
    names
}
