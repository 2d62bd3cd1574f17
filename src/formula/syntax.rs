//! A formula as a tree, which prints as R prints it.

use std::fmt;
use std::sync::Arc;

use crate::Error;
use crate::error::option;
use crate::wording::quoted;

/// A part of a formula, and where it starts.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub node: Node,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Number(f64),
    Text(String),
    Truth(bool),
    Name(String),
    Dot,
    Brackets(Box<Expression>),
    Prefix(Operator, Box<Expression>),
    /// Operators of one precedence, from left to right. As a list, so that a long sum is no deep tree.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
    Call(String, Vec<Argument>),
}

/// An operator, as it is written.
pub(crate) type Operator = &'static str;

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub name: Option<String>,
    pub value: Expression,
}

/// A byte of a formula's text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub text: Arc<str>,
    pub offset: usize,
}

impl Place {
    /// An error that points here.
    pub fn fault(&self, complaint: impl fmt::Display) -> Error {
        let (before, after) = self.text.split_at(self.offset);
        let place = match after.split_whitespace().take(30).collect::<Vec<_>>().join(" ") {
            after if after.is_empty() => "its end".into(),
            after => format!("character {}, {}", before.chars().count() + 1, quoted(&after)),
        };
        Error::input(format!("{} at {place}: {complaint}", option("formula")))
    }
}

impl Expression {
    pub fn column(name: &str) -> Self {
        Self { node: Node::Name(name.into()), place: Place::default() }
    }

    /// The column, if it is no more than one.
    pub fn as_column(&self) -> Option<&str> {
        if let Node::Name(name) = &self.node { Some(name) } else { None }
    }

    /// The function that it calls, without the package of `splines::ns`.
    pub fn function(&self) -> Option<&str> {
        if let Node::Call(name, _) = &self.node { name.rsplit("::").next() } else { None }
    }

    /// The arguments of a call, as they are written.
    pub fn listed(&self) -> &[Argument] {
        if let Node::Call(_, arguments) = &self.node { arguments } else { &[] }
    }

    /// The first argument of a call, which it must have, and the others. They are matched by name, then by position.
    pub fn arguments<const N: usize>(
        &self,
        first: &str,
        others: [&str; N],
    ) -> crate::Result<(&Self, [Option<&Self>; N])> {
        let (names, function) = ([&[first][..], &others].concat(), self.function().unwrap_or_default());
        let takes = || format!("{function} takes {}", crate::wording::listed(names.iter().copied()));
        let mut matched = vec![None; N + 1];
        let (named, unnamed): (Vec<_>, Vec<_>) = self.listed().iter().partition(|given| given.name.is_some());
        for Argument { name, value } in named.into_iter().chain(unnamed) {
            let suits = |&slot: &usize| name.as_ref().is_none_or(|name| name == names[slot]);
            let slot = (0..=N).filter(suits).find(|&slot| matched[slot].is_none());
            matched[slot.ok_or_else(|| value.place.fault(takes()))?] = Some(value);
        }
        Ok((
            matched[0].ok_or_else(|| self.place.fault(takes()))?,
            std::array::from_fn(|slot| matched[slot + 1]),
        ))
    }

    /// The names in it, from left to right.
    pub fn columns(&self) -> Vec<(&str, &Place)> {
        match &self.node {
            Node::Name(name) => vec![(name, &self.place)],
            Node::Brackets(inner) | Node::Prefix(_, inner) => inner.columns(),
            Node::Chain(first, rest) => [&**first]
                .into_iter()
                .chain(rest.iter().map(|link| &link.1))
                .flat_map(Self::columns)
                .collect(),
            Node::Call(_, arguments) => arguments.iter().flat_map(|given| given.value.columns()).collect(),
            Node::Number(_) | Node::Text(_) | Node::Truth(_) | Node::Dot => Vec::new(),
        }
    }
}

pub(super) fn continues_name(character: char) -> bool {
    character.is_alphanumeric() || character == '.' || character == '_'
}

/// A column's name as a formula has it: in backquotes, unless it could be nothing but a name.
pub(crate) fn written_name(name: &str) -> String {
    let after_dot = name.strip_prefix('.').unwrap_or(name);
    let starts_well = after_dot.starts_with(|first: char| first.is_alphabetic() || first == '.');
    let is_plain = starts_well && name.chars().all(continues_name) && !["TRUE", "FALSE"].contains(&name);
    if is_plain { name.into() } else { enclosed(name, '`') }
}

fn enclosed(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")))
}

/// R takes the shorter of 100000 and 1e+05.
fn written_number(number: f64) -> String {
    let (fixed, short) = (number.to_string(), format!("{number:e}"));
    let (digits, exponent) = short.split_once('e').unwrap_or((&short, "0"));
    let scientific = format!("{digits}e{:+03}", exponent.parse().unwrap_or(0));
    if scientific.len() < fixed.len() { scientific } else { fixed }
}

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.node {
            Node::Number(number) => out.write_str(&written_number(*number)),
            Node::Text(text) => out.write_str(&enclosed(text, '"')),
            Node::Truth(truth) => out.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Node::Name(name) => out.write_str(&written_name(name)),
            Node::Dot => out.write_str("."),
            Node::Brackets(inner) => write!(out, "({inner})"),
            Node::Prefix(operator, inner) => write!(out, "{operator}{inner}"),
            Node::Chain(first, rest) => {
                first.fmt(out)?;
                rest.iter().try_for_each(|(operator, operand)| match *operator {
                    "/" | "^" | ":" => write!(out, "{operator}{operand}"),
                    _ => write!(out, " {operator} {operand}"),
                })
            }
            Node::Call(function, arguments) => {
                let written = arguments.iter().map(|Argument { name, value }| match name {
                    Some(name) => format!("{name} = {value}"),
                    None => value.to_string(),
                });
                write!(out, "{function}({})", Vec::from_iter(written).join(", "))
            }
        }
    }
}
