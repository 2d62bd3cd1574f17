//! Methods, rules and sizes as users write them: `enet:0.1`, `p=0.157`, `1..15`. They are stored as that text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::method::best_subset::Backend;
use crate::{Error, Result};

/// The mixing of an elastic net that is given none.
const DEFAULT_ALPHA: f64 = 0.5;
/// No data set has more terms, so a larger size is a slip that would only fill the memory.
const LARGEST_SIZE: usize = 10_000_000;

/// A selection method.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Method {
    /// `bss`, or `bss-highs`.
    BestSubset(Backend),
    /// `forward`.
    Forward,
    /// `backward`.
    Backward,
    /// `lasso`.
    Lasso,
    /// `enet`, or `enet:ALPHA`.
    ElasticNet(f64),
}

impl Default for Method {
    fn default() -> Self {
        Self::BestSubset(Backend::Native)
    }
}

impl Method {
    /// The share of the penalty that is the Lasso's, if the method is penalised.
    pub fn alpha(self) -> Option<f64> {
        match self {
            Self::Lasso => Some(1.0),
            Self::ElasticNet(alpha) => Some(alpha),
            Self::BestSubset(_) | Self::Forward | Self::Backward => None,
        }
    }

    /// The elastic net with this mixing.
    pub fn with_alpha(self, alpha: f64) -> Result<Self> {
        match self {
            _ if !(alpha > 0.0 && alpha <= 1.0) => {
                Err(Error::input(format!("alpha must be above 0 and at most 1, not {alpha}")))
            }
            Self::ElasticNet(_) => Ok(Self::ElasticNet(alpha)),
            Self::Lasso if alpha == 1.0 => Ok(self),
            _ => Err(Error::input(format!("--alpha is for --method enet, not {self}"))),
        }
    }

    /// Best subset with this back end.
    pub fn with_backend(self, backend: Backend) -> Result<Self> {
        match self {
            Self::BestSubset(_) => Ok(Self::BestSubset(backend)),
            _ => Err(Error::input(format!("--backend is for --method bss, not {self}"))),
        }
    }

    /// The rule for work that needs one model and was given no rule.
    pub fn default_rule(self) -> Rule {
        match self {
            Self::BestSubset(_) => Rule::Bic,
            Self::Forward | Self::Backward => Rule::Aic,
            Self::Lasso | Self::ElasticNet(_) => Rule::Cv,
        }
    }

    /// The name for a sentence.
    pub fn in_words(self) -> String {
        match self {
            Self::BestSubset(Backend::Native) => "best subset".into(),
            Self::BestSubset(Backend::Highs) => "best subset (HiGHS)".into(),
            Self::Forward => "forward selection".into(),
            Self::Backward => "backward elimination".into(),
            Self::Lasso => "Lasso".into(),
            Self::ElasticNet(alpha) => format!("elastic net (alpha {alpha})"),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BestSubset(Backend::Native) => formatter.write_str("bss"),
            Self::BestSubset(backend) => write!(formatter, "bss-{backend}"),
            Self::Forward => formatter.write_str("forward"),
            Self::Backward => formatter.write_str("backward"),
            Self::Lasso => formatter.write_str("lasso"),
            Self::ElasticNet(alpha) => write!(formatter, "enet:{alpha}"),
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if let Some(alpha) = name.strip_prefix("enet:") {
            let unreadable =
                |_| Error::input(format!("'{text}' needs a number after the colon, as in enet:0.1"));
            return Self::ElasticNet(DEFAULT_ALPHA).with_alpha(alpha.parse().map_err(unreadable)?);
        }
        match name.as_str() {
            "bss" => Ok(Self::BestSubset(Backend::Native)),
            "bss-highs" => Ok(Self::BestSubset(Backend::Highs)),
            "forward" => Ok(Self::Forward),
            "backward" => Ok(Self::Backward),
            "lasso" => Ok(Self::Lasso),
            "enet" => Ok(Self::ElasticNet(DEFAULT_ALPHA)),
            _ => Err(Error::input(format!(
                "no method is called '{text}': use bss, bss-highs, forward, backward, lasso, enet or enet:ALPHA"
            ))),
        }
    }
}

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

/// Numbers of terms, ascending and not empty: `5`, `1..15` (ends included), `2,4,8` or a mixture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "WrittenSizes")]
pub struct Sizes(Vec<usize>);

impl Sizes {
    /// The given sizes, in any order.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut sizes: Vec<usize> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.is_empty() { Err(Error::input("--k needs at least one size")) } else { Ok(Self(sizes)) }
    }

    /// The sizes, ascending.
    pub fn as_slice(&self) -> &[usize] {
        &self.0
    }

    /// The largest size.
    pub fn largest(&self) -> usize {
        self.0[self.0.len() - 1]
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let runs = self.0.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}..{last}"),
            _ => run[0].to_string(),
        });
        formatter.write_str(&runs.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unreadable = || Error::input(format!("'{text}' is not a set of sizes: write 5, 1..15 or 2,4,8"));
        let size = |part: &str| part.trim().parse().ok().filter(|size| *size <= LARGEST_SIZE);
        let mut sizes = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once("..").unwrap_or((part, part));
            let ends = size(first).zip(size(last)).filter(|(first, last)| first <= last);
            let (first, last): (usize, usize) = ends.ok_or_else(unreadable)?;
            sizes.extend(first..=last);
        }
        Self::new(sizes)
    }
}

/// The forms that sizes take in JSON and TOML.
#[derive(Deserialize)]
#[serde(untagged, expecting = "sizes such as 5, \"1..15\" or [2, 4, 8]")]
enum WrittenSizes {
    One(usize),
    Text(String),
    List(Vec<usize>),
}

impl TryFrom<WrittenSizes> for Sizes {
    type Error = Error;

    fn try_from(written: WrittenSizes) -> Result<Self> {
        match written {
            WrittenSizes::One(size) => Self::new([size]),
            WrittenSizes::Text(text) => text.parse(),
            WrittenSizes::List(sizes) => Self::new(sizes),
        }
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl TryFrom<String> for Rule {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

impl From<Sizes> for String {
    fn from(sizes: Sizes) -> Self {
        sizes.to_string()
    }
}
