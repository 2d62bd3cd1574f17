//! The true coefficients of a simulation.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::options::Written;
use crate::{Error, Result};

/// The coefficients of the true predictors, in their order. All but the last are from Hastie, Tibshirani and
/// Tibshirani (2020).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "Written<f64>")]
#[non_exhaustive]
pub enum Coefficients {
    /// All 1.
    #[default]
    Equal,
    /// From 10 down to 0.5 in equal steps.
    Decaying,
    /// All 1, while the other predictors have 0.5, 0.25 and so on.
    Weak,
    /// 1, -1, 1 and so on.
    Alternating,
    /// These.
    Listed(Vec<f64>),
}

const NAMED: [(&str, Coefficients); 4] = [
    ("equal", Coefficients::Equal),
    ("decaying", Coefficients::Decaying),
    ("weak", Coefficients::Weak),
    ("alternating", Coefficients::Alternating),
];

impl Coefficients {
    /// Those that the user listed, if they did.
    pub(super) fn listed(&self) -> Option<&[f64]> {
        if let Self::Listed(values) = self { Some(values) } else { None }
    }

    /// The coefficient of each of `p` predictors.
    pub(super) fn of(&self, truth: &[usize], p: usize) -> Vec<f64> {
        let mut all = vec![0.0; p];
        for (place, &j) in truth.iter().enumerate() {
            all[j] = match self {
                Self::Equal | Self::Weak => 1.0,
                Self::Decaying => 10.0 - 9.5 * place as f64 / (truth.len() - 1).max(1) as f64,
                Self::Alternating => 1.0 - 2.0 * (place % 2) as f64,
                Self::Listed(values) => values[place],
            };
        }
        if *self == Self::Weak {
            // Beyond these, a coefficient is lost in the rounding of the others.
            let others = all.iter_mut().filter(|value| **value == 0.0).zip(1..=f64::MANTISSA_DIGITS as i32);
            others.for_each(|(value, power)| *value = 0.5_f64.powi(power));
        }
        all
    }
}

impl fmt::Display for Coefficients {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match NAMED.iter().find(|(_, pattern)| pattern == self) {
            Some((name, _)) => formatter.write_str(name),
            None => {
                let values = self.listed().unwrap_or_default().iter().map(f64::to_string);
                formatter.write_str(&Vec::from_iter(values).join(","))
            }
        }
    }
}

impl FromStr for Coefficients {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let listed = || text.split(',').map(|value| value.trim().parse().ok()).collect::<Option<_>>();
        named.map(|(_, pattern)| pattern).or_else(|| listed().map(Self::Listed)).ok_or_else(|| {
            Error::input(format!("'{text}' gives no coefficients: use equal, decaying, weak, alternating or numbers such as 3,1.5,-2"))
        })
    }
}

impl TryFrom<Written<f64>> for Coefficients {
    type Error = Error;

    fn try_from(written: Written<f64>) -> Result<Self> {
        written.read("coefficients such as \"decaying\" or [3, 1.5, -2]", |values| Ok(Self::Listed(values)))
    }
}

impl From<Coefficients> for String {
    fn from(coefficients: Coefficients) -> Self {
        coefficients.to_string()
    }
}
