//! Model formulas in R's notation: `log(y) ~ ns(age, 3) + sex * dose + offset(log(years))`.
//!
//! A formula is data. `parser` reads it, `expansion` multiplies its terms out, and `arithmetic` and `coding` compute its
//! variables from a frame. A `Recipe` keeps what is needed to compute a term again for new rows.

mod arithmetic;
mod coding;
mod expansion;
pub(crate) mod margins;
mod parser;
mod polynomial;
mod recipe;
mod spline;
mod syntax;

pub(crate) use coding::Basis;
pub use coding::Coding;
pub(crate) use expansion::{Expansion, HIGHEST_ORDER, Product};
pub(crate) use parser::expression;
pub use recipe::{Recipe, Variable};
pub(crate) use recipe::{codes_missing, width};
pub(crate) use syntax::Expression;

use std::borrow::Cow;

use crate::Result;
use crate::table::{Column, Frame};
use crate::wording::quoted;
use syntax::Node;

/// Functions that give a column a role, and make no term.
const ROLES: [&str; 3] = ["offset", "strata", "cluster"];

/// A formula that has been read, with what it says apart from its terms.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    /// The response, or the time of `Surv`.
    pub response: Expression,
    pub start: Option<Expression>,
    pub event: Option<Expression>,
    /// The sum of the offsets.
    pub offset: Option<Expression>,
    pub strata: Vec<Expression>,
    pub cluster: Option<Expression>,
    pub has_intercept: bool,
    right: Expression,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self> {
        let (left, right) = parser::sides(text)?;
        let (start, response, event) = outcome(&left)?;
        let Expansion { variables, terms, has_intercept } = Expansion::new(&right, &[])?;
        let (offset, strata, cluster) = (None, Vec::new(), None);
        let mut formula = Self { response, start, event, offset, strata, cluster, has_intercept, right };
        for term in terms.iter().filter(|term| term.len() == 1) {
            let call = &variables[term[0]].expression;
            match call.function() {
                Some("offset") => formula.add_offset(call.arguments("object", [])?.0.clone()),
                Some("strata") => {
                    for given in call.listed() {
                        formula.strata.push(
                            if given.value.is_factor() { given.value.coded_part()? } else { &given.value }
                                .clone(),
                        );
                    }
                }
                Some("cluster") if formula.cluster.is_some() => {
                    return Err(call.place.fault("one cluster is the most"));
                }
                Some("cluster") => formula.cluster = Some(call.arguments("x", [])?.0.clone()),
                _ if variables.get_index_of(&left.to_string()) == Some(term[0]) => {
                    return Err(call.place.fault("the response cannot be a term too"));
                }
                _ => {}
            }
        }
        Ok(formula)
    }

    fn add_offset(&mut self, part: Expression) {
        let place = part.place.clone();
        self.offset = Some(match self.offset.take() {
            None => part,
            Some(Expression { node: Node::Chain(first, mut rest), place }) if rest[0].0 == "+" => {
                rest.push(("+", part));
                Expression { node: Node::Chain(first, rest), place }
            }
            Some(first) => Expression { node: Node::Chain(first.into(), vec![("+", part)]), place },
        });
    }

    /// The parts of the left side.
    pub fn outcome(&self) -> impl Iterator<Item = &Expression> {
        [&self.response].into_iter().chain(&self.start).chain(&self.event)
    }

    /// The terms, where `.` stands for these columns.
    pub fn expand(&self, dot: &[&str]) -> Result<Expansion> {
        let mut expansion = Expansion::new(&self.right, dot)?;
        let role = |&variable: &usize| {
            let call = &expansion.variables[variable].expression;
            call.function()
                .filter(|function| ROLES.contains(function))
                .map(|function| (function, &call.place))
        };
        if let Some((function, place)) =
            expansion.terms.iter().filter(|term| term.len() > 1).flatten().find_map(role)
        {
            return Err(place.fault(format!("{function} cannot be in an interaction")));
        }
        expansion.terms.retain(|term| role(&term[0]).is_none());
        Ok(expansion)
    }

    /// Adds the columns that it computes for roles, each under [`Expression::column_name`].
    pub fn add_role_columns(&self, frame: &mut Frame, response_has_labels: bool) -> Result<()> {
        self.response.add_to(frame, response_has_labels)?;
        self.start.iter().try_for_each(|start| start.add_to(frame, false))?;
        self.event.iter().chain(&self.cluster).try_for_each(|labels| labels.add_to(frame, true))?;
        self.offset.iter().try_for_each(|offset| offset.add_to(frame, false))?;
        self.strata.iter().try_for_each(|stratum| stratum.add_to(frame, true))
    }

    /// For new rows, a frame with the column of this name, which may be the offset or a stratum that it computes.
    pub fn holding<'a>(&self, frame: &'a Frame, name: &str) -> Result<Cow<'a, Frame>> {
        let is_wanted = |part: &&Expression| part.as_column().is_none() && part.to_string() == name;
        let values = match (self.offset.iter().find(is_wanted), self.strata.iter().find(is_wanted)) {
            (Some(offset), _) => Column::Numbers(offset.numbers(frame)?),
            (_, Some(stratum)) => stratum.computed(frame)?,
            _ => return Ok(Cow::Borrowed(frame)),
        };
        frame.beside(name.into(), values).map(Cow::Owned)
    }
}

/// The start, the response and the event.
fn outcome(left: &Expression) -> Result<(Option<Expression>, Expression, Option<Expression>)> {
    if left.is_factor() {
        return Ok((None, left.coded_part()?.clone(), None));
    } else if left.function() != Some("Surv") {
        return match &left.node {
            Node::Name(_) | Node::Call(..) | Node::Chain(..) | Node::Prefix(..) | Node::Brackets(_) => {
                Ok((None, left.clone(), None))
            }
            _ => Err(left.place.fault("expected the response; a name with spaces goes in `backquotes`")),
        };
    }
    let always = Expression { node: Node::Truth(true), place: left.place.clone() };
    Ok(match left.arguments("time", ["time2", "event"])? {
        (start, [Some(stop), Some(event)]) => (Some(start.clone()), stop.clone(), Some(event.clone())),
        (time, [second, event]) => (None, time.clone(), Some(second.or(event).cloned().unwrap_or(always))),
    })
}

impl Expression {
    /// Whether it is a call of `factor`.
    pub fn is_factor(&self) -> bool {
        matches!(self.function(), Some("factor" | "as.factor"))
    }

    /// The name of the column that holds its values.
    pub fn column_name(&self) -> String {
        self.as_column().map_or_else(|| self.to_string(), String::from)
    }

    fn add_to(&self, frame: &mut Frame, takes_labels: bool) -> Result<()> {
        if let Some(name) = self.as_column() {
            return self.find(name, frame).map(drop);
        }
        let name = self.to_string();
        if frame.position(&name).is_some() {
            return Err(self.place.fault(format!(
                "a column is called {} already; to mean it, write it in backquotes",
                quoted(&name)
            )));
        }
        let values = if takes_labels { self.computed(frame)? } else { Column::Numbers(self.numbers(frame)?) };
        let rows = Vec::from_iter((0..frame.rows() as u32).map(Some));
        frame.append(&Frame::from_columns([(name, values)])?, &[0], &rows);
        Ok(())
    }
}
