//! How one variable becomes columns, with all that was learnt from the data, so that new rows are coded alike.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::polynomial;
use super::spline::{NaturalSpline, quantile_knots};
use super::syntax::Expression;
use crate::Result;

/// The most columns of a spline or a polynomial.
const WIDEST_BASIS: usize = 50;

/// How a variable becomes columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Coding {
    /// It is one.
    #[default]
    Number,
    /// A dummy column for some of its levels.
    Levels {
        /// All levels, the reference first.
        levels: Vec<String>,
        /// Those that have a column.
        coded: Range<usize>,
    },
    /// Its powers up to this one.
    Powers(usize),
    /// Orthonormal polynomials, by their three-term recurrence.
    Polynomial {
        /// What is taken from the variable at each degree.
        centres: Vec<f64>,
        /// What each polynomial is divided by, the constant one first.
        lengths: Vec<f64>,
    },
    /// A natural cubic spline with these ascending knots, of which the first and last are the boundary.
    Spline(Vec<f64>),
}

impl Expression {
    /// What is inside `factor`, `poly` or `ns`, or else itself.
    pub fn coded_part(&self) -> Result<&Self> {
        Ok(match self.function() {
            _ if self.is_factor() => self.arguments("x", [])?.0,
            Some("poly") => self.arguments("x", POLY)?.0,
            Some("ns") => self.arguments("x", NS)?.0,
            _ => self,
        })
    }

    /// The coding of a numeric variable that takes these values.
    pub fn coding(&self, values: impl Iterator<Item = f64>) -> Result<Coding> {
        let sorted = || {
            let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
            values.sort_unstable_by(f64::total_cmp);
            values
        };
        match self.function() {
            Some("poly") => self.polynomial(&sorted()),
            Some("ns") => self.spline(&sorted()),
            _ => Ok(Coding::Number),
        }
    }

    fn width(&self) -> Result<usize> {
        let width = Some(self.constant()?).filter(|width| width.fract() == 0.0).map(|width| width as usize);
        let complaint = || self.place.fault(format!("expected a whole number from 1 to {WIDEST_BASIS}"));
        width.filter(|width| (1..=WIDEST_BASIS).contains(width)).ok_or_else(complaint)
    }

    fn polynomial(&self, sorted: &[f64]) -> Result<Coding> {
        let (_, [degree, raw]) = self.arguments("x", POLY)?;
        let degree = degree.map_or(Ok(1), Self::width)?;
        if raw.map_or(Ok(false), |raw| {
            Result::<_>::Ok(raw.as_column() == Some("T") || raw.constant()? != 0.0)
        })? {
            return Ok(Coding::Powers(degree));
        }
        let distinct = sorted.chunk_by(|a, b| a == b).count();
        if degree >= distinct {
            return Err(self
                .place
                .fault(format!("the degree must be below the {distinct} different values")));
        }
        let (centres, lengths) = polynomial::recurrence(sorted, degree);
        Ok(Coding::Polynomial { centres, lengths })
    }

    fn spline(&self, sorted: &[f64]) -> Result<Coding> {
        let (_, [df, knots, boundary]) = self.arguments("x", NS)?;
        let numbers = |list: &Self| {
            let mut numbers = list.elements().into_iter().map(Self::constant).collect::<Result<Vec<_>>>()?;
            numbers.sort_unstable_by(f64::total_cmp);
            Result::<_>::Ok(numbers)
        };
        let ends = match boundary {
            Some(list) => numbers(list)?
                .try_into()
                .map_err(|_| list.place.fault("expected two knots, as in c(20, 80)"))?,
            None => [sorted.first(), sorted.last()].map(|end| end.copied().unwrap_or_default()),
        };
        let inside =
            &sorted[sorted.partition_point(|&x| x < ends[0])..sorted.partition_point(|&x| x <= ends[1])];
        let inner = match knots {
            Some(list) => numbers(list)?,
            None if inside.is_empty() => {
                return Err(self.place.fault("no value lies between the boundary knots"));
            }
            None => quantile_knots(inside, df.map_or(Ok(1), Self::width)?, ends),
        };
        let spline = Coding::Spline([&ends[..1], &inner, &ends[1..]].concat());
        let complaint = || {
            let [low, high] = ends;
            self.place.fault(format!(
                "the knots must lie between {low} and {high}: take fewer, or give knots = c(...)"
            ))
        };
        Some(spline).filter(Coding::is_sound).ok_or_else(complaint)
    }
}

const POLY: [&str; 2] = ["degree", "raw"];
const NS: [&str; 3] = ["df", "knots", "Boundary.knots"];

impl Coding {
    /// The number of columns.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Number => 1,
            Self::Levels { coded, .. } => coded.len(),
            Self::Powers(degree) => *degree,
            Self::Polynomial { centres, .. } => centres.len(),
            Self::Spline(knots) => knots.len().saturating_sub(1),
        }
    }

    /// Whether its parts agree, as those of a damaged file may not.
    pub(crate) fn is_sound(&self) -> bool {
        let is_narrow = (1..=WIDEST_BASIS).contains(&self.width());
        match self {
            Self::Number | Self::Powers(_) => is_narrow,
            Self::Levels { levels, coded } => !coded.is_empty() && coded.end <= levels.len(),
            Self::Polynomial { centres, lengths } => is_narrow && lengths.len() == centres.len() + 1,
            Self::Spline(t) => is_narrow && t.is_sorted() && t[0] < t[1] && t[t.len() - 2] < t[t.len() - 1],
        }
    }

    /// What follows the variable's name in that of a column.
    pub(crate) fn suffix(&self, column: usize) -> String {
        match self {
            Self::Levels { levels, coded } => levels[coded.start + column].clone(),
            _ if self.width() == 1 => String::new(),
            _ => (column + 1).to_string(),
        }
    }

    /// The columns of these numbers. Levels keep one column, of their places, from which dummies are made on demand.
    pub(crate) fn basis(&self, values: Vec<f64>) -> Basis {
        let row_of: Box<dyn Fn(f64) -> Vec<f64>> = match self {
            Self::Number | Self::Levels { .. } => return vec![values],
            Self::Powers(degree) => Box::new(|x| (1..=*degree as i32).map(|power| x.powi(power)).collect()),
            Self::Polynomial { centres, lengths } => Box::new(|x| polynomial::at(x, centres, lengths)),
            Self::Spline(knots) => {
                let spline = NaturalSpline::new(knots);
                Box::new(move |x| spline.at(x))
            }
        };
        let mut columns = vec![vec![f64::NAN; values.len()]; self.width()];
        for (row, &x) in values.iter().enumerate().filter(|(_, x)| !x.is_nan()) {
            columns.iter_mut().zip(row_of(x)).for_each(|(column, value)| column[row] = value);
        }
        columns
    }

    /// Multiplies `product` by one of the variable's columns.
    pub(crate) fn multiply(&self, basis: &Basis, column: usize, product: &mut [f64]) {
        if let Self::Levels { coded, .. } = self {
            let level = (coded.start + column) as f64;
            let dummy = |&place: &f64| if place.is_nan() { place } else { f64::from(place == level) };
            product.iter_mut().zip(basis[0].iter().map(dummy)).for_each(|(product, dummy)| *product *= dummy);
        } else {
            product.iter_mut().zip(&basis[column]).for_each(|(product, value)| *product *= value);
        }
    }
}

/// What [`Coding::basis`] gives.
pub(crate) type Basis = Vec<Vec<f64>>;
