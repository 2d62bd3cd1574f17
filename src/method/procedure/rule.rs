//! Rules as users write them: `bic`, `p=0.157`. They are stored as that text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A way of choosing one model without knowing the truth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Rule {
    /// `aic`: Akaike's criterion.
    Aic,
    /// `bic`: Schwarz's criterion.
    Bic,
    /// `hqc`: Hannan and Quinn's criterion.
    Hqc,
    /// `ebic`: the extended BIC.
    Ebic,
    /// `mbic2`: the modified BIC that controls the false discovery rate.
    Mbic2,
    /// `cp`: Mallows' criterion.
    Cp,
    /// `cv`: the lowest cross-validated loss.
    Cv,
    /// `cv-1se`: the simplest model within one standard error of that.
    CvOneSe,
    /// `stability`: the terms that most half-samples select.
    Stability,
    /// `p=LEVEL`: stepwise tests at this level.
    Significance(f64),
}

const RULE_NAMES: [(&str, Rule); 9] = [
    ("aic", Rule::Aic),
    ("bic", Rule::Bic),
    ("hqc", Rule::Hqc),
    ("ebic", Rule::Ebic),
    ("mbic2", Rule::Mbic2),
    ("cp", Rule::Cp),
    ("cv", Rule::Cv),
    ("cv-1se", Rule::CvOneSe),
    ("stability", Rule::Stability),
];

impl Rule {
    /// The name for a sentence.
    pub fn in_words(self) -> String {
        match self {
            Self::Aic | Self::Bic | Self::Hqc | Self::Ebic => self.to_string().to_uppercase(),
            Self::Mbic2 => "mBIC2".into(),
            Self::Cp => "Mallows' Cp".into(),
            Self::Cv => "cross-validation".into(),
            Self::CvOneSe => "cross-validation (one standard error)".into(),
            Self::Stability => "stability selection".into(),
            Self::Significance(level) => format!("tests at level {level}"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Self::Significance(level) = self {
            return write!(formatter, "p={level}");
        }
        let (name, _) = RULE_NAMES.iter().find(|(_, rule)| rule == self).ok_or(fmt::Error)?;
        formatter.write_str(name)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if let Some(level) = name.strip_prefix("p=") {
            let level = level.parse().ok().filter(|level| *level > 0.0 && *level < 1.0);
            let out_of_range =
                || Error::input(format!("'{text}' needs a level between 0 and 1, as in p=0.157"));
            return level.map(Self::Significance).ok_or_else(out_of_range);
        }
        RULE_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, rule)| rule).ok_or_else(|| {
            let known = RULE_NAMES.map(|(known, _)| known).join(", ");
            Error::input(format!("no rule is called '{text}': use {known} or p=LEVEL"))
        })
    }
}

impl TryFrom<String> for Rule {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}
