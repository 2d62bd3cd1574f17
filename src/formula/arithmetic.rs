//! The value of an expression in each row. Only the operators and functions named here exist: nothing is executed.

use std::borrow::Cow;

use super::syntax::{Expression, Node, Operator};
use crate::Result;
use crate::table::cell::{Cell, same_label};
use crate::table::{Column, Frame};
use crate::wording::{listed, quoted};

type Function = fn(f64) -> f64;

const FUNCTIONS: [(&str, Function); 11] = [
    ("I", |x| x),
    ("offset", |x| x),
    ("log", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("sin", f64::sin),
    ("cos", f64::cos),
];
/// Functions that give no single number, and so cannot be inside arithmetic.
const WHOLE_TERMS: [&str; 7] = ["factor", "as.factor", "poly", "ns", "strata", "cluster", "Surv"];

impl Expression {
    /// Whether its values are TRUE and FALSE.
    pub fn is_logical(&self) -> bool {
        match &self.node {
            Node::Truth(_) | Node::Prefix("!", _) => true,
            Node::Brackets(inner) => inner.is_logical(),
            Node::Chain(_, rest) => !["+", "-", "*", "/", "^", ":"].contains(&rest[0].0),
            _ => self.function() == Some("I") && self.listed().iter().any(|given| given.value.is_logical()),
        }
    }

    /// The frame that holds its values, and their column there.
    pub fn column_in<'a>(&self, frame: &'a Frame) -> Result<(Cow<'a, Frame>, usize)> {
        match self.as_column() {
            Some(name) => Ok((Cow::Borrowed(frame), self.find(name, frame)?)),
            None => Ok((Cow::Owned(frame.beside(self.to_string(), self.computed(frame)?)?), 0)),
        }
    }

    /// Its values, as numbers or as the levels FALSE and TRUE.
    pub fn computed(&self, frame: &Frame) -> Result<Column> {
        let label =
            |value: f64| (!value.is_nan()).then(|| if value == 0.0 { "FALSE" } else { "TRUE" }.into());
        let values = self.numbers(frame)?;
        Ok(if self.is_logical() {
            Column::Levels(values.into_iter().map(label).collect())
        } else {
            Column::Numbers(values)
        })
    }

    /// Its value, where it names no column.
    pub fn constant(&self) -> Result<f64> {
        match self.columns().first() {
            Some((_, place)) => Err(place.fault("expected a number, TRUE or FALSE")),
            None => Ok(self.numbers(&Frame::from_columns([("", Column::Numbers(vec![0.0]))])?)?[0]),
        }
    }

    /// The parts of `c(1, 2)`, or else itself.
    pub fn elements(&self) -> Vec<&Self> {
        if self.function() == Some("c") {
            self.listed().iter().map(|given| &given.value).collect()
        } else {
            vec![self]
        }
    }

    /// Finite numbers, and NaN where a column's value is missing.
    pub fn numbers(&self, frame: &Frame) -> Result<Vec<f64>> {
        match &self.node {
            &Node::Number(number) => Ok(vec![number; frame.rows()]),
            &Node::Truth(truth) => Ok(vec![f64::from(truth); frame.rows()]),
            Node::Name(name) => self.find(name, frame).and_then(|_| Ok(frame.numbers_named(name)?.to_vec())),
            Node::Brackets(inner) | Node::Prefix("+", inner) => inner.numbers(frame),
            Node::Prefix("-", inner) => self.mapped(inner.numbers(frame)?, frame, |_, x| -x),
            Node::Prefix(_, inner) => self.mapped(inner.numbers(frame)?, frame, |_, x| f64::from(x == 0.0)),
            Node::Chain(first, rest) => match &rest[..] {
                [(operator @ ("==" | "!=" | "%in%"), other)] => first.equals(other, *operator != "!=", frame),
                _ => rest.iter().try_fold(first.numbers(frame)?, |left, (operator, right)| {
                    let function = binary(operator)
                        .ok_or_else(|| right.place.fault(format!("{operator} is no arithmetic")))?;
                    self.zipped(left, &right.numbers(frame)?, frame, function)
                }),
            },
            Node::Call(..) => self.called(frame),
            Node::Text(_) | Node::Dot => Err(self.place.fault("expected a column or a number")),
        }
    }

    pub fn find(&self, name: &str, frame: &Frame) -> Result<usize> {
        frame.find_single(name, &crate::error::option("formula"))
    }

    fn called(&self, frame: &Frame) -> Result<Vec<f64>> {
        let name = self.function().unwrap_or_default();
        let (second, function): (_, fn(f64, f64) -> f64) = match name {
            "log" if self.listed().len() > 1 => ("base", f64::log),
            "pmin" => ("y", f64::min),
            "pmax" => ("y", f64::max),
            _ if WHOLE_TERMS.contains(&name) => {
                return Err(self.place.fault(format!("{name} cannot stand here")));
            }
            _ => {
                let Some((_, function)) = FUNCTIONS.iter().find(|known| known.0 == name) else {
                    let known =
                        [&FUNCTIONS.map(|known| known.0)[..], &["pmin", "pmax"], &WHOLE_TERMS].concat();
                    return Err(self.place.fault(format!(
                        "no function is called {}; use {}",
                        quoted(name),
                        known.join(", ")
                    )));
                };
                return self.mapped(self.arguments("x", [])?.0.numbers(frame)?, frame, |_, x| function(x));
            }
        };
        let (x, [y]) = self.arguments("x", [second])?;
        let y = y.ok_or_else(|| self.place.fault(format!("{name} takes two arguments")))?;
        self.zipped(x.numbers(frame)?, &y.numbers(frame)?, frame, function)
    }

    /// Whether its value is among the others, which may be labels.
    fn equals(&self, others: &Self, wanted: bool, frame: &Frame) -> Result<Vec<f64>> {
        let mut matches = vec![0.0; frame.rows()];
        for other in others.elements() {
            let equal = match (self.as_column(), &other.node) {
                (Some(name), Node::Text(label)) => frame.holds(self.find(name, frame)?, label),
                (Some(name), Node::Truth(truth)) if frame.numbers_named(name).is_err() => {
                    frame.holds(self.find(name, frame)?, &truth.to_string())
                }
                _ => self
                    .zipped(self.numbers(frame)?, &other.numbers(frame)?, frame, |a, b| f64::from(a == b))?,
            };
            matches.iter_mut().zip(equal).for_each(|(count, equal)| *count += equal);
        }
        self.mapped(matches, frame, |_, count| f64::from((count > 0.0) == wanted))
    }

    fn zipped(
        &self,
        mut left: Vec<f64>,
        right: &[f64],
        frame: &Frame,
        function: fn(f64, f64) -> f64,
    ) -> Result<Vec<f64>> {
        left.iter_mut().zip(right).filter(|(_, right)| right.is_nan()).for_each(|(left, _)| *left = f64::NAN);
        self.mapped(left, frame, |row, x| function(x, right[row]))
    }

    /// Maps the values that are not missing. A result that is not finite is an error that names its cell.
    fn mapped(
        &self,
        mut values: Vec<f64>,
        frame: &Frame,
        function: impl Fn(usize, f64) -> f64,
    ) -> Result<Vec<f64>> {
        for (row, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_nan()) {
            *value = function(row, *value);
            if !value.is_finite() {
                let outcome = format!(
                    "{} {}",
                    quoted(&self.to_string()),
                    if value.is_nan() { "undefined" } else { "infinite" }
                );
                let columns = self.columns();
                let Some(((name, _), others)) = columns.split_first() else {
                    return Err(self.place.fault(format!("this makes {outcome}")));
                };
                let cell = |name: &str| {
                    Ok(format!("{name} = {}", frame.label(frame.cell(row, self.find(name, frame)?))))
                };
                let others = others
                    .iter()
                    .filter(|other| other.0 != *name)
                    .filter_map(|other| Result::<_>::ok(cell(other.0)));
                let others = Some(listed(others)).filter(|others| !others.is_empty());
                let with = others.map(|others| format!("with {others} ")).unwrap_or_default();
                return Err(frame.fault(row, self.find(name, frame)?, format!("{with}makes {outcome}")));
            }
        }
        Ok(values)
    }
}

fn binary(operator: Operator) -> Option<fn(f64, f64) -> f64> {
    Some(match operator {
        "+" => |a, b| a + b,
        "-" => |a, b| a - b,
        "*" => |a, b| a * b,
        "/" => |a, b| a / b,
        "^" => |a, b| if b == 2.0 { a * a } else { a.powf(b) },
        "<" => |a, b| f64::from(a < b),
        ">" => |a, b| f64::from(a > b),
        "<=" => |a, b| f64::from(a <= b),
        ">=" => |a, b| f64::from(a >= b),
        "&" => |a, b| f64::from(a != 0.0 && b != 0.0),
        "|" => |a, b| f64::from(a != 0.0 || b != 0.0),
        _ => return None,
    })
}

impl Frame {
    /// 1 where the column has this label, and NaN where it has none.
    fn holds(&self, column: usize, label: &str) -> Vec<f64> {
        let holds = |cell| {
            if cell == Cell::Missing { f64::NAN } else { f64::from(same_label(&self.label(cell), label)) }
        };
        self.packed(column).iter().map(|&packed| holds(Cell::unpack(packed))).collect()
    }
}
