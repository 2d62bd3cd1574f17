//! Methods as users write them: `bss`, `enet:0.1`. They are stored as that text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::error::{option, option_set};
use crate::method::best_subset::Backend;
use crate::{Error, Result};

/// The mixing of an elastic net that is given none.
const DEFAULT_ALPHA: f64 = 0.5;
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
            _ => Err(Error::input(format!(
                "{} is for {}, not {self}",
                option("alpha"),
                option_set("method", "enet")
            ))),
        }
    }

    /// Best subset with this back end.
    pub fn with_backend(self, backend: Backend) -> Result<Self> {
        match self {
            Self::BestSubset(_) => Ok(Self::BestSubset(backend)),
            _ => Err(Error::input(format!(
                "{} is for {}, not {self}",
                option("backend"),
                option_set("method", "bss")
            ))),
        }
    }

    /// The rule for work that needs one model and was given no rule, where p is or is not large for n.
    pub fn default_rule(self, many_columns: bool) -> Rule {
        match self {
            Self::Lasso | Self::ElasticNet(_) => Rule::Cv,
            _ if many_columns => Rule::Ebic,
            Self::BestSubset(_) => Rule::Bic,
            Self::Forward | Self::Backward => Rule::Aic,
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

impl TryFrom<String> for Method {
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
