//! The variables of a formula: the columns that they need, and how each is coded on the rows in use.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::description::{Description, Reason, SetAside};
use super::kind::{Kind, Wishes};
use super::plan::{Candidate, Plan, whole_names};
use super::roles::Roles;
use crate::Result;
use crate::formula::{Basis, Coding, Expansion, Expression, Formula, Product};
use crate::table::Frame;
use crate::table::cell::same;
use crate::wording::quoted;

/// The terms of a formula on one frame, before the rows are fixed.
pub(super) struct Variables {
    expansion: Expansion,
    /// Whether each variable is a factor.
    are_factors: Vec<bool>,
    /// The columns in which a row needs a value.
    pub needed: BTreeSet<usize>,
}

/// A variable on the rows in use.
pub(super) struct Coded {
    pub expression: Expression,
    pub name: String,
    /// A factor's has a column for each level but the first.
    pub coding: Coding,
    pub basis: Basis,
    /// What a spline or a polynomial is of.
    argument: Option<Vec<f64>>,
}

/// The variables of the terms that learn their coding from the rows, by name, with the values that they code.
#[derive(Clone, Debug, Default)]
pub(super) struct Learnt(pub HashMap<String, (Expression, Vec<f64>)>);

impl Learnt {
    pub fn of(terms: &[Product], coded: &HashMap<usize, Coded>) -> Self {
        let learning =
            terms.iter().filter(|term| term.iter().any(|variable| coded[variable].argument.is_some()));
        let values = |variable| {
            let Coded { name, expression, basis, argument, .. } = &coded[variable];
            (name.clone(), (expression.clone(), argument.as_ref().unwrap_or(&basis[0]).clone()))
        };
        Self(BTreeSet::from_iter(learning.flatten()).into_iter().map(values).collect())
    }
}

impl Variables {
    /// A term is left out if one of its columns is set aside.
    pub fn new(
        frame: &Frame,
        formula: &Formula,
        plan: &Plan,
        roles: &Roles,
        description: &mut Description,
    ) -> Result<Self> {
        let outcome = Vec::from_iter(formula.outcome().flat_map(Expression::columns).map(|(name, _)| name));
        let (unnamed, named): (Vec<_>, Vec<_>) =
            plan.candidates.iter().partition(|candidate| frame.names[candidate.column].is_empty());
        let dot = named.iter().map(|candidate: &Candidate| frame.names[candidate.column].as_str());
        let mut expansion = formula.expand(&Vec::from_iter(dot.filter(|name| !outcome.contains(name))))?;
        if expansion.variables.values().any(|mention| !mention.is_named) {
            frame.kinds(&unnamed, description)?;
        }
        let (used, excluded) = (in_terms(&expansion.terms), whole_names(frame, &roles.exclude));
        let (mut bare, mut are_factors) = (HashMap::new(), vec![false; expansion.variables.len()]);
        for (variable, mention) in expansion.variables.values().enumerate() {
            let expression = &mention.expression;
            for (name, place) in expression.columns() {
                if mention.is_named || frame.position(name).is_none() {
                    expression.find(name, frame)?;
                }
                if used.contains(&variable) && excluded.iter().any(|other| other == name) {
                    return Err(place.fault(format!(
                        "{} is in {} too",
                        quoted(name),
                        crate::error::option("exclude")
                    )));
                }
            }
            match expression.as_column().and_then(|name| frame.position(name)) {
                Some(column) if used.contains(&variable) => drop(bare.insert(column, variable)),
                _ => are_factors[variable] = expression.is_factor() || expression.is_logical(),
            }
        }
        let candidate = |(&column, &variable): (&usize, &usize)| {
            let wishes = Wishes { named: expansion.variables[variable].is_named, ..plan.wishes[column] };
            Candidate { column, wishes, ..Candidate::default() }
        };
        let mut candidates = Vec::from_iter(bare.iter().map(candidate));
        candidates.sort_by_key(|candidate| candidate.column);
        for (candidate, kind) in frame.kinds(&candidates, description)? {
            are_factors[bare.remove(&candidate.column).expect("it is one of them")] = kind == Kind::Factor;
        }
        let aside = BTreeSet::from_iter(bare.into_values());
        expansion.terms.retain(|term| !term.iter().any(|variable| aside.contains(variable)));
        let mut needed = BTreeSet::new();
        for variable in in_terms(&expansion.terms) {
            let expression = &expansion.variables[variable].expression;
            if !(roles.missing_level && are_factors[variable] && !expression.is_logical()) {
                needed.extend(expression.columns().iter().filter_map(|(name, _)| frame.position(name)));
            }
        }
        Ok(Self { expansion, are_factors, needed })
    }

    /// The terms, and each variable that they use. Those of a variable that is constant on these rows are left out.
    pub fn code(
        self,
        frame: &Frame,
        (plan, roles): (&Plan, &Roles),
        rows: &[u32],
        description: &mut Description,
    ) -> Result<(Vec<Product>, HashMap<usize, Coded>)> {
        let Expansion { variables, mut terms, .. } = self.expansion;
        let (used, mut coded) = (in_terms(&terms), HashMap::new());
        for (variable, (name, mention)) in
            variables.into_iter().enumerate().filter(|(variable, _)| used.contains(variable))
        {
            let (expression, is_factor) = (mention.expression, self.are_factors[variable]);
            let part = expression.coded_part()?;
            let (holder, column) = match part.as_column().and_then(|name| frame.position(name)) {
                Some(column) => (Cow::Borrowed(frame), column),
                None if is_factor => part.column_in(frame)?,
                None => (
                    Cow::Owned(
                        frame.beside(name.clone(), crate::table::Column::Numbers(part.numbers(frame)?))?,
                    ),
                    0,
                ),
            };
            let values = holder.numbers(column, rows);
            let is_intercept = !is_factor
                && expression.function().is_none()
                && plan.wishes[0].keep_constant
                && values[0] != 0.0;
            if !is_intercept && values.iter().all(|&value| same(value, values[0])) {
                description.set_aside.push(SetAside { column: name, reason: Reason::Constant });
                continue;
            }
            let (coding, values) = if is_factor {
                let mut levels = holder.levels(column, rows);
                if expression.is_factor() {
                    levels.sort_as_numbers();
                }
                levels.arrange(&holder.names[column], roles)?;
                description.remarks.extend(levels.lookalikes(&name));
                let coding = Coding::Levels { coded: 1..levels.labels.len(), levels: levels.labels };
                (coding, levels.codes.into_iter().map(f64::from).collect())
            } else {
                // Knots come from every row that has the variable, as in R.
                let count = |row: usize| plan.counts.map_or(1, |counts| frame.packed(counts)[row] as usize);
                let all = holder.numbers_named(&holder.names[column])?.iter().enumerate();
                (
                    expression
                        .coding(all.flat_map(|(row, &value)| std::iter::repeat_n(value, count(row))))?,
                    values,
                )
            };
            let argument =
                matches!(coding, Coding::Spline(_) | Coding::Polynomial { .. }).then(|| values.clone());
            coded.insert(variable, Coded { basis: coding.basis(values), expression, name, coding, argument });
        }
        terms.retain(|term| term.iter().all(|variable| coded.contains_key(variable)));
        Ok((terms, coded))
    }
}

fn in_terms(terms: &[Product]) -> BTreeSet<usize> {
    let mut used = BTreeSet::new();
    used.extend(terms.iter().flatten());
    used
}
